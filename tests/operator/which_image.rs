//! The image that is reported is the one that runs.

use std::fs;

use kube::ResourceExt;
use layerprint_kubernetes::api::{ContainerSBOM, Report, condition};
use serde_json::{Value, json};

use super::tenant::{Tenant, container_status, image, message, packages};
use crate::support::front::{Action, Front};
use crate::support::registry::Registry;
use crate::support::{TestImage, sha256};

fn manifest(image: &TestImage) -> Value {
    serde_json::from_slice(&fs::read(image.blob_path(&image.digest)).unwrap()).unwrap()
}

/// Adds a Node, and returns the fields that put a Pod on it.
fn on_node(tenant: &Tenant<'_>, architecture: &str) -> Value {
    let name = format!("{}-{architecture}", tenant.name);
    let labels = json!({"kubernetes.io/os": "linux", "kubernetes.io/arch": architecture});
    tenant.cluster.create("/api/v1/nodes", &json!({"metadata": {"name": name, "labels": labels}}));
    json!({"spec": {"nodeName": name}})
}

#[test]
fn the_digest_that_runs_is_scanned_after_its_tag_has_moved() {
    let (tenant, registry) = (Tenant::new(), Registry::start());
    let tag = format!("{}/app:latest", registry.host);
    tenant.run_as("web", &tag, &registry.push(&image("alpha==1.0"), "app:latest"), &json!({}));
    registry.push(&image("alpha==2.0"), "app:latest");
    let _operator = tenant.operator(&format!("--plain-http={}", registry.host));
    let report = tenant.ready("app");
    assert_eq!((packages(&report), &report.image().image), (vec!["alpha==1.0".into()], &tag));
}

#[test]
fn an_index_gives_each_node_its_platform_with_no_fallback_and_no_attestation() {
    let (tenant, registry) = (Tenant::new(), Registry::start());
    let (intel, arm, attestation) = (image("intel==1"), image("arm==1"), image("attestation==1"));
    let entries =
        [("unknown/unknown", &attestation), ("linux/amd64", &intel), ("linux/arm64", &arm)];
    let both = registry.push_index(&entries, "both:1");
    let only =
        registry.push_index(&[("unknown/unknown", &attestation), ("linux/arm64", &arm)], "only:1");
    for architecture in ["amd64", "arm64"] {
        let node = on_node(&tenant, architecture);
        tenant.run_as(&format!("both-{architecture}"), &both, &both, &node);
        tenant.run_as(&format!("only-{architecture}"), &only, &only, &node);
    }
    let operator = tenant.operator(&format!("--plain-http={}", registry.host));
    tenant.failed("only", "PlatformNotFound");
    operator.wait_for("scans_total{result=\"scanned\"}", 3);
    operator.settle();

    let describe = |report: &ContainerSBOM| {
        let name = report.name_any();
        format!("{}{} {:?}", &name[..4], &name[17..], packages(report))
    };
    let found: Vec<_> = tenant.reports().iter().map(describe).collect();
    assert_eq!(
        found,
        [r#"both ["intel==1"]"#, r#"both-arm64 ["arm==1"]"#, "only []", r#"only-arm64 ["arm==1"]"#]
    );
}

#[test]
fn a_configurations_digest_is_accepted_only_from_an_image_that_has_it() {
    let (tenant, registry) = (Tenant::new(), Registry::start());
    for name in ["kept", "moved"] {
        let built = image(&format!("{name}==1"));
        registry.push(&built, &format!("{name}:1"));
        let id = manifest(&built)["config"]["digest"].as_str().unwrap().to_owned();
        tenant.run_as(name, &format!("{}/{name}:1", registry.host), &id, &json!({}));
    }
    registry.push(&image("moved==2"), "moved:1");
    let _operator = tenant.operator(&format!("--plain-http={}", registry.host));
    assert_eq!(packages(&tenant.ready("kept")), ["kept==1"]);
    assert!(
        message(&tenant.failed("moved", "ImageChanged"))
            .contains("moved:1 now names another image")
    );
}

#[test]
fn the_pods_repository_is_tried_when_the_nodes_lacks_the_digest() {
    let (tenant, registry, built) = (Tenant::new(), Registry::start(), image("alpha==1.0"));
    registry.push(&built, "app:1");
    let id = format!("docker-pullable://{}/elsewhere@{}", registry.host, built.digest);
    tenant.run_as("web", &format!("{}/app:1", registry.host), &id, &json!({}));
    let _operator = tenant.operator(&format!("--plain-http={}", registry.host));
    assert_eq!(packages(&tenant.ready("app")), ["alpha==1.0"]);
}

#[test]
fn init_and_ephemeral_containers_are_scanned_like_the_others() {
    let (tenant, registry) = (Tenant::new(), Registry::start());
    let _operator = tenant.operator(&format!("--plain-http={}", registry.host));
    let names = ["main", "setup", "debug"];
    let [main, setup, debug] = names.map(|name| registry.push(&image(&format!("{name}==1")), name));
    let with_setup = json!({"spec": {"initContainers": [{"name": "setup", "image": setup}]}});
    tenant.run_as("web", &main, &main, &with_setup);
    let with_debug = json!({"spec": {"ephemeralContainers": [{"name": "debug", "image": debug}]}});
    tenant.cluster.patch(&format!("{}/web/ephemeralcontainers", tenant.path("pods")), &with_debug);
    tenant.set_status(
        "web",
        &json!({"initContainerStatuses": [container_status("setup", &setup)],
        "ephemeralContainerStatuses": [container_status("debug", &debug)]}),
    );
    for name in names {
        assert_eq!(packages(&tenant.ready(name)), [format!("{name}==1")]);
    }
}

#[test]
fn schema_1_windows_and_foreign_layers_stall_and_are_not_retried_even_after_a_restart() {
    let (tenant, registry, built) = (Tenant::new(), Registry::start(), image("alpha==1.0"));
    let schema_1 =
        json!({"schemaVersion": 1, "name": "old", "fsLayers": [], "history": []}).to_string();
    let old_digest = sha256(schema_1.as_bytes());
    let front = Front::start(&registry.host, move |request| {
        if request.path.contains("/old/") {
            Action::body(200, schema_1.clone())
        } else {
            Action::Forward
        }
    });
    tenant.run("old", &format!("{}/old@{old_digest}", front.host));

    let (mut windows, mut foreign) = (manifest(&built), manifest(&built));
    let config = registry.push_blob("windows", r#"{"os": "windows", "architecture": "amd64"}"#);
    for field in ["digest", "size"] {
        windows["config"][field] = config[field].clone();
    }
    foreign["layers"][0]["mediaType"] =
        "application/vnd.docker.image.rootfs.foreign.diff.tar.gzip".into();
    for (name, manifest) in [("windows", windows), ("foreign", foreign)] {
        registry.push(&built, name);
        let pushed = registry.push_manifest(name, manifest.to_string());
        tenant.run(name, &format!("{}/{name}@{}", front.host, pushed["digest"].as_str().unwrap()));
    }

    let flags = format!("--plain-http={}", front.host);
    let operator = tenant.operator(&flags);
    for (stem, reason) in
        [("old", "UnsupportedSchema"), ("windows", "UnsupportedOS"), ("foreign", "ForeignLayer")]
    {
        assert!(condition::is_true(tenant.failed(stem, reason).conditions(), condition::STALLED));
    }
    operator.settle();
    operator.stop();
    tenant.operator(&flags).settle();
    assert_eq!(front.requests("/manifests/").len(), 3);
}
