//! A scan for people. The summary comes last, where a long list leaves it on the screen.

use std::collections::HashMap;
use std::io::{self, Write};

use crate::advisory::{Assessment, Finding, Severity, State, Summary};
use crate::cli::output;
use crate::inventory::{Coverage, Ecosystem, Evidence, Package, Sbom};
use crate::text::printable;

/// One long cell would widen every row.
const MAX_CELL: usize = 100;

pub fn write(out: &mut dyn Write, sbom: &Sbom, assessment: Option<&Assessment>) -> io::Result<()> {
    if !sbom.packages.is_empty() {
        packages(out, &sbom.packages)?;
        writeln!(out)?;
    }
    if let Some(Assessment { findings, .. }) = assessment.filter(|it| !it.findings.is_empty()) {
        let header = ["VULNERABILITY", "SEVERITY", "PACKAGE", "VERSION", "FIXED IN", "TITLE"];
        output::table(out, header, findings.iter().map(finding))?;
        writeln!(out)?;
    }
    for (label, value) in summary(sbom, assessment) {
        writeln!(out, "{:<17}{}", format!("{label}:"), printable(&value))?;
    }
    Ok(())
}

fn packages(out: &mut dyn Write, packages: &[Package]) -> io::Result<()> {
    let by_id: HashMap<_, _> = packages.iter().map(|package| (&package.id, package)).collect();
    let mut sorted: Vec<_> = packages.iter().collect();
    sorted.sort_by_cached_key(|package| {
        // The more a package needs looking at, the nearer it stands to the summary.
        let urgency = package.evidence.max(Evidence::Declared);
        (urgency, package.ecosystem, package.name.to_lowercase())
    });
    let mut copies = HashMap::<_, usize>::new();
    for package in packages {
        *copies.entry(identity(package)).or_default() += 1;
    }
    let rows = sorted.into_iter().map(|package| {
        let parent = package.parent.as_ref().and_then(|id| by_id.get(id).copied());
        [
            shortened(&package.name),
            shortened(package.version.as_deref().unwrap_or("unknown")),
            package.ecosystem.to_string(),
            package.evidence.to_string(),
            package.layer.to_string(),
            notes(package, parent, copies[&identity(package)] > 1),
        ]
    });
    output::table(out, ["NAME", "VERSION", "TYPE", "EVIDENCE", "LAYER", "NOTES"], rows)
}

/// Packages that have this in common are told apart by their location.
fn identity(package: &Package) -> (Ecosystem, &str, Option<&str>) {
    (package.ecosystem, &package.name, package.parent.as_deref())
}

fn notes(package: &Package, parent: Option<&Package>, has_twin: bool) -> String {
    let mut notes = Vec::new();
    if let Some(claimed) = &package.claimed_version {
        notes.push(format!("metadata claims {claimed}"));
    }
    if !package.closest_versions.is_empty() {
        notes.push(format!("closest to {}", package.closest_versions.join(", ")));
    }
    if let Some((first, others)) = package.modified_files.split_first() {
        let more = if others.is_empty() { "" } else { " and more" };
        notes.push(format!("changed: {first}{more}"));
    }
    if let Some(parent) = parent {
        let relation = if parent.ecosystem.is_os() { "owned by" } else { "inside" };
        notes.push(format!("{relation} {}", parent.name));
    }
    // All of a distribution's packages have one location, its database.
    if has_twin && !package.ecosystem.is_os() {
        notes.push(format!("at {}", package.location));
    }
    notes.join("; ")
}

fn finding(finding: &Finding) -> [String; 6] {
    let doubt = if finding.possible { "possibly " } else { "" };
    [
        shortened(&finding.id),
        finding.severity.to_string(),
        shortened(&finding.package),
        shortened(&format!("{doubt}{}", finding.version)),
        shortened(finding.fixed_version.as_deref().unwrap_or("no fix")),
        shortened(&finding.title),
    ]
}

fn summary(sbom: &Sbom, assessment: Option<&Assessment>) -> Vec<(&'static str, String)> {
    let Sbom { image, os, coverage, problems, .. } = sbom;
    let mut lines = vec![("Image", image.name.clone())];
    lines.extend(image.digest.clone().map(|digest| ("Digest", digest)));
    lines.extend(image.platform.clone().map(|platform| ("Platform", platform)));
    lines.push(("OS", os.as_ref().map_or_else(|| "none found".to_owned(), ToString::to_string)));
    lines.push(("Packages", package_counts(sbom)));
    lines.push(("Files", file_counts(coverage)));
    for folder in &coverage.unrecognized {
        lines.push(("Unrecognised", format!("{} (files: {})", folder.path, folder.files)));
    }
    lines.extend(assessment.map(|it| ("Vulnerabilities", vulnerability_counts(&it.summary))));
    lines.extend(problems.iter().map(|it| ("Incomplete", format!("could not read {}", it.path))));
    lines
}

fn package_counts(sbom: &Sbom) -> String {
    let counts = Evidence::ALL.into_iter().filter_map(|evidence| match sbom.count(evidence) {
        0 => None,
        count => Some(format!("{count} {evidence}")),
    });
    let floor = if sbom.problems.is_empty() { "" } else { "at least " };
    match sbom.packages.len() {
        0 if sbom.problems.is_empty() => "none found".to_owned(),
        0 => "unknown".to_owned(),
        total => format!("{floor}{total} ({})", counts.collect::<Vec<_>>().join(", ")),
    }
}

fn file_counts(&Coverage { files, unaccounted_files, .. }: &Coverage) -> String {
    let share = 100.0 * f64::from(unaccounted_files) / f64::from(files.max(1));
    format!("{files}, of which no package accounts for {unaccounted_files} ({share:.1}%)")
}

fn vulnerability_counts(summary: &Summary) -> String {
    let certain = Severity::ALL.map(|severity| (summary.count(severity), severity.label()));
    let known = certain.into_iter().chain([(summary.possible, "possible")]);
    let counts: Vec<_> =
        known.filter_map(|(count, label)| Some(format!("{} {label}", count?))).collect();
    let counts = counts.join(", ");
    let gap = match summary.state {
        State::Current => return counts,
        State::Partial => "some packages were not checked",
        State::Stale => "the advisories are stale",
        State::Unknown => "nothing was checked",
    };
    if counts.is_empty() {
        format!("unknown ({gap})")
    } else {
        format!("at least {counts} ({gap})")
    }
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(MAX_CELL) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}
