//! Which findings a statement is about, and which of several decides.

use base64::prelude::{BASE64_STANDARD, Engine};
use layerprint_scanner::advisory::triage::{Exception, Exploitation, Statement, parse_openvex};
use layerprint_scanner::inventory::SourcePackage;
use serde_json::{Value, json};

use crate::support::triage::Scanned;

const DIGEST: &str = "sha256:00000000000000000000000000000000000000000000000000000000000000ab";

fn accepting(id: &str, expires: Option<&str>) -> Statement {
    let expires = expires.map(|date| format!("{date}T00:00Z").parse().unwrap());
    let (status, reason, source) = ("affected".into(), "not reachable".into(), "test".into());
    Statement::accepting(id, Exception { status, justification: None, reason, source, expires })
}

fn openvex(statements: &Value) -> Vec<Statement> {
    let document = json!({"timestamp": "2025-06-01T00:00:00Z", "statements": statements});
    parse_openvex(&document.to_string(), "test").unwrap()
}

fn fixed_in(product: &Value) -> Vec<Statement> {
    openvex(
        &json!([{"vulnerability": {"name": "CVE-2030-1"}, "products": [product], "status": "fixed"}]),
    )
}

#[test]
fn an_exception_leaves_the_counts_and_comes_back_at_its_expiry() {
    let mut image = Scanned::new("app", &["pkg:npm/a@1 CVE-2030-1", "pkg:npm/b@1 CVE-2030-2"]);
    let statements = [accepting("cve-2030-1", Some("2030-03-01"))];

    image.triage(&Exploitation::default(), &statements, "2030-02-28");
    let (summary, last) = (&image.assessment.summary, &image.assessment.findings[1]);
    assert_eq!((summary.critical, summary.excepted), (Some(1), Some(1)));
    assert_eq!(last.exception.as_ref().unwrap().reason, "not reachable");

    image.triage(&Exploitation::default(), &statements, "2030-03-01");
    assert_eq!(image.assessment.summary.critical, Some(2));
}

#[test]
fn an_image_is_named_by_reference_pattern_digest_or_purl() {
    let hub = format!("nginx:1.27@{DIGEST}");
    let own = "reg.test:5000/shop/web:2";
    for (pattern, image, expected) in [
        ("nginx", &*hub, true),
        ("docker.io/library/nginx:1.*", &hub, true),
        ("nginx:1.26", &hub, false),
        ("nginx", "reg.test/nginx", false),
        ("ngin*", &hub, true),
        ("n*g*x", &hub, true),
        ("ngin*inx", &hub, false),
        (DIGEST, &hub, true),
        (&format!("other@{DIGEST}"), &hub, true),
        (&format!("nginx@{DIGEST}"), "nginx:1.27", false),
        ("reg.test:5000/shop/*", own, true),
        ("reg.test:5000/shop", own, false),
        ("shop/web", own, false),
        ("pkg:oci/web", own, true),
        ("pkg:oci/web?repository_url=reg.test:5000/shop/web&tag=2", own, true),
        ("pkg:oci/web?repository_url=reg.test:5000/shop", own, true),
        ("pkg:oci/web?repository_url=other.test/shop/web", own, false),
        ("pkg:oci/web?tag=3", own, false),
        ("pkg:docker/library/nginx@1.27", &hub, true),
        ("shop/web:2", "docker:shop/web:2", true),
        ("dir:root", "dir:root", true),
        ("dir", "dir:root", false),
    ] {
        let statement = accepting("CVE-2030-1", None).for_images(&[pattern.into()]).unwrap();
        let accepted = Scanned::new(image, &["pkg:npm/a@1 CVE-2030-1"]).accepted(&[statement]);
        assert_eq!(accepted == [0], expected, "{pattern} for {image}");
    }
}

