//! The contents of the documents that layerprint writes in standard formats.

use std::collections::HashSet;

use layerprint_scanner::advisory::triage::parse_openvex;
use layerprint_scanner::advisory::{Assessment, State, Summary};
use layerprint_scanner::export::Format;
use layerprint_scanner::inventory::{Problem, Sbom};
use serde_json::{Value, json};

use crate::support::documents::{assessment, awkward, items, package, render, sbom};

fn documents(sbom: &Sbom) -> [Value; 2] {
    [Format::CyclonedxJson, Format::SpdxJson].map(|it| render(sbom, None, it).parse().unwrap())
}

fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    items(list).iter().find(|item| item["name"] == name).unwrap()
}

#[test]
fn a_conflict_carries_the_real_version_and_the_claim() {
    let [cyclonedx, spdx] = documents(&awkward());
    let (component, package) =
        (named(&cyclonedx["components"], "flask"), named(&spdx["packages"], "flask"));

    assert_eq!([&component["version"], &package["versionInfo"]], ["3.0.0"; 2]);
    assert_eq!(named(&component["properties"], "layerprint:evidence")["value"], "Conflict");
    assert_eq!(named(&component["properties"], "layerprint:claimedVersion")["value"], "3.1.1");
    assert_eq!(component["evidence"]["occurrences"], json!([{"location": "/opt/2"}]));
    let comments: Vec<_> = items(&package["annotations"]).iter().map(|it| &it["comment"]).collect();
    assert!(comments.contains(&&json!("layerprint:claimedVersion=3.1.1")), "{comments:?}");
}

#[test]
fn an_unknown_version_is_left_out() {
    let [cyclonedx, spdx] = documents(&awkward());
    assert_eq!(named(&cyclonedx["components"], "six").get("version"), None);
    assert_eq!(named(&spdx["packages"], "six").get("versionInfo"), None);
}

#[test]
fn epochs_dots_and_licence_exceptions_survive() {
    let [cyclonedx, spdx] = documents(&awkward());
    let component = |name| named(&cyclonedx["components"], name);
    let licence = |name| &named(&spdx["packages"], name)["licenseDeclared"];

    let rpm = "pkg:rpm/redhat/openssl-libs@3.0.7-27.el9?arch=x86_64&epoch=1";
    assert_eq!(component("openssl-libs")["purl"], rpm);
    assert_eq!(component("pdfminer.six")["purl"], "pkg:pypi/pdfminer.six@20231228");
    let with = "Apache-2.0 WITH LLVM-exception";
    assert_eq!([&component("wasi")["licenses"][0]["expression"], licence("wasi")], [with; 2]);
    assert_eq!(licence("openssl-libs"), "LicenseRef-1 AND MIT");
    assert_eq!(named(&spdx["hasExtractedLicensingInfos"], "ASL 2.0")["licenseId"], "LicenseRef-1");
}

#[test]
fn the_image_leads_to_every_package_and_directly_only_to_those_that_nothing_requires() {
    let [cyclonedx, spdx] = documents(&awkward());
    let required_by = |id: &Value| {
        let entry = items(&cyclonedx["dependencies"]).iter().find(|it| it["ref"] == *id);
        entry.map_or(&[][..], |entry| items(&entry["dependsOn"]))
    };
    let direct = required_by(&json!("image"));
    let (mut reached, mut pending) = (HashSet::new(), Vec::from_iter(direct));
    while let Some(id) = pending.pop() {
        pending.extend(reached.insert(id).then(|| required_by(id)).into_iter().flatten());
    }
    assert_eq!(reached, items(&cyclonedx["components"]).iter().map(|it| &it["bom-ref"]).collect());
    assert_eq!(required_by(&json!("package-1")), ["package-4", "package-5"]);
    assert!(direct.contains(&json!("package-1")) && !direct.contains(&json!("package-5")));

    let of_kind = |kind| {
        items(&spdx["relationships"]).iter().filter(move |it| it["relationshipType"] == kind)
    };
    assert_eq!(of_kind("CONTAINS").count() + 1, items(&spdx["packages"]).len());
    assert_eq!(of_kind("DEPENDS_ON").next().unwrap()["relatedSpdxElement"], "SPDXRef-Package-5");
}

#[test]
fn suppliers_cpes_and_only_true_checksums_are_given() {
    let [cyclonedx, spdx] = documents(&awkward());
    let component = |name| named(&cyclonedx["components"], name);
    let package = |name| named(&spdx["packages"], name);

    let team = json!({"name": "A small team", "contact": [{"email": "team@example.org"}]});
    assert_eq!(component("pdfminer.six")["supplier"], team);
    assert_eq!(
        package("pdfminer.six")["supplier"],
        "Organization: A small team (team@example.org)"
    );
    assert_eq!(package("six")["supplier"], "NOASSERTION");
    assert_eq!(cyclonedx["metadata"]["component"]["supplier"]["name"], "registry.example");
    assert_eq!(component("node")["cpe"], package("node")["externalRefs"][1]["referenceLocator"]);
    assert_eq!(component("pdfminer.six")["hashes"][0]["alg"], "SHA-256");
    assert_eq!([component("zlib").get("hashes"), package("zlib").get("checksums")], [None; 2]);
}

