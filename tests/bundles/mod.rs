//! Packages inside JavaScript bundles, through the real binary and a real bundler.

mod coverage;
mod namesakes;
mod versions;

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use layerprint_scanner::ecosystem::bundle::script::Script;
use layerprint_scanner::inventory::{Evidence, Sbom};

use crate::support::{LayerBuilder, TestImage, package, run, scan};

struct Bundle(PathBuf);

impl Bundle {
    fn of(stack: &str, flags: &[&str]) -> Self {
        Self::by("esbuild", stack, flags)
    }

    fn by(bundler: &str, stack: &str, flags: &[&str]) -> Self {
        Self::dated(bundler, stack, "2025-06-15", flags)
    }

    fn dated(bundler: &str, stack: &str, date: &str, flags: &[&str]) -> Self {
        let mut script = Command::new("python3");
        script.current_dir(env!("CARGO_MANIFEST_DIR"));
        script.args(["-m", "scripts.bundles", bundler, stack, date]).args(flags);
        Self(run(&mut script).success().trim_end().into())
    }

    fn file(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.join("out").join(name)).unwrap()
    }

    /// Returns the name, version and bytes of each package that esbuild says it bundled.
    fn releases(&self) -> Vec<(String, String, u64)> {
        serde_json::from_slice(&fs::read(self.0.join("packages.json")).unwrap()).unwrap()
    }

    fn names(&self) -> BTreeSet<String> {
        self.releases().into_iter().map(|(name, ..)| name).collect()
    }
}

fn scan_files(files: &[(&str, &[u8])]) -> Sbom {
    let add = |layer: LayerBuilder, &(path, bytes): &(&str, &[u8])| layer.file(path, bytes);
    scan(&TestImage::new([files.iter().fold(LayerBuilder::default(), add)]).reference(), &[])
}

fn inside(sbom: &Sbom, bundle: &str) -> BTreeSet<String> {
    let id = Some(&package(sbom, bundle).id);
    sbom.packages.iter().filter(|it| it.parent.as_ref() == id).map(|it| it.name.clone()).collect()
}

/// Pads `code`, so that the script is large enough for the scanner to read.
fn script(code: &str) -> Vec<u8> {
    format!("{code}\n{:4096}", "").into_bytes()
}

#[test]
fn module_paths_name_every_package_as_a_child_of_the_bundle() {
    let bundle = Bundle::of("site", &[]);
    let sbom = scan_files(&[("app/main.js", &bundle.file("main.js"))]);
    assert_eq!(inside(&sbom, "main.js"), bundle.names());
}

#[test]
fn a_source_map_counts_only_beside_its_script() {
    let bundle = Bundle::of("site", &["--minify"]);
    let (code, map) = (bundle.file("main.js"), bundle.file("main.js.map"));
    let sbom =
        scan_files(&[("a/main.js", &code), ("a/main.js.map", &map), ("b/gone.js.map", &map)]);
    assert!(inside(&sbom, "main.js").is_superset(&bundle.names()));
    assert!(sbom.packages.iter().all(|package| package.location.as_str() == "/a/main.js"));
}

#[test]
fn a_source_map_of_another_name_is_found_by_the_scripts_comment() {
    let map =
        br#"{"sections": [{"map": {"sources": ["turbopack:///[project]/node_modules/ms/a.js"]}}]}"#;
    let code = script("//# sourceMappingURL=maps/b.js.map");
    let sbom = scan_files(&[("a.js", &code), ("maps/b.js.map", map)]);
    assert_eq!(package(&sbom, "ms").location.as_str(), "/a.js");
}

#[test]
fn minified_code_without_banners_is_known_by_its_literals() {
    for (stack, large) in
        [("site", ["express", "axios", "qs"]), ("front", ["react-dom", "jquery", "moment"])]
    {
        let bundle = Bundle::of(stack, &["--minify"]);
        let code = bundle.file("main.js");
        let banners = memchr::memmem::find(&code, b"/*! Bundled license").unwrap();
        let sbom = scan_files(&[("main.js", &code[..banners])]);
        assert!(inside(&sbom, "main.js").is_subset(&bundle.names()), "{:?}", sbom.packages);
        assert!(large.iter().all(|name| package(&sbom, name).evidence == Evidence::Fingerprint));
    }
}

