//! The JSON that the page's script reads. Rows name their images by position, which keeps it small.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;
use layerprint_kubernetes::query::{Backlog, Item, Origin, Subject};
use layerprint_scanner::advisory::State;
use layerprint_scanner::export::wording::acceptance;
use layerprint_scanner::export::{TOOL, TOOL_VERSION};
use layerprint_scanner::inventory::{Ecosystem, Evidence, Packages};
use serde::Serialize;
use serde_json::{Value, json};

use super::Page;

/// One row of the page's table of packages.
#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
struct Release<'a> {
    name: &'a str,
    version: Option<&'a str>,
    ecosystem: Ecosystem,
    evidence: Evidence,
    notes: String,
}

pub fn of(page: &Page<'_>) -> Value {
    let subjects = page.subjects;
    let backlog = Backlog::of(subjects, page.filter);
    let positions: HashMap<_, _> = subjects.iter().map(|it| &it.place.origin).zip(0..).collect();
    let summaries = || subjects.iter().filter_map(|it| Some(&it.assessment?.summary));
    // Images share causes in many combinations, so reasons are split to show each cause once.
    let causes =
        page.gaps.iter().flat_map(|gap| gap.reason.split("; ").map(|it| (it, gap.place())));
    let by_cause = causes.into_group_map().into_iter().sorted();
    let gaps = by_cause.map(|(reason, places)| json!({"reason": reason, "places": places}));
    json!({
        "title": page.title,
        "facts": page.facts,
        "made": format!("{TOOL} {TOOL_VERSION}, {}", page.created.strftime("%F %R UTC")),
        "filter": page.filter.describe(),
        "isAssessed": summaries().any(|summary| summary.state != State::Unknown),
        "knowsExploited": summaries().any(|summary| summary.exploited.is_some()),
        "gaps": gaps.collect_vec(),
        "notes": notes(subjects),
        "images": subjects.iter().map(image).collect_vec(),
        "findings": backlog.findings.iter().map(|item| finding(item, &positions)).collect_vec(),
        "upgrades": backlog.upgrades,
        "packages": packages(subjects),
    })
}

/// Returns notes that a reader should see, although they do not make the result incomplete.
fn notes(subjects: &[Subject<'_>]) -> Vec<String> {
    let summaries = subjects.iter().filter_map(|it| Some(&it.assessment?.summary));
    let current = summaries.filter(|summary| summary.gap().is_none());
    let mut notes = current.filter_map(|it| it.message.clone()).unique().collect_vec();
    let coverages = subjects.iter().map(|subject| &subject.sbom.coverage);
    if let count @ 1.. =
        coverages.clone().filter_map(|it| it.unidentified_programs).map(u64::from).sum()
    {
        let paths = coverages.flat_map(|it| &it.unidentified).map(|program| &program.path);
        let examples = paths.unique().take(5).join(", ");
        notes.push(format!("programs and libraries that nothing names: {count} ({examples})"));
    }
    notes
}

fn image(Subject { place, .. }: &Subject<'_>) -> Value {
    let workloads = place.usage.workloads.iter().map(|workload| place.name_of(workload));
    json!({
        "name": place.origin.image,
        "namespace": place.origin.namespace,
        "workloads": workloads.collect_vec(),
    })
}

fn finding(item: &Item<'_>, positions: &HashMap<&Origin, usize>) -> Value {
    let images: BTreeSet<_> = item.affected.iter().map(|it| positions[&it.place.origin]).collect();
    json!({
        "id": item.id,
        "aliases": item.aliases,
        "link": item.link,
        "title": item.title,
        "severity": item.severity,
        "exploited": item.exploited,
        "epss": item.epss,
        "package": item.package,
        "versions": item.versions(),
        "fixes": item.fixed_versions(),
        "fixState": item.fix_state.in_words(),
        "from": item.provenances(),
        "inside": item.carriers(),
        "possible": item.possible,
        "accepted": item.exception.map(acceptance),
        "workloads": item.workload_count,
        "labels": item.label_pairs().collect_vec(),
        "images": images,
    })
}

/// Lists each release once, with the positions of the images that have it.
fn packages<'a>(subjects: &[Subject<'a>]) -> Vec<(Release<'a>, BTreeSet<usize>)> {
    let mut releases = BTreeMap::<_, BTreeSet<_>>::new();
    for (position, subject) in subjects.iter().enumerate() {
        let packages = Packages::of(subject.sbom);
        for package in &subject.sbom.packages {
            let release = Release {
                name: &package.name,
                version: package.version.as_deref(),
                ecosystem: package.ecosystem,
                evidence: package.evidence,
                notes: packages.notes(package).join("; "),
            };
            releases.entry(release).or_default().insert(position);
        }
    }
    releases.into_iter().collect()
}
