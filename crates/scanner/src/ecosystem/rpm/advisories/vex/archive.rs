//! Reads Red Hat's weekly archive of VEX documents, and then the documents that changed since.

use std::io::{self, BufReader, Read};
use std::path::Path;

use jiff::{SignedDuration, Timestamp};

use super::super::packed::unpacked;
use super::document::Document;
use super::statements;
use crate::advisory::publisher::{Error, Index, Location, Publisher, Update};
use crate::advisory::record::Record;
use crate::text::without_bom;

const LATEST: &str = "archive_latest.txt";
const CHANGES: &str = "changes.csv";
const DELETIONS: &str = "deletions.csv";

/// Parsing from memory is several times as fast, so documents up to this size are read whole.
const MAX_BUFFERED_BYTES: u64 = 16 << 20;
/// The largest real documents are a fraction of this.
const MAX_DOCUMENT_BYTES: u64 = 512 << 20;
/// A document may be listed this long before an archive's newest one, and still be missing from it.
const OVERLAP: SignedDuration = SignedDuration::from_hours(24);
/// With more changes than this, a newer archive is the smaller download.
const MAX_REQUESTS: usize = 5000;

pub struct VexArchive;

/// One row of the list of changes or of deletions.
struct Listed {
    path: String,
    id: String,
    time: Timestamp,
}

impl Publisher for VexArchive {
    fn public_address(&self, _: &str, _: &str) -> String {
        "https://security.access.redhat.com/data/csaf/v2/vex-feed".into()
    }

    fn update(&self, update: &Update<'_>, stored: Option<Index>) -> Result<Index, Error> {
        let latest = update.location.text(LATEST)?;
        let changes = list(&update.location, CHANGES)?;
        // A mirror may renew its archive and not its lists, so only the publisher's are relied on.
        let index = match stored {
            Some(stored) if update.is_public && is_within_reach(&changes, &stored)? => stored,
            stored => read_archive(update, latest.trim(), stored)?,
        };
        amend(update, index, &changes)
    }
}

fn is_within_reach(changes: &[Listed], stored: &Index) -> Result<bool, Error> {
    Ok(!changes.is_empty() && pending(changes, stored)?.len() <= MAX_REQUESTS)
}

fn read_archive(update: &Update<'_>, name: &str, stored: Option<Index>) -> Result<Index, Error> {
    let index = update.rebuild_if_changed(name, stored, |bytes, indexer| {
        let mut archive = tar::Archive::new(unpacked(name, bytes)?);
        for entry in archive.entries().map_err(Error::unreadable)? {
            let entry = entry.map_err(Error::unreadable)?;
            let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            if id_at(&path).is_some() {
                indexer.add(&path, record(entry)?)?;
            }
        }
        // Reading on to the end verifies the checksum, and shows a cut between two documents.
        io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(Error::unreadable)?;
        Ok(())
    });
    // The archive has been named, so without it the source is damaged and not absent.
    index.map_err(|it| {
        if it.may_be_absence() { Error::invalid(format!("{name} is missing")) } else { it }
    })
}

fn amend(update: &Update<'_>, index: Index, changes: &[Listed]) -> Result<Index, Error> {
    let (pending, mut deleted) = (pending(changes, &index)?, Vec::new());
    for Listed { id, time, .. } in list(&update.location, DELETIONS)? {
        // A document may be published again after it was deleted.
        if index.has_any(&id)? && !index.has(&id, time + SignedDuration::from_micros(1))? {
            deleted.push(id);
        }
    }
    if pending.is_empty() && deleted.is_empty() {
        return Ok(index);
    }
    let mut indexer = update.amend(&index)?;
    let mut is_changed = !deleted.is_empty();
    deleted.iter().try_for_each(|id| indexer.remove(id))?;
    for Listed { path, id, time } in pending {
        match update.location.open(path) {
            // The document has been deleted since, or a copy holds only the archive.
            Err(error) if error.may_be_absence() => {}
            bytes => {
                indexer.replace(id, *time, record(bytes?)?)?;
                is_changed = true;
            }
        }
    }
    Ok(if is_changed { indexer.finish()? } else { index })
}

/// Returns the changes that `index` lacks.
fn pending<'a>(changes: &'a [Listed], index: &Index) -> Result<Vec<&'a Listed>, Error> {
    let mut pending = Vec::new();
    for change in changes.iter().filter(|it| index.about.updated.duration_since(it.time) < OVERLAP)
    {
        if !index.has(&change.id, change.time)? {
            pending.push(change);
        }
    }
    Ok(pending)
}

/// A list that the source lacks is empty.
fn list(location: &Location, file: &str) -> Result<Vec<Listed>, Error> {
    let text = match location.text(file) {
        Err(error) if error.may_be_absence() => return Ok(Vec::new()),
        text => text?,
    };
    let row = |line: &str| {
        let (path, time) = line.split_once(',')?;
        let [path, time] = [path, time].map(|cell| cell.trim().trim_matches('"'));
        Some(Listed { path: path.into(), id: id_at(path)?, time: time.parse().ok()? })
    };
    let lines = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    let malformed = |number| Error::invalid(format!("line {number} of {file} is malformed"));
    lines.map(|(line, number)| row(line).ok_or_else(|| malformed(number))).collect()
}

/// Returns `CVE-2024-6923` for `2024/cve-2024-6923.json`, and `None` for any other kind of file.
fn id_at(path: &str) -> Option<String> {
    let name = Path::new(path).file_name()?.to_str()?.to_uppercase();
    name.strip_suffix(".JSON").filter(|id| id.starts_with("CVE-")).map(str::to_owned)
}

/// The outer error ends the update. The inner one is about this document alone.
fn record(bytes: impl Read) -> Result<Result<Record, serde_json::Error>, Error> {
    let (mut bytes, mut head) = (bytes.take(MAX_DOCUMENT_BYTES), Vec::new());
    (&mut bytes).take(MAX_BUFFERED_BYTES).read_to_end(&mut head).map_err(Error::unreadable)?;
    let document: Result<Document, _> = if (head.len() as u64) < MAX_BUFFERED_BYTES {
        serde_json::from_slice(without_bom(&head))
    } else {
        serde_json::from_reader(BufReader::new(without_bom(&head).chain(&mut bytes)))
    };
    if bytes.limit() == 0 {
        return Err(Error::invalid(format!("a document is over {} MiB", MAX_DOCUMENT_BYTES >> 20)));
    }
    match document {
        Err(error) if error.is_io() => Err(Error::unreadable(error.into())),
        document => Ok(document.map(statements::record)),
    }
}
