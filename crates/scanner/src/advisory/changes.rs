//! Which records changed, from the list that OSV keeps beside each archive, newest first.

use std::io::{BufRead, BufReader, Read};

use jiff::{SignedDuration, Timestamp};
use reqwest::header::RANGE;

use super::index::Index;
use super::remote::Remote;
use super::source::Error;
use crate::http::may_pass;

const LIST: &str = "modified_id.csv";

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
/// About two thousand lines, which is all that most refreshes need of the list.
const HEAD: u64 = 100 << 10;
/// Above the list of the largest database.
const LARGEST_LIST: u64 = 256 << 20;

pub struct Change {
    pub id: String,
    pub modified: Timestamp,
}

/// The records that `index` lacks. `None` if the archive is cheaper, or the list cannot be trusted.
pub fn fetch(remote: &Remote, index: &Index) -> Result<Option<Vec<Change>>, Error> {
    if affordable(index) == 0
        || Timestamp::now().duration_since(index.about.downloaded) > WHOLE_EVERY
    {
        return Ok(None);
    }
    let head = [(RANGE, format!("bytes=0-{}", HEAD - 1))];
    for (headers, limit) in [(&head[..], HEAD), (&[], LARGEST_LIST)] {
        let mut list = match remote.get(LIST, headers) {
            Ok(response) => BufReader::new(response).take(limit),
            Err(Error::Status(status)) if !may_pass(status) => break,
            Err(error) => return Err(error),
        };
        let changes = missing(&mut list, index);
        if list.limit() > 0 {
            return Ok(changes);
        }
    }
    Ok(None)
}

/// Reads no further than to the records that `index` is sure to have.
fn missing(list: impl BufRead, index: &Index) -> Option<Vec<Change>> {
    let held = index.about.updated;
    let (mut changes, mut newest) = (Vec::new(), None);
    for line in list.lines() {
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
