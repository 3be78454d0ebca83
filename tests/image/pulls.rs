//! Ordinary pulls, and the ordinary ways in which they fail.

use std::fs;

use layerprint_scanner::image::credentials::Keyring;
use layerprint_scanner::image::{MirrorRule, Mirrors, Pull};
use serde_json::json;

use super::{
    assert_refused, image_of, keyring, noisy_image, open, paths, pull, registries, scan_command,
    settings,
};
use crate::support::front::{Action, Front};
use crate::support::registry::{PASSWORD, Registry, docker_config};
use crate::support::{LayerBuilder, TestImage, run, scan};

#[test]
fn a_tag_and_a_digest_give_the_image_that_was_pushed() {
    let (registry, image) = (Registry::start(), image_of("hello"));
    let by_digest = registry.push(&image, "team/app:1");
    for reference in
        [format!("docker://{by_digest}"), by_digest, format!("{}/team/app:1", registry.host)]
    {
        let sbom = scan(&reference, &["--plain-http", &registry.host]);
        assert_eq!(sbom.image.digest.as_ref(), Some(&image.digest));
        assert_eq!(sbom.image.layers, image.layer_digests);
    }
}

#[test]
fn a_digest_wins_over_a_tag_that_has_moved() {
    let (registry, old) = (Registry::start(), image_of("old"));
    registry.push(&old, "app:1");
    registry.push(&image_of("new"), "app:1");
    let pinned = format!("{}/app:1@{}", registry.host, old.digest);
    assert_eq!(pull(&registries(settings(&[&registry.host])), &pinned).unwrap(), ["old"]);
}

#[test]
fn large_layers_stream_side_by_side() {
    let registry = Registry::start();
    let layer = |name| LayerBuilder::default().file(name, vec![7; 24 << 20]).tar();
    let reference = registry.push(&TestImage::from_blobs(["a", "b", "c"].map(layer)), "app");
    assert_eq!(
        pull(&registries(settings(&[&registry.host])), &reference).unwrap(),
        ["a", "b", "c"]
    );
}

#[test]
fn a_missing_image_a_bad_name_and_a_dead_registry_are_named() {
    let registry = Registry::start();
    let (host, missing) = (registry.host.clone(), format!("{}/app:9", registry.host));
    assert_refused(&[&missing, "--plain-http", &host], "app:9 was not found");
    assert_refused(
        &[&missing],
        "does not speak TLS; if that is intended, list it with --plain-http",
    );
    assert_refused(&[&format!("{host}/No Such")], "is not an image reference");
    drop(registry);
    assert_refused(&[&missing, "--plain-http", &host], "is unavailable: Connection refused");
}

#[test]
fn a_layer_that_the_registry_has_altered_or_cut_short_fails_the_scan() {
    let (registry, image) = (Registry::start(), noisy_image(100_000));
    let arguments = [&registry.push(&image, "app"), "--plain-http", &registry.host];
    let stored = registry.blob_path(&image.layer_digests[0]);
    let mut bytes = fs::read(&stored).unwrap();
    bytes[50_000] ^= 1;
    fs::write(&stored, &bytes).unwrap();
    assert_refused(&arguments, "wrong digest");
    fs::write(&stored, &bytes[..50_000]).unwrap();
    assert_refused(&arguments, "truncated: it ends after 50000 of");
}

#[test]
fn a_manifest_that_is_not_the_one_asked_for_is_refused() {
    let other = image_of("other");
    let manifest = fs::read(other.blob_path(&other.digest)).unwrap();
    let front = Front::start("", move |_| Action::body(200, manifest.clone()));
    let reference = format!("{}/app@{}", front.host, image_of("wanted").digest);
    assert_refused(&[&reference, "--plain-http", &front.host], "wrong digest");
}

#[test]
fn a_bearer_token_is_fetched_for_the_repository_and_kept_from_a_redirect() {
    let registry = Registry::start();
    registry.push(&image_of("hello"), "team/app");
    let storage = Front::start(&registry.host, |_| Action::Forward);
    let storage_host = storage.host.clone();
    let front =
        Front::start(&registry.host, move |request| match request.header("authorization") {
            _ if request.path.starts_with("/token") => {
                Action::body(200, json!({"token": "t"}).to_string())
            }
            Some("Bearer t") if request.path.contains("/blobs/") => {
                Action::header(307, "Location", &format!("http://{storage_host}{}", request.path))
            }
            Some("Bearer t") => Action::Forward,
            _ => {
                let realm =
                    format!("Bearer realm=\"http://{}/token\"", request.header("host").unwrap());
                Action::header(401, "WWW-Authenticate", &realm)
            }
        });
    let registries = registries(settings(&[&front.host, &storage.host]));
    assert_eq!(pull(&registries, &format!("{}/team/app", front.host)).unwrap(), ["hello"]);
    assert_eq!(front.requests("scope=repository%3Ateam%2Fapp%3Apull").len(), 1);
    let redirected = storage.requests("/blobs/");
    assert_eq!(redirected.len(), 2);
    for header in ["authorization", "proxy-authorization"] {
        assert!(redirected.iter().all(|request| request.header(header).is_none()));
    }
}

