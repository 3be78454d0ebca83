//! Programs and libraries that no record names.

use layerprint_scanner::inventory::Evidence;

use super::fixture::{build, compile, installed, native, scan_layer, source};
use crate::support::{LayerBuilder, TestImage, package, scan};

#[test]
fn servers_are_named_with_their_versions_under_any_file_name() {
    let servers =
        ["busybox", "haproxy", "apache2", "memcached", "nginx", "redis-check-rdb"].map(build);
    let place = |layer: LayerBuilder, number: usize| {
        layer.executable(&format!("srv/{number}/run"), &servers[number].bytes)
    };
    let sbom = scan_layer((0..servers.len()).fold(LayerBuilder::default(), place), &[]);
    for server in servers {
        let found = package(&sbom, &server.project);
        assert_eq!(found.version.as_ref(), Some(&server.version), "{}", server.project);
        assert_eq!((found.evidence, &found.parent), (Evidence::Fingerprint, &None));
        assert!(found.cpe.as_ref().unwrap().contains(&server.version));
    }
    assert_eq!(package(&sbom, "lua").parent.as_ref(), Some(&package(&sbom, "redis").id));
    assert_eq!(sbom.packages.len(), servers.len() + 1, "{:?}", native(&sbom));
    assert_eq!(sbom.coverage.unidentified_programs, Some(0));
}

#[test]
fn a_program_that_loads_libraries_does_not_contain_them() {
    for program in ["curl", "haproxy"].map(build) {
        let sbom = scan_layer(LayerBuilder::default().executable("run", &program.bytes), &[]);
        assert_eq!(native(&sbom), [format!("{}@{}", program.project, program.version)]);
    }
}

#[test]
fn a_fork_is_never_reported_as_its_original() {
    for (file, expected) in
        [("libluajit", "luajit"), ("libsqlcipher", "sqlcipher"), ("libpcre.", "")]
    {
        let sbom = scan_layer(LayerBuilder::default().file("lib/a.so", &build(file).bytes), &[]);
        let names: Vec<_> = sbom.packages.iter().map(|package| &*package.name).collect();
        assert_eq!(names.join(" "), expected);
    }
}

#[test]
fn the_files_and_links_of_one_install_are_one_package() {
    let (crypto, busybox) = (build("libcrypto"), build("busybox"));
    let layer = LayerBuilder::default()
        .executable("bin/[", &busybox.bytes)
        .hard_link("bin/busybox", "bin/[")
        .symlink("bin/sh", "busybox")
        .executable("opt/ssl/bin/openssl", &build("openssl").bytes)
        .file("opt/ssl/lib/libcrypto.so.3", &crypto.bytes)
        .file("opt/ssl/lib/libssl.so.3", &build("libssl").bytes);
    let sbom = scan_layer(layer, &[]);
    let expected = [format!("busybox@{}", busybox.version), format!("openssl@{}", crypto.version)];
    assert_eq!(native(&sbom), expected);
    assert_eq!(package(&sbom, "busybox").location.as_str(), "/bin/busybox");
    assert_eq!(sbom.coverage.unaccounted_files, 0);
}

#[test]
fn a_library_without_messages_is_known_by_its_symbols() {
    let layer = LayerBuilder::default().file("lib/a", &build("libwebpdemux").bytes);
    assert_eq!(native(&scan_layer(layer, &[])), ["libwebp"]);
}

#[test]
fn a_program_that_a_later_layer_put_over_the_distributions_is_its_own_package() {
    let (nginx, path) = (build("nginx"), "usr/sbin/nginx");
    let apk_database = |more: &str| {
        let entries = format!("P:nginx\nV:1.24.0-r0\nF:usr/sbin\nR:nginx\n\n{more}");
        LayerBuilder::default().file("lib/apk/db/installed", entries)
    };
    let program = |bytes: &[u8]| LayerBuilder::default().executable(path, bytes);
    let owned_by_os = |layers: Vec<LayerBuilder>| {
        let packages = scan(&TestImage::new(layers).reference(), &[]).packages;
        packages.iter().find(|it| it.purl.starts_with("pkg:generic/nginx")).map(|it| it.owned_by_os)
    };
    let deb = |bytes| installed("nginx", "1.22.1-9", path, bytes);
    assert_eq!(owned_by_os(vec![deb(b"old"), program(&nginx.bytes)]), Some(false));
    let apk = || apk_database("").executable(path, b"old");
    let later_install = apk_database("P:other\nV:1-r0\n\n");
    assert_eq!(owned_by_os(vec![apk(), program(&nginx.bytes), later_install]), Some(false));

    // An upgrade writes the database too, and a change of owner repeats the contents.
    assert_eq!(owned_by_os(vec![deb(b"old"), deb(&nginx.bytes)]), None);
    assert_eq!(owned_by_os(vec![apk(), apk_database("").executable(path, &nginx.bytes)]), None);
    assert_eq!(owned_by_os(vec![deb(&nginx.bytes), program(&nginx.bytes)]), None);
}

