//! No finding is lost or announced twice while an archive is missing or older than the report's.

use std::fs;

use kube::ResourceExt;
use layerprint_kubernetes::api::ContainerSBOM;
use layerprint_scanner::advisory::State;
use serde_json::{Value, json};

use super::advisories::assessed;
use super::tenant::{Tenant, layer};
use crate::support::TestImage;
use crate::support::feeds::{Folder, advisory, archive, days_ago, with};
use crate::support::registry::Registry;

fn critical(id: &str, ecosystem: &str, name: &str, age: i64) -> Value {
    let record = advisory(id, ecosystem, name, "introduced=0 fixed=2.0.0");
    let record = with(record, "database_specific", json!({"severity": "CRITICAL"}));
    with(record, "modified", days_ago(age))
}

/// The report has a finding from PyPI's archive, and one from npm's, which is the newer archive.
/// Then `damage` is done to npm's, `edit` is made to the status, and another operator takes over.
fn assert_findings_outlast(damage: fn(&Folder), edit: &Value) {
    let (tenant, registry) = (Tenant::new(), Registry::start());
    let (python, npm) = (critical("PY-1", "PyPI", "alpha", 9), critical("JS-1", "npm", "beta", 1));
    let feed =
        Folder::of("PyPI", std::slice::from_ref(&python)).and("npm", std::slice::from_ref(&npm));
    let (host, path) = (&registry.host, feed.path().display());
    let flags = format!("--plain-http={host} --advisories={path} --advisory-interval=1s");
    let manifest = r#"{"name": "beta", "version": "1.0.0"}"#;
    let both = layer(["alpha==1.0"]).file("app/node_modules/beta/package.json", manifest);
    let operator = tenant.operator(&flags);
    tenant.run("web", &registry.push(&TestImage::new([both]), "app"));
    assessed(&tenant, |summary| (summary.state, summary.critical) == (State::Current, Some(2)));
    operator.settle();
    operator.stop();

    damage(&feed);
    let name = tenant.reports::<ContainerSBOM>()[0].name_any();
    let status = format!("{}/{name}/status", tenant.path("containersboms"));
    tenant.cluster.patch(&status, &json!({"status": edit}));
    let operator = tenant.operator(&flags);
    let (summary, ids) = assessed(&tenant, |summary| summary.state == State::Stale);
    assert_eq!((summary.critical, summary.high), (Some(2), None));
    assert_eq!(ids, ["PY-1", "JS-1"]);

    feed.put("PyPI", &archive(&[python, critical("PY-2", "PyPI", "alpha", 8)]));
    assert_eq!(assessed(&tenant, |summary| summary.critical == Some(3)).0.state, State::Stale);
    feed.put("npm", &archive(&[npm]));
    assessed(&tenant, |summary| (summary.state, summary.critical) == (State::Current, Some(3)));
    feed.put("npm", &archive(&[critical("JS-0", "npm", "other", 0)]));
    assessed(&tenant, |summary| (summary.state, summary.critical) == (State::Current, Some(2)));
    operator.settle();
    let events = tenant.events("CriticalVulnerability");
    assert_eq!(events.iter().filter(|note| note.contains("JS-1")).count(), 1, "{events:?}");
}

#[test]
fn findings_outlast_an_archive_that_is_older_than_theirs_though_not_the_oldest() {
    let older = |feed: &Folder| feed.put("npm", &archive(&[critical("JS-0", "npm", "other", 5)]));
    assert_findings_outlast(older, &json!({}));
}

#[test]
fn findings_outlast_an_upgrade_that_changes_the_inventory_while_an_archive_is_missing() {
    let missing = |feed: &Folder| fs::remove_file(feed.path().join("npm/all.zip")).unwrap();
    let earlier_release = json!({"advisories": null, "scan": {"scanner": "0.0.1"},
        "coverage": {"unaccountedFiles": 77}});
    assert_findings_outlast(missing, &earlier_release);
}
