//! The PopularityReport.

use std::fs;

use axum::response::IntoResponse;
use layerprint_kubernetes::api::{ContainerSBOM, PopularityReport, PopularityReportStatus};
use serde_json::Value;
use tempfile::TempDir;

use super::tenant::{Tenant, image, is_ready, of_deployment};
use crate::support::cluster::eventually;
use crate::support::feed_server::Server;
use crate::support::registry::Registry;

#[track_caller]
fn status(
    tenant: &Tenant<'_>,
    stem: &str,
    accept: impl Fn(&PopularityReportStatus) -> bool,
) -> PopularityReportStatus {
    tenant
        .report(stem, |report: &PopularityReport| report.status.as_ref().is_some_and(&accept))
        .status
        .unwrap()
}

#[test]
fn pods_that_come_and_go_within_the_usage_interval_cost_no_write() {
    let (tenant, registry) = (Tenant::new(), Registry::start());
    let operator = tenant.operator(&format!("--plain-http={} --usage-interval=1h", registry.host));
    let reference = registry.push(&image("alpha==1"), "app");
    let run =
        |pod: &str, workload| tenant.run_as(pod, &reference, &reference, &of_deployment(workload));
    run("web-1", "web");
    tenant.ready("app");
    run("worker-1", "worker");
    assert_eq!(status(&tenant, "app", |status| status.pods == 2).usage.workload_count, 2);
    operator.settle();

    let before = tenant.revisions();
    (2..20).for_each(|n| run(&format!("web-{n}"), "web"));
    operator.wait_for("pods{", 20);
    operator.settle();
    assert_eq!(tenant.revisions(), before);
}

#[test]
fn docker_hub_is_asked_only_if_allowed_and_only_about_its_own_images() {
    let (tenant, registry, built) = (Tenant::new(), Registry::start(), image("alpha==1"));
    let hub =
        Server::start(|_, _| r#"{"pull_count": 12000000000, "star_count": null}"#.into_response());
    registry.push(&built, "library/nginx");
    tenant.run("public", &format!("nginx@{}", built.digest));
    tenant.run("private", &registry.push(&image("beta==1"), "private"));
    let flags =
        format!("--plain-http={0} --mirror=docker.io={0} --hub-url={1}", registry.host, hub.url);

    let operator = tenant.operator(&flags);
    let estimate = status(&tenant, "nginx", |status| status.estimate.is_some()).estimate.unwrap();
    assert_eq!(estimate.context.name, "official");
    operator.settle();
    operator.stop();
    assert_eq!(hub.requests().len(), 0);

    let operator = tenant.operator(&format!("{flags} --hub-counts"));
    let counts = status(&tenant, "nginx", |status| status.hub.is_some()).hub.unwrap();
    assert_eq!((counts.pulls, counts.stars), (Some(12_000_000_000), None));
    operator.settle();
    let paths: Vec<_> = hub.requests().iter().map(|request| request.uri().to_string()).collect();
    assert!(paths.len() == 1 && paths[0].contains("nginx"), "{paths:?}");
}

#[test]
fn a_users_own_estimator_replaces_the_estimates_and_leaves_the_sboms_alone() {
    let (tenant, registry, folder) = (Tenant::new(), Registry::start(), TempDir::new().unwrap());
    let flags = format!("--plain-http={}", registry.host);
    tenant.run("web", &registry.push(&image("alpha==1"), "app"));
    let operator = tenant.operator(&flags);
    let sbom = tenant.ready("app");
    operator.stop();

    let mut own: Value =
        serde_json::from_str(include_str!("../../crates/popularity/models/official.json")).unwrap();
    own["context"]["name"] = "ours".into();
    let file = folder.path().join("ours.json");
    fs::write(&file, own.to_string()).unwrap();
    let _operator = tenant.operator(&format!("{flags} --estimator={}", file.display()));
    status(&tenant, "app", |status| status.estimate.as_ref().unwrap().context.name == "ours");
    assert_eq!(tenant.ready("app"), sbom);
}

#[test]
fn images_are_ranked_by_their_pods_within_their_own_namespace() {
    let (tenant, other, registry) = (Tenant::new(), Tenant::new(), Registry::start());
    let _operator = tenant.operator(&format!("--plain-http={} -n {}", registry.host, other.name));
    let [rare, common] =
        ["rare", "common"].map(|name| registry.push(&image(&format!("{name}==1")), name));
    tenant.run("rare", &rare);
    other.run("rare", &rare);
    status(&tenant, "rare", |status| status.rank == Some(1));
    (0..2).for_each(|n| tenant.run(&format!("common-{n}"), &common));
    status(&tenant, "rare", |status| status.rank == Some(2));
    status(&tenant, "common", |status| status.rank == Some(1));
    status(&other, "rare", |status| status.rank == Some(1));
    tenant.delete("pods", "rare");
    status(&tenant, "rare", |status| status.rank.is_none());
}

#[test]
fn turning_the_reports_off_removes_them_and_leaves_the_sboms_alone() {
    let (tenant, registry) = (Tenant::new(), Registry::start());
    let flags = format!("--plain-http={}", registry.host);
    let operator = tenant.operator(&flags);
    tenant.run("web", &registry.push(&image("alpha==1"), "app"));
    let sbom = tenant.ready("app");
    operator.stop();

    let operator = tenant.operator(&format!("{flags} --no-popularity"));
    tenant.run("new", &registry.push(&image("beta==1"), "new"));
    tenant.report::<ContainerSBOM>("new", is_ready);
    eventually("their removal", || tenant.reports::<PopularityReport>().is_empty().then_some(()));
    operator.settle();
    assert_eq!((tenant.report("app", is_ready), operator.metric("scans_total")), (sbom, 1));
}
