//! pacman's database.

use layerprint_scanner::advisory::State;

use super::{affected, install, scan_folder};
use crate::support::contents::{complete, layer, parent, purls, scan_layers, with_wheel};
use crate::support::feeds::{Folder, advisory};
use crate::support::package;

#[test]
#[ignore = "needs Debian"]
fn a_root_has_the_packages_that_pacman_last_installed_with_their_files() {
    let sbom = scan_folder(&install("pacman"));
    let qualifiers = "arch=any&distro=arch&upstream=till";
    let expected =
        ["libtill@1:1.1-2", "tillbook@2.0-1"].map(|it| format!("pkg:alpm/arch/{it}?{qualifiers}"));
    assert_eq!(purls(&sbom), expected);
    assert_eq!(package(&sbom, "tillbook").depends_on, [package(&sbom, "libtill").id.as_str()]);
    assert_eq!(sbom.coverage.files - sbom.coverage.unaccounted_files, 2);
}

#[test]
fn a_package_is_a_gap_and_what_it_contains_is_matched_as_itself() {
    let (record, site) = ("var/lib/pacman/local/python-a-1-1", "usr/lib/python3.12/site-packages");
    let sbom = complete([with_wheel(layer(), site, "a", "1")
        .file(&format!("{record}/desc"), "%NAME%\npython-a\n\n%VERSION%\n1-1\n")
        .file(&format!("{record}/files"), format!("%FILES%\n{site}/a-1.dist-info/METADATA\n"))]);
    assert_eq!(parent(&sbom, package(&sbom, "a")), Some("python-a"));
    let feed = Folder::of("PyPI", &[advisory("A-1", "PyPI", "a", "introduced=0")]);
    let assessment = feed.assess_image(&sbom);
    assert_eq!(
        (affected(&assessment), assessment.summary.state),
        (vec!["a".into()], State::Partial)
    );
}

#[test]
fn a_record_without_a_name_is_a_problem() {
    let sbom = scan_layers([layer().file("var/lib/pacman/local/a-1-1/desc", "%VERSION%\n1-1\n")]);
    assert_eq!(sbom.problems[0].cause, "it has no name or no version");
}
