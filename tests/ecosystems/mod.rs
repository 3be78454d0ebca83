//! Ecosystems on installs that their own tools made, and on the odd cases of each.

mod erlang;
mod lua;
mod pacman;
mod perl;
mod r;
mod wordpress;
mod yarn;

use std::path::{Path, PathBuf};

use layerprint_scanner::advisory::Assessment;
use layerprint_scanner::inventory::{Ecosystem, Sbom};

use crate::support::contents::{folder_from, sorted};
use crate::support::scan;

/// Gives the folder that the script `NAME.sh` beside this file fills.
fn install(name: &str) -> PathBuf {
    folder_from("tests.ecosystems.installs", name)
}

#[track_caller]
fn scan_folder(folder: &Path) -> Sbom {
    let sbom = scan(&format!("dir:{}", folder.display()), &[]);
    assert_eq!(sbom.problems, []);
    sbom
}

fn purls_of(sbom: &Sbom, ecosystem: Ecosystem) -> Vec<String> {
    sorted(sbom.packages.iter().filter(|it| it.ecosystem == ecosystem).map(|it| it.purl.clone()))
}

/// Lists each finding's package, with a question mark if the finding is only possible.
fn affected(assessment: &Assessment) -> Vec<String> {
    let findings = assessment.findings.iter();
    sorted(findings.map(|it| it.package.clone() + if it.possible { "?" } else { "" }))
}
