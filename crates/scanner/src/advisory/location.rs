//! A folder of a feed, on disk or on a web server.

use std::io::Read;
use std::path::{Component, Path, PathBuf};

use super::publisher::Error;
use super::remote::Remote;
use super::source::{self, Download, Edition};
use crate::text::{decode, shortened};

/// The longest real list, of the changes to all of Red Hat's documents, is a fraction of this.
const MAX_TEXT_BYTES: u64 = 64 << 20;
const MAX_PATH_CHARS: usize = 100;

#[derive(Clone)]
pub enum Location {
    Folder(PathBuf),
    Server(Remote),
}

impl Location {
    /// Returns the location of a folder inside this one.
    pub fn join(&self, path: &str) -> Result<Self, Error> {
        let path = inside(path)?;
        Ok(match self {
            Self::Folder(folder) => Self::Folder(folder.join(path)),
            Self::Server(remote) => Self::Server(remote.join(path)?),
        })
    }

    /// Returns the location at a URL that a server has named. A folder leads to no server.
    pub fn follow(&self, url: &str) -> Result<Self, Error> {
        let (Self::Server(remote), Ok(url)) = (self, url.parse()) else {
            return Err(source::Error::Address.into());
        };
        Ok(Self::Server(remote.at(url)))
    }

    pub fn open(&self, file: &str) -> Result<Box<dyn Read>, Error> {
        let download = self.open_if_changed(file, None)?;
        Ok(download.ok_or_else(|| Error::invalid(format!("{file} was not sent")))?.bytes)
    }

    /// Returns `None` if the file is still the `held` edition.
    pub fn open_if_changed(
        &self,
        file: &str,
        held: Option<&Edition>,
    ) -> Result<Option<Download>, Error> {
        let file = inside(file)?;
        // An edition of another file says nothing about this one.
        let held = held.filter(|held| held.file == file);
        Ok(match self {
            Self::Folder(folder) => {
                Some(Download::of_file(folder, file)?).filter(|it| Some(&it.edition) != held)
            }
            Self::Server(remote) => remote.download(file, held)?,
        })
    }

    /// Reads a small file whole.
    pub fn text(&self, file: &str) -> Result<String, Error> {
        let mut bytes = Vec::new();
        self.open(file)?.take(MAX_TEXT_BYTES).read_to_end(&mut bytes).map_err(Error::unreadable)?;
        if bytes.len() as u64 == MAX_TEXT_BYTES {
            return Err(Error::invalid(format!("{file} is over {} MiB", MAX_TEXT_BYTES >> 20)));
        }
        decode(bytes).map_err(|error| Error::invalid(format!("{file}: {error}")))
    }
}

/// A feed's own files name others, which must not lie outside it.
fn inside(path: &str) -> Result<&str, Error> {
    let stays_inside = Path::new(path).components().all(|it| matches!(it, Component::Normal(_)));
    let refusal = || format!("{:?} is not a path inside the feed", shortened(path, MAX_PATH_CHARS));
    stays_inside.then_some(path).ok_or_else(|| Error::invalid(refusal()))
}
