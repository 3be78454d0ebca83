//! A model's life in the cluster.

use std::fs;
use std::io::{Cursor, Write};
use std::path::Path;

use axum::response::{Html, IntoResponse};
use http::StatusCode;
use layerprint_kubernetes::api::{ContainerSBOM, Report, condition};
use layerprint_scanner::fingerprint::{ARTIFACT_TYPE, MODEL_FILE};
use layerprint_scanner::inventory::Evidence;
use serde_json::json;
use tempfile::TempDir;

use super::tenant::{Tenant, is_ready, layer, packages};
use crate::support::feed_server::Server;
use crate::support::registry::Registry;
use crate::support::{LayerBuilder, TestImage, layerprint, run};

fn sources(version: &str) -> Vec<(String, String)> {
    let module = |name| (format!("billing/{name}.py"), format!("# {name}\n"));
    let changing = ("billing/core.py".into(), format!("# as of {version}\n"));
    ["__init__", "client", "errors"].map(module).into_iter().chain([changing]).collect()
}

/// The files of one release of billing, under the metadata of `claimed` if there is any.
fn install(version: &str, claimed: Option<&str>) -> TestImage {
    let metadata = claimed.map(|claimed| format!("billing=={claimed}"));
    let add =
        |layer: LayerBuilder, (path, text)| layer.file(&format!("app/site-packages/{path}"), text);
    TestImage::new([sources(version).into_iter().fold(layer(metadata.as_deref()), add)])
}

/// Starts a package index that serves billing 1.0 and 2.0.
fn package_index() -> Server {
    Server::start(|request, _| match request.uri().path().split('-').collect::<Vec<_>>()[..] {
        ["/simple/billing/"] => {
            let link =
                |version| format!("<a href=\"/billing-{version}-py3-none-any.whl\">wheel</a>");
            Html(["1.0", "2.0"].map(link).concat()).into_response()
        }
        ["/billing", version, ..] => {
            let mut wheel = zip::ZipWriter::new(Cursor::new(Vec::new()));
            for (path, text) in sources(version) {
                wheel.start_file(path, zip::write::SimpleFileOptions::default()).unwrap();
                wheel.write_all(text.as_bytes()).unwrap();
            }
            wheel.finish().unwrap().into_inner().into_response()
        }
        _ => StatusCode::NOT_FOUND.into_response(),
    })
}

fn learn(tenant: &Tenant<'_>, arguments: &str) {
    let (index, mut command) = (package_index(), layerprint());
    command.env("KUBECONFIG", tenant.cluster.kubeconfig(&tenant.name));
    command.args(["learn", "pypi", "--index-url", &format!("{}simple", index.url)]);
    run(command.args(arguments.split(' '))).success();
}

#[track_caller]
fn with_evidence(tenant: &Tenant<'_>, stem: &str, evidence: Evidence) -> ContainerSBOM {
    tenant.report(stem, |report: &ContainerSBOM| {
        report
            .status
            .iter()
            .flat_map(|status| &status.packages)
            .any(|package| package.evidence == evidence)
    })
}

#[test]
fn a_model_learned_from_the_cluster_re_evaluates_it_without_a_pull_and_a_damaged_one_is_ignored() {
    let (tenant, registry) = (Tenant::new(), Registry::start());
    let flags = format!("--plain-http={0} --model={0}/models:ours", registry.host);
    let operator = tenant.operator(&format!("{flags} --model-interval=1s"));
    let images = [
        ("intact", install("1.0", Some("1.0"))),
        ("stripped", install("1.0", None)),
        ("forged", install("1.0", Some("2.0"))),
    ];
    for (name, image) in &images {
        tenant.run(name, &registry.push(image, name));
        tenant.ready(name);
    }
    with_evidence(&tenant, "forged", Evidence::Declared);
    with_evidence(&tenant, "stripped", Evidence::Inferred);

    learn(&tenant, &format!("--from-cluster {flags}"));
    for (name, evidence) in [
        ("intact", Evidence::Verified),
        ("stripped", Evidence::Fingerprint),
        ("forged", Evidence::Conflict),
    ] {
        assert_eq!(packages(&with_evidence(&tenant, name, evidence)), ["billing==1.0"]);
    }
    operator.settle();
    assert!(images.iter().all(|(_, image)| registry.gets(&image.layer_digests[0]) == 1));
    assert_eq!(tenant.events("VersionConflict"), ["1 new conflict: billing is 1.0 but claims 2.0"]);

    let before = tenant.revisions();
    push_damaged_model(&registry);
    operator.wait_for("model_loads_total{result=\"failed\"}", 1);
    assert_eq!(operator.metric("model_healthy"), 0);
    tenant.run("later", &registry.push(&install("2.0", None), "later"));
    assert_eq!(packages(&tenant.ready("later")), ["billing==2.0"]);
    operator.stop();

    // A replica that starts now has only the built-in model, and must not undo the results.
    tenant.operator(&flags).settle();
    assert!(before.iter().all(|revision| tenant.revisions().contains(revision)));
}

fn push_damaged_model(registry: &Registry) {
    let (mut config, mut file) =
        (registry.push_blob("models", "{}"), registry.push_blob("models", "not a model"));
    config["mediaType"] = "application/vnd.oci.empty.v1+json".into();
    file["mediaType"] = "application/octet-stream".into();
    file["annotations"] = json!({"org.opencontainers.image.title": MODEL_FILE});
    let manifest = json!({"schemaVersion": 2, "mediaType": "application/vnd.oci.image.manifest.v1+json",
        "artifactType": ARTIFACT_TYPE, "config": config, "layers": [file]});
    registry.push_manifest("models:ours", manifest.to_string());
}

fn truncate(path: &Path) {
    let bytes = fs::read(path).unwrap();
    fs::write(path, &bytes[..bytes.len() / 2]).unwrap();
}

#[test]
fn a_model_on_a_volume_is_followed_and_results_that_cannot_be_renewed_are_kept_and_marked() {
    let (tenant, registry, volume) = (Tenant::new(), Registry::start(), TempDir::new().unwrap());
    let model = format!("--model={}", volume.path().display());
    learn(&tenant, &format!("billing==1.0 {model}"));
    let operator =
        tenant.operator(&format!("--plain-http={} {model} --model-interval=1s", registry.host));
    tenant.run("web", &registry.push(&install("1.0", None), "app"));
    assert_eq!(packages(&tenant.ready("app")), ["billing==1.0"]);

    let file = volume.path().join(MODEL_FILE);
    truncate(&file);
    operator.wait_for("model_loads_total{result=\"failed\"}", 1);
    fs::remove_file(file).unwrap();
    drop(registry);
    learn(&tenant, &format!("billing {model}"));
    let report = tenant.report("app", |report: &ContainerSBOM| {
        condition::is_true(report.conditions(), condition::OUTDATED)
    });
    assert!(is_ready(&report));
    assert_eq!(packages(&report), ["billing==1.0"]);
}
