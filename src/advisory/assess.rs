//! Matches an image's packages, and says how far the result can be trusted.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::dump::Dump;
use super::index::{self, Index};
use super::merge::findings;
use super::range::Candidate;
use super::{Assessment, Finding, Severity, State, Summary};
use crate::package::{Ecosystem, Os};
use crate::sbom::{Package, Sbom};

/// These inherit the thousands of advisories on a kernel that no container runs.
const KERNEL_HEADERS: [&str; 3] = ["linux-libc-dev", "kernel-headers", "linux-headers"];

/// What a feed has of one dump.
pub struct Holding {
    pub index: Option<Arc<Index>>,
    pub error: Option<String>,
    pub stale: bool,
}

#[derive(Default)]
struct Tally {
    findings: Vec<Finding>,
    checked: usize,
    unchecked: usize,
    stale: bool,
    /// Whether packages were left out that advisories may name.
    incomplete: bool,
    updated: Option<jiff::Timestamp>,
    not_covered: Vec<String>,
    remarks: Vec<String>,
}

pub fn assess(sbom: &Sbom, holding: impl Fn(&Dump) -> Holding) -> Assessment {
    let os = sbom.os.as_ref();
    let mut by_ecosystem = BTreeMap::<_, Vec<_>>::new();
    for package in &sbom.packages {
        let is_headers = package.ecosystem.is_os() && KERNEL_HEADERS.contains(&&*package.name);
        if !package.owned_by_os && !is_headers {
            by_ecosystem.entry(package.ecosystem).or_default().push(package);
        }
    }
    let mut tally = Tally::default();
    for (ecosystem, packages) in by_ecosystem {
        // No database names these, such as the libraries in a wheel, so no feed could do better.
        if ecosystem == Ecosystem::Generic {
            tally.unchecked += packages.len();
            continue;
        }
        let covering = Dump::covering(ecosystem, os).ok_or_else(|| "OSV does not cover it".into());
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
        dump: &Dump,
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
        let held = format!("the {} advisories of {}", dump.name, updated.strftime("%F"));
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

        let mut matcher = Matcher { dump, release, index: &index, known: HashMap::new() };
        let results = packages.iter().map(|package| matcher.package(package));
        for result in results.collect::<Result<Vec<_>, _>>().map_err(|error| error.to_string())? {
            *if result.is_some() { &mut self.checked } else { &mut self.unchecked } += 1;
            self.findings.extend(result.into_iter().flatten());
        }
        Ok(())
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
        let count = |counts: &dyn Fn(&Finding) -> bool| {
            let count = self.findings.iter().filter(|finding| counts(finding)).count();
            u32::try_from(count).ok().filter(|&count| count > 0 || state == State::Current)
        };
        let certain = |severity| count(&|it| !it.possible && it.severity == severity);
        let summary = Summary {
            state,
            message: (!self.remarks.is_empty()).then(|| self.remarks.join("; ")),
            critical: certain(Severity::Critical),
            high: certain(Severity::High),
            medium: certain(Severity::Medium),
            low: certain(Severity::Low),
            unrated: certain(Severity::Unrated),
            possible: count(&|finding| finding.possible),
            not_covered: self.not_covered,
            unchecked_packages: u32::try_from(self.unchecked).ok(),
            feed_updated: self.updated,
        };
        self.findings.sort_by(|left, right| rank(left).cmp(&rank(right)));
        Assessment { summary, findings: self.findings }
    }
}

fn rank(finding: &Finding) -> impl Ord {
    (
        finding.possible,
        Reverse(finding.severity),
        &finding.package,
        &finding.id,
        &finding.package_id,
    )
}

struct Matcher<'a> {
    dump: &'a Dump,
    release: &'a str,
    index: &'a Index,
    /// Many packages share a source package, or are copies of one release.
    known: HashMap<Vec<(String, &'a str)>, Option<Vec<Finding>>>,
}

impl<'a> Matcher<'a> {
    /// `None` if the package has no version that can be compared.
    fn package(&mut self, package: &'a Package) -> Result<Option<Vec<Finding>>, index::Error> {
        let possible = package.version.is_none();
        let versions =
            if possible { &package.closest_versions } else { package.version.as_slice() };
        let mut all = None::<Vec<Finding>>;
        for version in versions {
            let Some(found) = self.release(self.dump.identities(package, version))? else {
                continue;
            };
            let all = all.get_or_insert_default();
            let earlier = all.len();
            for finding in found {
                if !all[..earlier].iter().any(|seen| seen.is_called(&finding.id)) {
                    all.push(Finding {
                        package_id: package.id.clone(),
                        package: package.name.clone(),
                        version: version.clone(),
                        possible,
                        ..finding
                    });
                }
            }
        }
        Ok(all)
    }

    fn release(
        &mut self,
        identities: Vec<(String, &'a str)>,
    ) -> Result<Option<Vec<Finding>>, index::Error> {
        if let Some(known) = self.known.get(&identities) {
            return Ok(known.clone());
        }
        let (mut hits, mut installed) = (Vec::new(), None);
        for (name, version) in &identities {
            let Some(candidate) = Candidate::new(self.dump.ecosystem, version) else { continue };
            hits.extend(self.index.find(self.release, name, |it| it.versions.contain(&candidate))?);
            installed = Some(candidate);
        }
        let found = installed.map(|installed| findings(self.dump.ecosystem, &installed, &hits));
        self.known.insert(identities, found.clone());
        Ok(found)
    }
}
