//! Teaching a model programs of one's own.

use std::fs;
use std::path::Path;

use layerprint_scanner::inventory::Sbom;

use super::fixture::{compile, installed, native, scan_layer, source};
use crate::support::registry::Registry;
use crate::support::{LayerBuilder, Run, TestImage, layerprint, run};

fn billing(version: &str, first_message: usize) -> Vec<u8> {
    compile(&source("main", &format!("billing/{version}"), first_message..first_message + 100), &[])
}

fn learn(model: &Path, purl: &str, program: &[u8]) -> Run {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, program).unwrap();
    run(layerprint()
        .args(["learn", "program", "--purl", purl, "--model"])
        .arg(model)
        .arg(file.path()))
}

fn recognise(model: &Path, program: &[u8]) -> Vec<String> {
    let layer = LayerBuilder::default().executable("app/run", program);
    let sbom = scan_layer(layer, &["--model", model.to_str().unwrap()]);
    native(&sbom).into_iter().map(str::to_owned).collect()
}

#[test]
fn a_learned_program_is_known_in_its_next_release_and_not_in_a_stranger() {
    let model = tempfile::tempdir().unwrap();
    learn(model.path(), "pkg:generic/billing@2.4.1", &billing("2.4.1", 0)).success();
    assert_eq!(recognise(model.path(), &billing("3.0.2", 30)), ["billing@3.0.2"]);
    assert_eq!(recognise(model.path(), &billing("3.0.2", 90)), [""; 0]);
}

#[test]
fn a_learned_library_is_found_where_it_is_linked_in() {
    let (model, library) = (tempfile::tempdir().unwrap(), source("ledger", "ledger 1.7.0", 0..60));
    let shared = compile(&library, &["-shared", "-fPIC", "-Wl,-soname,libledger.so.1"]);
    learn(model.path(), "pkg:generic/ledger@1.7.0", &shared).success();
    let both = library.replace("1.7.0", "1.8.3") + &source("main", "version 9.9.9", 0..500);
    assert_eq!(recognise(model.path(), &compile(&both, &[])), ["ledger@1.8.3"]);
}

#[test]
fn the_order_of_learning_does_not_change_the_model() {
    let releases = [("1.0.0", 0), ("1.1.0", 10)].map(|(it, first)| (it, billing(it, first)));
    let models = [&[0, 1][..], &[1, 0, 1]].map(|order| {
        let model = tempfile::tempdir().unwrap();
        for (version, program) in order.iter().map(|&number| &releases[number]) {
            learn(model.path(), &format!("pkg:generic/billing@{version}"), program).success();
        }
        fs::read(model.path().join("packages.model")).unwrap()
    });
    assert_eq!(models[0], models[1]);
}

#[test]
fn a_trusted_image_teaches_its_packages_programs() {
    let image =
        TestImage::new([installed("billing", "1:2.4.1-3", "bin/bill", &billing("2.4.1", 0))]);
    for (flags, expected) in [(&[][..], &["billing@2.5.0"][..]), (&["--paths-only"], &[])] {
        let model = tempfile::tempdir().unwrap();
        let learn = ["learn", "image", "--no-cache", &image.reference(), "--model"];
        run(layerprint().args(learn).arg(model.path()).args(flags)).success();
        assert_eq!(recognise(model.path(), &billing("2.5.0", 5)), expected);
    }
}

#[test]
fn what_cannot_be_learned_is_refused_with_its_cause() {
    let model = tempfile::tempdir().unwrap();
    learn(model.path(), "pkg:generic/a@1", b"\x89PNG").fails_with("is no ELF program");
    let silent = compile("int main(void) { return 0; }", &[]);
    learn(model.path(), "pkg:generic/a@1", &silent).fails_with("too few strings");
}

#[test]
fn a_new_model_needs_no_layer_again() {
    let (model, cache, program) =
        (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap(), billing("2.4.1", 0));
    let image = TestImage::new([LayerBuilder::default().executable("run", &program)]);
    let registry = Registry::start();
    let reference = registry.push(&image, "billing:1");
    let scan = |flags: &[&str]| -> Sbom {
        let mut command = layerprint();
        command.args(["scan", &reference, "-o", "json", "--plain-http", &registry.host]);
        command.arg("--cache-dir").arg(cache.path()).args(flags);
        serde_json::from_str(&run(&mut command).success()).unwrap()
    };
    let before = scan(&[]);
    learn(model.path(), "pkg:generic/billing@2.4.1", &program).success();
    let after = scan(&["--model", model.path().to_str().unwrap()]);
    assert_eq!((native(&before), native(&after)), (vec![], vec!["billing@2.4.1"]));
    assert_eq!(registry.gets(&before.image.layers[0]), 1);
}

/// The stored model is the example of format 1, after it learned `billing("2.4.1", 0)` and a script
/// with the same messages.
#[test]
fn a_model_stored_in_format_2_still_opens_whole() {
    let stored = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/native/model-v2"));
    assert_eq!(recognise(stored, &billing("2.5.0", 5)), ["billing@2.5.0"]);
    let layer = LayerBuilder::default().file("a.js", source("main", "", 0..100));
    let sbom = scan_layer(layer, &["--model", stored.to_str().unwrap()]);
    assert_eq!(sbom.packages[0].purl, "pkg:npm/billing");
    let known = run(layerprint().args(["model", "info", "--packages", "--model"]).arg(stored));
    assert!(
        known.success().lines().any(|line| line.starts_with("pypi") && line.ends_with("1.0 1.1"))
    );
}
