//! What the reports hold, and how they say that a scan failed.

use std::fs;
use std::process::Command;

use kube::ResourceExt;
use layerprint_kubernetes::api::fit::stored_bytes;
use layerprint_kubernetes::api::{ContainerSBOM, ContainerSBOMChunk, MAX_OBJECT_BYTES, Report};
use layerprint_scanner::inventory::Sbom;
use serde_json::Value;

use super::tenant::{Tenant, image, layer, message, of_deployment, packages};
use crate::support::cluster::eventually;
use crate::support::registry::Registry;
use crate::support::{LayerBuilder, TestImage, gzip, layerprint, run, scan};

fn kubectl_get(tenant: &Tenant<'_>, arguments: &[&str]) -> String {
    let mut kubectl = Command::new("kubectl");
    kubectl.env("KUBECONFIG", tenant.cluster.kubeconfig(&tenant.name));
    run(kubectl.env("HOME", env!("CARGO_TARGET_TMPDIR")).arg("get").args(arguments)).success()
}

#[test]
fn a_pod_gets_two_reports_of_one_name_that_read_well_in_kubectl() {
    let (tenant, registry) = (Tenant::new(), Registry::start());
    let base = LayerBuilder::default().file("etc/os-release", "ID=debian\nVERSION_ID=12\n");
    let shop = TestImage::new([base, layer(["alpha==1.0", "beta==2.0"])]);
    let operator = tenant.operator(&format!("--plain-http={}", registry.host));
    tenant.run("web", &registry.push(&shop, "team/shop:1"));

    let report = tenant.ready("shop");
    assert_eq!(report.name_any(), format!("shop-{}", &shop.digest[7..19]));
    assert_eq!(report.image().image, format!("{}/team/shop", registry.host));
    assert_eq!(packages(&report), ["alpha==1.0", "beta==2.0"]);
    assert_eq!(operator.metric("inference_duration_seconds_count"), 1);
    operator.wait_for(&format!("images{{target_namespace=\"{}\",state=\"ready\"", tenant.name), 1);

    let table = |arguments: &[&str]| {
        kubectl_get(&tenant, arguments).split_whitespace().collect::<Vec<_>>().join(" ")
    };
    let (sboms, popularity) = (table(&["csbom", "-owide"]), table(&["popr"]));
    assert!(
        sboms.starts_with("NAME WORKLOAD RUNNING ADVISORIES CRITICAL HIGH READY AGE IMAGE"),
        "{sboms}"
    );
    // Without a feed the counts by severity are blank, not zero.
    assert!(
        sboms.contains(" Pod/web true Unknown True ") && sboms.contains(" debian 12 2 0 0 "),
        "{sboms}"
    );
    assert!(
        popularity.contains(&report.name_any())
            && popularity.contains(" 1 1 1 0 B (0%) community "),
        "{popularity}"
    );
}

#[test]
fn kubectls_table_fits_120_columns_and_shows_an_unscanned_image_as_unknown() {
    let (tenant, registry) = (Tenant::new(), Registry::start());
    let _operator = tenant.operator(&format!("--plain-http={}", registry.host));
    let reference = format!("{}/payments-gateway@{}", registry.host, image("a==1").digest);
    for name in ["payments-gateway-for-europe", "payments-gateway-for-asia"] {
        tenant.run_as(name, &reference, &reference, &of_deployment(name));
    }
    tenant.failed("payments", "ImageNotFound");
    tenant.report("payments", |it: &ContainerSBOM| it.usage().unwrap().workload_count == 2);
    let table = kubectl_get(&tenant, &["csbom"]);
    assert!(table.lines().all(|line| line.len() <= 120), "{table}");
    assert!(table.contains("Deployment/payments-... +1   true      Unknown "), "{table}");
}

