//! Databases from published images.

use super::data;
use crate::support::{LayerBuilder, TestImage, scan};

/// The purls of an image that holds only `database`, at `path`.
fn purls(path: &str, database: &str) -> Vec<String> {
    let layer = LayerBuilder::default().file(path, data(&format!("package-databases/{database}")));
    let sbom = scan(&TestImage::new([layer]).reference(), &[]);
    assert_eq!(sbom.problems, []);
    let mut purls: Vec<_> = sbom.packages.into_iter().map(|package| package.purl).collect();
    purls.sort();
    purls
}

#[test]
fn alpines_database_gives_every_entry() {
    let purls = purls("lib/apk/db/installed", "apk-installed");
    assert_eq!(purls.len(), 15);
    assert_eq!(
        purls[0],
        "pkg:apk/alpine/alpine-baselayout-data@3.4.3-r1?arch=x86_64&upstream=alpine-baselayout"
    );
}

#[test]
fn a_chiselled_ubuntu_gives_every_package() {
    let purls = purls("var/lib/chisel/manifest.wall", "chisel-manifest.wall");
    assert_eq!(purls.len(), 4);
    assert_eq!(purls[1], "pkg:deb/ubuntu/libc6@2.39-0ubuntu8.4?arch=amd64");
}

#[test]
fn a_berkeley_database_that_rpm_wrote_gives_its_package() {
    let hello =
        "pkg:rpm/unknown/hello@0.0.1-rls?arch=x86_64&epoch=1&upstream=hello-0.0.1-rls.src.rpm";
    assert_eq!(purls("var/lib/rpm/Packages", "rpm-bdb-Packages"), [hello]);
}

#[test]
fn azure_linuxs_manifest_gives_every_line() {
    let purls = purls("var/lib/rpmmanifest/container-manifest-2", "rpm-container-manifest-2");
    assert_eq!(purls.len(), 5);
    assert_eq!(
        purls[4],
        "pkg:rpm/unknown/vim@9.0-1.cm2?arch=x86_64&epoch=2&upstream=vim-9.0-1.cm2.src.rpm"
    );
}