#[test]
fn a_package_is_named_by_as_much_of_its_purl_as_is_given() {
    let rows = [
        "pkg:deb/debian/zlib1g@1:1.2-1?arch=amd64&distro=debian-12 CVE-2030-1",
        "pkg:pypi/zope.event@5.0 CVE-2030-1",
        "pkg:npm/%40scope/zlib1g@1.2 CVE-2030-1",
    ];
    for (pattern, expected) in [
        ("zlib1g", &[0][..]),
        ("pkg:deb/debian/zlib1g", &[0]),
        ("pkg:deb/debian/zlib1g@1.2-1?arch=amd64&distro=debian-12.5&epoch=1", &[0]),
        ("pkg:deb/debian/zlib1g@1:1.2-2", &[]),
        ("pkg:deb/debian/zlib1g?arch=arm64", &[]),
        ("pkg:deb/debian/zlib1g?distro=debian-11", &[]),
        ("pkg:deb/ubuntu/zlib1g", &[]),
        ("pkg:pypi/Zope-Event@5.0.0", &[1]),
        ("pkg:npm/zlib1g", &[]),
        ("@scope/zlib1g", &[2]),
    ] {
        let statement = accepting("CVE-2030-1", None).for_packages(&[pattern.into()]).unwrap();
        assert_eq!(Scanned::new("app", &rows).accepted(&[statement]), expected, "{pattern}");
    }
}

#[test]
fn a_pattern_that_can_match_nothing_is_an_error() {
    let statement = || accepting("CVE-2030-1", None);
    for image in ["", "Shop/Web", "web@sha256:12", "pkg:npm/a", &"a*".repeat(600)] {
        assert!(statement().for_images(&[image.into()]).is_err(), "{image}");
    }
    assert!(statement().for_packages(&["pkg:nothing/a".into()]).is_err());
}

#[test]
fn a_subcomponent_is_cleared_only_within_its_product() {
    let mut image = Scanned::new(
        "app",
        &[
            "pkg:golang/a.test/server@v1",
            "pkg:golang/a.test/library@v1 CVE-2030-1",
            "pkg:golang/a.test/library@v1 CVE-2030-1",
            "pkg:pypi/wheel@1",
            "pkg:generic/zlib@1 CVE-2030-1",
            "pkg:deb/debian/curl@1",
            "pkg:deb/debian/libssl3@1 CVE-2030-1",
        ],
    );
    image.package(2).location = "/bin/other".to_owned().into();
    image.package(4).parent = Some("3".into());
    image.package(4).location = "/wheel.libs/libz.so".to_owned().into();
    for (product, part, expected) in [
        ("pkg:golang/a.test/server", "pkg:golang/a.test/library", &[1][..]),
        ("pkg:pypi/wheel", "pkg:generic/zlib", &[4]),
        ("pkg:deb/debian/curl", "pkg:deb/debian/libssl3", &[]),
        ("pkg:oci/app", "pkg:golang/a.test/library", &[1, 2]),
        ("pkg:oci/app", "pkg:swift/a.test/unscanned", &[]),
        ("https://a.test/product", "pkg:generic/zlib", &[]),
        ("pkg:swift/a.test/unscanned", "pkg:generic/zlib", &[]),
    ] {
        let statements = fixed_in(&json!({"@id": product, "subcomponents": [{"@id": part}]}));
        assert_eq!(image.accepted(&statements), expected, "{part} in {product}");
    }
    assert_eq!(image.accepted(&fixed_in(&json!({"@id": "pkg:pypi/wheel"}))), [4]);
    assert_eq!(image.accepted(&fixed_in(&json!({"@id": "pkg:oci/app"}))), [1, 2, 4, 6]);
}

#[test]
fn aliases_match_but_a_shared_advisory_does_not_join_two_cves() {
    let rows =
        ["pkg:npm/a@1 CVE-2030-1 DSA-1", "pkg:npm/a@1 CVE-2030-2 DSA-1", "pkg:npm/a@1 GHSA-x"];
    let statements = openvex(&json!([{"products": ["pkg:npm/a"], "status": "fixed",
        "vulnerability": {"name": "GHSA-x", "aliases": ["CVE-2030-1", "DSA-1"]}}]));
    assert_eq!(Scanned::new("app", &rows).accepted(&statements), [0, 2]);
    assert_eq!(Scanned::new("app", &rows).accepted(&[accepting("DSA-1", None)]), [0, 1]);
}

