//! The trait through which a publisher's own format is read into an index.

use std::io::{self, Read};
use std::path::Path;

use super::index;
pub use super::index::Index;
pub use super::indexer::Indexer;
pub use super::location::Location;
pub use super::osv_export::OsvExport;
use super::remote::START_OVER;
use super::rules::Database;
use super::source;
pub use super::source::Edition;

const MAX_DOWNLOAD_ATTEMPTS: usize = 3;

/// The format and the layout in which a database is published.
pub trait Publisher: Sync {
    /// Lists the releases that may have an archive of their own. If there are none, one archive
    /// holds the whole database.
    fn releases(&self) -> Vec<String> {
        Vec::new()
    }

    /// Returns the path of an archive's folder in a feed.
    fn folder(&self, database: &str, release: &str) -> String {
        format!("{database}/{release}")
    }

    /// Returns the URL at which the publisher serves that folder.
    fn public_address(&self, database: &str, release: &str) -> String;

    /// Brings the `stored` index up to date with the smallest download, or builds the first.
    fn update(&self, update: &Update<'_>, stored: Option<Index>) -> Result<Index, Error>;
}

/// One archive to bring up to date.
pub struct Update<'a> {
    pub database: &'static dyn Database,
    /// This is empty if the archive holds the whole database.
    pub release: &'a str,
    /// This is the archive's folder.
    pub location: Location,
    /// Whether the location is the publisher's own server, and not a copy.
    pub is_public: bool,
    /// The index is stored in this file.
    pub(super) path: &'a Path,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Source(#[from] source::Error),
    #[error(transparent)]
    Index(#[from] index::Error),
}

impl Error {
    /// Wraps an error that occurred while an archive was being read.
    pub fn unreadable(error: io::Error) -> Self {
        Self::Index(match error.kind() {
            io::ErrorKind::UnexpectedEof => index::Error::Truncated,
            _ => index::Error::Archive(error),
        })
    }

    /// Says that an archive is not in its publisher's format.
    pub fn invalid(cause: impl Into<String>) -> Self {
        Self::unreadable(io::Error::new(io::ErrorKind::InvalidData, cause.into()))
    }

    /// Whether the source works, and has no such file.
    pub fn is_absence(&self) -> bool {
        matches!(self, Self::Source(error) if error.is_absence())
    }

    /// Whether the file is absent or forbidden. Object stores answer 403 for a file that they lack.
    pub fn may_be_absence(&self) -> bool {
        matches!(self, Self::Source(error) if error.is_absence() || error.is_refusal())
    }
}

impl Update<'_> {
    /// Runs the update, and starts it over if a download cannot be resumed.
    pub(super) fn run(&self) -> Result<Index, Error> {
        let mut attempts = 1..MAX_DOWNLOAD_ATTEMPTS;
        loop {
            match self.database.publisher().update(self, Index::open(self.path).ok()) {
                Err(Error::Index(index::Error::Archive(error)))
                    if error.kind() == START_OVER && attempts.next().is_some() => {}
                result => return result,
            }
        }
    }

    /// Starts an empty index.
    pub fn create(&self, edition: Edition) -> Result<Indexer, Error> {
        Ok(Indexer::create(self.path, edition)?)
    }

    /// Starts from a copy of the stored index.
    pub fn amend(&self, stored: &Index) -> Result<Indexer, Error> {
        Ok(Indexer::amend(self.path, &stored.about)?)
    }

    /// Builds a new index from `file` with `read`, unless the stored one is of the same edition.
    pub fn rebuild_if_changed(
        &self,
        file: &str,
        stored: Option<Index>,
        read: impl FnOnce(Box<dyn Read>, &mut Indexer) -> Result<(), Error>,
    ) -> Result<Index, Error> {
        let held = stored.as_ref().map(|index| &index.about.edition);
        let Some(download) = self.location.open_if_changed(file, held)? else {
            return Ok(stored.ok_or(index::Error::Empty)?);
        };
        let mut indexer = self.create(download.edition)?;
        read(download.bytes, &mut indexer)?;
        Ok(indexer.finish()?)
    }
}
