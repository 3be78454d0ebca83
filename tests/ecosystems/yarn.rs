//! Yarn's Plug'n'Play.

use layerprint_scanner::advisory::State;

use super::{affected, scan_folder};
use crate::support::contents::{complete, folder_from, layer, releases, scan_layers};
use crate::support::feeds::{Folder, advisory};
use crate::support::package;

#[test]
fn an_application_has_each_listed_archive_once_under_its_own_name() {
    let feed = Folder::of("npm", &[advisory("A-1", "npm", "lodash", "introduced=0 fixed=4.17.21")]);
    for form in ["inlined", "separate"] {
        let sbom = scan_folder(&folder_from("tests.ecosystems.yarn", form));
        let mut found = releases(&sbom);
        found.retain(|release| !release.starts_with("path-parse 1."));
        assert_eq!(
            found,
            ["app 1.0.0", "lodash 4.17.20", "ms 2.1.3", "own ?", "resolve 1.9.0", "ws 8.17.1"]
        );
        assert_eq!(package(&sbom, "own").purl, "pkg:npm/own?installed_from=folder");
        let assessment = feed.assess_image(&sbom);
        assert_eq!(
            (affected(&assessment), assessment.summary.state),
            (vec!["lodash".into()], State::Current)
        );
    }
}

#[test]
fn an_archive_counts_only_if_it_is_listed_and_a_missing_one_is_a_problem() {
    let loader = r#"hydrateRuntimeState({"packageRegistryData": [["@s/a", [["npm:1.0.0::__archiveUrl=x",
        {"packageLocation": "./cache/a.zip/node_modules/@s/a/"}]]]]}, {basePath})"#;
    let listing = || layer().file("app/.pnp.js", loader).file("app/cache/left-over.zip", "");
    assert_eq!(releases(&complete([listing().file("app/cache/a.zip", "")])), ["@s/a 1.0.0"]);
    assert!(scan_layers([listing()]).problems[0].cause.contains("not in the image"));
}

#[test]
fn a_loader_that_is_not_understood_is_a_problem() {
    for (text, cause) in [("let packageInformationStores = new Map([", "Yarn 1"), ("", "no list")] {
        let sbom = scan_layers([layer().file("app/.pnp.js", text)]);
        assert!(sbom.problems[0].cause.contains(cause), "{:?}", sbom.problems);
    }
}
