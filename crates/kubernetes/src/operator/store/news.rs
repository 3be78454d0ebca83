//! Events on a ContainerSBOM: at most one of each reason for a write, and only for what is new.

use std::collections::BTreeSet;

use kube::runtime::events::Event;
use layerprint_scanner::advisory::{Finding, Severity};
use layerprint_scanner::inventory::Evidence;

use crate::api::{ContainerSBOM, Contents, Report, condition};
use crate::operator::events::warning;

pub fn discoveries(before: Option<&Contents>, after: &Contents) -> Vec<Event> {
    let news = |reason: &str, noun: &str, list: fn(&Contents) -> BTreeSet<String>| {
        let known = before.map(list).unwrap_or_default();
        let new: Vec<_> = list(after).into_iter().filter(|item| !known.contains(item)).collect();
        let plural = if new.len() == 1 { "" } else { "s" };
        let note = format!("{} new {noun}{plural}: {}", new.len(), new.join(", "));
        (!new.is_empty()).then(|| warning(reason, &note))
    };
    let critical = news("CriticalVulnerability", "critical finding", critical_findings);
    let exploited = news("ExploitedVulnerability", "exploited finding", exploited_findings);
    [exploited, critical, news("VersionConflict", "conflict", conflicts)]
        .into_iter()
        .flatten()
        .collect()
}

pub fn failure(old: &ContainerSBOM, new: &ContainerSBOM) -> Option<Event> {
    let ready = condition::find(new.conditions(), condition::READY)?;
    let earlier = condition::find(old.conditions(), condition::READY);
    let is_new = earlier.is_none_or(|earlier| earlier.reason != ready.reason);
    (ready.status == "False" && is_new).then(|| warning(&ready.reason, &ready.message))
}

fn critical_findings(contents: &Contents) -> BTreeSet<String> {
    described(contents, |finding| finding.severity == Severity::Critical)
}

fn exploited_findings(contents: &Contents) -> BTreeSet<String> {
    described(contents, |finding| finding.exploited == Some(true))
}

fn described(contents: &Contents, is_wanted: fn(&Finding) -> bool) -> BTreeSet<String> {
    let findings = contents.assessment.findings.iter();
    findings
        .filter(|finding| is_wanted(finding) && finding.is_open())
        .map(|finding| format!("{} in {} {}", finding.id, finding.package, finding.version))
        .collect()
}

fn conflicts(contents: &Contents) -> BTreeSet<String> {
    let packages = contents.sbom.packages.iter();
    let conflicting = packages.filter(|package| package.evidence == Evidence::Conflict);
    conflicting
        .map(|package| {
            let [real, claimed] = [&package.version, &package.claimed_version]
                .map(|version| version.as_deref().unwrap_or("another release"));
            format!("{} is {real} but claims {claimed}", package.name)
        })
        .collect()
}
