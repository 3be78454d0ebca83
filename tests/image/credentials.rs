//! Logins, credential helpers and the kubelet's plugins, against a registry that checks them.

use std::fs;
use std::path::Path;
use std::process::Command;

use layerprint_scanner::image::Pull;
use layerprint_scanner::image::credentials::{Credentials, Providers};
use serde_json::json;

use super::{image_of, keyring, registries, scan_command, settings};
use crate::support::registry::{PASSWORD, Registry, USER, docker_config};
use crate::support::run;

/// Writes the script from another process. If a forked test inherited an open descriptor, running
/// the script would fail with "text file busy".
fn write_script(path: &Path, body: &str) {
    let write = r#"printf '#!/bin/sh\n%s\n' "$1" > "$0" && chmod +x "$0""#;
    run(Command::new("sh").args(["-c", write]).arg(path).arg(body)).success();
}

#[test]
fn docker_and_podman_logins_are_found_and_a_wrong_one_is_named() {
    let registry = Registry::private();
    let reference = registry.push(&image_of("hello"), "team/app");
    let scan_with = |file: &str, contents: String| {
        let home = tempfile::tempdir().unwrap();
        fs::create_dir_all(home.path().join(file).parent().unwrap()).unwrap();
        fs::write(home.path().join(file), contents).unwrap();
        let mut command = scan_command(&[&reference, "--plain-http", &registry.host]);
        run(command.env("HOME", home.path()).env("XDG_RUNTIME_DIR", home.path().join("run")))
    };
    let login = docker_config(&registry.host, PASSWORD);
    scan_with(".docker/config.json", login.clone()).success();
    scan_with(".docker/config.json", format!("\u{feff}{login}\r\n")).success();
    scan_with("run/containers/auth.json", login).success();
    let scoped = docker_config(&format!("{}/team", registry.host), PASSWORD);
    scan_with(".config/containers/auth.json", scoped).success();

    let refused = scan_with(".docker/config.json", docker_config(&registry.host, "hunter2"));
    assert!(!refused.stderr.contains("hunter2"));
    refused.fails_with("refused the credentials");
    scan_with(".docker/config.json", "{}".into()).fails_with("requires credentials");
    scan_with(".docker/config.json", "{".into()).fails_with("the file is malformed");
}

#[test]
fn a_credential_helper_is_run_for_the_user_and_never_for_a_pull_secret() {
    let (registry, folder) = (Registry::private(), tempfile::tempdir().unwrap());
    let reference = registry.push(&image_of("hello"), "app");
    let answer = json!({"Username": USER, "Secret": PASSWORD});
    let script = format!("[ \"$(cat)\" = {} ] && echo '{answer}'", registry.host);
    write_script(&folder.path().join("docker-credential-test"), &script);
    for config in [json!({"credsStore": "test"}), json!({"credHelpers": {&registry.host: "test"}})]
    {
        fs::write(folder.path().join("config.json"), config.to_string()).unwrap();
        let mut command = scan_command(&[&reference, "--plain-http", &registry.host]);
        command.env("PATH", format!("{}:/usr/bin:/bin", folder.path().display()));
        run(command.env("DOCKER_CONFIG", folder.path())).success();
        assert!(keyring(&config.to_string()).lookup(&format!("{}/app", registry.host)).is_empty());
    }
}

#[test]
fn an_expired_secret_gives_way_to_a_legacy_wildcard_one() {
    let registry = Registry::private();
    let reference = registry.push(&image_of("hello"), "app");
    let mut secrets = keyring(&docker_config(&registry.host, "expired"));
    let legacy =
        json!({registry.host.replacen("127", "*", 1): {"username": USER, "password": PASSWORD}});
    secrets.add_dockercfg(legacy.to_string().as_bytes()).unwrap();
    let registries = registries(settings(&[&registry.host]));
    assert!(registries.open(Pull::new(&reference, &secrets)).is_ok());
    let missing = format!("{}/other", registry.host);
    assert_eq!(
        registries.open(Pull::new(&missing, &secrets)).unwrap_err().reason(),
        "ImageNotFound"
    );
}

/// A plugin that logs its requests, and answers with `cache` among its fields.
fn providers(folder: &Path, host: &str, cache: &str) -> Providers {
    let answer = format!(
        r#"{{"apiVersion": "credentialprovider.kubelet.k8s.io/v1", {cache},
        "kind": "CredentialProviderResponse", "auth": {{"{host}": {{"username": "%s", "password": "%s"}}}}}}"#
    );
    let log = folder.join("requests");
    let script = format!("cat >> {}; printf '{answer}' \"$1\" \"$SECRET\"", log.display());
    write_script(&folder.join("cloud"), &script);
    let config = format!(
        "apiVersion: kubelet.config.k8s.io/v1
kind: CredentialProviderConfig
providers:
  - name: cloud
    apiVersion: credentialprovider.kubelet.k8s.io/v1
    matchImages: ['{host}']
    defaultCacheDuration: 12h
    args: [{USER}]
    env: [{{name: SECRET, value: {PASSWORD}}}]
"
    );
    fs::write(folder.join("config.yaml"), config).expect("the folder is writable");
    Providers::load(&folder.join("config.yaml"), folder).expect("the config is valid")
}

#[test]
fn a_kubelet_plugin_logs_in_and_is_cached_as_it_asks() {
    let registry = Registry::private();
    let references = ["a", "b", "a"].map(|name| registry.push(&image_of(name), name));
    let registries = registries(settings(&[&registry.host]));
    for (cache, runs) in [
        (r#""cacheKeyType": "Registry""#, 1),
        (r#""cacheKeyType": "Image", "cacheDuration": "1h30m0s""#, 2),
        (r#""cacheKeyType": "Global", "cacheDuration": "0s""#, 3),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let providers = providers(folder.path(), &registry.host, cache);
        for reference in &references {
            registries.open(Pull::new(reference, &providers)).unwrap();
        }
        assert!(providers.lookup("elsewhere.test/a").is_empty());
        let requests = fs::read_to_string(folder.path().join("requests")).unwrap();
        assert_eq!(requests.lines().count(), runs, "{cache}");
        assert!(requests.contains(&format!(r#""image":"{}/a""#, registry.host)));
    }
}

#[test]
fn a_failing_plugin_gives_no_login_and_a_missing_one_is_refused_at_the_start() {
    let folder = tempfile::tempdir().unwrap();
    let providers = providers(folder.path(), "a.test", r#""cacheKeyType": "Image""#);
    write_script(&folder.path().join("cloud"), "exit 1");
    assert!(providers.lookup("a.test/app").is_empty());
    fs::remove_file(folder.path().join("cloud")).unwrap();
    let error = Providers::load(&folder.path().join("config.yaml"), folder.path()).unwrap_err();
    assert!(error.to_string().contains("holds no plugin cloud"));
}
