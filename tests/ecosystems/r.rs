//! R's libraries.

use layerprint_scanner::advisory::State;
use layerprint_scanner::inventory::Ecosystem;

use super::{affected, install, purls_of, scan_folder};
use crate::support::contents::{complete, layer, purls};
use crate::support::feeds::{Folder, advisory};
use crate::support::package;

#[test]
#[ignore = "needs Debian"]
fn a_library_has_r_itself_and_the_installed_packages_with_their_findings() {
    let sbom = scan_folder(&install("r"));
    let expected = ["pkg:cran/jsonlite@1.8.4", "pkg:cran/tillbook@1.2-3?installed_from=folder"];
    assert_eq!(purls_of(&sbom, Ecosystem::Cran), expected);
    assert_eq!(package(&sbom, "r").version.as_deref(), Some("4.2.2"));
    let jsonlite = package(&sbom, "jsonlite");
    assert_eq!(jsonlite.licenses, ["MIT"]);
    assert_eq!(package(&sbom, "tillbook").depends_on, [jsonlite.id.as_str()]);

    let flaws = [
        advisory("A-1", "CRAN", "jsonlite", "introduced=0.9.12 fixed=1.8.8"),
        advisory("A-2", "CRAN", "tillbook", "introduced=0 fixed=1.2-10"),
        advisory("A-3", "CRAN", "tillbook", "introduced=0 fixed=1.2.3"),
    ];
    let assessment = Folder::of("CRAN", &flaws).assess_image(&sbom);
    assert_eq!(affected(&assessment), ["jsonlite", "tillbook?"]);
}

#[test]
fn packages_from_git_and_bioconductor_are_not_taken_for_crans() {
    let described = |name: &str, rest: &str| {
        format!("Package: {name}\r\nVersion: 1.0\r\n{rest}\r\nBuilt: R 4.4.0\r\n")
    };
    let sbom = complete([layer()
        .file("lib/a/DESCRIPTION", described("a", "Repository: CRAN\r\nRemoteType: github"))
        .file("lib/b/DESCRIPTION", described("b", "Repository: Bioconductor 3.19"))
        .file("lib/c/DESCRIPTION", described("c", "Repository: RSPM\r\nbiocViews: Software"))]);
    let expected = [
        "pkg:cran/a@1.0?installed_from=git",
        "pkg:cran/b@1.0?repository=bioconductor",
        "pkg:cran/c@1.0",
    ];
    assert_eq!(purls(&sbom), expected);
    let feed = Folder::of("CRAN", &[advisory("A-1", "CRAN", "other", "introduced=0")]);
    assert_eq!(feed.assess_image(&sbom).summary.state, State::Partial);
}
