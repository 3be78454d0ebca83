//! Registries that answer 429.

use std::thread;
use std::time::{Duration, Instant};

use layerprint_scanner::image::credentials::Keyring;
use layerprint_scanner::image::{Class, Pull, Settings};

use super::faults::behind;
use super::{image_of, keyring, open, pull, registries, settings};
use crate::support::front::{Action, Front};
use crate::support::registry::{PASSWORD, Registry, docker_config};

#[test]
fn a_brief_limit_is_waited_out_within_the_pull_for_as_long_as_asked() {
    let (_registry, front, reference) = behind(|nth| match nth {
        0 => Action::status(429),
        1 => Action::header(429, "Retry-After", "2"),
        _ => Action::Forward,
    });
    let start = Instant::now();
    assert_eq!(pull(&registries(settings(&[&front.host])), &reference).unwrap(), ["noise"]);
    assert!(start.elapsed() >= Duration::from_secs(2));
}

#[test]
fn a_long_limit_pauses_that_registry_for_as_long_as_asked_and_no_other() {
    let (registry, front, reference) = behind(|_| Action::header(429, "Retry-After", "3600"));
    let registries = registries(settings(&[&front.host, &registry.host]));
    let error = pull(&registries, &reference).unwrap_err();
    assert!(matches!(error.class(), Class::Wait(pause) if pause.as_secs() >= 3600), "{error}");

    let asked = front.requests("").len();
    assert_eq!(open(&registries, &reference).unwrap_err().reason(), "RateLimited");
    assert_eq!(front.requests("").len(), asked);
    assert_eq!(pull(&registries, &format!("{}/app", registry.host)).unwrap(), ["noise"]);
}

#[test]
fn one_logins_limit_holds_up_no_other_even_of_the_same_name() {
    let registry = Registry::private();
    registry.push(&image_of("hello"), "app");
    let front = Front::start(&registry.host, |request| match request.header("authorization") {
        // This is `tenant:over-quota` in base64.
        Some("Basic dGVuYW50Om92ZXItcXVvdGE=") => Action::header(429, "Retry-After", "600"),
        _ => Action::Forward,
    });
    let registries = registries(settings(&[&front.host]));
    let open = |password| {
        let login = keyring(&docker_config(&front.host, password));
        registries.open(Pull::new(&format!("{}/app", front.host), &login))
    };
    assert_eq!(open("over-quota").unwrap_err().reason(), "RateLimited");
    assert!(open(PASSWORD).is_ok());
}

#[test]
fn a_limit_on_one_tenants_repository_holds_up_no_other_tenant_with_the_same_login() {
    let registry = Registry::start();
    registry.push(&image_of("hello"), "app");
    let front = Front::start(&registry.host, |request| {
        let is_limited = request.path.starts_with("/v2/limited/");
        if is_limited { Action::header(429, "Retry-After", "600") } else { Action::Forward }
    });
    let registries = registries(settings(&[&front.host]));
    for login in [Keyring::default(), keyring(&docker_config(&front.host, PASSWORD))] {
        let open = |tenant, repository| {
            let reference = format!("{}/{repository}", front.host);
            let pull = Pull { tenant: Some(tenant), ..Pull::new(&reference, &login) };
            registries.open(pull).map(drop).map_err(|error| error.reason())
        };
        assert_eq!(open("a", "limited"), Err("RateLimited"));
        assert_eq!([open("a", "app"), open("b", "app")], [Err("RateLimited"), Ok(())]);
    }
}

#[test]
fn a_paused_registry_is_asked_again_afterwards() {
    let (_registry, front, reference) =
        behind(|nth| if nth == 0 { Action::status(429) } else { Action::Forward });
    let (max_retry_wait, first_pause) = (Duration::ZERO, Duration::from_millis(100));
    let registries =
        registries(Settings { max_retry_wait, first_pause, ..settings(&[&front.host]) });
    let Class::Wait(pause) = pull(&registries, &reference).unwrap_err().class() else {
        panic!("a 429 means waiting");
    };
    thread::sleep(pause);
    assert_eq!(pull(&registries, &reference).unwrap(), ["noise"]);
}
