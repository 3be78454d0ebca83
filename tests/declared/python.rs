//! dist-info, egg-info and conda.

use std::process::Command;

use layerprint_scanner::inventory::Ecosystem;

use crate::support::contents::{
    SITE, STATUS, complete, declared, installed, layer, metadata, owned_files, parent, purls,
    releases, scan_layers, sorted, with_wheel, zip,
};
use crate::support::{package, run, scan, stack};

#[test]
fn a_real_install_gives_what_python_itself_finds_and_the_copies_that_pip_vendors() {
    let site = stack("tools", "2025-06-15");
    let script = "import sys, importlib.metadata as m\n\
        for d in m.distributions(path=sys.argv[1:]): print(d.name, d.version)";
    let listed = run(Command::new("python3").args(["-c", script]).arg(&site)).success();
    let mut sbom = scan(&format!("dir:{}", site.display()), &[]);
    assert_eq!(parent(&sbom, package(&sbom, "urllib3")), Some("pip"));
    assert_eq!(parent(&sbom, package(&sbom, "zipp")), Some("setuptools"));
    sbom.packages.retain(|package| package.parent.is_none());
    assert_eq!(releases(&sbom), sorted(listed.lines().map(str::to_owned)));
}

#[test]
fn egg_info_counts_as_a_file_and_as_a_folder() {
    let image = || {
        layer()
            .file(&format!("{SITE}/lone-1.0.egg-info"), metadata("lone", "1.0"))
            .file(&format!("{SITE}/egg-2.0.egg-info/PKG-INFO"), metadata("egg", "2.0"))
            .file(&format!("{SITE}/egg-2.0.egg-info/installed-files.txt"), "../yolk.py\n")
            .file(&format!("{SITE}/yolk.py"), "")
    };
    assert_eq!(releases(&complete([image()])), ["egg 2.0", "lone 1.0"]);
    assert_eq!(owned_files(image(), "egg"), [format!("{SITE}/yolk.py")]);
}

#[test]
fn a_download_cache_holds_nothing_installed_but_a_hard_link_into_it_is() {
    let cached = "root/.cache/uv/archive-v0/Xy12";
    let mut image = layer()
        .file("opt/conda/pkgs/c-1-0/info/index.json", "{}")
        .file("opt/conda/pkgs/https/channel.example/main/noarch/d-1-0/info/index.json", "{}");
    for (site, name) in [
        (cached, "linked"),
        ("tmp/uv/archive-v0/Ab34", "a"),
        ("root/.cache/pip/wheels/ab", "b"),
        ("opt/conda/pkgs/c-1-0/site-packages", "c"),
        ("opt/conda/pkgs/https/channel.example/main/noarch/d-1-0/site-packages", "d"),
    ] {
        image = with_wheel(image, site, name, "1.0");
    }
    let path = "linked-1.0.dist-info/METADATA";
    let sbom = complete([image.hard_link(&format!("{SITE}/{path}"), &format!("{cached}/{path}"))]);
    assert_eq!(releases(&sbom), ["linked 1.0"]);
    assert_eq!(sbom.packages[0].location.as_str(), format!("/{SITE}/{path}"));
}

#[test]
fn a_symlink_counts_only_if_its_target_does_not() {
    let mut image = layer();
    for (store, name) in [("root/.cache/uv/archive-v0/Xy12", "cached"), ("opt/store", "stored")] {
        let path = format!("{name}-1.0.dist-info/METADATA");
        image = with_wheel(image, store, name, "1.0")
            .symlink(&format!("{SITE}/{path}"), &format!("/{store}/{path}"));
    }
    let sbom = complete([image]);
    assert_eq!(releases(&sbom), ["cached 1.0", "stored 1.0"]);
    assert!(package(&sbom, "cached").location.as_str().contains(SITE));
    assert!(package(&sbom, "stored").location.as_str().contains("opt/store"));
}

#[test]
fn a_zipped_egg_counts_where_it_is_installed_and_a_damaged_one_is_named() {
    let egg = |name| zip(&[("EGG-INFO/PKG-INFO", metadata(name, "1.0").as_bytes())]);
    let sbom = scan_layers([layer()
        .file(&format!("{SITE}/app-1.0-py3.11.egg"), egg("app"))
        .file(&format!("{SITE}/cut-1.0-py3.11.egg"), &egg("cut")[..40])
        .file("src/dist/built-1.0-py3.11.egg", egg("built"))]);
    assert_eq!(purls(&sbom), ["pkg:pypi/app@1.0"]);
    let damaged = sorted(sbom.problems.iter().map(|problem| problem.path.clone()));
    assert_eq!(damaged, [format!("/{SITE}/cut-1.0-py3.11.egg")]);
}

