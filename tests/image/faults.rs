//! Registries that drop, stall, trickle and throttle.

use std::net::TcpListener;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use layerprint_scanner::image::credentials::Keyring;
use layerprint_scanner::image::{Class, Pull, Settings};
use tokio_util::sync::CancellationToken;

use super::{noisy_image, paths, pull, registries, settings};
use crate::support::front::{Action, Front};
use crate::support::registry::Registry;

/// A registry with a 2 MB layer, behind a front that treats the nth request for it as told.
pub fn behind(
    fault: impl Fn(usize) -> Action + Send + Sync + 'static,
) -> (Registry, Front, String) {
    let (registry, image) = (Registry::start(), noisy_image(2_000_000));
    registry.push(&image, "app");
    let (layer, count) = (image.layer_digests[0].clone(), AtomicUsize::new(0));
    let front = Front::start(&registry.host, move |request| {
        if request.path.ends_with(&layer) {
            fault(count.fetch_add(1, Relaxed))
        } else {
            Action::Forward
        }
    });
    let reference = format!("{}/app", front.host);
    (registry, front, reference)
}

#[test]
fn a_connection_that_keeps_dropping_is_resumed_where_it_stopped() {
    let (_registry, front, reference) = behind(|_| Action::DropAfter(300_000));
    assert_eq!(pull(&registries(settings(&[&front.host])), &reference).unwrap(), ["noise"]);
    assert_eq!(front.requests("/blobs/").len(), 1 + 7, "the config, and each part once");
}

#[test]
fn a_server_that_ignores_ranges_still_gives_the_right_bytes() {
    let (_registry, front, reference) =
        behind(|nth| if nth == 0 { Action::DropAfter(700_000) } else { Action::ForwardWhole });
    assert_eq!(pull(&registries(settings(&[&front.host])), &reference).unwrap(), ["noise"]);
}

#[test]
fn a_registry_that_refuses_ranges_is_asked_for_the_whole_blob() {
    let registry = Registry::start();
    registry.push(&noisy_image(1000), "app");
    let front = Front::start(&registry.host, |request| match request.header("range") {
        Some(_) => Action::body(416, r#"{"errors": [{"code": "BLOB_UNKNOWN"}]}"#),
        None => Action::Forward,
    });
    let reference = format!("{}/app", front.host);
    assert_eq!(pull(&registries(settings(&[&front.host])), &reference).unwrap(), ["noise"]);
}

#[test]
fn passing_server_errors_are_retried() {
    let (_registry, front, reference) = behind(|nth| match nth {
        0 => Action::status(503),
        1 => Action::DropAfter(0),
        _ => Action::Forward,
    });
    assert_eq!(pull(&registries(settings(&[&front.host])), &reference).unwrap(), ["noise"]);
}

#[test]
fn drops_without_progress_end_the_attempt() {
    let (_registry, front, reference) = behind(|_| Action::DropAfter(2000));
    let error = pull(&registries(settings(&[&front.host])), &reference).unwrap_err();
    assert_eq!((error.reason(), error.class()), ("RegistryUnavailable", Class::Retry), "{error}");
}

#[test]
fn a_stalled_and_a_trickling_layer_time_out() {
    for fault in [|_| Action::Stall, |_| Action::TrickleAfter(500_000)] {
        let (_registry, front, reference) = behind(fault);
        let impatient = Settings { timeout: Duration::from_secs(2), ..settings(&[&front.host]) };
        let error = pull(&registries(impatient), &reference).unwrap_err();
        assert_eq!((error.reason(), error.class()), ("TimedOut", Class::Retry), "{error}");
    }
}

#[test]
fn a_handshake_that_never_ends_times_out_without_a_repeat() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = silent.local_addr().unwrap().to_string();
    let (timeout, allowed_hosts) = (Duration::from_secs(1), vec![host.clone()]);
    let registries = registries(Settings { timeout, allowed_hosts, ..Settings::default() });
    assert_eq!(pull(&registries, &format!("{host}/app")).unwrap_err().reason(), "TimedOut");
    silent.set_nonblocking(true).unwrap();
    assert_eq!(silent.incoming().map_while(Result::ok).count(), 1);
}

#[test]
fn cancelling_ends_a_stalled_layer() {
    let cancel = CancellationToken::new();
    let on_stall = cancel.clone();
    let (_registry, front, reference) = behind(move |_| {
        on_stall.cancel();
        Action::Stall
    });
    let registries = registries(settings(&[&front.host]));
    let nobody = Keyring::default();
    let image = registries.open(Pull { cancel: Some(&cancel), ..Pull::new(&reference, &nobody) });
    assert_eq!(paths(&image.unwrap(), None).unwrap_err().reason(), "Cancelled");
}

#[test]
fn a_server_that_closes_connections_without_saying_so_fails_no_pull() {
    let registry = Registry::start();
    registry.push(&noisy_image(1000), "app");
    let front = Front::start(&registry.host, |_| Action::ForwardAndCloseSilently);
    let registries = registries(settings(&[&front.host]));
    for _ in 0..20 {
        assert_eq!(pull(&registries, &format!("{}/app", front.host)).unwrap(), ["noise"]);
    }
    assert!(front.requests("").iter().all(|request| request.header("connection").is_none()));
}
