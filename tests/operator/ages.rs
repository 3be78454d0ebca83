//! A finding's age, across rebuilds and in the metrics.

use std::thread::sleep;
use std::time::Duration;

use jiff::Timestamp;
use layerprint_kubernetes::api::ContainerSBOM;
use serde_json::json;

use super::advisories::rated;
use super::tenant::{Tenant, layer, of_deployment};
use crate::support::TestImage;
use crate::support::cluster::eventually;
use crate::support::feeds::{Folder, with};
use crate::support::registry::Registry;

/// Pushes a build that has `alpha` in this version, and returns its reference.
pub fn build(registry: &Registry, repository: &str, version: &str) -> String {
    let image = TestImage::new([layer([&*format!("alpha=={version}")]).file("name", repository)]);
    registry.push(&image, repository)
}

pub fn deploy(tenant: &Tenant<'_>, deployment: &str, pod: &str, reference: &str) {
    let mut particulars = of_deployment(deployment);
    particulars["metadata"]["labels"]["team"] = json!(deployment);
    tenant.run_as(pod, reference, reference, &particulars);
}

fn first_seen(tenant: &Tenant<'_>, reference: &str) -> Timestamp {
    eventually("a dated finding", || {
        let mut reports = tenant.reports::<ContainerSBOM>().into_iter();
        let report = reports.find(|it| reference.ends_with(&it.spec.image.digest))?;
        report.status?.findings.first()?.first_seen
    })
}

#[test]
fn a_finding_keeps_its_age_through_rebuilds_of_its_workload_and_of_no_other() {
    let (tenant, registry) = (Tenant::new(), Registry::start());
    let record = with(rated("TEST-1", "CRITICAL"), "published", json!("2020-02-03T04:05:06.7Z"));
    let feed = Folder::of("PyPI", &[record]);
    let flags = format!(
        "--plain-http={} --advisories={} --overdue-after=critical=1s",
        registry.host,
        feed.path().display()
    );
    let operator = tenant.operator(&flags);
    let first = build(&registry, "app", "1.0");
    deploy(&tenant, "web", "one", &first);
    let since = first_seen(&tenant, &first);
    let finding = tenant.ready("app").status.unwrap().findings.remove(0);
    assert_eq!(finding.published.unwrap().to_string(), "2020-02-03T04:05:06Z");

    // Dates are kept in whole seconds.
    sleep(Duration::from_millis(1100));
    operator.stop();
    tenant.delete("pods", "one");
    let renamed = build(&registry, "renamed", "1.1");
    deploy(&tenant, "web", "two", &renamed);
    let operator = tenant.operator(&flags);
    assert_eq!(first_seen(&tenant, &renamed), since);
    operator.settle();
    assert_eq!(tenant.events("CriticalVulnerability").len(), 1);

    // Another workload runs the next build first, as a migration does.
    let next = build(&registry, "renamed", "1.2");
    deploy(&tenant, "migrate", "three", &next);
    assert!(first_seen(&tenant, &next) > since);
    deploy(&tenant, "web", "four", &next);
    eventually("the workload's age", || (first_seen(&tenant, &next) == since).then_some(()));

    let labels = format!("target_namespace=\"{}\",team=\"web\",severity=\"critical\"", tenant.name);
    operator.wait_for(&format!("team_overdue_vulnerabilities{{{labels}"), 2);
    operator.wait_for(&format!("team_fixable_vulnerabilities{{{labels},age=\"under 7d\""), 2);
    operator.wait_for(&format!("team_oldest_fixable_vulnerability_age_seconds{{{labels}"), 1);
}

#[test]
fn a_namespace_has_a_bounded_number_of_teams_in_the_metrics() {
    let (tenant, registry) = (Tenant::new(), Registry::start());
    let feed = Folder::of("PyPI", &[rated("TEST-1", "HIGH")]);
    let reference = build(&registry, "app", "1.0");
    for number in 0..15 {
        deploy(&tenant, &format!("team{number}"), &format!("pod{number}"), &reference);
    }
    let operator = tenant.operator(&format!(
        "--plain-http={} --advisories={}",
        registry.host,
        feed.path().display()
    ));
    operator.wait_for("team_fixable_vulnerabilities", 11);
    assert_eq!(operator.metric("team_fixable_vulnerabilities"), 11);
    assert_eq!(operator.metric("team_overdue_vulnerabilities"), 0);
}
