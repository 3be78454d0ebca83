//! The workloads that run or ran an image, including CronJobs between their runs.

use jiff::Timestamp;
use layerprint_kubernetes::api::{ContainerSBOM, Report, Usage};
use serde_json::{Value, json};

use super::tenant::{Tenant, image, of_deployment};
use super::watches::wait_for;
use crate::support::registry::Registry;

#[track_caller]
fn usage(tenant: &Tenant<'_>, stem: &str, accept: impl Fn(&Usage) -> bool) -> Usage {
    let report = tenant.report(stem, |report: &ContainerSBOM| report.usage().is_some_and(&accept));
    report.usage().unwrap().clone()
}

fn template(image: &str) -> Value {
    let spec = json!({"restartPolicy": "Never", "containers": [{"name": "main", "image": image}]});
    json!({"schedule": "@yearly", "jobTemplate": {"spec": {"template": {"spec": spec}}}})
}

/// Starts and ends one run of the CronJob `backup`, and leaves no Pod.
fn run_backup(tenant: &Tenant<'_>, minute: i64, image: &str, reference: &str) {
    let job = format!("backup-{minute}");
    let owner = json!({"apiVersion": "batch/v1", "kind": "Job", "name": job, "uid": "1", "controller": true});
    let pod = json!({"metadata": {"name": job, "ownerReferences": [owner]},
        "spec": {"containers": [{"name": "main", "image": image}]}});
    tenant.cluster.create(&tenant.path("pods"), &pod);
    let containers = [super::tenant::container_status("main", reference)];
    let start = Timestamp::from_second(60 * minute).unwrap();
    tenant.set_status(
        &job,
        &json!({"phase": "Running", "startTime": start, "containerStatuses": containers}),
    );
    tenant.set_status(&job, &json!({"phase": "Succeeded"}));
    tenant.delete("pods", &job);
}

#[test]
fn each_workload_keeps_its_chosen_labels_and_its_sightings_for_the_retention() {
    let (tenant, registry) = (Tenant::new(), Registry::start());
    let flags = format!("--plain-http={}", registry.host);
    let operator = tenant.operator(&flags);
    let reference = registry.push(&image("alpha==1"), "app");
    let mut web = of_deployment("web");
    web["metadata"]["labels"]["team"] = "shoppers".into();
    tenant.run_as("web-1", &reference, &reference, &web);
    tenant.ready("app");
    tenant.delete("pods", "web-1");
    tenant.run_as("worker-1", &reference, &reference, &of_deployment("worker"));

    let seen = usage(&tenant, "app", |usage| usage.running && !usage.former_workloads.is_empty());
    let (former, current) = (&seen.former_workloads[0], &seen.workloads[0]);
    assert_eq!((&*former.name, json!(former.labels)), ("web", json!({"team": "shoppers"})));
    assert!(former.first_seen.is_some() && former.first_seen <= former.last_seen);
    assert_eq!((&*current.name, &current.last_seen), ("worker", &None));
    let later = former.last_seen.as_ref().unwrap().0 + jiff::SignedDuration::from_mins(5);
    assert_eq!(seen.workloads_during(later..=later).collect::<Vec<_>>(), [current]);

    operator.stop();
    let _operator = tenant.operator(&format!("{flags} --retention=1s"));
    assert_eq!(
        usage(&tenant, "app", |it| it.former_workloads.is_empty()).workloads,
        seen.workloads
    );
}

#[test]
fn a_cronjobs_image_is_in_use_until_it_is_suspended_superseded_dropped_or_deleted() {
    let (tenant, registry) = (Tenant::new(), Registry::start());
    let (flags, tag) =
        (format!("--plain-http={}", registry.host), format!("{}/app:1", registry.host));
    let cronjobs = format!("/apis/batch/v1/namespaces/{}/cronjobs", tenant.name);
    let change =
        |spec: Value| tenant.cluster.patch(&format!("{cronjobs}/backup"), &json!({"spec": spec}));
    let [first, second] = ["alpha==1", "alpha==2"].map(|package| {
        let built = image(package);
        (format!("app-{}", &built.digest[7..19]), registry.push(&built, "app:1"))
    });
    let is_running = |stem: &str, expected: bool| {
        usage(&tenant, stem, |it| it.running == expected && it.workload_count == 1)
    };

    tenant
        .cluster
        .create(&cronjobs, &json!({"metadata": {"name": "backup"}, "spec": template(&tag)}));
    let operator = tenant.operator(&flags);
    assert_eq!(wait_for(&tenant, |watch| watch.unreported_count == 1).unreported[0].image, tag);
    run_backup(&tenant, 29_000_000, &tag, &first.1);
    tenant.ready(&first.0);
    wait_for(&tenant, |watch| watch.unreported_count == 0);
    operator.settle();
    operator.stop();

    let operator = tenant.operator(&flags);
    operator.wait_for("images{", 1);
    operator.settle();
    assert_eq!(
        (is_running(&first.0, true).workloads[0].kind.as_str(), operator.metric("pods{")),
        ("CronJob", 0)
    );
    for suspend in [true, false] {
        change(json!({"suspend": suspend}));
        is_running(&first.0, !suspend);
    }

    run_backup(&tenant, 29_000_001, &tag, &second.1);
    is_running(&first.0, false);
    tenant.ready(&second.0);
    is_running(&second.0, true);

    change(template("registry.example/other:1"));
    is_running(&second.0, false);
    wait_for(&tenant, |watch| watch.unreported.iter().any(|it| it.image.ends_with("other:1")));
    change(template(&tag));
    is_running(&second.0, true);
    tenant.cluster.delete(&format!("{cronjobs}/backup"));
    is_running(&second.0, false);
}
