//! Findings in the cluster, and uploads to Dependency-Track.

use axum::response::IntoResponse;
use http::StatusCode;
use kube::ResourceExt;
use layerprint_kubernetes::api::{ContainerSBOM, label};
use layerprint_scanner::advisory::{State, Summary};
use serde_json::{Value, json};

use super::process::Operator;
use super::tenant::{Tenant, image};
use crate::support::cluster::eventually;
use crate::support::feed_server::Server;
use crate::support::feeds::{Folder, advisory, archive, with};
use crate::support::registry::Registry;

pub fn rated(id: &str, severity: &str) -> Value {
    let record = advisory(id, "PyPI", "alpha", "introduced=0 fixed=2.0");
    with(record, "database_specific", json!({"severity": severity}))
}

#[track_caller]
pub fn assessed(tenant: &Tenant<'_>, accept: impl Fn(&Summary) -> bool) -> (Summary, Vec<String>) {
    let summary = |report: &ContainerSBOM| report.status.as_ref()?.vulnerabilities.clone();
    let report =
        tenant.report("app", |report| summary(report).is_some_and(|summary| accept(&summary)));
    let findings = report.status.iter().flat_map(|status| &status.findings);
    (summary(&report).unwrap(), findings.map(|finding| finding.id.clone()).collect())
}

#[test]
fn a_new_advisory_reaches_the_report_an_event_and_the_metrics_without_a_pull() {
    let (tenant, registry) = (Tenant::new(), Registry::start());
    let feed = Folder::of("PyPI", &[rated("TEST-1", "HIGH")]);
    let flags = format!(
        "--plain-http={} --advisories={} --advisory-interval=1s",
        registry.host,
        feed.path().display()
    );
    let operator = tenant.operator(&flags);
    tenant.run("web", &registry.push(&image("alpha==1.0"), "app"));
    let (summary, ids) = assessed(&tenant, |summary| summary.state == State::Current);
    assert_eq!((summary.critical, summary.high, ids), (Some(0), Some(1), vec!["TEST-1".into()]));

    drop(registry);
    feed.put("PyPI", &archive(&[rated("TEST-1", "HIGH"), rated("TEST-2", "CRITICAL")]));
    assert_eq!(assessed(&tenant, |summary| summary.critical == Some(1)).1, ["TEST-2", "TEST-1"]);
    operator.wait_for(
        &format!("vulnerabilities{{target_namespace=\"{}\",severity=\"critical\"", tenant.name),
        1,
    );

    feed.put("PyPI", &archive(&[rated("TEST-1", "HIGH")])[..100]);
    let (summary, ids) = assessed(&tenant, |summary| summary.message.is_some());
    assert!(summary.message.unwrap().contains("stay in use") && ids.len() == 2);
    assert_eq!(operator.metric("advisory_feed_healthy"), 0);
    assert_eq!(
        tenant.events("CriticalVulnerability"),
        ["1 new critical finding: TEST-2 in alpha 1.0"]
    );
}

#[test]
fn a_restart_keeps_findings_even_with_the_feed_down_and_drops_them_with_the_feed_off() {
    let (tenant, registry) = (Tenant::new(), Registry::start());
    let database = archive(&[rated("TEST-1", "HIGH")]);
    let feed = Server::of_archives(move |_, _| database.clone().into_response());
    let flags = format!("--plain-http={} --advisories={}", registry.host, feed.url);
    tenant.run("web", &registry.push(&image("alpha==1.0"), "app"));
    let operator = tenant.operator(&flags);
    assessed(&tenant, |summary| summary.high == Some(1));
    operator.settle();
    operator.stop();

    let (before, operator) = (tenant.revisions(), tenant.operator(&flags));
    operator.wait_for("stage_duration_seconds_count{stage=\"advisories\"}", 1);
    operator.settle();
    operator.stop();
    assert_eq!(tenant.revisions(), before);

    drop(feed);
    let operator = tenant.operator(&flags);
    let (summary, _) = assessed(&tenant, |summary| summary.state == State::Stale);
    assert_eq!((summary.critical, summary.high), (None, Some(1)));
    operator.stop();

    let operator = tenant.operator("");
    let (summary, ids) = assessed(&tenant, |summary| summary.state == State::Unknown);
    assert_eq!((summary.high, ids.len()), (None, 0));
    operator.settle();
    assert!(operator.series().iter().all(|(series, _)| !series.starts_with("vulnerabilities")));
}

