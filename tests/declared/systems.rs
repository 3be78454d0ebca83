//! os-release, dpkg and apk.

use crate::support::contents::{STATUS, complete, installed, layer, owned_files, purls, releases};
use crate::support::{LayerBuilder, TestImage, package, scan};

const DEBIAN: &str = "PRETTY_NAME=\"Debian GNU/Linux 12\"\nVERSION_ID=\"12\"\nID=debian\n";

#[test]
fn a_deb_has_its_source_licences_and_a_purl_with_its_epoch() {
    let status = "Package: libfoo1\nStatus: install ok installed\nArchitecture: amd64\n\
        Source: foo (1:2.0-1)\nVersion: 1:2.0-1+b1\nDescription: a library\n Version: 9\n .\n more\n";
    let copyright =
        "Files: *\nLicense: GPL-2+\n text\n\nFiles: lib/*\nLicense: Expat\n\nLicense: Expat\n";
    let sbom = complete([layer()
        .file("etc/os-release", DEBIAN)
        .file(STATUS, status)
        .file("usr/share/doc/foo-common/copyright", copyright)
        .symlink("usr/share/doc/libfoo1", "foo-common")]);
    let foo = package(&sbom, "libfoo1");
    let purl =
        "pkg:deb/debian/libfoo1@1:2.0-1%2Bb1?arch=amd64&distro=debian-12&upstream=foo%401:2.0-1";
    assert_eq!(foo.purl, purl);
    let source = foo.source.as_ref().unwrap();
    assert_eq!((source.name.as_str(), source.version.as_deref()), ("foo", Some("1:2.0-1")));
    assert_eq!(foo.licenses, ["GPL-2.0-or-later", "MIT"]);
}

#[test]
fn a_distroless_entry_without_a_status_is_installed_and_leftover_configuration_is_not() {
    let removed = "Package: removed\nStatus: deinstall ok config-files\nVersion: 1\n\n";
    let selected = "Package: selected\nStatus: deinstall ok installed\nVersion: 3\n\n";
    let image = || {
        layer()
            .file(STATUS, format!("{removed}{selected}"))
            .file("var/lib/dpkg/status.d/bare", "Package: bare\nVersion: 2\n")
            .file("var/lib/dpkg/status.d/bare.md5sums", "0123456789abcdef  usr/bin/bare\n")
            .file("usr/bin/bare", "")
    };
    assert_eq!(releases(&complete([image()])), ["bare 2", "selected 3"]);
    assert_eq!(owned_files(image(), "bare"), ["usr/bin/bare"]);
}

#[test]
fn files_are_matched_through_a_linked_folder_and_a_loop_is_skipped() {
    let status = installed("foo", "1").replace("\n\n", "\nConffiles:\n /etc/foo.conf 0123\n");
    let list = "/.\n/lib\n/lib/libfoo.so.1\n/lib/libfoo.so\n/loop/file\n/etc/foo.conf\n/missing\n";
    let image = layer()
        .symlink("lib", "usr/lib")
        .symlink("loop", "loop")
        .file("usr/lib/libfoo.so.1", "code")
        .symlink("usr/lib/libfoo.so", "libfoo.so.1")
        .file("etc/foo.conf", "")
        .file(STATUS, status)
        .file("var/lib/dpkg/info/foo:amd64.list", list);
    assert_eq!(
        owned_files(image, "foo"),
        ["etc/foo.conf*", "usr/lib/libfoo.so", "usr/lib/libfoo.so.1"]
    );
}

#[test]
fn os_release_is_read_through_a_symlink_to_a_hard_link_to_an_opaque_object() {
    let object = "sysroot/ostree/repo/objects/3f/2a9c.file";
    let sbom = complete([layer()
        .file(object, "ID=fedora\nVERSION_ID=41\n")
        .hard_link("usr/lib/os-release", object)
        .symlink("etc/os-release", "../usr/lib/os-release")]);
    assert_eq!(sbom.os.unwrap().to_string(), "fedora 41");
}

#[test]
fn a_root_inside_the_image_keeps_its_own_distribution() {
    let sbom = complete([layer()
        .file("etc/os-release", DEBIAN)
        .file("opt/sysroot/etc/os-release", "ID=ubuntu\nVERSION_ID=24.04\n")
        .file(&format!("opt/sysroot/{STATUS}"), installed("foo", "1"))]);
    assert_eq!(purls(&sbom), ["pkg:deb/ubuntu/foo@1?arch=amd64&distro=ubuntu-24.04"]);
    assert_eq!(sbom.os.unwrap().id, "debian");
}

#[test]
fn an_apk_has_its_origin_and_files_wherever_the_database_is() {
    let database = "C:Q1\nP:libfoo\nV:1.2-r0\nA:aarch64\nL:MIT AND Zlib\no:foo\np:so:libfoo\n\
        F:etc\nR:foo.conf\nF:usr/lib\nR:libfoo.so\n\nP:empty\nV:2-r1\n";
    for path in ["lib/apk/db/installed", "usr/lib/apk/db/installed"] {
        let image = || {
            let files = layer().file("etc/foo.conf", "").file("usr/lib/libfoo.so", "");
            files.file("etc/os-release", "ID=wolfi\n").file(path, database)
        };
        let sbom = complete([image()]);
        let libfoo = "pkg:apk/wolfi/libfoo@1.2-r0?arch=aarch64&distro=wolfi&upstream=foo";
        assert_eq!(purls(&sbom), ["pkg:apk/wolfi/empty@2-r1?distro=wolfi", libfoo]);
        assert_eq!(package(&sbom, "libfoo").licenses, ["MIT AND Zlib"]);
        assert_eq!(owned_files(image(), "libfoo"), ["etc/foo.conf*", "usr/lib/libfoo.so"]);
    }
}

#[test]
fn a_chisel_manifest_gives_each_package_the_files_of_its_slices() {
    let lines = r#"{"jsonwall":"1.0","schema":"1.0","count":3}
        {"kind":"package","name":"libfoo","version":"1.0","arch":"amd64"}
        {"kind":"path","path":"/usr/lib/libfoo.so","slices":["libfoo_libs"]}
        {"kind":"slice","name":"libfoo_libs"}"#;
    let manifest = zstd::encode_all(lines.as_bytes(), 0).unwrap();
    let image =
        || layer().file("var/lib/chisel/manifest.wall", &manifest).file("usr/lib/libfoo.so", "");
    assert_eq!(purls(&complete([image()])), ["pkg:deb/ubuntu/libfoo@1.0?arch=amd64"]);
    assert_eq!(owned_files(image(), "libfoo"), ["usr/lib/libfoo.so"]);
}

#[test]
fn debians_testing_is_the_release_that_its_code_name_stands_for() {
    for (text, release) in [
        ("ID=debian\nVERSION_CODENAME=forky\n", Some("14")),
        ("ID=debian\nPRETTY_NAME=\"Debian GNU/Linux trixie/sid\"\n", Some("13")),
        ("ID=debian\nVERSION_CODENAME=unheard\n", None),
    ] {
        let image = TestImage::new([LayerBuilder::default().file("etc/os-release", text)]);
        let os = scan(&image.reference(), &[]).os.unwrap();
        assert_eq!(os.version.as_deref(), release);
    }
}