#[test]
fn metadata_among_a_packages_test_data_is_no_distribution() {
    let image = with_wheel(layer(), "srv/test", "foo", "1.0");
    let image = with_wheel(image, "srv/test/foo/tests/data", "fixture", "1.0");
    assert_eq!(releases(&complete([image])), ["foo 1.0"]);
}

#[test]
fn a_deb_that_ships_dist_info_owns_that_distribution() {
    let list = format!("/{SITE}/foo-1.0.dist-info/METADATA\n/{SITE}/foo/__init__.py\n");
    let database = layer()
        .file(STATUS, installed("python3-foo", "1.0-1"))
        .file("var/lib/dpkg/info/python3-foo.list", list);
    let sbom = complete([with_wheel(with_wheel(database, SITE, "foo", "1.0"), SITE, "bar", "1.0")]);
    assert_eq!(parent(&sbom, package(&sbom, "foo")), Some("python3-foo"));
    assert_eq!(["foo", "bar"].map(|name| package(&sbom, name).owned_by_os), [true, false]);
}

#[test]
fn a_conda_environment_counts_under_any_prefix_and_its_purl_leaks_no_token() {
    let record = serde_json::json!({"name": "foo", "version": "1.0", "build": "py_0", "subdir": "noarch",
        "channel": "https://user:secret@conda.example/t/token/main/noarch", "license": "MIT",
        "files": ["site-packages/foo-1.0.dist-info/METADATA"]});
    let image = layer().file("srv/any/where/conda-meta/foo-1.0-py_0.json", record.to_string());
    let sbom = complete([with_wheel(image, "srv/any/where/site-packages", "foo", "1.0")]);
    assert_eq!(
        purls(&sbom),
        ["pkg:conda/foo@1.0?build=py_0&channel=main&subdir=noarch", "pkg:pypi/foo@1.0"]
    );
    let wheel = sbom.packages.iter().find(|package| package.ecosystem == Ecosystem::Pypi).unwrap();
    assert!(wheel.parent.is_some() && !wheel.owned_by_os);
}

#[test]
fn a_purl_keeps_dots_and_a_licence_comes_from_the_best_field() {
    let info = |name, fields| {
        (
            format!("{SITE}/{name}-1.dist-info/METADATA"),
            format!("Name: {name}\nVersion: 1\n{fields}"),
        )
    };
    let image = [
        info(
            "pdfminer.six",
            "License: ignored\nLicense-Expression: Apache-2.0 WITH LLVM-exception\n",
        ),
        info(
            "Foo_Bar",
            "License: The whole\n  text\nClassifier: License :: OSI Approved :: MIT License\n",
        ),
    ];
    let sbom = complete([image.iter().fold(layer(), |layer, (path, text)| layer.file(path, text))]);
    assert_eq!(purls(&sbom), ["pkg:pypi/foo-bar@1", "pkg:pypi/pdfminer.six@1"]);
    assert_eq!(package(&sbom, "pdfminer.six").licenses, ["Apache-2.0 WITH LLVM-exception"]);
    assert_eq!(package(&sbom, "Foo_Bar").licenses, ["MIT"]);
}

#[test]
fn distributions_that_list_each_others_metadata_do_not_contain_each_other() {
    let record = "a-1.dist-info/METADATA,,\nb-1.dist-info/METADATA,,\n";
    let image = ["a", "b"].iter().fold(layer(), |layer, name| {
        let info = format!("{SITE}/{name}-1.dist-info");
        layer
            .file(&format!("{info}/METADATA"), metadata(name, "1"))
            .file(&format!("{info}/RECORD"), record)
    });
    let parents: Vec<_> =
        complete([image]).packages.into_iter().map(|package| package.parent).collect();
    assert_eq!(parents, [None, None]);
}

#[test]
fn a_record_written_for_another_version_gives_that_version() {
    for (claimed, recorded) in
        [("2.0", Some("1.0")), ("1.0.0", None), ("1.0+cpu", None), ("odd", None)]
    {
        let image = with_wheel(layer(), SITE, "foo_bar", "1.0")
            .file(&format!("{SITE}/foo_bar-1.0.dist-info/METADATA"), metadata("Foo.Bar", claimed));
        let found = declared(image, "Foo.Bar", |_, package| package.recorded_version);
        assert_eq!(found.as_deref(), recorded, "{claimed}");
    }
}

#[test]
fn a_quoted_path_in_a_record_keeps_its_commas_and_quotes() {
    let image = layer()
        .file("a-1.dist-info/METADATA", metadata("a", "1"))
        .file("a-1.dist-info/RECORD", "\"a/x,\"\"y\"\".txt\",sha256=0,7\r\n")
        .file("a/x,\"y\".txt", "");
    assert_eq!(declared(image, "a", |_, package| package.files[0].recorded_size), Some(7));
}
