//! Inventories that are made to be expensive.

use layerprint_scanner::advisory::{State, Summary};
use layerprint_scanner::inventory::Package;
use serde_json::json;

use super::clearance::assert_gap;
use super::ratings::{Marks, rated};
use crate::support::feeds::{Folder, advisory, ids, inventory, package};

#[test]
fn too_many_findings_are_all_counted_and_hide_no_urgent_one() {
    let record = |id: &str, name| advisory(id, "PyPI", name, "introduced=0");
    let mut records: Vec<_> =
        (0..100).map(|id| rated("HIGH", record(&format!("A-{id}"), "demo"))).collect();
    records.extend([record("EXPLOITED", "last"), record("SLIGHT", "last")]);
    let mut packages = vec![package("pkg:pypi/demo@1.0"); 640];
    packages.push(package("pkg:pypi/last@1.0"));
    let (folder, image) = (Folder::of("PyPI", &records), inventory(None, &packages));
    let feed = folder.feed();
    feed.fetch_for(&image);

    let capped = feed.assess_with(&image, &Marks { exploited: "EXPLOITED", excepted: |_| false });
    assert_eq!((capped.findings.len(), ids(&capped)[0]), (50_000, "EXPLOITED"));
    assert_eq!((capped.summary.high, capped.summary.unrated), (Some(64_000), Some(2)));
    assert_gap(&capped, State::Partial, "only the worst 50000 findings are listed");

    let triaged =
        feed.assess_with(&image, &Marks { exploited: "", excepted: |id| id.starts_with("A-") });
    assert_eq!(ids(&triaged)[..2], ["EXPLOITED", "SLIGHT"]);
    let Summary { state, high, excepted, .. } = triaged.summary;
    assert_eq!((state, high, excepted), (State::Current, Some(0), Some(64_000)));
}

#[test]
fn matching_stops_and_says_so_when_one_package_comes_in_endless_versions() {
    let mut record = advisory("A-1", "PyPI", "demo", "introduced=0 fixed=0.1");
    record["affected"][0]["versions"] = json!(["0".repeat(4 << 20)]);
    let packages: Vec<_> = (1..1000).map(|it| package(&format!("pkg:pypi/demo@{it}"))).collect();
    let assessment = Folder::of("PyPI", &[record]).assess(None, &packages);
    assert_gap(&assessment, State::Partial, "too many advisories");
    assert!(assessment.summary.unchecked_packages.unwrap() > 500);
}

#[test]
fn packages_that_contain_each_other_are_still_checked() {
    let feed = Folder::of("Bitnami", &[advisory("A-1", "Bitnami", "redis", "introduced=0")]);
    for circle in [1, 2, 3] {
        let member = |it: usize| Package {
            id: it.to_string(),
            parent: Some(((it + 1) % circle).to_string()),
            ..package("pkg:generic/redis@7.0.0")
        };
        let assessment = feed.assess(None, &(0..circle).map(member).collect::<Vec<_>>());
        assert_eq!(assessment.findings.len(), circle);
    }
}
