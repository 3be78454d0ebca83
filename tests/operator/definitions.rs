//! The files in `crds/`, which `make manifests` rewrites.

use std::fs;
use std::path::Path;
use std::process::Command;

use kube::ResourceExt;
use serde_json::Value;

use crate::support::cluster::{Cluster, eventually};
use crate::support::run;

#[test]
fn crds_on_disk_are_those_of_the_types() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("crds");
    for definition in layerprint_kubernetes::api::definitions() {
        let path = folder.join(format!("{}.yaml", definition.name_any()));
        let yaml = serde_saphyr::to_string(&definition).unwrap();
        let generated = format!("# Generated from src/api. Do not edit.\n{yaml}");
        if std::env::var_os("UPDATE_CRDS").is_some() {
            fs::write(&path, &generated).unwrap();
        }
        let is_current = fs::read_to_string(&path).is_ok_and(|stored| stored == generated);
        assert!(is_current, "{} is out of date; rerun with UPDATE_CRDS=1", path.display());
    }
}

#[test]
fn crds_describe_every_field() {
    fn undescribed(schema: &Value, path: &str, found: &mut Vec<String>) {
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            let path = format!("{path}.{name}");
            if field["description"].as_str().is_none_or(str::is_empty) {
                found.push(path.clone());
            }
            undescribed(field, &path, found);
            undescribed(&field["items"], &path, found);
        }
    }
    let mut found = Vec::new();
    for definition in layerprint_kubernetes::api::definitions() {
        let schema = serde_json::to_value(&definition.spec.versions[0].schema).unwrap();
        assert!(schema["openAPIV3Schema"]["properties"]["spec"].is_object());
        undescribed(&schema["openAPIV3Schema"], &definition.spec.names.kind, &mut found);
    }
    assert_eq!(found, [""; 0]);
}

#[test]
fn kubectl_explains_a_field_by_its_comment() {
    let kubeconfig = Cluster::shared().kubeconfig("default");
    let explanation = eventually("the schema to be published", || {
        let mut kubectl = Command::new("kubectl");
        kubectl.env("KUBECONFIG", &kubeconfig).env("HOME", env!("CARGO_TARGET_TMPDIR"));
        let result = run(kubectl.args(["explain", "csbom.status.packages.evidence"]));
        (result.code == Some(0)).then_some(result.stdout)
    });
    assert!(explanation.contains("How the package was identified"), "{explanation}");
}
