//! What is kept of a metadata file, in a form that all ecosystems share.

use serde::{Deserialize, Serialize};

use super::claim::Claim;
use super::error::ParseError;
use super::limits;
use super::path_list::PathList;
use crate::inventory::{Os, Release};
use crate::layer::{Budget, Reservation};

/// A file fills in only the parts that it speaks of.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct ParsedFile {
    pub claims: Vec<Claim>,
    /// From a file that lists the files of a package named elsewhere.
    pub files: PathList,
    /// From a file that gives the licences of a package named elsewhere.
    pub licenses: Vec<String>,
    pub os: Option<Os>,
    /// From a database or its log: what it takes to join the two, in its reader's own form.
    pub outline: Vec<u8>,
    /// The first thing that was wrong. Whatever else could be read still counts.
    pub damage: Option<String>,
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
    pub fn claim(&mut self, claim: Claim) -> Result<usize, ParseError> {
        let Release { name, version, qualifiers, .. } = &claim.release;
        let fields = [name].into_iter().chain(version).chain(qualifiers.values());
        if fields.map(String::len).max() > Some(limits::FIELD_BYTES) {
            return Err(ParseError::TooLarge(
                limits::FIELD_BYTES as u64,
                "bytes in a name or version",
            ));
        }
        if name.is_empty() || name.contains(char::is_control) {
            return Err(ParseError::Malformed("a package has no valid name"));
        }
        if self.claims.len() >= limits::PACKAGES_IN_FILE {
            return Err(ParseError::TooLarge(limits::PACKAGES_IN_FILE as u64, "packages"));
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

    /// Adds one entry of a database, so that a damaged entry loses no other.
    pub fn claim_or_note(&mut self, entry: impl FnOnce() -> Result<Claim, ParseError>) {
        if let Err(damage) =
            self.spend(0).and_then(|()| entry()).and_then(|claim| self.claim(claim))
        {
            // An entry that is too large took as long to refuse as a whole file may.
            if matches!(damage, ParseError::TooManyFacts) {
                self.weight = usize::MAX;
            }
            self.note(&damage);
        }
    }

    /// A short file can name a long folder again and again, so its size is no bound.
    pub fn spend(&mut self, bytes: usize) -> Result<(), ParseError> {
        self.weight = self.weight.saturating_add(bytes);
        ParseError::check_fact_size(self.weight)?;
        Ok(self.memory.grow(bytes)?)
    }

    pub fn note(&mut self, damage: &ParseError) {
        self.damage.get_or_insert_with(|| damage.to_string().chars().take(300).collect());
    }

    pub fn is_empty(&self) -> bool {
        let has_lists =
            !(self.claims.is_empty() && self.files.is_empty() && self.licenses.is_empty());
        !has_lists && self.outline.is_empty() && self.os.is_none() && self.damage.is_none()
    }

    pub fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("facts are plain data")
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }
}
