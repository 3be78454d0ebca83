//! Which versions of one package an advisory affects.

use serde::{Deserialize, Serialize};

use super::Version;
use crate::inventory::Ecosystem;

/// A boundary of a range, as OSV writes it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Introduced(String),
    Fixed(String),
    LastAffected(String),
    Limit(String),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Versions {
    pub ranges: Vec<Vec<Event>>,
    /// Versions that are affected whatever the ranges say, one a line.
    pub listed: String,
}

/// A version to test, parsed once.
pub struct Candidate<'a> {
    ecosystem: Ecosystem,
    pub text: &'a str,
    pub version: Version,
}

impl<'a> Candidate<'a> {
    pub fn new(ecosystem: Ecosystem, text: &'a str) -> Option<Self> {
        // Composer's branches, such as `dev-main`, would sort before every fix.
        if ecosystem == Ecosystem::Composer && text.starts_with("dev-") {
            return None;
        }
        Some(Self { ecosystem, text, version: Version::parse(ecosystem, text)? })
    }

    fn peer(&self, text: &str) -> Option<Version> {
        Version::parse(self.ecosystem, text)
    }

    /// An rpm from a module stream and one from outside are separate lines of one name.
    fn can_upgrade_to(&self, fix: &str) -> bool {
        self.ecosystem != Ecosystem::Rpm || self.text.contains(".module") == fix.contains(".module")
    }
}

impl Versions {
    pub fn contain(&self, candidate: &Candidate) -> bool {
        let mut listed = self.listed.lines();
        if self.ranges.is_empty() {
            return listed.any(|text| candidate.peer(text).as_ref() == Some(&candidate.version));
        }
        self.ranges.iter().any(|events| is_within(events, candidate))
            || listed.any(|text| text == candidate.text)
    }

    pub fn fixes(&self) -> impl Iterator<Item = &str> {
        self.ranges.iter().flatten().filter_map(|event| match event {
            Event::Fixed(text) => Some(text.as_str()),
            _ => None,
        })
    }
}

/// Events come in any order. The nearest one at or below the version decides, and of two at the
/// same version the one written later.
fn is_within(events: &[Event], candidate: &Candidate) -> bool {
    let version = &candidate.version;
    let mut from_the_start = false;
    let mut below_a_limit = None;
    let mut nearest: Option<(Version, bool)> = None;
    for event in events {
        let (text, opens) = match event {
            Event::Introduced(text) if text == "0" => {
                from_the_start = true;
                continue;
            }
            Event::Limit(text) => {
                let below =
                    candidate.peer(text).is_none_or(|limit| text == "*" || *version < limit);
                *below_a_limit.get_or_insert(false) |= below;
                continue;
            }
            Event::Fixed(text) if !candidate.can_upgrade_to(text) => return false,
            Event::Introduced(text) => (text, true),
            Event::Fixed(text) | Event::LastAffected(text) => (text, false),
        };
        let Some(bound) = candidate.peer(text) else { continue };
        let passed = match event {
            Event::LastAffected(_) => bound < *version,
            _ => bound <= *version,
        };
        if passed && nearest.as_ref().is_none_or(|(nearest, _)| *nearest <= bound) {
            nearest = Some((bound, opens));
        }
    }
    below_a_limit != Some(false) && nearest.map_or(from_the_start, |(_, opens)| opens)
}
