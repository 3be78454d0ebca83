//! Metadata that is damaged, oversized or saved in an unusual way.

use layerprint_scanner::declared::limits;
use layerprint_scanner::ecosystem::EXTRACTORS;
use layerprint_scanner::layer::{Budget, read_layer};

use crate::support::contents::{
    STATUS, complete, installed, layer, manifest, metadata, releases, rpm_root, scan_layers,
    with_wheel, zip,
};
use crate::support::{TestImage, layerprint, run};

/// A valid file of each text format, which declares `foo` at version 1.
fn samples() -> Vec<(&'static str, String)> {
    vec![
        (STATUS, installed("foo", "1")),
        ("lib/apk/db/installed", "P:foo\nV:1\n\n".into()),
        (
            "var/lib/rpmmanifest/container-manifest-2",
            "foo\t1\t0\t0\tv\t(none)\t0\tnoarch\t0\t(none)\n".into(),
        ),
        ("site/foo-1.dist-info/METADATA", metadata("foo", "1")),
        ("env/conda-meta/foo-1-0.json", manifest("foo", "1")),
        ("node_modules/foo/package.json", manifest("foo", "1")),
        ("specifications/foo-1.gemspec", "s.name = 'foo'\ns.version = '1'\n".into()),
        ("vendor/composer/installed.json", format!("[{}]", manifest("foo", "1"))),
        ("app.deps.json", r#"{"libraries": {"foo/1": {"type": "package"}}}"#.into()),
    ]
}

#[test]
fn a_byte_order_mark_windows_line_ends_and_empty_lines_change_nothing() {
    let saved = |text: &str| format!("\u{feff}\n{text}\n\n").replace('\n', "\r\n");
    let image = samples().iter().fold(layer(), |layer, (path, text)| layer.file(path, saved(text)));
    assert_eq!(releases(&complete([image])), vec!["foo 1"; samples().len()]);
}

#[test]
fn each_damaged_file_is_named_and_loses_no_other_package() {
    let binary = [
        "var/lib/rpm/rpmdb.sqlite",
        "usr/share/rpm/Packages",
        "usr/lib/sysimage/rpm/Packages.db",
        "var/lib/chisel/manifest.wall",
        "a.jar",
        "etc/os-release",
    ];
    let mut paths: Vec<_> = samples().into_iter().map(|(path, _)| path).chain(binary).collect();
    paths.sort_unstable();
    let image =
        paths.iter().fold(layer(), |layer, path| layer.file(path, b"\x00\xff garbage".repeat(500)));
    let sbom = scan_layers([with_wheel(image, "site", "intact", "1")]);
    assert_eq!(sbom.problems.iter().map(|problem| &problem.path[1..]).collect::<Vec<_>>(), paths);
    assert_eq!(releases(&sbom), ["intact 1"]);
}

#[test]
fn a_damaged_entry_marks_the_scan_incomplete_and_the_entries_around_it_count() {
    let status = format!("{}Pack\0\0\0\n\n{}", installed("first", "1"), installed("last", "1"));
    let image = TestImage::new([layer().file(STATUS, status)]);
    let result = run(layerprint().args(["scan", "--no-cache", &image.reference()]));
    assert_eq!(result.code, Some(4));
    let shown = result.stdout + &result.stderr;
    assert!(["first", "last", STATUS].iter().all(|text| shown.contains(text)), "{shown}");
}

#[test]
fn metadata_over_a_limit_is_refused_by_name() {
    let huge = vec![b' '; usize::try_from(limits::MAX_METADATA_BYTES).unwrap() + 1];
    let image = layer()
        .file(STATUS, huge)
        .file("node_modules/a/package.json", manifest(&"a".repeat(2000), "1"));
    let sbom = crate::support::scan(&TestImage::from_blobs([image.tar()]).reference(), &[]);
    let causes: Vec<_> = sbom.problems.iter().map(|problem| problem.cause.as_str()).collect();
    assert_eq!(
        causes,
        [
            "it is over the limit of 1024 bytes in a name or version",
            "it is over the limit of 32 MiB"
        ]
    );
}

#[test]
fn a_small_file_that_would_fill_memory_is_refused() {
    let repeated = format!("P:foo\nV:1\nF:{}\n{}\n", "a".repeat(4000), "R:x\n".repeat(40_000));
    let sbom = scan_layers([layer()
        .file("site/a-1.dist-info/RECORD", ",".repeat(100_000))
        .file("lib/apk/db/installed", repeated.repeat(20))
        .file("vendor/composer/installed.json", format!("[{}0]", r#"{"":0},"#.repeat(300_000)))]);
    let causes: Vec<_> = sbom.problems.iter().map(|problem| problem.cause.as_str()).collect();
    let expected = [
        "it is over the limit of 128 MiB of paths and licences",
        "it lists a path that is too long to exist",
        "it is over the limit of 200000 JSON objects",
    ];
    assert_eq!(causes, expected);
}

#[test]
fn the_attribute_files_that_macos_adds_to_archives_are_no_damage() {
    let image = layer()
        .file("lib/._a.jar", "\0\x05\x16\x07")
        .file("var/lib/dpkg/status.d/._a", "\0\x05\x16\x07");
    assert_eq!(complete([image]).packages, []);
}

#[test]
fn no_corruption_of_a_valid_file_makes_a_parser_panic() {
    let mut files: Vec<_> =
        samples().into_iter().map(|(path, text)| (path, text.into_bytes())).collect();
    files.push(("a-1.jar", zip(&[("META-INF/MANIFEST.MF", b"A: b"), ("b.jar", &zip(&[]))])));
    for (backend, path) in [("ndb", "var/lib/rpm/Packages.db"), ("bdb", "var/lib/rpm/Packages")] {
        let mut bytes = std::fs::read(rpm_root(backend).join("root").join(path)).unwrap();
        bytes.truncate(64 << 10);
        files.push((path, bytes));
    }
    let mut random = fastrand::Rng::with_seed(4);
    for (path, valid) in files {
        for _ in 0..200 {
            let mut bytes = valid.clone();
            for _ in 0..=bytes.len() / 200 {
                bytes[random.usize(..valid.len())] = random.u8(..);
            }
            let tar = layer().file(path, bytes).tar();
            assert!(read_layer(&tar[..], &EXTRACTORS, &Budget::default()).is_ok(), "{path}");
        }
    }
}
