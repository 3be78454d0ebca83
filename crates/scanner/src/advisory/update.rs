//! Brings one database's index up to date with the smallest download.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use super::archive::MAX_MEMBER_BYTES;
use super::changes::{self, Change};
use super::index::{self, Index};
use super::indexer::Indexer;
use super::remote::{Remote, START_OVER};
use super::rules::Database;
use super::source::{self, ARCHIVE, Download, Source};
use crate::http::Http;

const MAX_DOWNLOAD_ATTEMPTS: usize = 3;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Source(#[from] source::Error),
    #[error(transparent)]
    Index(#[from] index::Error),
}

/// Updates the index of `database` that is stored at `path`, and returns it.
pub fn update(
    source: &Source,
    http: &Http,
    database: &dyn Database,
    path: &Path,
) -> Result<Index, Error> {
    // Scans that start together index a database once, and the others then find it stored.
    let _lock = lock(path).map_err(index::Error::Cache)?;
    let stored = Index::open(path).ok();
    match source {
        Source::Folder(folder) => {
            let download = Download::of_file(&folder.join(database.name()).join(ARCHIVE))?;
            match stored.filter(|index| index.about.edition == download.edition) {
                Some(index) => Ok(index),
                None => Ok(Indexer::build(path, database, download)?),
            }
        }
        Source::Server(url) => {
            let updater =
                Updater { remote: Remote::new(http, url, database.name())?, database, path };
            let Some(stored) = stored else { return updater.by_archive(None) };
            match changes::fetch(&updater.remote, &stored)? {
                Some(changes) if changes.is_empty() => Ok(stored),
                Some(changes) => updater
                    .by_records(&stored, &changes)
                    .or_else(|_| updater.by_archive(Some(stored))),
                None => updater.by_archive(Some(stored)),
            }
        }
    }
}

struct Updater<'a> {
    remote: Remote,
    database: &'a dyn Database,
    path: &'a Path,
}

impl Updater<'_> {
    fn by_records(&self, stored: &Index, changes: &[Change]) -> Result<Index, Error> {
        let mut indexer = Indexer::amend(self.path, self.database, &stored.about)?;
        let mut json = Vec::new();
        for Change { id, modified } in changes {
            json.clear();
            let mut record = self.remote.get(&format!("{id}.json"), &[])?.take(MAX_MEMBER_BYTES);
            record.read_to_end(&mut json).map_err(index::Error::Archive)?;
            indexer.replace(id, *modified, &json)?;
        }
        Ok(indexer.finish()?)
    }

    fn by_archive(&self, stored: Option<Index>) -> Result<Index, Error> {
        let mut attempts = 1..MAX_DOWNLOAD_ATTEMPTS;
        while let Some(download) =
            self.remote.archive(stored.as_ref().map(|it| &it.about.edition))?
        {
            match Indexer::build(self.path, self.database, download) {
                Err(index::Error::Archive(error))
                    if error.kind() == START_OVER && attempts.next().is_some() => {}
                result => return Ok(result?),
            }
        }
        Ok(stored.ok_or(index::Error::Empty)?)
    }
}

fn lock(index: &Path) -> std::io::Result<File> {
    index.parent().map_or(Ok(()), fs::create_dir_all)?;
    let file = File::create(index.with_added_extension("lock"))?;
    file.lock().map(|()| file)
}
