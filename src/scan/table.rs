//! The tables that `layerprint scan` prints. What matters most comes last, where a long list leaves
//! it on the screen.

use std::io::{self, Write};

use itertools::Itertools;
use layerprint_kubernetes::query::Backlog;
use layerprint_scanner::inventory::{Ecosystem, Evidence, Package, Packages, Sbom};

use super::summary::Line;
use crate::findings;
use crate::output::{self, shortened};

pub fn packages(out: &mut output::Screen<'_>, sbom: &Sbom) -> io::Result<()> {
    if sbom.packages.is_empty() {
        return Ok(());
    }
    let sorted = sbom.packages.iter().sorted_by_cached_key(|package| {
        // The more a package needs looking at, the nearer it stands to the summary.
        let urgency = package.evidence.max(Evidence::Declared);
        (urgency, package.ecosystem, package.name.to_lowercase())
    });
    let (packages, copies) = (Packages::of(sbom), sbom.packages.iter().map(identity).counts());
    let has_layers = !sbom.image.layers.is_empty();
    let rows = sorted.map(|package| {
        let mut notes = packages.notes(package);
        // All of a distribution's packages have one location, its database.
        if copies[&identity(package)] > 1 && !package.ecosystem.is_os() {
            notes.push(format!("at {}", package.location));
        }
        [
            shortened(package.name.clone()),
            shortened(output::version(package)),
            package.ecosystem.to_string(),
            package.evidence.to_string(),
            if has_layers { package.layer.to_string() } else { String::new() },
            notes.join("; "),
        ]
    });
    output::sparse_table(
        out,
        ["NAME", "VERSION", "TYPE", "EVIDENCE", "LAYER", "NOTES"],
        &["LAYER"],
        rows,
    )?;
    writeln!(out)
}

/// Packages that have this in common are told apart by their location.
fn identity(package: &Package) -> (Ecosystem, &str, Option<&str>) {
    (package.ecosystem, &package.name, package.parent.as_deref())
}

pub fn findings_and_summary(
    out: &mut output::Screen<'_>,
    backlog: &Backlog<'_>,
    summary: &[Line],
) -> io::Result<()> {
    if !backlog.findings.is_empty() {
        findings::table::write(out, backlog)?;
        writeln!(out)?;
    }
    output::facts(out, summary)
}
