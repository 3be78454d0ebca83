//! Looks packages up in the indexes.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;
use jiff::SignedDuration;

use super::index::{Error, Hit, Index};
use super::rating::Rating;
use super::rules::{Affected, Lookup, Role};
use super::snapshot::Snapshots;
use super::{Finding, Severity, merge};

const MAX_REMEMBERED: usize = 10_000;
/// A step is an entry tested or a finding made, and this many take a few seconds. A neglected
/// image takes a hundredth, but a small one can claim a much-advised package in endless versions.
const MAX_STEPS: usize = 3_000_000;
/// Of an entry's list of versions, for each further step.
const BYTES_A_STEP: usize = 256;
/// In a database that loses ends, a flaw that has shown no fix for this long has likely had one.
const FIX_EXPECTED_WITHIN: SignedDuration = SignedDuration::from_hours(90 * 24);

/// All of a lookup that its result depends on.
type Key = (&'static str, String, Vec<(String, String)>, Option<String>, Role);

pub struct Matcher<'a> {
    snapshots: &'a Snapshots,
    /// Many packages share a source package, or are copies of one release.
    known: HashMap<Vec<Key>, Option<Vec<Finding>>>,
    /// The number of entries and findings in `known`.
    remembered: usize,
    steps: usize,
    /// The databases that were asked for a rating.
    pub rating_sources: BTreeSet<&'static str>,
    /// The ids of the advisories on some package whose affected versions cannot be read.
    pub unreadable: BTreeSet<String>,
}

impl<'a> Matcher<'a> {
    pub fn new(snapshots: &'a Snapshots) -> Self {
        let (known, rating_sources, unreadable) = Default::default();
        Self { snapshots, known, remembered: 0, steps: 0, rating_sources, unreadable }
    }

    pub fn is_exhausted(&self) -> bool {
        self.steps > MAX_STEPS
    }

    /// Whether any advisory is on some version of the package.
    pub fn is_named(&self, lookup: &Lookup) -> Result<bool, Error> {
        let Some(index) = self.index(lookup) else { return Ok(false) };
        let named = lookup.names.iter().map(|(name, _)| index.names(&lookup.line, name));
        named.process_results(|mut named| named.any(|it| it))
    }

    /// The findings, with the fields that name the package left empty. `None` if there is no
    /// version that can be compared.
    pub fn findings(&mut self, lookups: &[Lookup]) -> Result<Option<Vec<Finding>>, Error> {
        let key = |it: &Lookup| {
            (it.database.name(), it.line.clone(), it.names.clone(), it.variant.clone(), it.role)
        };
        let key: Vec<_> = lookups.iter().map(key).collect();
        let found = if let Some(known) = self.known.get(&key) {
            known.clone()
        } else {
            let found = self.combine(lookups)?;
            if self.remembered > MAX_REMEMBERED {
                (self.known, self.remembered) = (HashMap::new(), 0);
            }
            self.remembered += 1 + found.as_ref().map_or(0, Vec::len);
            self.known.insert(key, found.clone());
            found
        };
        self.steps += found.as_ref().map_or(0, Vec::len);
        Ok(found)
    }

    fn combine(&mut self, lookups: &[Lookup]) -> Result<Option<Vec<Finding>>, Error> {
        let mut all = None::<Vec<Finding>>;
        for (position, lookup) in lookups.iter().enumerate() {
            let Some(version) = comparable(lookup).last().map(|(_, version)| version) else {
                continue;
            };
            if lookup.role == Role::Clears || self.index(lookup).is_none() {
                continue;
            }
            let all = all.get_or_insert_default();
            let mut hits = self.hits(lookup, true)?;
            let is_open = |hit: &Hit| doubted_start(lookup, version, hit).is_some();
            if hits.iter().any(is_open) {
                let ended = self.called_fixed(&lookups[position + 1..], names_earlier_fix)?;
                hits.retain(|hit| {
                    !(is_open(hit) && hit.advisory.ids().any(|id| ended.contains(id)))
                });
            }
            if hits.is_empty() {
                continue;
            }
            let unreadable = hits.iter().filter(|hit| hit.affected.is_unreadable);
            self.unreadable.extend(unreadable.map(|hit| hit.advisory.id.clone()));
            let updated = self.index(lookup).map(|index| index.about.updated);
            let is_doubtful = |hit: &Hit| {
                let age = updated.zip(hit.advisory.published).map(|it| it.0.duration_since(it.1));
                let has_lost_end =
                    doubted_start(lookup, version, hit).is_some_and(|start| match start {
                        "0" => age > Some(FIX_EXPECTED_WITHIN),
                        start => lookup.order.is_below(start, version),
                    });
                has_lost_end || !is_certain(lookup, hit)
            };
            let borrow = |cve: &str| self.rating(lookup, cve);
            let found = merge::findings(lookup.order, version, &hits, is_doubtful, borrow)?;
            let deciding = lookups[..position].iter().filter(|it| it.role != Role::Adds);
            let fixed = self.called_fixed(deciding, |_, _| true)?;
            let earlier: HashMap<_, _> = all.iter().map(|it| it.id.clone()).zip(0..).collect();
            for finding in found {
                match earlier.get(&finding.id) {
                    Some(&place) => complete(&mut all[place], finding),
                    None if fixed.contains(&finding.id) => {}
                    None => all.push(finding),
                }
            }
        }
        Ok(all)
    }

