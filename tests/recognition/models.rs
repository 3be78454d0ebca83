//! Models as files and as artifacts.

use std::fs;

use super::fixture::{Workshop, listing, recognised_version};
use crate::support::registry::Registry;
use crate::support::{layerprint, run};

#[test]
fn a_model_stored_in_format_1_still_opens_whole() {
    let stored = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recognition/model-v1");
    for version in ["1.0", "1.1"] {
        assert_eq!(recognised_version(&[stored], "billing", version).as_deref(), Some(version));
    }
}

#[test]
fn a_damaged_or_newer_model_is_refused_with_its_cause() {
    let workshop = Workshop::new();
    workshop.learn(&[("billing", "1.0")]);
    let whole = workshop.model_bytes();
    let changed = |position: usize| {
        let mut bytes = whole.clone();
        bytes[position] ^= 1;
        bytes
    };
    for (bytes, cause) in [
        (whole[..whole.len() / 2].to_vec(), "damaged or truncated"),
        (changed(whole.len() - 5), "damaged or truncated"),
        (changed("layerprint model\n".len()), "format version 3"),
        (b"<html>".to_vec(), "not a layerprint model"),
    ] {
        fs::write(workshop.model().join("packages.model"), &bytes).unwrap();
        run(&mut workshop.command(&["model", "info"])).fails_with(cause);
        workshop.learn_file(&workshop.write_listings([listing("ledger", "1")])).fails_with(cause);
        assert_eq!(workshop.model_bytes(), bytes);
    }
}

#[test]
fn a_pushed_model_is_pulled_unchanged_and_serves_scans() {
    let (registry, pushed, pulled) = (Registry::start(), Workshop::new(), Workshop::new());
    let (host, reference) = (registry.host.as_str(), format!("{}/models:1", registry.host));
    pushed.learn(&[("billing", "1.0")]);
    let digest = run(layerprint()
        .args(["model", "push", "--plain-http", host])
        .arg(pushed.model())
        .arg(&reference))
    .success();
    let pull = run(layerprint()
        .args(["model", "pull", "--plain-http", host, &reference])
        .arg(pulled.model()));
    assert_eq!(pull.success(), digest);
    assert_eq!(pulled.model_bytes(), pushed.model_bytes());
    assert_eq!(
        recognised_version(&[&reference, "--plain-http", host], "billing", "1.0").as_deref(),
        Some("1.0")
    );
}

#[test]
fn learning_into_a_registry_makes_the_model_and_then_adds_to_it() {
    let (registry, workshop) = (Registry::start(), Workshop::new());
    let reference = format!("{}/models:1", registry.host);
    let model = ["--model", &reference, "--plain-http", &registry.host];
    for name in ["billing", "ledger"] {
        run(layerprint()
            .args(["learn", "listings"])
            .arg(workshop.write_listings([listing(name, "1.0")]))
            .args(model))
        .success();
    }
    assert!(run(layerprint().args(["model", "info"]).args(model)).success().contains("2 (2 pypi)"));
}
