//! The lines that sum up a scan.

use itertools::Itertools;
use layerprint_kubernetes::query::{Backlog, Item, Subject};
use layerprint_scanner::advisory::{Assessment, Severity, State, Summary};
use layerprint_scanner::inventory::{Coverage, Evidence, Sbom};
use layerprint_scanner::policy::Need;

use crate::output;

/// With more findings than this, the first have left the screen, so the summary repeats them.
const MAX_FINDINGS_ON_SCREEN: usize = 10;
const MAX_EXAMPLES: usize = 3;

/// These words mark the note on findings that a flag left out, which is no gap.
pub const UNLISTED: &str = "counted but not listed";

pub type Line = (&'static str, String);

pub fn lines(subject: &Subject<'_>, backlog: &Backlog<'_>) -> Vec<Line> {
    let Subject { sbom, assessment, .. } = *subject;
    let mut lines = vec![("Image", sbom.image.name.clone())];
    lines.extend(identity(sbom));
    lines.push(("Packages", package_counts(sbom)));
    lines.extend(coverage(&sbom.coverage));
    let Some(assessment) = assessment else {
        lines.extend(unread(sbom));
        let advice = "not checked; for those, run `layerprint check`, or add --advisories";
        lines.push(("Vulnerabilities", advice.to_owned()));
        return lines;
    };
    lines.extend(vulnerabilities(assessment));
    if backlog.findings.len() > MAX_FINDINGS_ON_SCREEN {
        let open = backlog.findings.iter().filter(|item| item.is_open());
        lines.extend(open.take(MAX_EXAMPLES).map(|item| ("Most urgent", urgent(item))));
    }
    lines
}

pub fn identity(Sbom { image, os, .. }: &Sbom) -> Vec<Line> {
    let mut lines = Vec::new();
    lines.extend(image.digest.clone().map(|digest| ("Digest", digest)));
    lines.extend(image.platform.clone().map(|platform| ("Platform", platform)));
    lines.push(("OS", os.as_ref().map_or("none found".to_owned(), ToString::to_string)));
    lines
}

fn vulnerabilities(Assessment { summary, findings }: &Assessment) -> Vec<Line> {
    let mut lines = vec![("Vulnerabilities", vulnerability_counts(summary))];
    lines.extend(unfixed_counts(summary).map(|counts| ("Without a fix", counts)));
    if let count @ 1.. = findings.iter().filter(|it| it.in_baseline).count() {
        lines.push(("In the baseline", format!("{count} of them, which are not listed")));
    }
    let label = if summary.gap().is_some() { "Not checked" } else { "Note" };
    let causes = summary.message.iter().flat_map(|message| message.split("; "));
    lines.extend(
        causes.map(|it| (if it.contains(UNLISTED) { "Note" } else { label }, it.to_owned())),
    );
    let accepted = summary.accepted_gaps.iter();
    lines.extend(accepted.map(|it| {
        ("Accepted gap", format!("{}, {}", it.unchecked, output::accepted(&it.exception)))
    }));
    lines
}

/// An assessment's message names these too, so they are listed only without one.
fn unread(sbom: &Sbom) -> Vec<Line> {
    let folders = sbom.coverage.unrecognized.iter().map(|folder| {
        let detail = if folder.is_bundle() {
            "a server's bundle that names only some of its packages: ship its source map".to_owned()
        } else {
            format!("files: {}", folder.files)
        };
        ("Unrecognised", format!("{} ({detail})", folder.path))
    });
    let problems = sbom.problems.iter();
    folders
        .chain(
            problems.map(|it| ("Incomplete", format!("could not read {}: {}", it.path, it.cause))),
        )
        .collect()
}

fn package_counts(sbom: &Sbom) -> String {
    let mut counts =
        Evidence::ALL.iter().copied().filter_map(|evidence| match sbom.count(evidence) {
            0 => None,
            count => Some(format!("{count} {evidence}")),
        });
    let is_whole = Need::Packages.is_met(sbom, None);
    let floor = if is_whole { "" } else { "at least " };
    match sbom.packages.len() {
        0 if is_whole => "none found".to_owned(),
        0 => "unknown".to_owned(),
        total => format!("{floor}{total} ({})", counts.join(", ")),
    }
}

fn coverage(coverage: &Coverage) -> Vec<Line> {
    let Coverage { files, unaccounted_files, .. } = *coverage;
    let mut lines = Vec::new();
    // Another tool's document counts no files.
    if files > 0 {
        let share = 100.0 * f64::from(unaccounted_files) / f64::from(files);
        let unaccounted = format!("{unaccounted_files} ({share:.1}%)");
        lines.push(("Files", format!("{files}, of which no package accounts for {unaccounted}")));
    }
    if let Some(count) = coverage.partly_named_bundles {
        let bundles = output::count(count as usize, "script");
        lines.push(("Bundles", format!("{bundles} may have more packages than are listed")));
    }
    if let Some(count @ 1..) = coverage.unidentified_programs {
        let largest = coverage.unidentified.iter().take(MAX_EXAMPLES).map(|it| &it.path).join(", ");
        let examples = if largest.is_empty() { largest } else { format!(", such as {largest}") };
        let programs = output::count(count as usize, "compiled file");
        lines.push(("Unidentified", format!("{programs}{examples}")));
    }
    lines
}

fn vulnerability_counts(summary: &Summary) -> String {
    let certain = Severity::ALL.map(|severity| (summary.count(severity), severity.label()));
    let others = [
        (summary.possible, "possible"),
        (summary.exploited, "known exploited"),
        (summary.excepted.filter(|&count| count > 0), "accepted"),
    ];
    let known = certain.into_iter().chain(others);
    let counts = known.filter_map(|(count, label)| Some(format!("{} {label}", count?))).join(", ");
    let gap = match summary.state {
        State::Current => return counts,
        State::Partial => "not everything was checked",
        State::Stale if !summary.feed_incomplete && summary.end_of_life => "support has ended",
        State::Stale => "the advisories are stale",
        State::Unknown => "nothing was checked",
    };
    if counts.is_empty() {
        format!("unknown ({gap})")
    } else {
        format!("at least {counts} ({gap})")
    }
}

fn unfixed_counts(summary: &Summary) -> Option<String> {
    let counts = Severity::ALL.map(|severity| (summary.unfixed_count(severity), severity.label()));
    let counts = counts.into_iter().filter(|&(count, _)| count > 0);
    Some(counts.map(|(count, label)| format!("{count} {label}")).join(", "))
        .filter(|it| !it.is_empty())
}

fn urgent(item: &Item<'_>) -> String {
    let exploited = if item.exploited == Some(true) { ", exploited" } else { "" };
    format!("{} in {} ({}{exploited})", item.id, item.package, item.severity)
}
