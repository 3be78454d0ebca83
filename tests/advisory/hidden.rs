//! Really installed packages keep their findings when their metadata is deleted or forged.

use std::fs;
use std::path::Path;

use serde_json::Value;

use super::clearance::old_flaw;
use super::native::{by_repository, commits};
use crate::support::feeds::{Folder, advisory};
use crate::support::{LayerBuilder, TestImage, layerprint, run, stack};

/// The entries of a site-packages folder that are metadata, or those that are not.
fn part(site: &Path, metadata: bool) -> LayerBuilder {
    let entries = fs::read_dir(site).unwrap().map(|entry| entry.unwrap().path());
    let chosen =
        entries.filter(|it| it.extension().is_some_and(|it| it == "dist-info") == metadata);
    chosen.fold(LayerBuilder::default(), |layer, path| {
        let name = path.file_name().unwrap().display();
        let target = format!("usr/local/lib/python3.11/site-packages/{name}");
        if path.is_dir() {
            layer.tree(&target, &path)
        } else {
            layer.file(&target, fs::read(path).unwrap())
        }
    })
}

#[test]
fn stripped_and_forged_metadata_give_the_findings_of_the_intact_image() {
    let records =
        [("Django", "5.0.2"), ("pillow", "10.3.0"), ("gunicorn", "22.0.0"), ("idna", "3.7")].map(
            |(name, fix)| {
                advisory(
                    &format!("TEST-{name}"),
                    "PyPI",
                    name,
                    &format!("introduced=0 fixed={fix}"),
                )
            },
        );
    // The wheels carry native libraries, crates and scripts, which need their databases too.
    let others = ["Bitnami", "crates.io", "npm"].into_iter();
    let feed = others
        .fold(Folder::of("PyPI", &records), |feed, it| feed.and(it, &[old_flaw(it, "other")]));
    let feed =
        feed.and("GIT", &[by_repository("A-1", &[commits("https://example.com/other", "")], "v1")]);
    let findings = |layers: Vec<LayerBuilder>| {
        let (image, mut scan) = (TestImage::new(layers), layerprint());
        scan.args(["scan", &image.reference(), "--no-cache", "-o", "json", "--advisories"]);
        let report: Value = serde_json::from_str(&run(scan.arg(feed.path())).success()).unwrap();
        let Value::Object(result) = &report["vulnerabilities"] else { panic!("no assessment") };
        assert_eq!(result["summary"]["state"], "Current");
        let findings = result["findings"].as_array().unwrap().iter();
        let mut lines: Vec<_> = findings
            .map(|it| format!("{} {} {}", it["id"], it["version"], it["possible"]))
            .collect();
        lines.sort();
        lines
    };
    let (old, new) = (stack("shop", "2024-01-15"), stack("shop", "2025-06-15"));
    let intact = findings(vec![part(&old, false), part(&old, true)]);
    assert_eq!(intact.len(), records.len(), "{intact:?}");
    assert_eq!(findings(vec![part(&old, false)]), intact);
    assert_eq!(findings(vec![part(&old, false), part(&new, true)]), intact);
}
