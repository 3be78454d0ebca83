//! What wheels link in, bundle and declare.

use layerprint_scanner::inventory::{Evidence, Sbom};

use crate::support::{package, scan, stack};

fn scan_stack(name: &str, date: &str) -> Sbom {
    scan(&format!("dir:{}", stack(name, date).display()), &[])
}

fn parts<'s>(sbom: &'s Sbom, carrier: &str) -> Vec<&'s str> {
    let id = Some(&package(sbom, carrier).id);
    sbom.packages.iter().filter(|it| it.parent.as_ref() == id).map(|it| &*it.purl).collect()
}

#[test]
fn a_static_openssl_and_crates_are_parts_of_their_wheel() {
    let sbom = scan_stack("api", "2024-01-15");
    let parts = parts(&sbom, "cryptography");
    // The expected versions come from cryptography 41.0.7 itself and from its lock file.
    assert!(parts.contains(&"pkg:generic/openssl@3.1.4"), "{parts:?}");
    assert!(parts.contains(&"pkg:cargo/pyo3@0.18.3"), "{parts:?}");
    assert!(!parts.iter().any(|purl| purl.contains("boringssl")), "{parts:?}");
}

#[test]
fn bundled_libraries_have_their_upstream_names_and_others_their_files() {
    let sbom = scan_stack("shop", "2024-01-15");
    let (psycopg, pillow) = (parts(&sbom, "psycopg2-binary"), parts(&sbom, "pillow"));
    let openssl: Vec<_> =
        psycopg.iter().filter(|it| it.contains("ssl") || it.contains("crypto")).collect();
    assert_eq!(openssl, [&"pkg:generic/openssl@1.1.1w"]);
    let as_text = ["libjpeg-turbo@3.0.1", "libtiff@4.6.0", "xz@5.4.5"];
    for library in as_text.into_iter().chain(["libwebp@1.3.2", "lcms2@2.16", "libXau"]) {
        assert!(pillow.contains(&&*format!("pkg:generic/{library}")), "{library} in {pillow:?}");
    }
}

#[test]
fn what_a_wheel_declares_is_listed_once_and_verified_by_its_code() {
    let sbom = scan_stack("api", "2026-11-15");
    let parts = parts(&sbom, "cryptography");
    let openssl: Vec<_> =
        sbom.packages.iter().filter(|it| it.purl.contains("generic/openssl")).collect();
    assert_eq!((openssl.len(), openssl[0].evidence), (1, Evidence::Verified));
    assert_eq!(parts.iter().filter(|purl| purl.starts_with("pkg:cargo/pyo3@")).count(), 1);
    assert!(parts.iter().any(|purl| purl.starts_with("pkg:cargo/cfg-if@")), "{parts:?}");
    // The wheel's own crates were never published, and build tools are not in it.
    assert!(!sbom.packages.iter().any(|it| ["cryptography-cffi", "autocfg"].contains(&&*it.name)));
}
