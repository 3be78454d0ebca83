//! Reports follow Pods, across restarts of the operator.

use kube::ResourceExt;
use layerprint_kubernetes::api::{ContainerSBOM, PopularityReport, Report};
use serde_json::json;

use super::tenant::{Tenant, image, is_ready, of_deployment, packages};
use crate::support::cluster::eventually;
use crate::support::front::{Action, Front};
use crate::support::registry::Registry;
use crate::support::run;

fn is_running(report: &ContainerSBOM) -> bool {
    report.usage().is_some_and(|usage| usage.running)
}

#[test]
fn a_restart_writes_nothing_and_asks_no_registry() {
    let (tenant, registry) = (Tenant::new(), Registry::start());
    let front = Front::start(&registry.host, |_| Action::Forward);
    let flags = format!("--plain-http={}", front.host);
    let operator = tenant.operator(&flags);
    for name in ["kept", "gone"] {
        let reference = registry.push(&image(&format!("{name}==1")), name);
        tenant.run(name, &reference.replace(&registry.host, &front.host));
        tenant.ready(name);
    }
    tenant.delete("pods", "gone");
    tenant.report("gone", |report: &PopularityReport| report.usage().unwrap().last_seen.is_some());
    operator.stop();

    let before = (tenant.revisions(), front.requests("").len());
    let _operator = tenant.operator(&format!("{flags} --plain-http={}", registry.host));
    // A report made after the restart shows that the older ones have had their turn.
    tenant.run("later", &registry.push(&image("later==1"), "later"));
    tenant.ready("later");
    assert!(before.0.iter().all(|revision| tenant.revisions().contains(revision)));
    assert_eq!(front.requests("").len(), before.1);
}

#[test]
fn a_rollout_while_the_operator_is_down_converges_and_sweeps_nothing_that_runs() {
    let (tenant, registry) = (Tenant::new(), Registry::start());
    let flags = format!("--plain-http={} --retention=0s", registry.host);
    let operator = tenant.operator(&flags);
    tenant.run("steady", &registry.push(&image("steady==1"), "steady"));
    tenant.run("old", &registry.push(&image("app==1"), "old"));
    let (steady, _) = (tenant.ready("steady"), tenant.ready("old"));
    drop(operator);

    tenant.delete("pods", "old");
    tenant.run("new", &registry.push(&image("app==2"), "new"));
    let _operator = tenant.operator(&flags);
    assert_eq!(packages(&tenant.ready("new")), ["app==2"]);
    eventually("collection", || (tenant.revisions().len() == 4).then_some(()));
    assert_eq!(tenant.ready("steady"), steady);
}

#[test]
fn scaling_to_zero_keeps_the_report_and_scaling_back_needs_no_scan() {
    let (tenant, registry) = (Tenant::new(), Registry::start());
    let operator = tenant.operator(&format!("--plain-http={}", registry.host));
    let reference = registry.push(&image("alpha==1"), "app");
    tenant.run_as("web-1", &reference, &reference, &of_deployment("web"));
    let first = tenant.ready("app");

    tenant.delete("pods", "web-1");
    let kept = tenant.report("app", |report| !is_running(report));
    let usage = kept.usage().unwrap();
    assert!(is_ready(&kept) && usage.last_seen.is_some());
    assert_eq!(usage.headline().unwrap(), "Deployment/web");
    assert_eq!(usage.workloads[0].last_seen, usage.last_seen);

    tenant.run_as("web-2", &reference, &reference, &of_deployment("web"));
    assert_eq!(tenant.report("app", is_running).status, first.status);
    assert_eq!(operator.metric("scans_total"), 1);
}

#[test]
fn a_job_that_is_gone_before_its_scan_ends_is_still_reported() {
    let (tenant, registry) = (Tenant::new(), Registry::start());
    let (open, gate) = std::sync::mpsc::channel::<()>();
    let gate = std::sync::Mutex::new(gate);
    let front = Front::start(&registry.host, move |_| {
        gate.lock().unwrap().recv().ok();
        Action::Forward
    });
    let _operator = tenant.operator(&format!("--plain-http={} --registry-timeout=600", front.host));
    tenant
        .run("job", &registry.push(&image("alpha==1"), "job").replace(&registry.host, &front.host));
    tenant.set_status("job", &json!({"phase": "Succeeded"}));
    tenant.delete("pods", "job");
    tenant.report("job", |report: &ContainerSBOM| {
        report.conditions().iter().any(|each| each.reason == "Scanning")
    });
    drop(open);
    let report = tenant.ready("job");
    assert_eq!((packages(&report), is_running(&report)), (vec!["alpha==1".into()], false));
    assert_eq!(report.usage().unwrap().workloads[0].name, "job");
}

#[test]
fn a_deleted_report_is_made_again() {
    let (tenant, registry) = (Tenant::new(), Registry::start());
    let _operator = tenant.operator(&format!("--plain-http={}", registry.host));
    tenant.run("web", &registry.push(&image("alpha==1"), "app"));
    let name = tenant.ready("app").name_any();
    for plural in ["containersboms", "popularityreports"] {
        tenant.delete(plural, &name);
        assert_eq!(packages(&tenant.ready(&name)), ["alpha==1"]);
    }
}

#[test]
fn bad_settings_are_refused_at_the_start_with_their_cause() {
    let command = |flags| super::process::command("/nonexistent".as_ref(), flags);
    run(command("").env_remove("KUBERNETES_SERVICE_HOST")).fails_with("set KUBECONFIG");
    run(&mut command("--pull-secret-file=/nonexistent")).fails_with("pull secret /nonexistent");
    run(&mut command("--dependency-track=http://localhost")).fails_with("needs an API key");
    for flags in
        ["--retention=7", "--retention=-1h", "--model-interval=0s", "--workers=0", "-n Shop"]
    {
        assert_eq!(run(&mut command(flags)).code, Some(2), "{flags}");
    }
}

#[test]
fn a_namespace_that_is_being_deleted_raises_no_error_and_leaves_no_work() {
    let (tenant, home, registry) = (Tenant::new(), Tenant::new(), Registry::start());
    tenant.run("web", &registry.push(&image("alpha==1"), "app"));
    tenant.cluster.delete(&format!("/api/v1/namespaces/{}", tenant.name));
    let operator = home.operator(&format!("--plain-http={} -n {}", registry.host, tenant.name));
    operator.wait_for("scans_total", 1);
    operator.wait_for("queue_depth{queue=\"reports\"}", 1);
    tenant.delete("pods", "web");
    operator.settle();
    assert_eq!((operator.metric("api_errors_total"), tenant.revisions().len()), (0, 0));
}
