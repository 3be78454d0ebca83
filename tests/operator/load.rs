//! Many Pods, and images that never finish.

use std::fs;

use layerprint_kubernetes::api::{ContainerSBOM, PopularityReport};
use rayon::prelude::*;
use tempfile::TempDir;

use super::process::Operator;
use super::tenant::{Tenant, image, layer, message, of_deployment};
use crate::support::TestImage;
use crate::support::cluster::eventually;
use crate::support::front::{Action, Front};
use crate::support::registry::Registry;

#[test]
fn twelve_hundred_pods_share_three_reports_and_one_pull_of_each_layer() {
    let (tenant, registry) = (Tenant::new(), Registry::start());
    let images =
        ["a==1", "b==1", "c==1"].map(|own| TestImage::new([layer(["base==1"]), layer([own])]));
    let references = [0, 1, 2].map(|n| registry.push(&images[n], &format!("app{n}")));
    let run = |n: usize| {
        let (reference, owner) = (&references[n % 3], of_deployment(&format!("app{}", n % 3)));
        tenant.run_as(&format!("pod-{n}"), reference, reference, &owner);
    };
    (0..1197).into_par_iter().for_each(run);
    let operator = tenant.operator(&format!("--plain-http={}", registry.host));
    let sboms = ["app0", "app1", "app2"].map(|stem| tenant.ready(stem));

    (1197..1200).for_each(run);
    for stem in ["app0", "app1", "app2"] {
        tenant
            .report(stem, |report: &PopularityReport| report.status.as_ref().unwrap().pods == 400);
    }
    assert_eq!(tenant.reports::<ContainerSBOM>(), sboms);
    assert_eq!(operator.metric("pods{"), 1200);
    for digest in images.iter().flat_map(|image| &image.layer_digests) {
        assert_eq!(registry.gets(digest), 1);
    }
}

#[test]
fn a_good_image_finishes_behind_as_many_stalling_ones_as_there_are_workers() {
    let (tenant, registry) = (Tenant::new(), Registry::start());
    let front = Front::start(&registry.host, |_| Action::Stall);
    let flags = format!(
        "--plain-http={} --plain-http={} --workers=2 --registry-timeout=2",
        registry.host, front.host
    );
    let operator = tenant.operator(&flags);
    for n in 0..2 {
        tenant.run(
            &format!("stalling-{n}"),
            &format!("{}/stalling{n}@{}", front.host, image(&format!("a=={n}")).digest),
        );
    }
    operator.wait_for("queue_active{queue=\"scans\"}", 1);
    tenant.run("good", &registry.push(&image("good==1"), "good"));
    tenant.ready("good");
    tenant.failed("stalling0", "TimedOut");
}

#[test]
fn one_tenants_endless_pulls_leave_a_worker_for_the_others() {
    let (hog, other, registry) = (Tenant::new(), Tenant::new(), Registry::start());
    let front = Front::start(&registry.host, |_| Action::Stall);
    let hosts = format!("--plain-http={} --plain-http={}", registry.host, front.host);
    let operator = hog.operator(&format!("{hosts} -n {} --registry-timeout=3600", other.name));
    for n in 0..5 {
        hog.run(
            &format!("pod-{n}"),
            &format!("{}/app@{}", front.host, image(&format!("a=={n}")).digest),
        );
    }
    operator.wait_for("queue_depth{queue=\"scans\"}", 3);
    other.run("good", &registry.push(&image("good==1"), "good"));
    other.ready("good");
    operator.stop();
}

#[test]
fn a_scan_past_its_deadline_is_ended() {
    let (tenant, front) = (Tenant::new(), Front::start("", |_| Action::Stall));
    let _operator = tenant.operator(&format!(
        "--plain-http={} --registry-timeout=3600 --scan-timeout=1s",
        front.host
    ));
    tenant.run("web", &format!("{}/app@{}", front.host, image("a==1").digest));
    tenant.failed("app", "TimedOut");
}