#[test]
fn a_missing_image_a_wrong_digest_and_a_truncated_layer_are_named_and_list_nothing() {
    let (tenant, registry) = (Tenant::new(), Registry::start());
    let _operator = tenant.operator(&format!("--plain-http={}", registry.host));
    tenant.run("missing", &format!("{}/missing@{}", registry.host, image("a==1").digest));

    let altered = image("b==1");
    let reference = registry.push(&altered, "altered:1");
    let blob = registry.blob_path(&altered.layer_digests[0]);
    let mut bytes = fs::read(&blob).unwrap();
    // This byte is in the gzip header's timestamp, so only the digest can reveal the change.
    bytes[4] ^= 1;
    fs::write(&blob, bytes).unwrap();
    tenant.run("altered", &reference);

    let whole = gzip(&layer(["c==1", "d==1"]).tar());
    let cut = TestImage::from_blobs([whole[..whole.len() - 30].to_vec()]);
    tenant.run("cut", &registry.push(&cut, "cut:1"));

    for (stem, reason) in
        [("missing", "ImageNotFound"), ("altered", "DigestMismatch"), ("cut", "DamagedLayer")]
    {
        let report = tenant.failed(stem, reason);
        assert!(!report.has_results() && packages(&report).is_empty());
        eventually("an Event", || (tenant.events(reason) == [message(&report)]).then_some(()));
    }
}

#[test]
fn an_unreadable_database_leaves_the_report_unready_with_what_was_found() {
    let (tenant, registry) = (Tenant::new(), Registry::start());
    let _operator = tenant.operator(&format!("--plain-http={}", registry.host));
    let damaged = layer(["alpha==1.0"]).file("var/lib/rpm/rpmdb.sqlite", "not a database");
    tenant.run("web", &registry.push(&TestImage::new([damaged]), "app:1"));
    let report = tenant.failed("app", "Incomplete");
    assert!(message(&report).contains("/var/lib/rpm/rpmdb.sqlite"));
    assert_eq!(packages(&report), ["alpha==1.0"]);
}

#[test]
fn twenty_thousand_packages_fit_and_export_whole_and_a_lost_chunk_is_rebuilt() {
    let (tenant, registry) = (Tenant::new(), Registry::start());
    let names: Vec<_> = (0..20_000).map(|n| format!("p{n}=={n}.0")).collect();
    let huge = TestImage::new([layer(names.iter().map(String::as_str))]);
    let flags = format!(
        "--plain-http={} --retention=1s --advisories={}",
        registry.host,
        huge.path().display()
    );
    let operator = tenant.operator(&flags);
    tenant.run("web", &registry.push(&huge, "huge:1"));
    let report = tenant.ready("huge");
    operator.settle();
    assert_eq!(report.status.as_ref().unwrap().summary.as_ref().unwrap().packages, 20_000);
    for plural in ["containersboms", "containersbomchunks"] {
        let sizes: Vec<_> = tenant.list::<Value>(plural).iter().map(stored_bytes).collect();
        assert!(sizes.iter().max().is_some_and(|&size| size <= MAX_OBJECT_BYTES), "{sizes:?}");
    }

    let chunks = || tenant.list::<ContainerSBOMChunk>("containersbomchunks");
    assert_eq!(chunks()[0].owner_references()[0].uid, report.uid().unwrap());
    tenant.delete("containersbomchunks", &chunks()[0].name_any());
    operator.stop();
    let operator = tenant.operator(&flags);
    eventually("the chunk", || chunks().pop());
    operator.settle();

    let mut export = layerprint();
    export.env("KUBECONFIG", tenant.cluster.kubeconfig(&tenant.name));
    let exported = run(export.args(["export", &report.name_any(), "-o", "json"])).success();
    let exported: Sbom = serde_json::from_str(&exported).unwrap();
    assert!(exported.packages == scan(&huge.reference(), &[]).packages);

    tenant.delete("pods", "web");
    eventually("collection", || tenant.reports::<ContainerSBOM>().is_empty().then_some(()));
    assert_eq!(tenant.revisions().len(), 0);
}
