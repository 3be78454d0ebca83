//! No tenant's images can keep another's from being scanned.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use layerprint_kubernetes::api::{ContainerSBOM, Report};
use layerprint_scanner::advisory::State;
use tempfile::TempDir;

use super::advisories::{assessed, rated};
use super::tenant::{Tenant, image, layer};
use crate::support::cluster::eventually;
use crate::support::feeds::{Folder, archive};
use crate::support::front::{Action, Front};
use crate::support::registry::Registry;
use crate::support::{LayerBuilder, TestImage};

const ACTIVE_SCANS: &str = "queue_active{queue=\"scans\"}";

fn watching(tenants: &[Tenant<'_>]) -> String {
    tenants.iter().map(|tenant| format!("-n {}", tenant.name)).collect::<Vec<_>>().join(" ")
}

fn run_endless(tenant: &Tenant<'_>, front: &Front) {
    let digest = image(&format!("{}==1", tenant.name)).digest;
    tenant.run("endless", &format!("{}/endless@{digest}", front.host));
}

#[test]
fn a_scan_is_cancelled_when_its_namespace_is_deleted() {
    let (home, doomed, front) = (Tenant::new(), Tenant::new(), Front::start("", |_| Action::Stall));
    let operator = home.operator(&format!(
        "--plain-http={} --registry-timeout=3600 -n {}",
        front.host, doomed.name
    ));
    run_endless(&doomed, &front);
    let report: ContainerSBOM = doomed.report("endless", |it: &ContainerSBOM| it.usage().is_some());
    assert_eq!(operator.metric(ACTIVE_SCANS), 1);
    // The test does what the namespace controller would, since none runs here.
    doomed.cluster.delete(&format!("/api/v1/namespaces/{}", doomed.name));
    doomed.delete("pods", "endless");
    doomed.delete("containersboms", report.metadata.name.as_ref().unwrap());
    eventually("the scan to end", || (operator.metric(ACTIVE_SCANS) == 0).then_some(()));
    assert_eq!(operator.metric("scan_errors_total"), 0);
}

#[test]
fn slow_namespaces_on_every_worker_and_the_spare_one_yield_to_another() {
    let (tenant, hogs, registry) =
        (Tenant::new(), [(); 3].map(|()| Tenant::new()), Registry::start());
    let front = Front::start("", |_| Action::Stall);
    let hosts = format!("--plain-http={} --plain-http={}", registry.host, front.host);
    let operator = tenant
        .operator(&format!("{hosts} --workers=2 --registry-timeout=3600 {}", watching(&hogs)));
    for hog in &hogs {
        run_endless(hog, &front);
    }
    operator.wait_for(ACTIVE_SCANS, 3);
    tenant.run("good", &registry.push(&image("good==1"), "good"));
    tenant.ready("good");
    operator.wait_for(ACTIVE_SCANS, 3);
    assert_eq!(operator.metric("scan_errors_total"), 0);
}

#[test]
fn while_a_slow_scan_holds_the_memory_a_large_report_gets_advisories_and_a_huge_one_is_stale() {
    let ([large, huge, hog], registry) = ([(); 3].map(|()| Tenant::new()), Registry::start());
    let files = (0..240_000).fold(LayerBuilder::default(), |all, n| all.file(&n.to_string(), ""));
    let slow = TestImage::new([files, layer(["tail==1"])]);
    let stalled = slow.layer_digests[1].clone();
    let front = Front::start(&registry.host, move |request| {
        if request.path.ends_with(&stalled) { Action::Stall } else { Action::Forward }
    });
    let feed = Folder::of("PyPI", &[rated("TEST-1", "LOW")]);
    let operator = large.operator(&format!(
        "--plain-http={} --plain-http={} --registry-timeout=3600 --memory-limit={} \
         --advisories={} --advisory-interval=1s -n {} -n {}",
        registry.host,
        front.host,
        128 << 20,
        feed.path().display(),
        huge.name,
        hog.name
    ));
    for (tenant, count) in [(&large, 3000), (&huge, 7000)] {
        let names: Vec<_> = (0..count).map(|n| format!("p{n}==1")).collect();
        let packages = layer(names.iter().map(String::as_str).chain(["alpha==1.0"]));
        tenant.run("web", &registry.push(&TestImage::new([packages]), "app"));
        assessed(tenant, |summary| summary.state == State::Current);
    }
    operator.settle();
    let slow = registry.push(&slow, "slow");
    hog.run("slow", &slow.replace(&registry.host, &front.host));
    operator.wait_for("layers_total", 3);

    feed.put("PyPI", &archive(&[rated("TEST-1", "LOW"), rated("TEST-2", "CRITICAL")]));
    assessed(&large, |summary| (summary.state, summary.critical) == (State::Current, Some(1)));
    let (waiting, _) = assessed(&huge, |summary| summary.state == State::Stale);
    assert_eq!((waiting.critical, waiting.low), (None, Some(1)));
    hog.cluster.delete(&format!("/api/v1/namespaces/{}", hog.name));
    hog.delete("pods", "slow");
    hog.cluster.delete(&hog.path("containersboms"));
    assessed(&huge, |summary| (summary.state, summary.critical) == (State::Current, Some(1)));
}

#[test]
fn a_rate_limit_that_one_namespace_meets_pauses_no_other() {
    let (tenant, limited, registry) = (Tenant::new(), Tenant::new(), Registry::start());
    let front = Front::start(&registry.host, |request| {
        let is_limited = request.path.starts_with("/v2/endless/");
        if is_limited { Action::header(429, "Retry-After", "3600") } else { Action::Forward }
    });
    let _operator = tenant.operator(&format!("--plain-http={} -n {}", front.host, limited.name));
    run_endless(&limited, &front);
    limited.failed("endless", "RateLimited");
    let reference = registry.push(&image("good==1"), "good");
    tenant.run("good", &reference.replace(&registry.host, &front.host));
    tenant.ready("good");
}

#[test]
fn an_image_that_was_being_scanned_at_three_deaths_is_set_aside_but_not_after_orderly_stops() {
    let (tenant, registry, cache) = (Tenant::new(), Registry::start(), TempDir::new().unwrap());
    let front = Front::start("", |_| Action::Stall);
    let flags = format!(
        "--plain-http={} --plain-http={} --registry-timeout=3600 --cache-dir={}",
        registry.host,
        front.host,
        cache.path().display()
    );
    run_endless(&tenant, &front);
    for is_orderly in [true, false, true, false, false] {
        let (requests, operator) = (front.requests("").len(), tenant.operator(&flags));
        eventually("a pull", || (front.requests("").len() > requests).then_some(()));
        if is_orderly {
            operator.stop();
        }
    }
    let (requests, _operator) = (front.requests("").len(), tenant.operator(&flags));
    tenant.failed("endless", "OperatorCrashed");
    tenant.run("good", &registry.push(&image("good==1"), "good"));
    tenant.ready("good");
    assert_eq!(front.requests("").len(), requests);
}

/// Images that are small to pull, and each costly to one stage of a scan.
fn hostile_images() -> [(&'static str, TestImage); 3] {
    let image = |count: u32, file: fn(u32) -> (String, String)| {
        let add = |layer: LayerBuilder, (path, text): (String, String)| layer.file(&path, text);
        TestImage::new([(0..count).map(file).fold(LayerBuilder::default(), add)])
    };
    [
        ("reading", image(100_000, |n| (format!("{n:090}"), String::new()))),
        ("recognition", image(20_000, |n| (format!("{n}/six.py"), String::new()))),
        (
            "joining",
            image(15_000, |n| {
                let manifest = format!(r#"{{"name": "p{n}", "version": "1.0.0"}}"#);
                (format!("node_modules/p{n}/package.json"), manifest)
            }),
        ),
    ]
}

#[test]
fn three_hostile_images_at_once_stay_within_the_limit_and_an_ordinary_one_finishes_first() {
    const LIMIT_KIB: u64 = 160 << 10;
    let (tenant, hostile, registry) =
        (Tenant::new(), [(); 3].map(|()| Tenant::new()), Registry::start());
    // Each image ends in a layer that is held back, so that all three scans run at the same time.
    let last = image("last==1");
    let (held, is_open) = (last.layer_digests[0].clone(), Arc::new(AtomicBool::new(false)));
    let gate = Arc::clone(&is_open);
    let front = Front::start(&registry.host, move |request| {
        while request.path.ends_with(&held) && !gate.load(Relaxed) {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        Action::Forward
    });
    let flags = format!(
        "--plain-http={} --plain-http={} --registry-timeout=3600 --memory-limit={} {}",
        registry.host,
        front.host,
        LIMIT_KIB << 10,
        watching(&hostile)
    );
    let mut command = tenant.command(&flags);
    let operator = super::process::Operator::start(command.env("MALLOC_ARENA_MAX", "2"));
    for (owner, (stage, built)) in hostile.iter().zip(hostile_images()) {
        let blobs = [&built, &last].map(|it| {
            std::fs::read(it.path().join("blobs/sha256").join(&it.layer_digests[0][7..])).unwrap()
        });
        let reference = registry.push(&TestImage::from_blobs(blobs), stage);
        owner.run(stage, &reference.replace(&registry.host, &front.host));
    }
    operator.wait_for(ACTIVE_SCANS, 3);
    tenant.run("good", &registry.push(&image("good==1"), "good"));
    tenant.ready("good");
    assert_eq!(operator.metric("scans_total"), 1);

    is_open.store(true, Relaxed);
    operator.wait_for("scans_total", 4);
    operator.settle();
    let status = std::fs::read_to_string(format!("/proc/{}/status", operator.pid())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    assert!(peak.trim().trim_end_matches(" kB").parse::<u64>().unwrap() < LIMIT_KIB, "{peak}");
}
