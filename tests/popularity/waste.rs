//! Wasted bytes, checked against what umoci extracts, and their effect on the advice.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use layerprint_popularity::table::COLUMNS;
use layerprint_popularity::{Report, Waste};
use walkdir::WalkDir;

use super::fixture::Folder;
use crate::support::{LayerBuilder, TestImage, run};

const CACHE: &str = "var/cache/apt";

fn report(folder: &Folder, image: &TestImage, flags: &[&str]) -> Report {
    let arguments = ["improve", &image.reference(), "--no-cache", "-o", "json"];
    serde_json::from_str(&folder.run(&[&arguments, flags].concat()).success()).unwrap()
}

/// Builds an image from few names and contents, so that layers overwrite, delete and copy each
/// other's files. Also returns the total size of its files.
fn random_image(seed: u64) -> (TestImage, u64) {
    let (mut random, mut stored) = (fastrand::Rng::with_seed(seed), 0);
    let mut random_layer = |is_base: bool| {
        let mut layer = LayerBuilder::default();
        for folder in ["app", "usr/lib/a/b/c", CACHE] {
            match random.u8(..5) {
                0 if !is_base => layer = layer.file(&format!("{folder}/.wh..wh..opq"), ""),
                _ => layer = layer.folder(folder),
            }
            for path in ["a", "b", "c"].map(|name| format!("{folder}/{name}")) {
                let contents = vec![random.u8(..2); 4096 * random.usize(1..4)];
                layer = match random.u8(..5) {
                    0 => layer,
                    1 if !is_base => layer.whiteout(&path),
                    choice => {
                        stored += contents.len() as u64;
                        let layer = layer.file(&path, contents);
                        if choice == 2 {
                            layer.hard_link(&format!("{path}.link"), &path)
                        } else {
                            layer
                        }
                    }
                };
            }
        }
        layer
    };
    let layers = [true, false, false].map(&mut random_layer);
    (TestImage::new(layers), stored)
}

#[test]
fn the_wasted_bytes_are_those_that_a_real_extraction_shows() {
    for seed in 0..12 {
        let (folder, (image, stored)) = (Folder::new(), random_image(seed));
        let (source, root) = (format!("{}:latest", image.path().display()), folder.path("root"));
        let mut umoci = Command::new("umoci");
        run(umoci.args(["raw", "unpack", "--rootless", "--image", &source]).arg(&root)).success();

        let (mut inodes, mut contents) = (HashSet::new(), HashSet::new());
        let (mut extracted, mut cached, mut copies) = (0, 0, 0);
        for file in WalkDir::new(&root).into_iter().map(Result::unwrap) {
            let metadata = file.path().metadata().unwrap();
            if metadata.is_file() && inodes.insert(metadata.ino()) {
                extracted += metadata.len();
                if file.path().starts_with(root.join(CACHE)) {
                    cached += metadata.len();
                } else if !contents.insert(fs::read(file.path()).unwrap()) {
                    copies += metadata.len();
                }
            }
        }
        let Waste { bytes, removed_bytes, cache_bytes, duplicate_bytes, .. } =
            report(&folder, &image, &[]).features.waste.unwrap();
        let removed = stored - extracted;
        assert_eq!(
            [removed_bytes, cache_bytes, duplicate_bytes],
            [removed, cached, copies],
            "{seed}"
        );
        assert!(bytes > 0 && bytes == removed + cached + copies);
    }
}

#[test]
fn the_advice_names_the_waste_where_removing_it_raises_the_estimate() {
    let folder = Folder::new();
    let rows = (0..80).map(|row| {
        let (bytes, pulls) = if row % 2 == 0 { (100_000 + row, 5000) } else { (900_000 + row, 50) };
        format!("test/{row},debian:12,2,,{bytes},,{pulls},1\n")
    });
    folder.write("t.csv", COLUMNS.join(",") + "\n" + &rows.collect::<String>());
    folder.run(&["train", "t.csv", "--out", "e.json", "--repeats", "1"]).success();
    let first = LayerBuilder::default()
        .file("app/run", vec![1; 100_000])
        .file("tmp/sources.tar", vec![2; 600_000])
        .file("home/app/.cache/pip/http/a", vec![3; 300_000]);
    let image = TestImage::new([first, LayerBuilder::default().whiteout("tmp/sources.tar")]);

    let report = report(&folder, &image, &["--estimator", "e.json"]);

    let (saving, advised) = (report.saving.unwrap(), report.pulls.recommendation.unwrap());
    assert_eq!(advised.changes, ["remove 900 kB of waste, first /tmp/sources.tar"]);
    assert_eq!((saving.size.as_str(), saving.pulls), ("900 kB (90%)", advised.estimate));
    assert!(saving.pulls > 10 * report.pulls.estimate);
    let text = folder.run(&["estimate", &image.reference(), "--no-cache"]).success();
    for line in [
        "600 kB  /tmp/sources.tar in layer 0: deleted or overwritten by a later layer",
        "300 kB  /home/app/.cache/pip in layer 0: a package manager's cache",
    ] {
        assert!(text.contains(line), "{text}");
    }
}
