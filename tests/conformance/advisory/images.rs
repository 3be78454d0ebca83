//! An image has the same advisories here and in osv-scanner, given the same data.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use super::data;
use super::peer::{assert_same, ours, theirs};
use crate::support::{LayerBuilder, layerprint, run, stack};

fn compare_image(layer: LayerBuilder, prefix: &str) {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("layer.tar"), layer.tar()).unwrap();
    let mut crane = Command::new("crane");
    crane.args(["append", "--new_layer=layer.tar", "--new_tag=sample", "--output=image.tar"]);
    run(crane.current_dir(&folder)).success();
    let image = folder.path().join("image.tar").display().to_string();

    let mut scan = layerprint();
    scan.args(["scan", &format!("docker-archive:{image}"), "--no-cache", "-o", "json"]);
    let report = run(scan.arg("--advisories").arg(data("osv"))).success();
    let mut report: Value = serde_json::from_str(&report).unwrap();
    let findings: Vec<_> =
        serde_json::from_value(report["vulnerabilities"]["findings"].take()).unwrap();
    let mut theirs = theirs(&data("osv"), &["image", "--archive", &image]);
    // osv-scanner takes a Go program that states no version for its oldest release.
    let unversioned = theirs.extract_if(.., |(_, version, _)| version == "(devel)");
    let unversioned: Vec<_> = unversioned.map(|(name, ..)| name).collect();
    let mut ours = ours(&findings, &[prefix]);
    ours.retain(|(name, ..)| !unversioned.contains(name));
    assert_same(&ours, &theirs);
}

fn program(name: &str) -> LayerBuilder {
    let folders = std::env::var_os("PATH").unwrap();
    let path: PathBuf =
        std::env::split_paths(&folders).map(|it| it.join(name)).find(|it| it.exists()).unwrap();
    LayerBuilder::default().executable(&format!("app/{name}"), fs::read(path).unwrap())
}

#[test]
fn a_python_image_has_the_same_advisories() {
    let site =
        |name| (format!("opt/{name}/lib/python3.11/site-packages"), stack(name, "2024-01-15"));
    let sites = ["shop", "api", "cloud"].map(site);
    let layer =
        sites.iter().fold(LayerBuilder::default(), |layer, (at, from)| layer.tree(at, from));
    compare_image(layer, "PYSEC-");
}

#[test]
fn a_go_image_has_the_same_advisories() {
    compare_image(program("etcd"), "GO-");
    compare_image(program("helm"), "GO-");
}

#[test]
fn a_rust_image_has_the_same_advisories() {
    compare_image(program("uv"), "RUSTSEC-");
}