#[test]
fn what_the_distribution_installed_is_not_listed_again() {
    let redis = build("redis-check-rdb");
    let sbom = scan_layer(installed("redis-tools", "5:7.0.15-1", "usr/bin/a", &redis.bytes), &[]);
    assert_eq!((sbom.packages.len(), sbom.coverage.unidentified_programs), (1, Some(0)));
}

#[test]
fn two_versions_in_one_file_mean_no_version() {
    let zlib = build("libz.");
    let banner = format!(" inflate {} Copyright", zlib.version);
    let at = memchr::memmem::find(&zlib.bytes, banner.as_bytes()).unwrap();
    let mut mixed = zlib.bytes.clone();
    mixed[at + " inflate ".len()] = b'2';
    assert_eq!(native(&scan_layer(LayerBuilder::default().file("a", mixed), &[])), ["zlib"]);
}

#[test]
fn a_version_string_alone_names_nothing_and_the_program_stays_unidentified() {
    let small = compile(&source("main", "OpenSSL 3.0.2 15 Mar 2022", 0..3), &[]);
    let large = compile(&source("main", "nginx/1.22.1", 0..2000), &[]);
    let object = compile(&source("main", "", 0..3), &["-c", "-o", "a.out"]);
    let layer = LayerBuilder::default().executable("a", small).executable("b", large);
    let sbom = scan_layer(layer.file("c.o", object), &[]);
    let paths: Vec<_> = sbom.coverage.unidentified.iter().map(|it| &*it.path).collect();
    assert_eq!((sbom.packages.len(), paths), (0, vec!["/b", "/a"]));
}

#[test]
fn a_rust_program_names_crates_of_its_lock_file() {
    let own = std::fs::read(env!("CARGO_BIN_EXE_layerprint")).unwrap();
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("program"), own).unwrap();
    let sbom = crate::support::scan(&format!("dir:{}", folder.path().display()), &[]);
    let locked = |name: &str| {
        let version = package(&sbom, name).version.as_ref().unwrap();
        include_str!("../../Cargo.lock").contains(&format!("\"{name}\"\nversion = \"{version}\""))
    };
    assert!(["tokio", "rustls", "serde_json", "clap_builder"].into_iter().all(locked));
    assert_eq!(package(&sbom, "tokio").evidence, Evidence::Inferred);
}

#[test]
fn a_document_beside_a_program_declares_its_parts() {
    let document = r#"{"components": [{"purl": "pkg:generic/lightgbm@4.6.0"}]}"#;
    let layer = LayerBuilder::default()
        .executable("bin/run", &build("memcached").bytes)
        .file("bin/run.cdx.json", document)
        .file("bin/absent.cdx.json", document);
    let sbom = scan_layer(layer, &[]);
    assert_eq!(package(&sbom, "lightgbm").parent.as_ref(), Some(&package(&sbom, "memcached").id));
}

#[test]
fn redis_keeps_its_version_when_a_compiler_puts_other_strings_beside_it() {
    let redis = build("redis-check-rdb");
    let bare = format!("\0{}\0", redis.version);
    let at = memchr::memmem::find(&redis.bytes, bare.as_bytes()).unwrap();
    let mut moved = redis.bytes.clone();
    for byte in &mut moved[at - 32..at + 32] {
        *byte = if byte.is_ascii_alphabetic() { b'x' } else { *byte };
    }
    let sbom = scan_layer(LayerBuilder::default().executable("a", moved), &[]);
    assert_eq!(package(&sbom, "redis").version.as_ref(), Some(&redis.version));
}
