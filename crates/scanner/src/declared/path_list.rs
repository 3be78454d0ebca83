//! A compact list of a package's files.

use serde::{Deserialize, Serialize};

use super::error::{ParseError, ParseResult};
use crate::layer::limits::MAX_PATH_BYTES;

/// A list of paths, in which each omits the prefix that it shares with the one before.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct PathList {
    endings: String,
    entries: Vec<ListedPath>,
    #[serde(skip)]
    last: String,
    #[serde(skip)]
    weight: usize,
}

/// One path, as the bytes that it shares with the previous path and the bytes that it adds.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct ListedPath {
    shared: u16,
    added: u16,
    size: Option<u32>,
    editable: bool,
}

impl PartialEq for PathList {
    fn eq(&self, other: &Self) -> bool {
        self.entries == other.entries && self.endings == other.endings
    }
}

impl PathList {
    pub fn push(&mut self, path: &str, size: Option<u64>, editable: bool) -> ParseResult {
        if path.len() > MAX_PATH_BYTES {
            return Err(ParseError::Malformed("it lists a path that is too long to exist"));
        }
        self.weight += path.len() + size_of::<ListedPath>();
        ParseError::check_parsed_size(self.weight)?;
        let common = path.bytes().zip(self.last.bytes()).take_while(|(a, b)| a == b).count();
        let (start, ending) = path.split_at(path.floor_char_boundary(common));
        let [shared, added] = [start, ending].map(|part| part.len().try_into().unwrap_or(u16::MAX));
        let size = size.and_then(|size| size.try_into().ok());
        self.entries.push(ListedPath { shared, added, size, editable });
        self.endings.push_str(ending);
        path.clone_into(&mut self.last);
        Ok(())
    }

    /// Returns the size in bytes that the list would have without prefix compression.
    pub fn weight(&self) -> usize {
        self.weight
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Visits each path with its size and whether it is editable.
    pub fn for_each(&self, mut visit: impl FnMut(&str, Option<u64>, bool)) {
        let (mut path, mut rest) = (String::new(), self.endings.as_str());
        for entry in &self.entries {
            let Some((ending, later)) = rest.split_at_checked(entry.added.into()) else { return };
            path.truncate(path.floor_char_boundary(entry.shared.into()));
            path.push_str(ending);
            rest = later;
            visit(&path, entry.size.map(u64::from), entry.editable);
        }
    }
}