#[test]
fn an_inventory_is_uploaded_once_however_often_the_server_refuses_or_the_operator_restarts() {
    let (tenant, registry, built) = (Tenant::new(), Registry::start(), image("alpha==1.0"));
    let server = Server::start(|_, earlier| match earlier {
        0 => StatusCode::UNAUTHORIZED.into_response(),
        _ => r#"{"token": "8c5e1a52-1d0c-4d55-9f5a-3a0d1f6b7c11"}"#.into_response(),
    });
    let flags = format!("--plain-http={} --dependency-track={}", registry.host, server.url);
    let start =
        || Operator::start(tenant.command(&flags).env("LAYERPRINT_DEPENDENCY_TRACK_KEY", "key"));
    let operator = start();
    tenant.run("web", &registry.push(&built, "team/app:1"));
    tenant.report("app", |report: &ContainerSBOM| {
        report.annotations().contains_key(label::UPLOADED_RUNNING)
    });
    eventually("the metrics", || (operator.metric("uploads_total") == 2).then_some(()));
    operator.stop();
    start().settle();

    let requests = server.requests();
    let form = String::from_utf8_lossy(requests[1].body()).into_owned();
    assert_eq!((requests.len(), &requests[1].headers()["x-api-key"]), (3, &"key".parse().unwrap()));
    assert!(requests[2].uri().path().ends_with("/project"), "{:?}", requests[2].uri());
    for part in [
        &format!("{}/{}/team/app\r\n", tenant.name, registry.host),
        &built.digest,
        "pkg:pypi/alpha@1.0",
    ] {
        assert!(form.contains(part), "{form}");
    }
}

#[test]
fn metrics_say_zero_only_if_every_image_was_checked_and_name_a_capped_number_of_images() {
    let (tenant, other, registry) = (Tenant::new(), Tenant::new(), Registry::start());
    let feed = Folder::of("PyPI", &[rated("TEST-1", "CRITICAL")]);
    let (host, feed) = (&registry.host, feed.path().display());
    let flags =
        format!("--plain-http={host} --advisories={feed} --named-images=2 -n {}", other.name);
    let operator = tenant.operator(&flags);
    for (owner, version) in [(&tenant, 1), (&tenant, 2), (&tenant, 3), (&other, 4)] {
        let reference = registry.push(&image(&format!("alpha==1.{version}")), "app");
        owner.run(&format!("web-{version}"), &reference);
    }
    operator.wait_for("vulnerabilities{", 4);
    let within =
        |name: &str, tenant: &Tenant<'_>| format!("{name}{{target_namespace=\"{}\"", tenant.name);
    let named =
        [&tenant, &other].map(|it| operator.metric(&within("image_critical_vulnerabilities", it)));
    assert_eq!(named, [1, 1]);

    let has_zero = |tenant: &Tenant<'_>| {
        let high = within("vulnerabilities", tenant) + ",severity=\"high\"}";
        operator.series().contains(&(high, "0".into()))
    };
    assert!(has_zero(&tenant));
    tenant.run("missing", &format!("{host}/missing@{}", image("a==1").digest));
    tenant.failed("missing", "ImageNotFound");
    assert_eq!((has_zero(&tenant), has_zero(&other)), (false, true));
    assert_eq!(
        operator.metric(&(within("images_by_advisory_state", &tenant) + ",state=\"Unknown")),
        1
    );
}
