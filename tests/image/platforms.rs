//! Which image an index means, and the images that can never be scanned.

use std::fs;

use layerprint_scanner::image::credentials::Keyring;
use layerprint_scanner::image::{Class, Error, Pull, Registries};
use serde_json::{Value, json};

use super::{assert_refused, image_of, open, paths, registries, settings};
use crate::support::front::{Action, Front};
use crate::support::registry::Registry;
use crate::support::{TestImage, scan};

fn paths_on(registries: &Registries, reference: &str, node: &str) -> Result<Vec<String>, Error> {
    let (platform, nobody) = (node.parse().expect("a platform"), Keyring::default());
    let pull = Pull { platform: Some(&platform), ..Pull::new(reference, &nobody) };
    Ok(paths(&registries.open(pull)?, None).expect("the layers are whole"))
}

fn manifest_of(image: &TestImage) -> Value {
    let bytes = fs::read(image.blob_path(&image.digest)).expect("the layout is whole");
    serde_json::from_slice(&bytes).expect("the manifest is JSON")
}

#[test]
fn one_index_gives_each_node_its_own_platform() {
    let (registry, amd, arm) = (Registry::start(), image_of("amd"), image_of("arm"));
    let index = registry.push_index(&[("linux/amd64", &amd), ("linux/arm64", &arm)], "app");
    let registries = registries(settings(&[&registry.host]));
    assert_eq!(paths_on(&registries, &index, "linux/amd64").unwrap(), ["amd"]);
    assert_eq!(paths_on(&registries, &index, "linux/arm64").unwrap(), ["arm"]);
    assert_eq!(open(&registries, &index).unwrap_err().reason(), "PlatformUnknown");

    let flags = ["--plain-http", &registry.host, "--platform", "linux/arm64"];
    assert_eq!(scan(&index, &flags).image.digest, Some(arm.digest));
}

#[test]
fn an_arm64_only_index_is_never_taken_for_amd64() {
    let (registry, arm) = (Registry::start(), image_of("arm"));
    let index = registry.push_index(&[("linux/arm64", &arm)], "app");
    let registries = registries(settings(&[&registry.host]));
    assert_eq!(paths_on(&registries, &index, "linux/arm64").unwrap(), ["arm"]);
    let error = paths_on(&registries, &index, "linux/amd64").unwrap_err();
    assert_eq!((error.reason(), error.class()), ("PlatformNotFound", Class::Final));
    assert!(error.to_string().ends_with("there is: linux/arm64"), "{error}");
}

#[test]
fn asking_a_lone_manifest_for_another_platform_is_refused() {
    let image = image_of("hello");
    assert_refused(&[&image.reference(), "--platform", "linux/s390x"], "there is: linux/amd64");
}

#[test]
fn attestations_are_skipped_and_nested_indexes_are_searched() {
    let (registry, proof, app) = (Registry::start(), image_of("proof"), image_of("app"));
    let inner = registry.push_index(&[("unknown/unknown", &proof), ("linux/s390x", &app)], "app");
    let registries = registries(settings(&[&registry.host]));
    assert_eq!(open(&registries, &inner).unwrap().digest.as_ref(), Some(&app.digest));

    let digest = inner.rsplit('@').next().unwrap();
    let descriptor = registry.push_manifest("app", fs::read(registry.blob_path(digest)).unwrap());
    let outer = json!({"schemaVersion": 2, "mediaType": descriptor["mediaType"], "manifests": [descriptor]});
    registry.push_manifest("app:outer", outer.to_string());
    let outer = format!("{}/app:outer", registry.host);
    assert_eq!(paths_on(&registries, &outer, "linux/s390x").unwrap(), ["app"]);
}

#[test]
fn schema_1_windows_and_foreign_layers_have_named_final_reasons() {
    let (registry, image) = (Registry::start(), image_of("hello"));
    registry.push(&image, "app");
    let elsewhere = Front::start("", |_| Action::status(200));
    let legacy = Front::start("", |_| Action::body(200, r#"{"schemaVersion": 1, "fsLayers": []}"#));

    let mut windows = manifest_of(&image);
    let config = registry.push_blob("app", r#"{"os": "windows", "architecture": "amd64"}"#);
    windows["config"]["digest"] = config["digest"].clone();
    windows["config"]["size"] = config["size"].clone();
    registry.push_manifest("app:windows", windows.to_string());

    let mut foreign = manifest_of(&image);
    foreign["layers"][0]["mediaType"] =
        "application/vnd.oci.image.layer.nondistributable.v1.tar+gzip".into();
    foreign["layers"][0]["urls"] = json!([format!("http://{}/layer", elsewhere.host)]);
    let foreign = Front::start(&registry.host, move |request| {
        if request.path.contains("/manifests/") {
            Action::body(200, foreign.to_string())
        } else {
            Action::Forward
        }
    });

    let hosts = [&*registry.host, &legacy.host, &foreign.host, &elsewhere.host];
    let registries = registries(settings(&hosts));
    for (reference, reason) in [
        (format!("{}/app", legacy.host), "UnsupportedSchema"),
        (format!("{}/app:windows", registry.host), "UnsupportedOS"),
        (format!("{}/app", foreign.host), "ForeignLayer"),
    ] {
        let error = open(&registries, &reference).unwrap_err();
        assert_eq!((error.reason(), error.class()), (reason, Class::Final), "{error}");
    }
    assert_eq!(legacy.requests("/manifests/").len(), 1);
    assert!(elsewhere.requests("").is_empty());
}
