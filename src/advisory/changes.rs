//! Which records changed, from the list that OSV keeps beside each archive, newest first.

use std::io::{BufRead, BufReader, Read};

use jiff::{SignedDuration, Timestamp};

use super::index::Index;

pub const LIST: &str = "modified_id.csv";

/// A record may be exported some time after the date that it bears.
const OVERLAP: SignedDuration = SignedDuration::from_hours(6);
/// The list cannot show a record that was deleted outright, so the archive is read this often.
const WHOLE_EVERY: SignedDuration = SignedDuration::from_hours(7 * 24);
/// A mirror may renew its archives and not its lists, so a list that is quiet this long is doubted.
const QUIET: SignedDuration = SignedDuration::from_hours(24);
/// A request for one record costs about as much as this many records in the archive.
const RECORDS_A_REQUEST: u64 = 10;
/// Some minutes of requests, in which any archive can be read.
const MOST_REQUESTS: u64 = 5000;
/// Above the list of the largest dump.
const LARGEST_LIST: u64 = 256 << 20;

pub struct Change {
    pub id: String,
    pub modified: Timestamp,
}

/// Whether the list may spare a download of the archive.
pub fn may_serve(index: &Index) -> bool {
    affordable(index) > 0 && Timestamp::now().duration_since(index.about.downloaded) < WHOLE_EVERY
}

/// The records that `index` lacks. `None` if the archive is cheaper, or the list cannot be trusted.
pub fn missing(list: impl Read, index: &Index) -> Option<Vec<Change>> {
    let held = index.about.updated;
    let (mut changes, mut newest) = (Vec::new(), None);
    for line in BufReader::new(list.take(LARGEST_LIST)).lines() {
        let line = line.ok()?;
        if line.trim().is_empty() {
            continue;
        }
        let (modified, id) = line.trim().split_once(',')?;
        let modified: Timestamp = modified.parse().ok()?;
        newest = newest.max(Some(modified));
        if held.duration_since(modified) > OVERLAP {
            break;
        }
        if !index.has(id, modified).ok()? {
            changes.push(Change { id: id.to_owned(), modified });
        }
        if changes.len() as u64 > affordable(index) {
            return None;
        }
    }
    let is_quiet = changes.is_empty() && Timestamp::now().duration_since(held) > QUIET;
    (newest? >= held && !is_quiet).then_some(changes)
}

fn affordable(index: &Index) -> u64 {
    MOST_REQUESTS.min(index.about.advisories / RECORDS_A_REQUEST)
}
