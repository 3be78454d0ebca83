//! `layerprint diff` of images and files.

use layerprint_kubernetes::query::Diff;
use layerprint_scanner::inventory::Sbom;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use super::gate::{against, rated};
use crate::support::documents::{items, line, node_modules, package, sbom};
use crate::support::feeds::Folder;
use crate::support::{Run, TestImage, layerprint, run};

fn example() -> (Folder, [TestImage; 2]) {
    let feed = Folder::of(
        "npm",
        &[
            rated("FIXED-1", "bumped", "introduced=0 fixed=2.0.0", "HIGH"),
            rated("STAYS-1", "bumped", "introduced=0", "LOW"),
            rated("NEW-1", "come", "introduced=0", "CRITICAL"),
        ],
    );
    let old = node_modules(&["bumped@1.0.0", "gone@1.0.0", "same@1.0.0"]);
    let new = node_modules(&["bumped@2.0.0", "come@1.0.0", "same@1.0.0"]);
    (feed, [old, new].map(|layer| TestImage::new([layer])))
}

fn diff(operands: &[String; 2], flags: &[&str]) -> Run {
    run(layerprint().args(["diff", "--no-cache"]).args(operands).args(flags))
}

#[test]
fn packages_and_findings_are_added_removed_or_changed() {
    let (feed, images) = example();
    let (images, feed) =
        (images.each_ref().map(TestImage::reference), feed.path().to_str().unwrap());
    let json: Value = diff(&images, &["-ojson", "--advisories", feed]).success().parse().unwrap();
    let listed = |list, field| -> Vec<_> {
        items(json.pointer(list).unwrap())
            .iter()
            .map(|it| it.pointer(field).unwrap().clone())
            .collect()
    };
    assert_eq!(listed("/packages/added", "/name"), ["come"]);
    assert_eq!(listed("/packages/removed", "/name"), ["gone"]);
    assert_eq!(listed("/packages/changed", "/new/version"), ["2.0.0"]);
    assert_eq!(listed("/findings/added", "/id"), ["NEW-1"]);
    assert_eq!(listed("/findings/removed", "/id"), ["FIXED-1"]);
    assert!(listed("/findings/changed", "/old").is_empty());

    let table = diff(&images, &[]).success();
    assert!(
        line(&table, "changed").contains("1.0.0 -> 2.0.0") && !table.contains("same"),
        "{table}"
    );
    assert!(line(&table, "Findings:").contains("not compared"), "{table}");
}

#[test]
fn saved_results_compare_as_their_images_do() {
    let (feed, images) = example();
    let files = [0, 1].map(|side| {
        let file = format!("{}/{side}.json", feed.path().display());
        against(&feed, &images[side], &[&format!("-ojson={file}")]).success();
        file
    });
    let flags = ["--advisories", feed.path().to_str().unwrap()];
    let direct = diff(&images.each_ref().map(TestImage::reference), &flags).success();
    assert_eq!(diff(&files, &[]).success(), direct);
    diff(&[files[0].clone(), "missing.json".into()], &[]).fails_with("missing.json");
}

fn inventory(releases: &[(u8, u8)]) -> Sbom {
    let packages = releases.iter().enumerate().map(|(id, (name, version))| {
        package(&id.to_string(), &format!("pkg:npm/p{name}@{version}"), &Value::Null)
    });
    sbom(["debian", "12"], &packages.collect::<Vec<_>>())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..Default::default() })]

    #[test]
    fn applying_the_changes_to_the_old_releases_gives_the_new_ones(
        sides in prop::array::uniform2(prop::collection::vec((0..4u8, 0..4u8), 0..12))
    ) {
        let [old, new] = sides.each_ref().map(|side| inventory(side));
        let changes = Diff::between([&old, &new], None).packages;
        let purls = |sbom: &Sbom| -> std::collections::BTreeSet<_> {
            sbom.packages.iter().map(|it| it.purl.clone()).collect()
        };
        let mut releases = purls(&old);
        for gone in changes.removed.into_iter().chain(changes.changed.iter().map(|it| it.old)) {
            prop_assert!(releases.remove(&gone.purl));
        }
        for come in changes.added.into_iter().chain(changes.changed.iter().map(|it| it.new)) {
            prop_assert!(releases.insert(come.purl.clone()));
        }
        prop_assert_eq!(releases, purls(&new));
    }
}
