//! Finds the changed records in the list, newest first, that OSV keeps beside each archive.

use std::io::{BufRead, BufReader, Read};

use jiff::{SignedDuration, Timestamp};
use reqwest::header::RANGE;

use super::index::Index;
use super::remote::Remote;
use super::source::Error;
use crate::http::is_transient;

const LIST_FILE: &str = "modified_id.csv";

/// A record may be exported this long after its modification date.
const OVERLAP: SignedDuration = SignedDuration::from_hours(6);
/// The list cannot show a deleted record, so the whole archive is read this often.
const FULL_DOWNLOAD_INTERVAL: SignedDuration = SignedDuration::from_hours(7 * 24);
/// A mirror may update its archives but not its lists, so a list this old is not trusted.
const MAX_LIST_AGE: SignedDuration = SignedDuration::from_hours(24);
/// A request for one record costs about as much as this many records in the archive.
const RECORDS_PER_REQUEST: u64 = 10;
/// This many requests take some minutes, which is enough to download any archive instead.
const MAX_REQUESTS: u64 = 5000;
/// This is about two thousand lines of the list, which is all that most refreshes need.
const HEAD_BYTES: u64 = 100 << 10;
/// Even the largest database has a shorter list than this.
const MAX_LIST_BYTES: u64 = 256 << 20;

pub struct Change {
    pub id: String,
    pub modified: Timestamp,
}

/// Returns the records that `index` lacks, or `None` if the archive is cheaper to download or the
/// list cannot be trusted.
pub fn fetch(remote: &Remote, index: &Index) -> Result<Option<Vec<Change>>, Error> {
    if request_limit(index) == 0
        || Timestamp::now().duration_since(index.about.downloaded) > FULL_DOWNLOAD_INTERVAL
    {
        return Ok(None);
    }
    let head = [(RANGE, format!("bytes=0-{}", HEAD_BYTES - 1))];
    for (headers, limit) in [(&head[..], HEAD_BYTES), (&[], MAX_LIST_BYTES)] {
        let mut list = match remote.get(LIST_FILE, headers) {
            Ok(response) => BufReader::new(response).take(limit),
            Err(Error::Status(status)) if !is_transient(status) => break,
            Err(error) => return Err(error),
        };
        let changes = missing(&mut list, index);
        if list.limit() > 0 {
            return Ok(changes);
        }
    }
    Ok(None)
}

/// Reads the list only until it reaches the records that `index` is sure to have.
fn missing(list: impl BufRead, index: &Index) -> Option<Vec<Change>> {
    let indexed_until = index.about.updated;
    let (mut changes, mut newest) = (Vec::new(), None);
    for line in list.lines() {
        let line = line.ok()?;
        if line.trim().is_empty() {
            continue;
        }
        let (modified, id) = line.trim().split_once(',')?;
        let modified: Timestamp = modified.parse().ok()?;
        newest = newest.max(Some(modified));
        if indexed_until.duration_since(modified) > OVERLAP {
            break;
        }
        if !index.has(id, modified).ok()? {
            changes.push(Change { id: id.to_owned(), modified });
        }
        if changes.len() as u64 > request_limit(index) {
            return None;
        }
    }
    let is_quiet =
        changes.is_empty() && Timestamp::now().duration_since(indexed_until) > MAX_LIST_AGE;
    (newest? >= indexed_until && !is_quiet).then_some(changes)
}

fn request_limit(index: &Index) -> u64 {
    MAX_REQUESTS.min(index.about.advisories / RECORDS_PER_REQUEST)
}