    /// The advisories that are about the package, and do or do not affect its version.
    fn hits(&mut self, lookup: &Lookup, affecting: bool) -> Result<Vec<Hit>, Error> {
        let mut hits = Vec::new();
        let Some(index) = self.index(lookup) else { return Ok(hits) };
        for (name, version) in comparable(lookup) {
            hits.extend(index.find(&lookup.line, name, |affected| {
                self.steps += 1 + affected.versions.listed.len() / BYTES_A_STEP;
                lookup.database.concerns(lookup.variant.as_deref(), version, affected)
                    && affected.may_contain(lookup.order, version) == affecting
            })?);
        }
        // Reading an advisory and merging it cost more than testing an entry.
        self.steps += 4 * hits.len();
        Ok(hits)
    }

    /// The ids of the vulnerabilities that these lookups know of and do not find, by the
    /// advisories that are `trusted` to say so.
    fn called_fixed<'l>(
        &mut self,
        lookups: impl IntoIterator<Item = &'l Lookup>,
        trusted: impl Fn(&Lookup, &Hit) -> bool,
    ) -> Result<HashSet<String>, Error> {
        let mut fixed = HashSet::new();
        for lookup in lookups {
            let (open, closed) = (self.hits(lookup, true)?, self.hits(lookup, false)?);
            let open: HashSet<_> = open.iter().flat_map(|hit| hit.advisory.ids()).collect();
            let closed = closed.iter().filter(|hit| trusted(lookup, hit));
            let closed = closed.flat_map(|hit| hit.advisory.ids());
            fixed.extend(closed.filter(|id| !open.contains(id)).map(str::to_owned));
        }
        Ok(fixed)
    }

    /// What the package's own database says of a CVE, or else the first of its rating sources.
    fn rating(&mut self, lookup: &Lookup, cve: &str) -> Result<Rating, Error> {
        let own = lookup.database.name();
        for &name in std::iter::once(&own).chain(lookup.database.rating_sources()) {
            let snapshot = &self.snapshots[name];
            if name != own {
                self.rating_sources.insert(name);
                if snapshot.is_absent {
                    continue;
                }
            }
            let Some(index) = &snapshot.index else { break };
            let rating = index.rating(cve)?;
            self.steps += 1;
            if rating.severity().is_some() {
                return Ok(rating);
            }
        }
        Ok(Rating::default())
    }

    fn index(&self, lookup: &Lookup) -> Option<&'a Index> {
        self.snapshots.get(lookup.database.name())?.index.as_deref()
    }
}

fn comparable(lookup: &Lookup) -> impl Iterator<Item = &(String, String)> {
    lookup.names.iter().filter(|(_, version)| lookup.order.compare(version, version).is_some())
}

/// Whether the advisory leaves no doubt that the package's version is affected.
fn is_certain(lookup: &Lookup, hit: &Hit) -> bool {
    let Affected { versions, possible, .. } = &*hit.affected;
    comparable(lookup).any(|(_, version)| {
        !possible.contain(lookup.order, version) || versions.contain(lookup.order, version)
    })
}

/// The start of a range that holds `version` only because it has no end, in a database that loses ends.
fn doubted_start<'h>(lookup: &Lookup, version: &str, hit: &'h Hit) -> Option<&'h str> {
    lookup.database.loses_ends().then(|| hit.affected.versions.open_start(lookup.order, version))?
}

/// Whether the version comes after a fix, and is not merely missing from a list of tags.
fn names_earlier_fix(lookup: &Lookup, hit: &Hit) -> bool {
    let has = |fix| comparable(lookup).any(|(_, version)| !lookup.order.is_below(version, fix));
    hit.affected.versions.fixes().any(has)
}

/// Adds what a later lookup says of the same vulnerability.
fn complete(finding: &mut Finding, later: Finding) {
    finding.aliases = finding.aliases.drain(..).merge(later.aliases).dedup().collect();
    finding.fixed_version = finding.fixed_version.take().or(later.fixed_version);
    finding.possible &= later.possible;
    if finding.severity == Severity::Unrated {
        (finding.severity, finding.score, finding.vector) =
            (later.severity, later.score, later.vector);
    }
}
