//! The ways in which real registries ask for a login.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use layerprint_scanner::image::{Pull, Settings};
use layerprint_scanner::layer::LayerCache;

use super::guards::realm;
use super::{image_of, keyring, open, paths, pull, registries, settings};
use crate::support::front::{Action, Front, Request};
use crate::support::registry::{PASSWORD, Registry, docker_config};

fn own_realm(request: &Request) -> Action {
    realm(&format!("http://{}/token", request.header("host").expect("HTTP/1.1 has one")))
}

#[test]
fn a_challenge_that_first_comes_at_the_manifest_is_answered() {
    let registry = Registry::private();
    registry.push(&image_of("hello"), "app");
    let front = Front::start(&registry.host, |request| {
        if request.path == "/v2/" { Action::status(200) } else { Action::Forward }
    });
    let (reference, login) = (format!("{}/app", front.host), docker_config(&front.host, PASSWORD));
    let image = registries(settings(&[&front.host])).open(Pull::new(&reference, &keyring(&login)));
    assert_eq!(paths(&image.unwrap(), None).unwrap(), ["hello"]);
}

#[test]
fn a_token_that_expires_during_a_pull_is_renewed() {
    let registry = Registry::start();
    registry.push(&image_of("hello"), "app");
    let issued = AtomicUsize::new(0);
    let front = Front::start(&registry.host, move |request| {
        let valid = if request.path.contains("/blobs/") { "Bearer 1" } else { "Bearer 0" };
        match request.path.as_str() {
            "/v2/" => Action::status(200),
            path if path.starts_with("/token") => Action::body(
                200,
                format!(r#"{{"access_token": "{}"}}"#, issued.fetch_add(1, Relaxed)),
            ),
            _ if request.header("authorization") == Some(valid) => Action::Forward,
            _ => own_realm(request),
        }
    });
    let pulled = pull(&registries(settings(&[&front.host])), &format!("{}/app", front.host));
    assert_eq!((pulled.unwrap(), front.requests("/token").len()), (vec!["hello".into()], 2));
}

#[test]
fn a_busy_token_server_is_not_taken_to_refuse_the_login() {
    for (status, reason) in
        [(429, "RateLimited"), (503, "RegistryUnavailable"), (401, "Unauthorized")]
    {
        let front = Front::start("", move |request| {
            if request.path.starts_with("/token") {
                Action::status(status)
            } else {
                own_realm(request)
            }
        });
        let registries =
            registries(Settings { max_retry_wait: Duration::ZERO, ..settings(&[&front.host]) });
        assert_eq!(open(&registries, &format!("{}/app", front.host)).unwrap_err().reason(), reason);
    }
}

#[test]
fn a_host_that_the_registry_redirects_to_cannot_ask_for_the_password() {
    let storage = Front::start("", own_realm);
    let location = format!("http://{}/", storage.host);
    let front = Front::start("", move |_| Action::header(307, "Location", &location));
    let (reference, login) = (format!("{}/app", front.host), docker_config(&front.host, PASSWORD));
    let registries = registries(settings(&[&front.host, &storage.host]));
    let refused = registries.open(Pull::new(&reference, &keyring(&login))).unwrap_err();
    assert_eq!(refused.reason(), "Unauthorized");
    assert!(storage.requests("").iter().all(|request| request.header("authorization").is_none()));
}

#[test]
fn a_cached_layer_serves_where_only_a_get_of_it_is_allowed() {
    let (registry, image) = (Registry::start(), image_of("hello"));
    registry.push(&image, "app");
    let front = Front::start(&registry.host, |request| {
        if request.method == "HEAD" { Action::status(401) } else { Action::Forward }
    });
    let folder = tempfile::tempdir().unwrap();
    let cache = LayerCache::new(folder.path().into(), 1 << 20);
    let registries = registries(settings(&[&front.host]));
    for _ in 0..2 {
        let opened = open(&registries, &format!("{}/app", front.host)).unwrap();
        assert_eq!(paths(&opened, Some(&cache)).unwrap(), ["hello"]);
    }
    let last = front.requests(&image.layer_digests[0]).pop().unwrap();
    assert_eq!(last.header("range"), Some("bytes=0-0"));
}
