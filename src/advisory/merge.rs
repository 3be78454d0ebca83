//! Turns the advisories that apply to a package into one finding for each vulnerability.
//!
//! Several databases describe one vulnerability under different ids, and one update from a
//! distribution fixes several vulnerabilities. Counting advisories would be wrong both ways.

use std::cmp::Ordering::{Greater, Less};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use super::index::Hit;
use super::range::Candidate;
use super::record::{Cvss, is_cve};
use super::{Finding, Severity};

#[derive(Default)]
struct Vulnerability<'a> {
    /// The ids that mean this vulnerability and no other.
    names: BTreeSet<&'a str>,
    hits: Vec<&'a Hit>,
}

/// The findings, with the fields that name the package left empty.
pub fn findings(installed: &Candidate, hits: &[Hit]) -> Vec<Finding> {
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
    merged.iter_mut().filter_map(|each| each.finding(installed)).collect()
}

fn vulnerabilities(hit: &Hit) -> Vec<Vulnerability<'_>> {
    let advisory = &hit.advisory;
    let known_as = |names| Vulnerability { names, hits: vec![hit] };
    if is_bundle(hit) {
        return advisory.cves.iter().map(|cve| known_as([cve.as_str()].into())).collect();
    }
    let names = std::iter::once(&advisory.id).chain(&advisory.aliases).chain(&advisory.cves);
    vec![known_as(names.map(String::as_str).collect())]
}

fn is_bundle(hit: &Hit) -> bool {
    hit.advisory.cves.len() > 1
}

impl Vulnerability<'_> {
    /// `None` if it was merged into another.
    fn finding(&mut self, installed: &Candidate) -> Option<Finding> {
        // A bundle is rated and titled for its worst part, so it speaks last.
        self.hits.sort_by_key(|&hit| (is_bundle(hit), &hit.advisory.id));
        let lead = self.hits.first()?;
        let id = self.names.iter().copied().find(|name| is_cve(name)).unwrap_or(&lead.advisory.id);
        let mut aliases = self.names.clone();
        aliases.extend(self.hits.iter().map(|hit| hit.advisory.id.as_str()));
        aliases.remove(id);

        let (own, bundles) = self.hits.split_at(self.hits.partition_point(|hit| !is_bundle(hit)));
        let cvss = highest_cvss(own);
        let mut titles = self.hits.iter().map(|hit| &hit.advisory.title);
        Some(Finding {
            id: id.to_owned(),
            aliases: aliases.into_iter().map(str::to_owned).collect(),
            package_id: String::new(),
            package: String::new(),
            version: String::new(),
            severity: severity(own).or_else(|| severity(bundles)).unwrap_or(Severity::Unrated),
            score: cvss.map(|cvss| cvss.score),
            vector: cvss.map(|cvss| cvss.vector.clone()),
            fixed_version: self.first_fix(installed),
            title: titles.find(|title| !title.is_empty()).cloned().unwrap_or_default(),
            possible: false,
            exploited: None,
            epss: None,
            exception: None,
        })
    }

    /// The lowest later version that none of the advisories applies to.
    fn first_fix(&self, installed: &Candidate) -> Option<String> {
        let mut distinct: Vec<_> = self.hits.iter().map(|hit| &hit.affected).collect();
        distinct.dedup_by(|left, right| Rc::ptr_eq(left, right));
        let versions = || distinct.iter().map(|affected| &affected.versions);
        versions()
            .flat_map(super::range::Versions::fixes)
            .filter_map(|fix| Candidate::new(installed.order, fix))
            .filter(|fix| fix.is(Greater, installed.text) && !versions().any(|it| it.contain(fix)))
            .reduce(|lowest, fix| if fix.is(Less, lowest.text) { fix } else { lowest })
            .map(|fix| fix.text.to_owned())
    }
}

fn highest_cvss<'a>(hits: &[&'a Hit]) -> Option<&'a Cvss> {
    let scored = hits.iter().filter_map(|hit| hit.affected.cvss.as_ref());
    scored.max_by(|left, right| left.score.total_cmp(&right.score))
}

fn severity(hits: &[&Hit]) -> Option<Severity> {
    let by_score = |cvss: &Cvss| match cvss.score {
        9.0.. => Severity::Critical,
        7.0.. => Severity::High,
        4.0.. => Severity::Medium,
        _ => Severity::Low,
    };
    let rating = hits.iter().filter_map(|hit| hit.affected.rating).max();
    rating.or_else(|| highest_cvss(hits).map(by_score))
}
