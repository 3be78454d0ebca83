//! What is kept of a metadata file, in a form that all ecosystems share.

use serde::{Deserialize, Serialize};

use super::claim::Claim;
use super::error::{ParseError, ParseResult};
use super::limits;
use super::path_list::PathList;
use crate::inventory::{Os, Release};
use crate::layer::{Budget, Reservation};

/// The result of parsing one metadata file. The parts that the file does not cover stay empty.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct ParsedFile {
    pub claims: Vec<Claim>,
    /// These are the files of a package that another metadata file names.
    pub files: PathList,
    /// These are the licences of a package that another metadata file names.
    pub licenses: Vec<String>,
    pub os: Option<Os>,
    /// A reader keeps here, in its own encoding, what it needs to join a database with its log.
    pub outline: Vec<u8>,
    /// This is the first parse error. Whatever else could be read still counts.
    pub error: Option<String>,
    #[serde(skip)]
    weight: usize,
    #[serde(skip)]
    memory: Reservation,
}

impl ParsedFile {
    pub(super) fn within(budget: &Budget) -> Self {
        Self { memory: budget.reservation(), ..Self::default() }
    }

    /// Adds a package and returns its position.
    pub fn claim(&mut self, claim: Claim) -> ParseResult<usize> {
        let Release { name, version, qualifiers, .. } = &claim.release;
        let fields = [name].into_iter().chain(version).chain(qualifiers.values());
        if fields.map(String::len).max() > Some(limits::MAX_FIELD_BYTES) {
            return Err(ParseError::TooLarge(
                limits::MAX_FIELD_BYTES as u64,
                "bytes in a name or version",
            ));
        }
        if name.is_empty() || name.contains(char::is_control) {
            return Err(ParseError::Malformed("a package has no valid name"));
        }
        if self.claims.len() >= limits::MAX_PACKAGES_IN_FILE {
            return Err(ParseError::TooLarge(limits::MAX_PACKAGES_IN_FILE as u64, "packages"));
        }
        let texts = claim.release.licenses.iter().chain(&claim.member).map(String::len);
        self.spend(
            claim.files.weight()
                + claim.sketch.len()
                + claim.details.bytes()
                + texts.sum::<usize>(),
        )?;
        self.memory.grow(2 * size_of::<Claim>())?;
        self.claims.push(claim);
        Ok(self.claims.len() - 1)
    }

    /// Adds one entry of a database, or notes its error, so that a bad entry loses no other.
    pub fn claim_or_note(&mut self, entry: impl FnOnce() -> ParseResult<Claim>) {
        if let Err(error) = self.spend(0).and_then(|()| entry()).and_then(|claim| self.claim(claim))
        {
            // An oversized entry has used up the whole file's limit, so later ones are skipped.
            if matches!(error, ParseError::TooManyPaths) {
                self.weight = usize::MAX;
            }
            self.note(&error);
        }
    }

    /// Counts `bytes` against the limit on parsed data. The file's own size is no bound, because a
    /// short file can name a long folder again and again.
    pub fn spend(&mut self, bytes: usize) -> ParseResult {
        self.weight = self.weight.saturating_add(bytes);
        ParseError::check_parsed_size(self.weight)?;
        Ok(self.memory.grow(bytes)?)
    }

    /// Keeps the start of the error's message, unless an earlier error was noted.
    pub fn note(&mut self, error: &ParseError) {
        self.error.get_or_insert_with(|| error.to_string().chars().take(300).collect());
    }

    pub fn is_empty(&self) -> bool {
        let has_lists =
            !(self.claims.is_empty() && self.files.is_empty() && self.licenses.is_empty());
        !has_lists && self.outline.is_empty() && self.os.is_none() && self.error.is_none()
    }

    pub fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("a parsed file is plain data")
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }
}
