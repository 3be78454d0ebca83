//! Turns the advisories that apply to a package into one finding for each vulnerability.
//!
//! Several databases describe one vulnerability under different ids, and one update from a
//! distribution fixes several vulnerabilities. Counting advisories would be wrong both ways.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use itertools::Itertools;
use jiff::Timestamp;

use super::index::{Error, Hit};
use super::range::Versions;
use super::rating::Rating;
use super::record::is_cve;
use super::rules::Lookup;
use super::{Finding, FixState, Severity};

#[derive(Default)]
struct Vulnerability<'a> {
    /// These ids mean this vulnerability and no other.
    names: BTreeSet<&'a str>,
    hits: Vec<&'a Hit>,
}

/// Returns the findings, with the fields that name the package left empty. `rate_cve` rates a CVE
/// that none of the advisories rates by itself. A finding is marked `possible` if all its
/// advisories are doubtful.
pub fn findings(
    lookup: &Lookup,
    installed: &str,
    hits: &[Hit],
    is_doubtful: impl Fn(&Hit) -> bool,
    mut rate_cve: impl FnMut(&str) -> Result<Rating, Error>,
) -> Result<Vec<Finding>, Error> {
    let mut merged = Vec::<Vulnerability>::new();
    let mut position_of = HashMap::new();
    for vulnerability in hits.iter().flat_map(vulnerabilities) {
        let same = vulnerability.names.iter().filter_map(|name| position_of.get(name).copied());
        let mut same: BTreeSet<usize> = same.collect();
        let home = same.pop_first().unwrap_or_else(|| {
            merged.push(Vulnerability::default());
            merged.len() - 1
        });
        let others: Vec<_> = same.iter().map(|&other| std::mem::take(&mut merged[other])).collect();
        for part in others.into_iter().chain([vulnerability]) {
            position_of.extend(part.names.iter().map(|&name| (name, home)));
            merged[home].names.extend(part.names);
            merged[home].hits.extend(part.hits);
        }
    }
    merged.retain(|each| !each.hits.is_empty());
    let findings = merged.iter_mut().map(|each| {
        let possible = each.hits.iter().all(|hit| is_doubtful(hit));
        Ok(Finding { possible, ..each.finding(lookup, installed, &mut rate_cve)? })
    });
    findings.collect()
}

fn vulnerabilities(hit: &Hit) -> Vec<Vulnerability<'_>> {
    let advisory = &hit.advisory;
    let known_as = |names| Vulnerability { names, hits: vec![hit] };
    if advisory.is_bundle() {
        return advisory.cves.iter().map(|cve| known_as([cve.as_str()].into())).collect();
    }
    vec![known_as(advisory.ids().collect())]
}

impl Vulnerability<'_> {
    fn finding(
        &mut self,
        lookup: &Lookup,
        installed: &str,
        mut rate_cve: impl FnMut(&str) -> Result<Rating, Error>,
    ) -> Result<Finding, Error> {
        // A bundle takes its severity and title from its worst CVE, so it is used last.
        self.hits.sort_by_key(|&hit| (hit.advisory.is_bundle(), &hit.advisory.id));
        let cve = self.names.iter().copied().find(|name| is_cve(name));
        let id = cve.unwrap_or(&self.hits[0].advisory.id);
        let mut aliases = self.names.clone();
        aliases.extend(self.hits.iter().map(|hit| hit.advisory.id.as_str()));
        aliases.extend(self.hits.iter().flat_map(|hit| &hit.affected.updates).map(String::as_str));
        aliases.remove(id);

        let (own, bundles) =
            self.hits.split_at(self.hits.partition_point(|hit| !hit.advisory.is_bundle()));
        let worst = |hits: &[&Hit]| Rating::worst(hits.iter().map(|hit| &hit.affected.rating));
        let rating = match (worst(own), cve) {
            (rating, Some(cve)) if rating.severity().is_none() => rate_cve(cve)?,
            (rating, _) => rating,
        };
        let severity = rating.severity().or_else(|| worst(bundles).severity());
        let (score, vector) = rating.cvss.map(|cvss| (cvss.score, cvss.vector)).unzip();
        let mut titles = self.hits.iter().map(|hit| &hit.advisory.title);
        let fixed_version = self.first_fix(lookup, installed);
        let stated = self.hits.iter().filter_map(|hit| hit.affected.fix_state).min();
        let fix_state = fixed_version.as_ref().map(|_| FixState::Fixed).or(stated);
        Ok(Finding {
            id: id.to_owned(),
            aliases: aliases.into_iter().map(str::to_owned).collect(),
            package_id: String::new(),
            package: String::new(),
            version: String::new(),
            severity: severity.unwrap_or(Severity::Unrated),
            score,
            vector,
            fixed_version,
            fix_state: fix_state.or(Some(FixState::NotFixed)),
            title: titles.find(|title| !title.is_empty()).cloned().unwrap_or_default(),
            possible: false,
            exploited: None,
            epss: None,
            r#use: None,
            exception: None,
            published: self.published(),
            first_seen: None,
            in_baseline: false,
        })
    }

    /// Some databases write the year 1 for a date that they lack.
    fn published(&self) -> Option<Timestamp> {
        let seconds = self.hits.iter().filter_map(|hit| Some(hit.advisory.published?.as_second()));
        Timestamp::from_second(seconds.filter(|&it| it > 0).min()?).ok()
    }

    /// Returns the lowest later version that none of the advisories applies to. For a range of
    /// versions, it is later than all the affected ones in the range.
    fn first_fix(&self, lookup: &Lookup, installed: &str) -> Option<String> {
        let Lookup { order, ref extent, .. } = *lookup;
        let distinct = self.hits.iter().map(|hit| &hit.affected).dedup_by(|a, b| Rc::ptr_eq(a, b));
        let versions: Vec<_> = distinct.map(|affected| &affected.versions).collect();
        let later = versions.iter().flat_map(|it| it.later_starts(order, installed, extent));
        let installed = later.fold(installed, |a, b| if order.is_below(a, b) { b } else { a });
        (versions.iter().copied().flat_map(Versions::fixes))
            .filter(|fix| order.is_below(installed, fix))
            .filter(|fix| !versions.iter().any(|it| it.contain(order, fix)))
            .reduce(|lowest, fix| if order.is_below(fix, lowest) { fix } else { lowest })
            .map(str::to_owned)
    }
}