#[test]
fn checking_access_tells_the_digest_without_a_manifest_get() {
    let (registry, image) = (Registry::private(), image_of("hello"));
    registry.push(&image, "app");
    let front = Front::start(&registry.host, |_| Action::Forward);
    let (registries, reference) =
        (registries(settings(&[&front.host])), format!("{}/app", front.host));
    let login = keyring(&docker_config(&front.host, PASSWORD));
    assert_eq!(registries.check(Pull::new(&reference, &login)).unwrap(), image.digest);
    assert!(front.requests("/manifests/").iter().all(|request| request.method == "HEAD"));
    let refused = registries.check(Pull::new(&reference, &Keyring::default())).unwrap_err();
    assert_eq!(refused.reason(), "Unauthorized");
}

#[test]
fn mirrors_are_tried_in_order_with_the_credentials_of_the_rewritten_name() {
    let (empty, mirror, image) = (Registry::start(), Registry::private(), image_of("hello"));
    mirror.push(&image, "copies/team/app");
    let source = Front::start("", |_| Action::status(503));
    let registries = registries(settings(&[&source.host, &empty.host, &mirror.host]));
    let rule = format!("{}={},{}/copies", source.host, empty.host, mirror.host);
    let rule: MirrorRule = rule.parse().unwrap();
    registries.set_mirrors(Mirrors(vec![rule.clone()]));

    let reference = format!("{}/team/app@{}", source.host, image.digest);
    let login = keyring(&docker_config(&format!("{}/copies", mirror.host), PASSWORD));
    let opened = registries.open(Pull::new(&reference, &login)).unwrap();
    assert_eq!(
        (paths(&opened, None).unwrap(), opened.name),
        (vec!["hello".into()], reference.clone())
    );

    registries.set_mirrors(Mirrors(vec![MirrorRule { never_contact_source: true, ..rule }]));
    let for_source = keyring(&docker_config(&source.host, PASSWORD));
    let refused = registries.open(Pull::new(&reference, &for_source)).unwrap_err();
    assert_eq!(refused.reason(), "Unauthorized");
    let by_tag = open(&registries, &format!("{}/team/app:1", source.host)).unwrap_err();
    assert_eq!(by_tag.reason(), "SourceBlocked");
    assert!(source.requests("").is_empty());
}

#[test]
fn a_tag_mirror_serves_the_tag_and_the_digest_that_a_node_reports_for_it() {
    let (mirror, image) = (Registry::start(), image_of("hello"));
    mirror.push(&image, "copies/app:1");
    let source = Front::start("", |_| Action::status(503));
    let registries = registries(settings(&[&source.host, &mirror.host]));
    let rule = format!("{}={}/copies", source.host, mirror.host);
    registries.set_tag_mirrors(Mirrors(vec![rule.parse().unwrap()]));
    for version in [":1", &format!("@{}", image.digest)] {
        assert_eq!(pull(&registries, &format!("{}/app{version}", source.host)).unwrap(), ["hello"]);
    }
    assert!(source.requests("").is_empty());
}

#[test]
fn the_proxy_variables_are_honoured_for_tls_and_plain_http() {
    let login = tempfile::NamedTempFile::new().unwrap();
    for (registry, variable, refusal) in [
        (Registry::secure(), "HTTPS_PROXY", "proxy authorization required"),
        (Registry::start(), "HTTP_PROXY", "HTTP 407"),
    ] {
        let reference = registry.push(&image_of("hello"), "app");
        fs::write(&login, docker_config(&registry.host, PASSWORD)).unwrap();
        let proxy =
            Front::start(&registry.host, |request| match request.header("proxy-authorization") {
                Some("Basic dTpw") if request.method == "CONNECT" => Action::Tunnel,
                Some("Basic dTpw") => Action::Forward,
                _ => Action::status(407),
            });
        let mut command = scan_command(&[&reference]);
        match variable {
            "HTTPS_PROXY" => command.arg("--ca-bundle").arg(registry.ca_file()),
            _ => command.args(["--plain-http", &registry.host]),
        };
        command.env("REGISTRY_AUTH_FILE", login.path());
        run(command.env(variable, format!("http://{}", proxy.host))).fails_with(refusal);
        run(command.env(variable, format!("http://u:p@{}", proxy.host))).success();
        let proxied = proxy.requests(&registry.host).len();
        run(command.env("NO_PROXY", "127.0.0.1")).success();
        assert_eq!(proxy.requests(&registry.host).len(), proxied);
    }
}