#[test]
fn an_exception_is_vex_or_closes_the_alert() {
    let [cyclonedx, sarif, openvex]: [Value; 3] =
        [Format::CyclonedxJson, Format::Sarif, Format::Openvex]
            .map(|format| render(&awkward(), Some(&assessment()), format).parse().unwrap());
    let column = |list: &Value, pointer| {
        let cells = items(list).iter().map(|it| it.pointer(pointer).and_then(Value::as_str));
        cells.map(|cell| cell.unwrap_or("-")).collect::<Vec<_>>().join(" ")
    };
    let (vulnerabilities, statements) = (&cyclonedx["vulnerabilities"], &openvex["statements"]);

    let states = "- - - in_triage not_affected exploitable resolved";
    assert_eq!(column(vulnerabilities, "/analysis/state"), states);
    assert_eq!(vulnerabilities[4]["analysis"]["justification"], "code_not_reachable");
    let statuses = "affected affected under_investigation not_affected affected fixed";
    assert_eq!(column(statements, "/status"), statuses);
    assert_eq!(statements[3]["impact_statement"], "It is never called");
    let open = "CVE-2020-0001 CVE-2020-0001 RHSA-2020:0002 GHSA-aaaa";
    let alerts = column(&sarif["runs"][0]["results"], "/ruleId");
    assert_eq!(alerts, format!("{open} layerprint/conflict layerprint/modified"));
}

#[test]
fn a_document_without_findings_says_that_there_are_none_only_for_an_all_clear() {
    let clear = Summary { state: State::Current, high: Some(0), ..Summary::default() };
    let stale = Summary { state: State::Stale, ..Summary::default() };
    let counted_but_unlisted = Summary { high: Some(1), ..clear.clone() };
    let mut folder = awkward();
    (folder.image.name, folder.image.digest) = ("dir:/srv/my app".into(), None);
    for (summary, status, list) in [
        (clear, "not_affected", json!([])),
        (stale, "under_investigation", Value::Null),
        (counted_but_unlisted, "under_investigation", Value::Null),
    ] {
        let assessment = Assessment { summary, findings: Vec::new() };
        let [cyclonedx, openvex] = [Format::CyclonedxJson, Format::Openvex]
            .map(|format| render(&folder, Some(&assessment), format));
        assert_eq!(cyclonedx.parse::<Value>().unwrap()["vulnerabilities"], list);
        assert_eq!(openvex.parse::<Value>().unwrap()["statements"][0]["status"], status);
        assert_eq!(parse_openvex(&openvex, "ours").unwrap().len(), 1);
    }
}

#[test]
fn an_incomplete_inventory_says_so_and_gets_another_id() {
    let mut sbom = awkward();
    let [whole, _] = documents(&sbom);
    sbom.problems.push(Problem { path: "/var/lib/rpm/Packages".into(), cause: "truncated".into() });
    let [cyclonedx, spdx] = documents(&sbom);

    assert_eq!(cyclonedx["compositions"][0]["aggregate"], "incomplete");
    assert_ne!(cyclonedx["serialNumber"], whole["serialNumber"]);
    assert_eq!(items(&spdx["relationships"]).last().unwrap()["relatedSpdxElement"], "NOASSERTION");
}

/// Trivy applies a statement only if its own purl has the same version and every qualifier.
#[test]
fn openvex_also_names_a_deb_as_trivy_does() {
    for (ours, portable) in [
        ("libssl3@3.0-1?arch=amd64&distro=debian-12&upstream=openssl", "libssl3@3.0-1?arch=amd64"),
        ("zlib1g@1:1.2-1?arch=amd64&distro=debian-12", "zlib1g@1.2-1?arch=amd64&epoch=1"),
    ] {
        let deb = package("5", &format!("pkg:deb/debian/{ours}"), &Value::Null);
        let mut found = assessment();
        found.findings.retain(|finding| finding.package_id == "5");
        let openvex = render(&sbom(["debian", "12"], &[deb]), Some(&found), Format::Openvex);
        let product = &openvex.parse::<Value>().unwrap()["statements"][0]["products"][1];
        assert!(!product["@id"].as_str().unwrap().contains('?'), "{product}");
        assert_eq!(product["subcomponents"][1]["@id"], format!("pkg:deb/debian/{portable}"));
    }
}