#[test]
fn a_registry_that_answers_429_is_left_alone_while_the_others_go_on() {
    let (tenant, registry) = (Tenant::new(), Registry::start());
    let limited = Front::start(&registry.host, |request| {
        if request.path.contains("/manifests/") { Action::status(429) } else { Action::Forward }
    });
    let _operator =
        tenant.operator(&format!("--plain-http={} --plain-http={}", registry.host, limited.host));
    let started = std::time::Instant::now();
    for n in 0..6 {
        tenant.run(
            &format!("pod-{n}"),
            &format!("{}/app{n}@{}", limited.host, image(&format!("a=={n}")).digest),
        );
        tenant.failed(&format!("app{n}"), "RateLimited");
    }
    tenant.run("good", &registry.push(&image("good==1"), "good"));
    tenant.ready("good");
    // A pause lasts ten seconds. Three workers may set out together after it, and each retries.
    let attempts = limited.requests("/manifests/").len() as u64;
    assert!(attempts <= 5 * (1 + 3 * (started.elapsed().as_secs() / 10)), "{attempts}");
}

#[test]
fn failed_pulls_leave_nothing_behind_on_disk_in_metrics_or_in_the_process() {
    let (tenant, registry, cache) = (Tenant::new(), Registry::start(), TempDir::new().unwrap());
    let flags = format!(
        "--plain-http={} --retention=0s --cache-dir={}",
        registry.host,
        cache.path().display()
    );
    let operator = Operator::start(tenant.command(&flags).env("TMPDIR", cache.path()));
    let round = |round: u64| {
        let pods: Vec<_> = (0..15).map(|n| format!("pod-{round}-{n}")).collect();
        for pod in &pods {
            let whole = crate::support::gzip(&layer([&*format!("{pod}==1")]).tar());
            let cut = TestImage::from_blobs([whole[..whole.len() - 20].to_vec()]);
            tenant.run(pod, &registry.push(&cut, pod));
        }
        operator.wait_for("scans_total{result=\"failed\"}", 15 * round);
        for pod in &pods {
            tenant.delete("pods", pod);
        }
        eventually("collection", || {
            (operator.metric("pods{") == 0 && tenant.revisions().is_empty()).then_some(())
        });
        operator.settle();
        let descriptors = fs::read_dir(format!("/proc/{}/fd", operator.pid())).unwrap().count();
        (operator.series().len(), operator.metric("resident_memory_bytes"), descriptors)
    };
    let (first, _, last) = (round(1), round(2), round(3));
    assert_eq!(last.0, first.0);
    assert!(last.1 < first.1 + (12 << 20) && last.2 < first.2 + 25, "{first:?} {last:?}");
    assert_eq!(
        walkdir::WalkDir::new(&cache)
            .into_iter()
            .flatten()
            .filter(|entry| entry.path().is_file())
            .count(),
        0
    );
}

#[test]
fn an_image_that_needs_more_memory_than_there_is_fails_alone_until_the_limit_is_raised() {
    let (tenant, registry) = (Tenant::new(), Registry::start());
    let crowded =
        (0..20_000).fold(layer(["a==1"]), |layer, n| layer.file(&format!("data/{n}"), ""));
    tenant.run("crowded", &registry.push(&TestImage::new([crowded]), "crowded"));
    tenant.run("good", &registry.push(&image("good==1"), "good"));
    let with_limit = |mebibytes: u32| {
        tenant.operator(&format!(
            "--plain-http={} --memory-limit={}",
            registry.host,
            mebibytes << 20
        ))
    };

    let operator = with_limit(12);
    assert!(
        message(&tenant.failed("crowded", "MemoryLimit"))
            .contains("raise the operator's memory limit")
    );
    tenant.ready("good");
    operator.stop();
    let _operator = with_limit(1024);
    tenant.ready("crowded");
}
