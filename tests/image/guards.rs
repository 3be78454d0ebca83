//! What a tenant's registry cannot make the operator do. Every address is a server of the test's.

use std::fs;

use layerprint_scanner::image::{Class, Pull};
use layerprint_scanner::layer::LayerCache;
use serde_json::{Value, json};

use super::{image_of, keyring, open, paths, pull, registries, settings};
use crate::support::TestImage;
use crate::support::front::{Action, Front};
use crate::support::registry::{PASSWORD, Registry, docker_config};

pub fn realm(url: &str) -> Action {
    Action::header(401, "WWW-Authenticate", &format!("Bearer realm=\"{url}\""))
}

#[test]
fn an_unlisted_loopback_server_is_reached_by_no_name_redirect_or_realm() {
    let unlisted = Front::start("", |_| Action::status(200));
    let port = unlisted.host.rsplit(':').next().unwrap().to_owned();
    for host in ["127.0.0.1", "localhost", "0x7f.1", "[::ffff:127.0.0.1]"] {
        let url = format!("http://{host}:{port}/");
        let tenant = Front::start("", move |request| match request.path.as_str() {
            "/v2/" => Action::status(200),
            _ => Action::header(307, "Location", &url),
        });
        let url = format!("https://{host}:{port}/");
        let with_realm = Front::start("", move |_| realm(&url));
        let registries = registries(settings(&[&tenant.host, &with_realm.host]));
        let direct = (!host.starts_with('[')).then(|| format!("{host}:{port}"));
        for registry in [tenant.host.clone(), with_realm.host.clone()].into_iter().chain(direct) {
            let error = open(&registries, &format!("{registry}/app")).unwrap_err();
            assert_eq!(error.reason(), "ForbiddenAddress", "{host} through {registry}: {error}");
        }
    }
    assert!(unlisted.requests("").is_empty());
}

#[test]
fn endless_manifests_tokens_and_error_bodies_are_refused() {
    let front = Front::start("", |request| match request.path.as_str() {
        "/v2/" => realm(&format!("http://{}/token", request.header("host").unwrap())),
        path if path.starts_with("/token") && !path.contains("endless") => {
            Action::body(200, r#"{"token": "t"}"#)
        }
        path => Action::Flood(if path.contains("error") { 500 } else { 200 }),
    });
    let registries = registries(settings(&[&front.host]));
    let open = |repository| open(&registries, &format!("{}/{repository}", front.host)).unwrap_err();
    assert_eq!(open("error").reason(), "RegistryUnavailable");
    for repository in ["manifest", "endless-token"] {
        let error = open(repository);
        assert_eq!((error.reason(), error.class()), ("TooLarge", Class::Final), "{error}");
    }
}

/// Serves `image` as `app`, with an edited manifest. `layer` answers every other request.
fn impostor(image: &TestImage, edit: impl Fn(&mut Value), layer: fn() -> Action) -> Front {
    let read = |digest: &str| fs::read(image.blob_path(digest)).expect("the layout is whole");
    let mut manifest: Value =
        serde_json::from_slice(&read(&image.digest)).expect("the manifest is JSON");
    let config_digest = manifest["config"]["digest"].as_str().expect("a digest").to_owned();
    let config = read(&config_digest);
    edit(&mut manifest);
    Front::start("", move |request| match request.path.as_str() {
        "/v2/" => Action::status(200),
        path if path.contains("/manifests/") => Action::body(200, manifest.to_string()),
        path if path.ends_with(&config_digest) => Action::body(200, config.clone()),
        _ => layer(),
    })
}

#[test]
fn a_huge_config_and_a_blob_that_never_ends_are_refused() {
    type Edit = fn(&mut Value);
    let cases: [(Edit, &str); 3] = [
        (|manifest| manifest["config"]["size"] = json!(1_u64 << 40), "TooLarge"),
        (|_| {}, "DigestMismatch"),
        (|manifest| manifest["layers"][0]["size"] = json!(u64::MAX), "TooLarge"),
    ];
    for (edit, reason) in cases {
        let front = impostor(&image_of("hello"), edit, || Action::Flood(200));
        let error = pull(&registries(settings(&[&front.host])), &format!("{}/app", front.host));
        assert_eq!(error.unwrap_err().reason(), reason);
    }
}

#[test]
fn a_token_that_fits_no_header_is_an_error() {
    let front = Front::start("", |request| match request.path.as_str() {
        "/v2/" => realm(&format!("http://{}/token", request.header("host").unwrap())),
        _ => Action::body(200, r#"{"token": "a\nb"}"#),
    });
    let error = open(&registries(settings(&[&front.host])), &format!("{}/app", front.host));
    assert!(error.unwrap_err().to_string().contains("its token is malformed"));
}

#[test]
fn no_error_repeats_a_response_body_or_a_signed_url() {
    let bodies = [
        "SECRET",
        r#"{"errors": [{"code": "SECRET", "message": "SECRET"}]}"#,
        r#"{"layers": "SECRET"}"#,
    ];
    for (status, body) in [200, 400, 403, 500].into_iter().flat_map(|s| bodies.map(|b| (s, b))) {
        let front = Front::start("", move |request| match request.path.as_str() {
            "/v2/" => Action::status(200),
            "/signed?SECRET" => Action::body(status, body),
            _ => Action::header(307, "Location", "/signed?SECRET"),
        });
        let registries = registries(settings(&[&front.host]));
        let error = open(&registries, &format!("{}/app", front.host)).unwrap_err();
        assert!(!format!("{error} {error:?}").contains("SECRET"), "{error:?}");
    }
}

#[test]
fn one_pulls_secret_never_serves_the_next() {
    let registry = Registry::private();
    let reference = registry.push(&image_of("hello"), "app");
    let registries = registries(settings(&[&registry.host]));
    for (password, allowed) in [(PASSWORD, true), ("wrong", false), (PASSWORD, true)] {
        let login = keyring(&docker_config(&registry.host, password));
        assert_eq!(registries.open(Pull::new(&reference, &login)).is_ok(), allowed);
        assert_eq!(open(&registries, &reference).unwrap_err().reason(), "Unauthorized");
    }
}

#[test]
fn naming_a_private_layer_elsewhere_never_yields_its_cached_index() {
    let (registry, private) = (Registry::start(), image_of("private"));
    let folder = tempfile::tempdir().unwrap();
    let cache = LayerCache::new(folder.path().into(), 1 << 20);
    let own_registry = impostor(&private, |_| {}, || Action::status(200));
    let registries = registries(settings(&[&registry.host, &own_registry.host]));
    let cached = |reference: &str| paths(&open(&registries, reference).unwrap(), Some(&cache));
    assert_eq!(cached(&registry.push(&private, "owner/app")).unwrap(), ["private"]);

    let error = cached(&format!("{}/app", own_registry.host)).unwrap_err();
    assert_eq!(error.reason(), "TruncatedLayer", "a registry's bare 200 proves nothing");

    // The registry refuses such a manifest, so it is pushed whole and then loses the layer.
    let elsewhere = registry.push(&private, "other/app");
    let link = format!("../../../../repositories/other/app/_layers/{}", private.layer_digests[0]);
    let blob = registry.blob_path(&private.layer_digests[0]);
    fs::remove_dir_all(blob.parent().unwrap().join(link.replace(':', "/"))).unwrap();
    assert_eq!(cached(&elsewhere).unwrap_err().reason(), "ImageNotFound");

    assert_eq!(cached(&registry.push(&private, "third/app")).unwrap(), ["private"]);
    assert_eq!(registry.gets(&format!("third/app/blobs/{}", private.layer_digests[0])), 0);
}