#[test]
fn the_versions_that_banners_state_are_the_installed_ones() {
    let bundle = Bundle::of("front", &["--minify"]);
    let sbom = scan_files(&[("main.js", &bundle.file("main.js"))]);
    for (name, version, _) in bundle.releases() {
        let found =
            sbom.packages.iter().find(|it| it.name == name).and_then(|it| it.version.as_ref());
        let is_stated = ["jquery", "dompurify", "@vue/shared"].contains(&&*name);
        assert!(found.map_or(!is_stated, |found| *found == version), "{name} {found:?}");
    }
}

#[test]
fn webpacks_modules_licence_file_and_embedded_manifests_are_read() {
    let code = script(
        r#"({"./node_modules/left-pad/index.js": () => ({name: "left-pad", version: "1.3.0"})})"#,
    );
    let licences = b"/*! Masonry v4.2.2 | MIT */\n/*! jQuery v3.4.1 | (c) JS Foundation */";
    let sbom = scan_files(&[("a.js", &code), ("a.js.LICENSE.txt", licences)]);
    let found =
        sbom.packages.iter().filter(|it| it.parent.is_some()).map(|it| (&*it.purl, it.guessed));
    let expected = [
        ("pkg:npm/jquery@3.4.1", false),
        ("pkg:npm/left-pad@1.3.0", false),
        ("pkg:npm/masonry@4.2.2", true),
    ];
    assert_eq!(found.collect::<Vec<_>>(), expected);
}

#[test]
fn code_that_only_speaks_of_packages_has_none() {
    let code = script(
        r#"// see node_modules/express/index.js
        require("./node_modules/axios/index.js"); const wanted = {name: "react", version: "18.2.0"};"#,
    );
    assert_eq!(scan_files(&[("app/build.js", &code)]).packages, []);
}

#[test]
fn an_installed_packages_own_bundle_is_not_listed_again() {
    let code = Bundle::of("front", &["--minify"]).file("main.js");
    let manifest = br#"{"name": "widget", "version": "1.0.0"}"#;
    let files =
        [("node_modules/widget/package.json", &manifest[..]), ("node_modules/widget/a.js", &code)];
    assert_eq!(scan_files(&files).packages.len(), 1);
}

#[test]
fn noise_and_endless_names_leave_a_bounded_script() {
    let mut random = fastrand::Rng::with_seed(15);
    let alphabet = "\"'`/\\*!${}+:\n a1.é".as_bytes();
    for _ in 0..200 {
        let noise: Vec<_> = (0..2000).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
        assert!(Script::read(&noise).sketch.strings.tokens.len() < 250);
    }
    let paths: Vec<_> =
        (0..20_000).map(|number| format!("// node_modules/p{number}/a.js\n")).collect();
    assert_eq!(Script::read(paths.concat().as_bytes()).traces.len(), 16_384);
}

#[test]
fn unminified_code_without_paths_is_known_by_its_lines() {
    let modules = crate::support::stack("site", "2025-06-15").join("node_modules");
    let named = |names: &[&str]| {
        let read = |name: &&str| fs::read_to_string(modules.join(name)).unwrap();
        let code = script(&names.iter().map(read).collect::<String>());
        let packages = scan_files(&[("main.js", &code)]).packages.into_iter();
        packages.map(|it| it.name).filter(|name| name != "main.js").collect::<Vec<_>>()
    };
    assert_eq!(named(&["unpipe/index.js", "ee-first/index.js"]), ["ee-first", "unpipe"]);
    // Each of lodash's functions is also published as a package, with the same lines.
    assert_eq!(named(&["lodash/lodash.js"]), ["lodash"]);
    assert_eq!(named(&["lodash.once/index.js"]), ["lodash.once"]);
}
