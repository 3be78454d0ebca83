//! What the standard documents say.

use std::collections::HashSet;

use layerprint::export::Format;
use layerprint::inventory::{Problem, Sbom};
use serde_json::{Value, json};

use crate::fixture::{awkward, render};

fn documents(sbom: &Sbom) -> [Value; 2] {
    [Format::CyclonedxJson, Format::SpdxJson].map(|it| render(sbom, None, it).parse().unwrap())
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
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
fn every_package_is_held_by_exactly_one_thing_that_exists() {
    let sbom = awkward();
    let [cyclonedx, spdx] = documents(&sbom);
    let ids = |list: &Value, key| -> HashSet<_> {
        items(list).iter().map(|it| it[key].to_string()).collect()
    };

    let held = items(&cyclonedx["dependencies"]).iter().flat_map(|it| items(&it["dependsOn"]));
    let held: Vec<_> = held.map(Value::to_string).collect();
    assert_eq!(held.len(), sbom.packages.len() + 1);
    assert_eq!(HashSet::from_iter(held), ids(&cyclonedx["components"], "bom-ref"));
    assert_eq!(items(&spdx["relationships"]).len(), sbom.packages.len() + 2);
    assert_eq!(ids(&spdx["relationships"], "relatedSpdxElement"), ids(&spdx["packages"], "SPDXID"));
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
