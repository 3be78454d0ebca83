//! Other tools' SBOMs: missing information counts as a gap, and wrappers are removed.

use base64::prelude::{BASE64_STANDARD, Engine};
use layerprint_scanner::import;
use serde_json::{Value, json};

use super::import::findings;
use crate::support::feeds::{Folder, advisory, archive, with};
use crate::support::triage::utf16;

const LODASH: &str = "pkg:npm/lodash@4.0.0";
const CLEAN: &str = "pkg:npm/clean@1.0.0";
const LIBSSL: &str = "pkg:deb/debian/libssl3@3.0.9-1?distro=debian-12";

fn feed() -> Folder {
    let fixed = |id, ecosystem, name| [advisory(id, ecosystem, name, "introduced=0 fixed=99.0.0")];
    let feed = Folder::of("npm", &fixed("NPM-1", "npm", "lodash"));
    feed.put("Debian", &archive(&fixed("DEB-1", "Debian:12", "openssl")));
    feed.put("Alpine", &archive(&fixed("APK-1", "Alpine:v3.18", "openssl")));
    let jars =
        [fixed("JAR-1", "Maven", "org.acme:web-core"), fixed("JAR-2", "Maven", "junit:junit")];
    feed.put("Maven", &archive(&jars.concat()));
    feed
}

/// Scans an SBOM, and returns its findings and its state, sorted as text.
fn verdict(feed: &Folder, contents: impl AsRef<[u8]>) -> String {
    let path = feed.path().join("sbom");
    std::fs::write(&path, contents).unwrap();
    Vec::from_iter(findings(&format!("sbom:{}", path.display()), feed)).join(", ")
}

fn name_and_version(purl: &str) -> (&str, &str) {
    purl.split('?').next().unwrap().rsplit('/').next().unwrap().split_once('@').unwrap()
}

fn cyclonedx(purls: &[&str]) -> Value {
    let component = |purl: &&str| json!({"name": name_and_version(purl).0, "purl": purl});
    json!({"bomFormat": "CycloneDX", "components": purls.iter().map(component).collect::<Value>()})
}

/// The packages' ids are their positions.
fn spdx(purls: &[&str]) -> Value {
    let package = |(at, purl): (usize, &&str)| {
        let (name, version) = name_and_version(purl);
        json!({"SPDXID": at.to_string(), "name": name, "versionInfo": version,
            "externalRefs": [{"referenceType": "purl", "referenceLocator": purl}]})
    };
    let packages: Value = purls.iter().enumerate().map(package).collect();
    json!({"spdxVersion": "SPDX-2.2", "packages": packages})
}

fn plus(mut document: Value, list: &str, item: Value) -> Value {
    document[list].as_array_mut().unwrap().push(item);
    document
}

fn related(purls: &[&str], from: &str, kind: &str, to: &str) -> Value {
    let link = json!({"spdxElementId": from, "relationshipType": kind, "relatedSpdxElement": to});
    with(spdx(purls), "relationships", json!([link]))
}

fn envelope(digest: &str, predicate: &Value) -> String {
    let subject = json!([{"name": "reg.test/app", "digest": {"sha256": digest.repeat(64)}}]);
    let statement = json!({"subject": subject, "predicate": predicate}).to_string();
    json!({"payloadType": "application/vnd.in-toto+json", "payload": BASE64_STANDARD.encode(statement)})
        .to_string()
}

#[test]
fn purls_give_findings_or_a_gap_in_either_standard() {
    let (feed, named) = (feed(), format!("{LIBSSL}&upstream=openssl"));
    for (purls, expected) in [
        (&[&*named][..], "Current, DEB-1 libssl3"),
        (&[LIBSSL], "Partial"),
        (&["pkg:apk/alpine/libssl3@3.1.0-r0?distro=3.18.4"], "Partial"),
        (&["pkg:alpine/libssl3@3.1.0-r0?distro=3.18.4&upstream=openssl"], "APK-1 libssl3, Current"),
        (&["pkg:deb/debian/a@1?distro=bookworm&upstream=openssl"], "Current, DEB-1 a"),
        (&["pkg:deb/debian/openssl@3?os_name=debian&os_version=12"], "Current, DEB-1 openssl"),
        (&[&named, "pkg:deb/debian/a@1?distro=debian-11&upstream=b"], "DEB-1 libssl3, Partial"),
        (&["pkg:maven/web-core/web-core@1.0"], "JAR-1 web-core, Partial"),
        (&["pkg:maven/web-core@1.0"], "JAR-1 web-core, Partial"),
        (&["pkg:maven/junit/junit@4.0", "pkg:maven/own/own@1.0"], "Current, JAR-2 junit:junit"),
        (&[CLEAN, "npm/lodash@4.0.0"], "Partial"),
    ] {
        for document in [cyclonedx(purls), spdx(purls)] {
            assert_eq!(verdict(&feed, document.to_string()), expected, "{document}");
        }
    }
}

