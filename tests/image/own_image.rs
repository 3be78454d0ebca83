//! layerprint's own image hides nothing from it.

use std::process::Command;

use layerprint::advisory::State;
use layerprint::inventory::Ecosystem;
use serde_json::json;

use crate::feeds::{Folder, advisory, ids, with};
use crate::support::{package, run, scan};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn our_image_lists_its_crates_and_libraries_and_earns_an_all_clear() {
    run(Command::new("python3").args(["-m", "scripts.image"]).current_dir(ROOT)).success();
    let sbom = scan(&format!("oci:{ROOT}/target/image"), &[]);

    let lock = std::fs::read_to_string(format!("{ROOT}/Cargo.lock")).unwrap();
    for name in ["layerprint", "kube", "oci-client", "rustls", "lightgbm3-sys"] {
        let version = package(&sbom, name).version.as_ref().unwrap();
        assert!(lock.contains(&format!("name = \"{name}\"\nversion = \"{version}\"")), "{name}");
    }
    assert!(sbom.packages.iter().all(|it| !["proptest", "cc"].contains(&it.name.as_str())));
    let libraries = sbom.packages.iter().filter(|it| it.ecosystem == Ecosystem::Generic);
    let versioned: Vec<_> =
        libraries.filter(|it| it.version.is_some()).map(|it| &*it.name).collect();
    assert!(
        ["lightgbm", "sqlite", "zstd"].iter().all(|it| versioned.contains(it)),
        "{versioned:?}"
    );

    // The C runtime is the building machine's, and the feed below is for Debian's.
    let Some(os) = sbom.os.as_ref().filter(|os| os.id == "debian") else { return };
    assert_eq!(
        (package(&sbom, "libc6").ecosystem, sbom.coverage.unidentified_programs),
        (Ecosystem::Deb, Some(0))
    );
    let other = |ecosystem: &str| [advisory("OTHER-1", ecosystem, "other", "introduced=0")];
    let git = json!([{"ranges": [{"type": "GIT", "repo": "https://a.test/other", "events": [{"introduced": "0"}]}], "versions": ["v1.0"]}]);
    let feed =
        Folder::of("crates.io", &[advisory("RUSTSEC-1", "crates.io", "rustls", "introduced=0")])
            .and("Debian", &other(&format!("Debian:{}", os.version.as_ref().unwrap())))
            .and("Bitnami", &other("Bitnami"))
            .and("GIT", &other("GIT").map(|record| with(record, "affected", git.clone())));
    let assessment = feed.assess_image(&sbom);
    assert_eq!(assessment.summary.state, State::Current, "{:?}", assessment.summary.message);
    assert_eq!(ids(&assessment), ["RUSTSEC-1"]);
}
