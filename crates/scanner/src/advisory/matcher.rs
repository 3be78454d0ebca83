//! Looks packages up in the indexes.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;
use jiff::SignedDuration;

use super::index::{Error, Hit, Index};
use super::range::Extent;
use super::rules::{Affected, Lookup, Role};
use super::snapshots::Snapshots;
use super::{Finding, FixState, Severity, merge};

const MAX_CACHED_ITEMS: usize = 10_000;
/// A step is one entry tested or one finding made, and this many take a few seconds. A neglected
/// image needs a hundredth of them, but a small image can claim endless versions of a package that
/// has many advisories.
const MAX_STEPS: usize = 3_000_000;
/// Testing an entry costs one more step for this many bytes of its list of versions.
const BYTES_PER_STEP: usize = 256;
/// For a range of versions, each listed version is parsed and not only compared as text.
const PARSED_BYTES_PER_STEP: usize = 16;
/// If a database omits fixes, a vulnerability this old with no listed fix has probably had one.
const FIX_EXPECTED_WITHIN: SignedDuration = SignedDuration::from_hours(90 * 24);

/// The fields of a lookup that its result depends on.
type CacheKey = (&'static str, String, Vec<(String, String)>, Extent, Option<String>, Role);

pub struct Matcher<'a> {
    snapshots: &'a Snapshots,
    /// Results are cached, because many packages share a source package or copy one release.
    cache: HashMap<Vec<CacheKey>, Option<Vec<Finding>>>,
    /// This counts the entries and the findings in `cache`.
    cached_items: usize,
    steps: usize,
    /// These databases were asked for a rating.
    pub rating_sources: BTreeSet<&'static str>,
    /// These advisories name a package of the image, but their affected versions cannot be read.
    pub unreadable: BTreeSet<String>,
}

impl<'a> Matcher<'a> {
    pub fn new(snapshots: &'a Snapshots) -> Self {
        let (cache, rating_sources, unreadable) = Default::default();
        Self { snapshots, cache, cached_items: 0, steps: 0, rating_sources, unreadable }
    }

    pub fn is_exhausted(&self) -> bool {
        self.steps > MAX_STEPS
    }

    /// Whether any advisory names the package, at any version.
    pub fn is_named(&self, lookup: &Lookup) -> Result<bool, Error> {
        let Some(index) = self.index(lookup) else { return Ok(false) };
        let named = lookup.names.iter().map(|(name, _)| index.names(&lookup.line, name));
        named.process_results(|mut named| named.any(|it| it))
    }

    /// Returns the findings, with the fields that name the package left empty. Returns `None` if
    /// there is no version that can be compared.
    pub fn findings(&mut self, lookups: &[Lookup]) -> Result<Option<Vec<Finding>>, Error> {
        let key = |it: &Lookup| {
            let Lookup { database, line, names, extent, variant, role, .. } = it;
            (database.name(), line.clone(), names.clone(), extent.clone(), variant.clone(), *role)
        };
        let key: Vec<_> = lookups.iter().map(key).collect();
        let found = if let Some(cached) = self.cache.get(&key) {
            cached.clone()
        } else {
            let found = self.combine(lookups)?;
            if self.cached_items > MAX_CACHED_ITEMS {
                (self.cache, self.cached_items) = (HashMap::new(), 0);
            }
            self.cached_items += 1 + found.as_ref().map_or(0, Vec::len);
            self.cache.insert(key, found.clone());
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
            let Some(index) = self.index(lookup).filter(|_| lookup.role != Role::Clears) else {
                continue;
            };
            let is_borrowed = lookup.role == Role::Borrows;
            let all = all.get_or_insert_default();
            let mut hits = self.hits(lookup, true)?;
            let is_open = |hit: &Hit| doubtful_range_start(lookup, version, hit).is_some();
            if hits.iter().any(is_open) {
                let ended = self.fixed_ids(&lookups[position + 1..], names_earlier_fix)?;
                hits.retain(|hit| {
                    !(is_open(hit) && hit.advisory.ids().any(|id| ended.contains(id)))
                });
            }
            if hits.is_empty() {
                continue;
            }
            let unreadable = hits.iter().filter(|hit| hit.affected.is_unreadable && !is_borrowed);
            self.unreadable.extend(unreadable.map(|hit| hit.advisory.id.clone()));
            let is_doubtful = |hit: &Hit| {
                let age = hit.advisory.published.map(|it| index.about.updated.duration_since(it));
                let may_lack_fix =
                    doubtful_range_start(lookup, version, hit).is_some_and(|start| match start {
                        "0" => age > Some(FIX_EXPECTED_WITHIN),
                        start => lookup.order.is_below(start, version),
                    });
                let is_indirect = is_borrowed || lookup.role == Role::Suggests;
                is_indirect || may_lack_fix || !is_certain(lookup, hit)
            };
            let rate_cve = |cve: &str| {
                self.steps += 1;
                self.snapshots.rating(lookup.database, index, cve, &mut self.rating_sources)
            };
            let found = merge::findings(lookup, version, &hits, is_doubtful, rate_cve)?;
            let deciding = lookups[..position].iter().filter(|it| it.role.overrules());
            let fixed = self.fixed_ids(deciding, |_, _| true)?;
            let earlier: HashMap<_, _> = all.iter().map(|it| it.id.clone()).zip(0..).collect();
            for mut finding in found {
                if is_borrowed {
                    (finding.fixed_version, finding.fix_state) = (None, Some(FixState::NotFixed));
                }
                match earlier.get(&finding.id) {
                    Some(&place) if is_borrowed && !all[place].possible => {}
                    Some(&place) => merge_into(&mut all[place], finding),
                    None if fixed.contains(&finding.id) => {}
                    None => all.push(finding),
                }
            }
        }
        Ok(all)
    }

