//! Matches an image's packages, and says how far the result can be trusted.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::index::{self, Index};
use super::matcher::Matcher;
use super::rules::{Dump, Rules};
use super::worst::{MAX_FINDINGS, Worst};
use super::{Assessment, Severity, State, Summary};
use crate::inventory::{Evidence, Os, Package, Sbom};

/// A message names this many packages.
const EXAMPLES: usize = 3;

/// What a feed has of one dump.
pub struct Holding {
    pub index: Option<Arc<Index>>,
    pub error: Option<String>,
    pub stale: bool,
}

#[derive(Default)]
struct Tally {
    findings: Worst,
    checked: usize,
    unchecked: usize,
    stale: bool,
    /// Whether packages were left out that advisories may name.
    incomplete: bool,
    updated: Option<jiff::Timestamp>,
    not_covered: Vec<String>,
    remarks: Vec<String>,
}

pub fn assess(sbom: &Sbom, rules: &Rules, holding: impl Fn(&dyn Dump) -> Holding) -> Assessment {
    let os = sbom.os.as_ref();
    let mut by_ecosystem = BTreeMap::<_, Vec<_>>::new();
    for package in &sbom.packages {
        if let Some(ecosystem) = (rules.ecosystem_of)(package) {
            by_ecosystem.entry(ecosystem).or_default().push(package);
        }
    }
    let mut tally = Tally::default();
    for (ecosystem, packages) in by_ecosystem {
        // No database names these, so no feed could do better.
        if ecosystem == rules.unlisted {
            tally.unchecked += packages.len();
            continue;
        }
        let covering = rules.covering(ecosystem, os).ok_or_else(|| "OSV does not cover it".into());
        let result = covering
            .and_then(|(dump, release)| tally.check(dump, &release, holding(dump), &packages));
        if let Err(reason) = result {
            let system = os.filter(|_| ecosystem.is_os());
            let name = system.map_or_else(|| ecosystem.to_string(), Os::to_string);
            tally.remarks.push(format!("{name} was not checked: {reason}"));
            tally.not_covered.push(name);
            tally.incomplete = true;
            tally.unchecked += packages.len();
        }
    }
    if let Some(problem) = sbom.problems.first() {
        tally.incomplete = true;
        tally.remarks.push(format!("the packages in {} were not checked", problem.path));
    }
    tally.conclude()
}

impl Tally {
    /// Adds the packages of one ecosystem, or says why none of them can be checked.
    fn check(
        &mut self,
        dump: &dyn Dump,
        release: &str,
        holding: Holding,
        packages: &[&Package],
    ) -> Result<(), String> {
        let Some(index) = holding.index else {
            return Err(holding
                .error
                .unwrap_or_else(|| "its advisories are not fetched yet".into()));
        };
        let updated = index.about.updated;
        self.updated = Some(self.updated.map_or(updated, |oldest| oldest.min(updated)));
        let held = format!("the {} advisories of {}", dump.name(), updated.strftime("%F"));
        if let Some(error) = holding.error {
            self.remarks.push(format!("{held} stay in use, since the refresh failed: {error}"));
        }
        if holding.stale {
            self.stale = true;
            self.remarks.push(format!("{held} are stale"));
        }
        if !index.about.releases.contains(release) {
            return Err("the feed has no advisories for this release".into());
        }

        self.add(Matcher::new(dump, release, &index), packages).map_err(|error| error.to_string())
    }

    fn add<'a>(
        &mut self,
        mut matcher: Matcher<'a>,
        packages: &[&'a Package],
    ) -> Result<(), index::Error> {
        let (mut undecided, mut doubtful) = (BTreeSet::new(), BTreeSet::new());
        let mut checked = 0;
        for package in packages {
            let found = matcher.findings(package)?;
            let is_certain = package.version.is_some() && package.evidence != Evidence::Modified;
            // A doubt about the version matters only if some version is vulnerable.
            if (found.is_none() || !is_certain) && matcher.is_named(package)? {
                if found.is_some() { &mut doubtful } else { &mut undecided }.insert(&*package.name);
            }
            checked += usize::from(found.is_some());
            found.into_iter().flatten().for_each(|finding| self.findings.add(finding));
        }
        self.checked += checked;
        self.unchecked += packages.len() - checked;
        self.incomplete |= !undecided.is_empty();
        self.remark("not checked for lack of a version", &undecided);
        self.remark("matched by an uncertain version, so findings may be missing", &doubtful);
        Ok(())
    }

    fn remark(&mut self, what: &str, packages: &BTreeSet<&str>) {
        if !packages.is_empty() {
            let names: Vec<_> = packages.iter().copied().take(EXAMPLES).collect();
            let more = if packages.len() > EXAMPLES { " and others" } else { "" };
            self.remarks.push(format!("{what}: {}{more}", names.join(", ")));
        }
    }

    fn conclude(mut self) -> Assessment {
        let state = if self.checked == 0 {
            State::Unknown
        } else if self.incomplete {
            State::Partial
        } else if self.stale {
            State::Stale
        } else {
            State::Current
        };
        if state == State::Unknown && !self.incomplete {
            self.remarks.push("the image has no package that advisories could name".into());
        }
        if self.findings.count(|_, _| true) > MAX_FINDINGS {
            self.remarks.push(format!("only the worst {MAX_FINDINGS} findings are listed"));
        }
        let known = |count: usize| {
            u32::try_from(count).ok().filter(|&count| count > 0 || state == State::Current)
        };
        let certain = |wanted| known(self.findings.count(|possible, it| !possible && it == wanted));
        let summary = Summary {
            state,
            message: (!self.remarks.is_empty()).then(|| self.remarks.join("; ")),
            critical: certain(Severity::Critical),
            high: certain(Severity::High),
            medium: certain(Severity::Medium),
            low: certain(Severity::Low),
            unrated: certain(Severity::Unrated),
            possible: known(self.findings.count(|possible, _| possible)),
            not_covered: self.not_covered,
            unchecked_packages: u32::try_from(self.unchecked).ok(),
            feed_updated: self.updated,
            ..Summary::default()
        };
        Assessment { summary, findings: self.findings.into_sorted() }
    }
}
