//! What is kept of a metadata file, in a form that all ecosystems share.

use std::io;

use serde::{Deserialize, Serialize};

use super::{license, limits};
use crate::package::{Ecosystem, Os, Release, SourcePackage};

/// Why a file, or a part of it, could not be read.
#[derive(Debug, thiserror::Error)]
pub enum Damage {
    #[error("{0}")]
    Malformed(&'static str),
    #[error("it is over the limit of {0} {1}")]
    TooLarge(u64, &'static str),
    #[error("it expands more than {} times, like a compression bomb", limits::ARCHIVE_EXPANSION)]
    Bomb,
    #[error("it needs a temporary file, and none could be made: {0}")]
    NoScratchSpace(io::Error),
    #[error("in {0}: {1}")]
    In(String, Box<Self>),
    #[error("invalid archive: {0}")]
    Zip(#[from] rawzip::Error),
    #[error("invalid database: {0}")]
    Sqlite(#[from] rusqlite::Error),
    #[error("invalid JSON: {0}")]
    Json(#[from] serde_json::Error),
    #[error("invalid CSV: {0}")]
    Csv(#[from] csv::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Damage {
    pub fn check_entry_size(bytes: u64) -> Result<(), Self> {
        if bytes > limits::METADATA_BYTES {
            return Err(Self::TooLarge(limits::METADATA_BYTES >> 20, "MiB"));
        }
        Ok(())
    }
}

/// A file fills in only the parts that it speaks of.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    pub claims: Vec<Claim>,
    /// From a file that lists the files of a package named elsewhere.
    pub files: Listing,
    /// From a file that gives the licences of a package named elsewhere.
    pub licenses: Vec<String>,
    pub os: Option<Os>,
    /// The first thing that was wrong. Whatever else could be read still counts.
    pub damage: Option<String>,
}

impl Facts {
    /// Adds a package and returns its position.
    pub fn claim(&mut self, claim: Claim) -> Result<usize, Damage> {
        let Release { name, version, qualifiers, .. } = &claim.release;
        let fields = [name].into_iter().chain(version).chain(qualifiers.values());
        if fields.map(String::len).max() > Some(limits::FIELD_BYTES) {
            return Err(Damage::TooLarge(limits::FIELD_BYTES as u64, "bytes in a name or version"));
        }
        if name.is_empty() || name.contains(char::is_control) {
            return Err(Damage::Malformed("a package has no valid name"));
        }
        if self.claims.len() >= limits::PACKAGES_IN_FILE {
            return Err(Damage::TooLarge(limits::PACKAGES_IN_FILE as u64, "packages"));
        }
        self.claims.push(claim);
        Ok(self.claims.len() - 1)
    }

    /// Adds one entry of a database, so that a damaged entry loses no other.
    pub fn claim_or_note(&mut self, entry: Result<Claim, Damage>) -> Option<usize> {
        entry.and_then(|claim| self.claim(claim)).inspect_err(|damage| self.note(damage)).ok()
    }

    pub fn note(&mut self, damage: &Damage) {
        self.damage.get_or_insert_with(|| damage.to_string().chars().take(300).collect());
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The first byte is the reader's position in the list of readers.
    pub fn encode(&self, reader: u8) -> Vec<u8> {
        let mut bytes = postcard::to_extend(self, vec![reader]).expect("facts are plain data");
        bytes.shrink_to_fit();
        bytes
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes.get(1..)?).ok()
    }
}

pub fn reader_of(encoded: &[u8]) -> Option<u8> {
    encoded.first().copied()
}

/// A package that a file says is there.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    pub release: Release,
    pub source: Option<SourcePackage>,
    pub licenses: Vec<String>,
    pub files: Listing,
    /// The position of an earlier claim of the same file that contains this one.
    pub within: Option<usize>,
    /// For a package in a nested archive, the archive's path inside the file.
    pub member: Option<String>,
}

impl Claim {
    /// An empty version is an unknown one.
    pub fn new(ecosystem: Ecosystem, name: &str, version: &str) -> Self {
        let version = Some(version.trim()).filter(|version| !version.is_empty());
        Self {
            release: Release::new(ecosystem, name.trim(), version.map(str::to_owned)),
            source: None,
            licenses: Vec::new(),
            files: Listing::default(),
            within: None,
            member: None,
        }
    }

    /// The distribution to name if the image has no `os-release`.
    pub fn presumably_from(mut self, vendor: &str) -> Self {
        self.release.vendor = Some(vendor.to_owned());
        self
    }

    pub fn qualified(mut self, key: &str, value: Option<&str>) -> Self {
        if let Some(value) = value.filter(|value| !value.is_empty()) {
            self.release.qualifiers.insert(key.to_owned(), value.to_owned());
        }
        self
    }

    pub fn licensed<'a>(mut self, names: impl IntoIterator<Item = &'a str>) -> Self {
        self.licenses = license::normalize_all(names);
        self
    }

    /// Records the source package, unless it is this package's own name and version.
    pub fn built_from(mut self, name: &str, version: Option<&str>) -> Self {
        let version = version.filter(|&version| Some(version) != self.release.version.as_deref());
        if name.is_empty() || (name == self.release.name && version.is_none()) {
            return self;
        }
        let upstream = version.map_or_else(|| name.to_owned(), |at| format!("{name}@{at}"));
        self.source = Some(SourcePackage { name: name.into(), version: version.map(Into::into) });
        self.qualified("upstream", Some(&upstream))
    }
}

/// Paths, each stored as what it adds to the start of the one before.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Listing {
    endings: String,
    entries: Vec<ListingEntry>,
    #[serde(skip)]
    last: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct ListingEntry {
    shared: u16,
    added: u16,
    size: Option<u32>,
    editable: bool,
}

impl PartialEq for Listing {
    fn eq(&self, other: &Self) -> bool {
        self.entries == other.entries && self.endings == other.endings
    }
}

impl Listing {
    pub fn push(&mut self, path: &str, size: Option<u64>, editable: bool) -> Result<(), Damage> {
        if self.entries.len() >= limits::PATHS_IN_FILE {
            return Err(Damage::TooLarge(limits::PATHS_IN_FILE as u64, "paths"));
        }
        let common = path.bytes().zip(self.last.bytes()).take_while(|(a, b)| a == b).count();
        let (start, ending) = path.split_at(path.floor_char_boundary(common));
        let too_long = |_| Damage::Malformed("it lists a path that is too long to exist");
        let shared = u16::try_from(start.len()).map_err(too_long)?;
        let added = u16::try_from(ending.len()).map_err(too_long)?;
        let size = size.and_then(|size| size.try_into().ok());
        self.entries.push(ListingEntry { shared, added, size, editable });
        self.endings.push_str(ending);
        path.clone_into(&mut self.last);
        Ok(())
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