    /// Returns the package's advisories that affect its version, or that do not if `affecting` is
    /// false.
    fn hits(&mut self, lookup: &Lookup, affecting: bool) -> Result<Vec<Hit>, Error> {
        let mut hits = Vec::new();
        let Some(index) = self.index(lookup) else { return Ok(hits) };
        let is_exact = lookup.extent == Extent::Exact;
        let bytes_per_step = if is_exact { BYTES_PER_STEP } else { PARSED_BYTES_PER_STEP };
        for (name, version) in comparable(lookup) {
            hits.extend(index.find(&lookup.line, name, |affected| {
                self.steps += 1 + affected.versions.listed.len() / bytes_per_step;
                lookup.database.concerns(lookup.variant.as_deref(), version, affected)
                    && affected.may_overlap(lookup.order, version, &lookup.extent) == affecting
            })?);
        }
        // Reading an advisory and merging it cost more than testing an entry.
        self.steps += 4 * hits.len();
        Ok(hits)
    }

    /// Returns the ids of the vulnerabilities that these lookups list, but not for the installed
    /// version. Only advisories that `trusted` accepts can mark one as fixed.
    fn fixed_ids<'l>(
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

    fn index(&self, lookup: &Lookup) -> Option<&'a Index> {
        self.snapshots.index(lookup)
    }
}

fn comparable(lookup: &Lookup) -> impl Iterator<Item = &(String, String)> {
    lookup.names.iter().filter(|(_, version)| lookup.order.compare(version, version).is_some())
}

/// Whether the advisory leaves no doubt that the package's version is affected.
fn is_certain(lookup: &Lookup, hit: &Hit) -> bool {
    let Affected { versions, possible, .. } = &*hit.affected;
    let Lookup { order, ref extent, .. } = *lookup;
    comparable(lookup).any(|(_, version)| match extent {
        Extent::Exact => !possible.contain(order, version) || versions.contain(order, version),
        _ => versions.cover(order, version, extent),
    })
}

/// Returns the start of a range that contains `version` only because the range has no end. This
/// applies only to a database that often omits fixes.
fn doubtful_range_start<'h>(lookup: &Lookup, version: &str, hit: &'h Hit) -> Option<&'h str> {
    lookup
        .database
        .omits_fixes()
        .then(|| hit.affected.versions.open_start(lookup.order, version))?
}

/// Whether the version comes after a fix, and is not merely missing from a list of tags.
fn names_earlier_fix(lookup: &Lookup, hit: &Hit) -> bool {
    let has = |fix| comparable(lookup).any(|(_, version)| !lookup.order.is_below(version, fix));
    hit.affected.versions.fixes().any(has)
}

/// Adds what a later lookup says about the same vulnerability.
fn merge_into(finding: &mut Finding, later: Finding) {
    finding.aliases = finding.aliases.drain(..).merge(later.aliases).dedup().collect();
    finding.fixed_version = finding.fixed_version.take().or(later.fixed_version);
    finding.fix_state = match finding.fixed_version {
        Some(_) => Some(FixState::Fixed),
        None => finding.fix_state.max(later.fix_state),
    };
    finding.possible &= later.possible;
    if finding.severity == Severity::Unrated {
        (finding.severity, finding.score, finding.vector) =
            (later.severity, later.score, later.vector);
    }
}
