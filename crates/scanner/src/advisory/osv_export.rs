//! OSV's export: one `all.zip` for each database, beside its records and a list of their changes.

use std::io::{BufReader, Read};
use std::path::Path;

use super::archive::{Archive, MAX_MEMBER_BYTES};
use super::changes::{self, Change};
use super::publisher::{Error, Index, Location, Publisher, Update};
use super::record::Record;
use super::remote::Remote;
use super::source::PUBLIC_FEED;

const ARCHIVE: &str = "all.zip";

pub struct OsvExport;

impl Publisher for OsvExport {
    fn public_address(&self, database: &str, _release: &str) -> String {
        format!("{PUBLIC_FEED}/{database}")
    }

    fn update(&self, update: &Update<'_>, stored: Option<Index>) -> Result<Index, Error> {
        let (Location::Server(remote), Some(index)) = (&update.location, &stored) else {
            return by_archive(update, stored);
        };
        match (changes::fetch(remote, index)?, stored) {
            (Some(changes), Some(stored)) if changes.is_empty() => Ok(stored),
            (Some(changes), Some(stored)) => by_records(update, remote, &stored, &changes)
                .or_else(|_| by_archive(update, Some(stored))),
            (_, stored) => by_archive(update, stored),
        }
    }
}

fn by_records(
    update: &Update<'_>,
    remote: &Remote,
    stored: &Index,
    changes: &[Change],
) -> Result<Index, Error> {
    let mut indexer = update.amend(stored)?;
    let mut json = Vec::new();
    for Change { id, modified } in changes {
        json.clear();
        let mut record = remote.get(&format!("{id}.json"), &[])?.take(MAX_MEMBER_BYTES);
        record.read_to_end(&mut json).map_err(Error::unreadable)?;
        indexer.replace(id, *modified, Record::parse(&json, update.database))?;
    }
    Ok(indexer.finish()?)
}

fn by_archive(update: &Update<'_>, stored: Option<Index>) -> Result<Index, Error> {
    update.rebuild_if_changed(ARCHIVE, stored, |bytes, indexer| {
        let mut archive = Archive::new(BufReader::with_capacity(64 << 10, bytes));
        while let Some(member) = archive.next_member().map_err(Error::unreadable)? {
            if is_record(&member.name) {
                indexer.add(&member.name, Record::parse(member.contents, update.database))?;
            }
        }
        Ok(())
    })
}

/// Rejects folders, licences, and the files that macOS adds to the archives that it makes.
fn is_record(name: &str) -> bool {
    let is_json = Path::new(name).extension().is_some_and(|it| it.eq_ignore_ascii_case("json"));
    is_json && !name.starts_with("__MACOSX/")
}
