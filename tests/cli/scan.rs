//! `layerprint scan` as a pipeline uses it.

use std::path::Path;
use std::process::Stdio;

use serde_json::json;
use tempfile::TempDir;

use crate::support::documents::{debian, line, scan};
use crate::support::{LayerBuilder, TestImage, layerprint, run, stack};

const FORMATS: [&str; 6] = ["table", "json", "cyclonedx-json", "spdx-json", "sarif", "html"];

fn node_package(folder: &str, name: &str) -> LayerBuilder {
    let manifest = json!({"name": name, "version": "1.0.0"}).to_string();
    LayerBuilder::default()
        .file(&format!("{folder}/node_modules/x/package.json"), manifest)
        .file(&format!("{folder}/node_modules/x/index.js"), "")
}

#[test]
fn the_same_image_and_epoch_give_the_same_bytes() {
    let image = TestImage::new([debian(), node_package("a", "x"), node_package("b", "x")]);
    for format in FORMATS {
        let print =
            || run(scan(&image, &["-o", format]).env("SOURCE_DATE_EPOCH", "1700000000")).success();
        let first = print();
        assert_eq!(first, print());
        assert_eq!(first.contains("\"2023-11-14T22:13:20Z\""), format.ends_with("-json"));
    }
    run(scan(&image, &[]).env("SOURCE_DATE_EPOCH", "today")).fails_with("SOURCE_DATE_EPOCH");
}

#[test]
fn the_table_tells_copies_apart_and_ends_with_the_totals() {
    let image = TestImage::new([debian(), node_package("a", "x"), node_package("b", "x")]);
    let table = run(&mut scan(&image, &[])).success();
    let cells: Vec<_> = line(&table, "zlib1g").split_whitespace().collect();

    assert_eq!(cells, ["zlib1g", "1:1.2.13.dfsg-1", "deb", "Declared", "0"]);
    assert!(
        table.contains("at /a/node_modules/x") && table.contains("at /b/node_modules/x"),
        "{table}"
    );
    assert!(line(&table, "Packages:").ends_with(" 4 (4 Declared)"), "{table}");
}

#[test]
fn text_from_an_image_cannot_steer_the_terminal() {
    let os = LayerBuilder::default().file("etc/os-release", "ID=\"a\x1b[2J\"\n");
    let image =
        TestImage::new([os, node_package("evil\x1b[2J\tcell\nrow", "x"), node_package("b", "x")]);
    let result = run(&mut scan(&image, &[]));
    assert!(result.stdout.contains("evil"), "{result:?}");
    assert!(
        !result.stdout.contains(['\x1b', '\t']) && !result.stdout.contains("\nrow"),
        "{result:?}"
    );
}

#[test]
fn a_closed_pipe_is_no_error() {
    let image = TestImage::new([debian()]);
    let mut completions = layerprint();
    completions.args(["completions", "bash"]);
    for mut command in FORMATS.map(|it| scan(&image, &["-o", it])).into_iter().chain([completions])
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let result = run(command.stdout(writer).stderr(Stdio::piped()));
        assert_eq!((result.code, result.stderr.as_str()), (Some(0), ""));
    }
}

#[test]
fn a_full_disk_is_an_error() {
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    run(scan(&TestImage::new([debian()]), &[]).stdout(full)).fails_with("could not write");
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(run(layerprint().args(["completions", shell])).success().contains("fail-on"));
    }
}

#[test]
fn each_way_of_ending_has_its_exit_code() {
    let whole = TestImage::new([debian()]);
    let damaged =
        TestImage::new([LayerBuilder::default().file("var/lib/rpm/rpmdb.sqlite", "junk")]);

    run(&mut scan(&whole, &["--fail-on", "conflict,modified,fingerprint"])).success();
    run(layerprint().args(["scan", "oci:/no/such/folder"])).fails_with("/no/such/folder");
    assert_eq!(run(&mut scan(&whole, &["--fail-on", "mischief"])).code, Some(2));
    let sizes = ["--min-size=2MB", "--max-size=1MB"];
    let mut improve = layerprint();
    improve.args(["popularity", "improve", &whole.reference()]).args(sizes);
    assert_eq!(run(&mut improve).code, Some(2));
    for needs_advisories in ["high", "HIGH", "conflict,low"] {
        assert_eq!(run(&mut scan(&whole, &["--fail-on", needs_advisories])).code, Some(2));
    }
    let result = run(&mut scan(&damaged, &[]));
    assert_eq!(result.code, Some(4));
    assert!(result.stderr.contains("/var/lib/rpm/rpmdb.sqlite"), "{}", result.stderr);
    assert!(line(&result.stdout, "Packages:").ends_with("unknown"), "{}", result.stdout);
}

#[test]
fn forged_and_missing_metadata_fail_the_gate_and_stand_beside_the_summary() {
    let [old, new] = ["2024-01-15", "2025-06-15"].map(|date| stack("shop", date));
    let site = |parts: &[(&Path, &str)]| {
        let add = |layer: LayerBuilder, &(stack, name): &(&Path, &str)| {
            layer.tree(&format!("usr/local/lib/python3.11/site-packages/{name}"), &stack.join(name))
        };
        parts.iter().fold(LayerBuilder::default(), add)
    };
    let files = [(&*old, "requests"), (&old, "click")];
    let metadata = [(&*old, "requests-2.31.0.dist-info"), (&old, "click-8.1.7.dist-info")];
    let (honest, model) =
        (TestImage::new([site(&[files, metadata].concat())]), TempDir::new().unwrap());
    run(layerprint().args(["learn", "image", &honest.reference(), "--model"]).arg(model.path()))
        .success();
    let forged = site(&[files[0], files[1], (&new, "requests-2.32.4.dist-info")]);
    let image = TestImage::new([debian(), forged, node_package("app", "x")]);

    let result =
        run(scan(&image, &["--fail-on", "conflict,fingerprint", "--model"]).arg(model.path()));

    assert_eq!(result.code, Some(3), "{result:?}");
    assert_eq!(result.stderr, "--fail-on conflict: found 1\n--fail-on fingerprint: found 1\n");
    let last_row = result.stdout.split("\n\n").next().unwrap().lines().last().unwrap();
    assert!(
        last_row.contains("2.31.0") && last_row.ends_with("metadata claims 2.32.4"),
        "{last_row}"
    );
}