#[test]
fn a_documents_subject_counts_and_so_does_what_it_leaves_out() {
    let feed = feed();
    let subject = |it| with(cyclonedx(&[CLEAN]), "metadata", json!({"component": it}));
    let aggregate = |it| with(cyclonedx(&[CLEAN]), "compositions", json!([{"aggregate": it}]));
    let component = |it| plus(cyclonedx(&[CLEAN]), "components", it);
    let unnamed = json!({"SPDXID": "x", "name": "lodash", "versionInfo": "4.0.0"});
    let converted = json!({"creators": ["Tool: syft-1.44.0"]});
    for (document, expected) in [
        (subject(json!({"type": "application", "purl": LODASH})), "Current, NPM-1 lodash"),
        (subject(json!({"type": "container", "purl": "pkg:oci/app"})), "Current"),
        (related(&[LODASH], "DOCUMENT", "DESCRIBES", "0"), "Current, NPM-1 lodash"),
        (aggregate("incomplete_third_party_only"), "Partial"),
        (aggregate("unknown"), "Current"),
        (related(&[CLEAN], "0", "CONTAINS", "NOASSERTION"), "Partial"),
        (related(&[CLEAN], "0", "DEPENDS_ON", "DocumentRef-base:SPDXRef-1"), "Partial"),
        (component(json!({"name": "lodash", "version": 4})), "Partial"),
        (component(json!({"type": "application", "name": "server"})), "Partial"),
        (component(json!({"type": "operating-system", "name": "debian"})), "Partial"),
        (component(json!({"type": "file", "name": "/etc/motd"})), "Current"),
        (plus(related(&[CLEAN], "0", "CONTAINS", "x"), "packages", unnamed), "Partial"),
        (with(spdx(&[LIBSSL]), "creationInfo", converted), "Partial"),
    ] {
        assert_eq!(verdict(&feed, document.to_string()), expected, "{document}");
    }
}

#[test]
fn docker_scout_and_older_trivy_name_source_packages_in_ways_of_their_own() {
    let scout = ["libssl3", "openssl"]
        .map(|name| format!("pkg:apk/alpine/{name}@3.1.0-r0?os_name=alpine&os_version=3.18"));
    let scout = related(&[&scout[0], &scout[1]], "0", "GENERATED_FROM", "1");
    assert_eq!(verdict(&feed(), scout.to_string()), "APK-1 libssl3, APK-1 openssl, Current");

    let mut trivy = spdx(&["pkg:deb/debian/libssl3@3.0.9-1"]);
    trivy["packages"][0]["sourceInfo"] = "built package from: openssl 3.0.9-1".into();
    let os =
        json!({"SPDXID": "SPDXRef-OperatingSystem-1", "name": "debian", "versionInfo": "12.1"});
    let trivy = plus(trivy, "packages", json!({"SPDXID": "SPDXRef-Application-1", "name": "npm"}));
    assert_eq!(verdict(&feed(), plus(trivy, "packages", os).to_string()), "Current, DEB-1 libssl3");
}

#[test]
fn an_sbom_is_found_in_envelopes_in_what_buildx_prints_and_in_utf16() {
    let (feed, flawed) = (feed(), spdx(&[LODASH]));
    let lines = [&json!({"builder": {}}), &cyclonedx(&[CLEAN]), &flawed, &cyclonedx(&[LODASH])];
    let buildx = json!({"SPDX": flawed, "AdditionalSPDXs": [spdx(&[LIBSSL])]});
    for text in [
        envelope("a", &flawed),
        envelope("a", &json!({"Data": flawed.to_string()})),
        lines.map(|predicate| envelope("a", predicate)).join("\n"),
        buildx.to_string(),
        json!({"linux/s390x": {"SPDX": spdx(&[CLEAN])}, "linux/amd64": buildx, "linux/arm64": buildx})
            .to_string(),
    ] {
        assert_eq!(verdict(&feed, &text), "Current, NPM-1 lodash", "{text}");
        assert_eq!(verdict(&feed, utf16(&text)), "Current, NPM-1 lodash", "{text}");
    }
    let merged = lines.map(|predicate| envelope("a", predicate)).join("\n");
    let sbom = import::read(merged.as_bytes(), "file").unwrap().sbom;
    assert_eq!((&*sbom.image.name, sbom.packages.len()), ("reg.test/app", 2));
}

#[test]
fn what_is_not_one_images_sbom_within_the_limits_is_refused() {
    let many = vec![r#"{"name":"a"}"#; 200_001].join(",");
    let elsewhere = json!({"SPDX": spdx(&[CLEAN])});
    for (text, cause) in [
        (envelope("a", &spdx(&[CLEAN])) + &envelope("b", &spdx(&[CLEAN])), "different images"),
        (envelope("a", &json!({"builder": {}})), "not CycloneDX"),
        (r#"{"payloadType": "x", "payload": "?"}"#.into(), "base64"),
        (json!({"linux/s390x": elsewhere, "linux/mips": elsewhere}).to_string(), "linux/s390x"),
        (format!(r#"{{"bomFormat": "CycloneDX", "components": [{many}]}}"#), "200000 packages"),
        (format!(r#"{{"spdxVersion": "SPDX-2.3", "packages": [{many}]}}"#), "200000 packages"),
    ] {
        let error = import::read(text.as_bytes(), "file").unwrap_err();
        let error = layerprint_scanner::text::with_causes(&error);
        assert!(error.contains(cause), "{error}");
    }
}
