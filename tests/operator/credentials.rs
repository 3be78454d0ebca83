//! Pulls succeed wherever the kubelet's would.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use reqwest::Method;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::tenant::{Tenant, image, message, packages};
use crate::support::cluster::eventually;
use crate::support::front::{Action, Front};
use crate::support::registry::{PASSWORD, Registry, USER, docker_config};

fn trusting(registry: &Registry) -> String {
    format!("--allow-registry={} --ca-bundle={}", registry.host, registry.ca_file().display())
}

#[test]
fn wildcard_expired_and_legacy_secrets_pull_over_tls() {
    let (tenant, registry) = (Tenant::new(), Registry::secure());
    tenant.add_pull_secret("wildcard", &registry.host.replacen("127", "*", 1), PASSWORD);
    tenant.add_pull_secret("expired", &registry.host, "last-year");
    tenant.add_pull_secret("fresh", &format!("https://{}/v2/", registry.host), PASSWORD);
    let legacy = json!({&registry.host: {"username": USER, "password": PASSWORD}}).to_string();
    let secret = json!({"metadata": {"name": "legacy"}, "type": "kubernetes.io/dockercfg",
        "stringData": {".dockercfg": legacy}});
    tenant.cluster.create(&tenant.path("secrets"), &secret);

    let _operator = tenant.operator(&trusting(&registry));
    for (name, secrets) in [
        ("one", &["wildcard"][..]),
        ("two", &["absent", "expired", "fresh"]),
        ("three", &["legacy"]),
    ] {
        tenant.run_with_secrets(name, &registry.push(&image(&format!("{name}==1")), name), secrets);
        assert_eq!(packages(&tenant.ready(name)), [format!("{name}==1")]);
    }
}

#[test]
fn refused_credentials_are_named_and_a_secret_made_later_is_picked_up() {
    let (tenant, registry) = (Tenant::new(), Registry::secure());
    let _operator = tenant.operator(&trusting(&registry));
    tenant.add_pull_secret("expired", &registry.host, "last-year");
    tenant.run_with_secrets(
        "web",
        &registry.push(&image("alpha==1"), "app"),
        &["expired", "fresh"],
    );
    let report = tenant.failed("app", "Unauthorized");
    assert!(message(&report).contains("refused the credentials"), "{}", message(&report));
    assert!(message(&report).ends_with("pull secret fresh does not exist"));
    tenant.add_pull_secret("fresh", &registry.host, PASSWORD);
    tenant.ready("app");
}

#[test]
fn the_administrators_secret_file_and_plugin_each_serve_a_pod_without_secrets() {
    let (registry, folder) = (Registry::private(), TempDir::new().unwrap());
    let (admin, reference) = (Tenant::new(), registry.push(&image("alpha==1"), "app"));
    admin.add_pull_secret("global", &registry.host, PASSWORD);
    let write = |name: &str, text: String| {
        let path = folder.path().join(name);
        fs::write(&path, text).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path.display().to_string()
    };
    let version = "credentialprovider.kubelet.k8s.io/v1";
    let answer = json!({"apiVersion": version, "kind": "CredentialProviderResponse",
        "cacheKeyType": "Registry", "auth": {&registry.host: {"username": USER, "password": PASSWORD}}});
    write("cloud", format!("#!/bin/sh\ncat >/dev/null\necho '{answer}'\n"));
    let plugins = json!({"apiVersion": "kubelet.config.k8s.io/v1", "kind": "CredentialProviderConfig",
        "providers": [{"name": "cloud", "apiVersion": version, "defaultCacheDuration": "1m",
            "matchImages": [&registry.host]}]});

    for flags in [
        format!("--pull-secret={}/global", admin.name),
        format!(
            "--pull-secret-file={}",
            write("config.json", docker_config(&registry.host, PASSWORD))
        ),
        format!(
            "--credential-provider-config={} --credential-provider-bin-dir={}",
            write("plugins.json", plugins.to_string()),
            folder.path().display()
        ),
    ] {
        let tenant = Tenant::new();
        let _operator = tenant.operator(&format!("--plain-http={} {flags}", registry.host));
        tenant.run("web", &reference);
        tenant.ready("app");
    }
}

#[test]
fn each_kind_of_mirror_set_leads_from_an_unreachable_source_to_a_mirror_with_its_own_login() {
    for (api, kind, plural, field) in [
        (
            "config.openshift.io/v1",
            "ImageDigestMirrorSet",
            "imagedigestmirrorsets",
            "imageDigestMirrors",
        ),
        ("config.openshift.io/v1", "ImageTagMirrorSet", "imagetagmirrorsets", "imageTagMirrors"),
        (
            "operator.openshift.io/v1alpha1",
            "ImageContentSourcePolicy",
            "imagecontentsourcepolicies",
            "repositoryDigestMirrors",
        ),
    ] {
        follow_mirror_set(api, kind, plural, field);
    }
}

fn follow_mirror_set(api: &str, kind: &str, plural: &str, field: &str) {
    let (group, version) = api.split_once('/').unwrap();
    let (tenant, mirror, built) = (Tenant::new(), Registry::secure(), image("alpha==1"));
    let source = Front::start(&mirror.host, |_| Action::DropAfter(0));
    mirror.push(&built, "copies/team/app:1");
    tenant.add_pull_secret("login", &format!("{}/copies", mirror.host), PASSWORD);

    let definition = json!({"metadata": {"name": format!("{plural}.{group}")}, "spec": {
        "group": group, "scope": "Cluster",
        "names": {"kind": kind, "plural": plural},
        "versions": [{"name": version, "served": true, "storage": true, "schema":
            {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}});
    tenant.cluster.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &definition);
    let sets = &format!("/apis/{api}/{plural}");
    eventually("the definition", || tenant.cluster.request(Method::GET, sets, &Value::Null).ok());

    let flags = format!("--plain-http={} --ca-bundle={}", source.host, mirror.ca_file().display());
    let _operator = tenant.operator(&flags);
    tenant.run_with_secrets(
        "web",
        &format!("{}/team/app@{}", source.host, built.digest),
        &["login"],
    );
    tenant.failed("app", "RegistryUnavailable");

    let rule = json!({"source": source.host, "mirrors": [format!("{}/copies", mirror.host)]});
    tenant.cluster.create(
        sets,
        &json!({"apiVersion": api, "kind": kind,
        "metadata": {"name": "copies"}, "spec": {field: [rule]}}),
    );
    assert_eq!(packages(&tenant.ready("app")), ["alpha==1"]);
}
