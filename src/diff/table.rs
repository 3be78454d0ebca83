//! The tables that `layerprint diff` prints.

use std::io::{self, Write};

use layerprint_kubernetes::query::{Change, Changes, Diff};
use layerprint_scanner::advisory::Finding;
use layerprint_scanner::inventory::Package;

use crate::output::{self, shortened};

pub fn write(out: &mut output::Screen<'_>, diff: &Diff<'_>) -> io::Result<()> {
    section(out, ["PACKAGE", "TYPE", "VERSION", "EVIDENCE"], &diff.packages, package)?;
    if let Some(findings) = &diff.findings {
        let header = ["VULNERABILITY", "SEVERITY", "PACKAGE", "VERSION", "FIXED IN", "STANDING"];
        section(out, header, findings, finding)?;
    }
    let unknown = || "not compared, since not both were matched against advisories".to_owned();
    let findings = diff.findings.as_ref().map_or_else(unknown, totals);
    output::facts(out, &[("Packages", totals(&diff.packages)), ("Findings", findings)])
}

/// A changed cell reads `OLD -> NEW`.
fn section<T, const COLUMNS: usize>(
    out: &mut output::Screen<'_>,
    header: [&str; COLUMNS],
    changes: &Changes<'_, T>,
    cells: fn(&T) -> [String; COLUMNS],
) -> io::Result<()> {
    let row = |kind: &str, cells: Vec<String>| [vec![kind.to_owned()], cells].concat();
    let whole = |kind, thing| row(kind, cells(thing).map(shortened).into());
    let altered = changes.changed.iter().map(|Change { old, new }| {
        let pairs = cells(old).map(shortened).into_iter().zip(cells(new).map(shortened));
        let cells =
            pairs.map(|(old, new)| if old == new { new } else { format!("{old} -> {new}") });
        row("changed", cells.collect())
    });
    let added = changes.added.iter().map(|thing| whole("added", thing));
    let removed = changes.removed.iter().map(|thing| whole("removed", thing));
    output::sparse_table(
        out,
        [&["CHANGE"], &header[..]].concat(),
        &["TYPE"],
        added.chain(removed).chain(altered),
    )?;
    if changes.is_empty() { Ok(()) } else { writeln!(out) }
}

fn package(package: &Package) -> [String; 4] {
    let version = output::version(package);
    [package.name.clone(), package.ecosystem.to_string(), version, package.evidence.to_string()]
}

fn finding(finding: &Finding) -> [String; 6] {
    let standing = match finding.exception {
        Some(_) => "accepted",
        None if finding.possible => "possible",
        None => "open",
    };
    [
        finding.id.clone(),
        finding.severity.to_string(),
        finding.package.clone(),
        finding.version.clone(),
        finding.fixed_version.clone().unwrap_or_else(|| finding.fix_state().in_words().to_owned()),
        standing.to_owned(),
    ]
}

fn totals<T>(Changes { added, removed, changed }: &Changes<'_, T>) -> String {
    format!("{} added, {} removed, {} changed", added.len(), removed.len(), changed.len())
}
