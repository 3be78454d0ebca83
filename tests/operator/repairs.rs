//! A report's chunks and its brief are mended, with or without a feed.

use kube::ResourceExt;
use layerprint_kubernetes::api::{Brief, ContainerSBOM, ContainerSBOMChunk, Report, label};
use serde_json::json;

use super::tenant::{Tenant, image, layer};
use crate::support::TestImage;
use crate::support::cluster::eventually;
use crate::support::registry::Registry;

fn run_large_image(tenant: &Tenant<'_>, registry: &Registry) -> ContainerSBOM {
    let names: Vec<_> = (0..2000).map(|n| format!("p{n}==1")).collect();
    let large = TestImage::new([layer(names.iter().map(String::as_str))]);
    tenant.run("web", &registry.push(&large, "app"));
    tenant.ready("app")
}

fn chunks(tenant: &Tenant<'_>) -> Vec<ContainerSBOMChunk> {
    tenant.list("containersbomchunks")
}

#[test]
fn a_damaged_a_deleted_and_an_orphaned_chunk_each_cost_one_scan() {
    let (tenant, registry) = (Tenant::new(), Registry::start());
    let operator = tenant.operator(&format!("--plain-http={}", registry.host));
    let name = run_large_image(&tenant, &registry).name_any();
    let chunk = chunks(&tenant)[0].name_any();
    let path = format!("{}/{chunk}", tenant.path("containersbomchunks"));
    let harms: [&dyn Fn(); 3] = [
        &|| drop(tenant.cluster.patch(&path, &json!({"spec": {"data": "AAAA"}}))),
        &|| tenant.delete("containersbomchunks", &chunk),
        // No garbage collector runs here, so the chunk stays behind with an owner that is gone.
        &|| tenant.delete("containersboms", &name),
    ];
    for (harm, scans) in harms.into_iter().zip(2..) {
        harm();
        operator.wait_for("scans_total", scans);
        let (report, chunks) = (tenant.ready("app"), chunks(&tenant));
        operator.settle();
        assert_eq!(Some(&chunks[0].owner_references()[0].uid), report.uid().as_ref());
        assert_eq!(report.into_contents(&chunks).unwrap().sbom.packages.len(), 2000);
        assert_eq!(operator.metric("scans_total"), scans);
    }
}

#[test]
fn a_report_that_lost_a_chunk_and_cannot_be_rebuilt_is_not_ready() {
    let (tenant, registry) = (Tenant::new(), Registry::start());
    let operator = tenant.operator(&format!("--plain-http={}", registry.host));
    run_large_image(&tenant, &registry);
    tenant.delete("pods", "web");
    tenant.report("app", |report: &ContainerSBOM| !report.usage().unwrap().running);
    tenant.delete("containersbomchunks", &chunks(&tenant)[0].name_any());
    tenant.failed("app", "ChunksLost");
    operator.settle();
}

#[test]
fn the_brief_follows_the_status_and_one_that_was_removed_comes_back() {
    let (tenant, registry) = (Tenant::new(), Registry::start());
    let operator = tenant.operator(&format!("--plain-http={}", registry.host));
    tenant.run("web", &registry.push(&image("alpha==1"), "app"));
    let report = tenant.ready("app");
    let brief = Brief::read(&report.metadata).unwrap();
    assert!(brief.usage.running && brief.contents.unwrap().sbom.packages[0].name == "alpha");

    let path = format!("{}/{}", tenant.path("containersboms"), report.name_any());
    tenant.cluster.patch(&path, &json!({"metadata": {"annotations": {label::BRIEF_ROWS: null}}}));
    tenant.delete("pods", "web");
    eventually("the brief", || {
        let brief = Brief::read(&tenant.ready("app").metadata)?;
        (!brief.usage.running).then(|| brief.contents.unwrap())
    });
    assert_eq!(operator.metric("scans_total"), 1);
}