#[test]
fn the_latest_statement_decides_and_the_users_own_word_comes_last() {
    let said = |status: &str, time: Option<&str>| json!({"vulnerability": "CVE-2030-1", "products": ["pkg:npm/a"], "status": status, "timestamp": time});
    let (early, late) = (Some("2025-01-01T00:00:00Z"), Some("2025-12-01T00:00:00"));
    let mut image = Scanned::new("app", &["pkg:npm/a@1 CVE-2030-1"]);
    for (statements, is_accepted) in [
        (json!([said("affected", late), said("not_affected", early)]), false),
        (json!([said("fixed", late), said("under_investigation", None)]), true),
        (json!([said("fixed", None), said("affected", None)]), false),
    ] {
        assert_eq!(image.accepted(&openvex(&statements)) == [0], is_accepted, "{statements}");
    }
    let vendors = openvex(&json!([said("affected", late)]));
    assert_eq!(image.accepted(&[vec![accepting("CVE-2030-1", None)], vendors].concat()), [0]);
}

#[test]
fn a_document_that_cannot_be_understood_is_refused_with_the_cause() {
    let about =
        |rest: &str| format!(r#"{{"statements": [{{"vulnerability": "CVE-2030-1", {rest}}}]}}"#);
    for (document, cause) in [
        (r#"{"bomFormat": "CycloneDX"}"#.into(), "not an OpenVEX document"),
        (about(r#""status": "fixed""#), "statement 1: it names no product"),
        (about(r#""status": "ignored", "products": ["pkg:npm/a"]"#), r#"its status is "ignored""#),
        (about(r#""status": "fixed", "products": ["pkg:npm"]"#), "not a package URL"),
    ] {
        let error = parse_openvex(&document, "test").unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_statement_on_a_release_holds_for_it_alone_however_it_is_spelled() {
    let mut image = Scanned::new(
        "app",
        &[
            "pkg:deb/debian/libz@1?distro=debian-12 CVE-2030-1",
            "pkg:deb/ubuntu/libz@1?distro=ubuntu-22.04 CVE-2030-1",
        ],
    );
    image.package(0).source = Some(SourcePackage { name: "zlib".into(), version: None });
    for (purl, expected) in [
        ("debian/libz?distro=bookworm", &[0][..]),
        ("debian/libz?distro=debian-bookworm", &[0]),
        ("debian/libz?distro=trixie", &[]),
        ("debian/libz?distro=sid", &[]),
        ("ubuntu/libz?distro=jammy", &[1]),
        ("ubuntu/libz?distro=noble", &[]),
        ("libz?distro=ubuntu-12", &[]),
        ("debian/zlib@1?os_distro=bookworm&os_name=debian&os_version=12", &[0]),
        ("debian/libz?os_name=debian&os_version=11", &[]),
        ("debian/zlib", &[]),
        ("debian/libz?vers=vers:deb/%3E2", &[]),
    ] {
        let statements = fixed_in(&json!({"@id": format!("pkg:deb/{purl}")}));
        assert_eq!(image.accepted(&statements), expected, "{purl}");
    }
}

#[test]
fn a_statement_on_one_platforms_image_holds_for_no_other() {
    let mut image = Scanned::new("app", &["pkg:npm/a@1 CVE-2030-1"]);
    image.sbom.image.platform = Some("linux/amd64".into());
    for (purl, expected) in [
        ("pkg:oci/app?arch=amd64", &[0][..]),
        ("pkg:oci/app?arch=arm64", &[]),
        ("pkg:docker/app?platform=linux%2Farm64", &[]),
    ] {
        assert_eq!(image.accepted(&fixed_in(&json!({"@id": purl}))), expected, "{purl}");
    }
}

#[test]
fn an_edit_does_not_make_a_statement_the_latest_in_a_document_or_an_attestation() {
    let said = |status: &str, time: &str, edited: &str| {
        json!({"vulnerability": "CVE-2030-1", "products": ["pkg:npm/a"], "status": status,
            "timestamp": time, "last_updated": edited})
    };
    for (old, new, is_accepted) in [("fixed", "affected", false), ("affected", "fixed", true)] {
        let said = [said(new, "2025-02-01", "2025-02-01"), said(old, "2025-01-01", "2025-03-01")];
        let document = json!({"statements": said});
        let payload = BASE64_STANDARD.encode(json!({"predicate": document}).to_string());
        for text in [document, json!({"payloadType": "x", "payload": payload})] {
            let statements = parse_openvex(&text.to_string(), "test").unwrap();
            let accepted = Scanned::new("app", &["pkg:npm/a@1 CVE-2030-1"]).accepted(&statements);
            assert_eq!(accepted == [0], is_accepted, "{text}");
        }
    }
}
