//! What a namespace is told beside its reports: that it is watched, and what has no report.

use layerprint_kubernetes::api::{
    ContainerSBOM, NamespaceWatch, Report, Watch, WatchState, read_watches,
};
use serde_json::{Value, json};

use super::process::{self, Operator};
use super::tenant::{Tenant, image, layer, message};
use crate::support::TestImage;
use crate::support::cluster::{Cluster, eventually};
use crate::support::registry::Registry;

/// Reads the namespace's watch in the same way as `find`.
pub fn watch(tenant: &Tenant<'_>) -> Option<Watch> {
    let file = kube::config::Kubeconfig::read_from(tenant.cluster.kubeconfig("default")).unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let watches = runtime.block_on(async {
        read_watches(&kube::Client::try_from(file).unwrap(), Some(&tenant.name)).await
    });
    watches.unwrap().remove(&tenant.name)
}

#[track_caller]
pub fn wait_for(tenant: &Tenant<'_>, accept: impl Fn(&Watch) -> bool) -> Watch {
    eventually("the namespace's state", || watch(tenant).filter(&accept))
}

fn set_quota(tenant: &Tenant<'_>, plural: &str) {
    let (key, path) = (format!("count/{plural}.layerprint.dev"), tenant.path("resourcequotas"));
    tenant
        .cluster
        .create(&path, &json!({"metadata": {"name": "q"}, "spec": {"hard": {&key: "0"}}}));
    let status = json!({"status": {"hard": {&key: "0"}, "used": {&key: "0"}}});
    tenant.cluster.patch(&format!("{path}/q/status"), &status);
}

#[test]
fn a_namespace_is_live_while_its_operator_is_whether_that_stops_or_dies() {
    let tenant = Tenant::new();
    assert!(watch(&tenant).is_none());
    for stop in [Operator::stop, drop] {
        let operator = tenant.operator("--lease-duration=2s");
        wait_for(&tenant, |watch| watch.state == WatchState::Live);
        stop(operator);
        wait_for(&tenant, |watch| watch.state == WatchState::OperatorGone);
    }
    assert_eq!(tenant.list::<NamespaceWatch>("namespacewatches").len(), 1);
}

#[test]
fn reports_in_a_namespace_that_left_the_list_stop_and_expire_and_leave_nothing() {
    let (home, left, registry) = (Tenant::new(), Tenant::new(), Registry::start());
    let flags = format!("--plain-http={} --lease-duration=2s", registry.host);
    let operator = home.operator(&format!("{flags} -n {}", left.name));
    left.run("web", &registry.push(&image("alpha==1"), "app"));
    left.ready("app");
    wait_for(&left, |watch| watch.state == WatchState::Live);
    let since = wait_for(&home, |_| true).recorded_since;
    operator.stop();

    let operator = home.operator(&flags);
    left.report("app", |report: &ContainerSBOM| !report.usage().unwrap().running);
    wait_for(&left, |watch| watch.state == WatchState::Left);
    assert_eq!(wait_for(&home, |watch| watch.state == WatchState::Live).recorded_since, since);
    operator.stop();

    let _operator = home.operator(&format!("{flags} --retention=0s"));
    eventually("collection", || watch(&left).is_none().then_some(()));
    assert_eq!(left.revisions().len(), 0);
}

#[test]
fn an_excluded_namespace_gets_nothing_and_an_empty_one_shows_as_watched() {
    let (cluster, registry) = (Cluster::start(), Registry::start());
    let [shop, empty] = [(); 2].map(|()| Tenant::on(&cluster));
    cluster.create("/api/v1/namespaces", &json!({"metadata": {"name": "vendor-a"}}));
    let excluded = Tenant { cluster: &cluster, name: "vendor-a".into() };
    let reference = registry.push(&image("alpha==1"), "app");
    excluded.run("web", &reference);
    shop.run("web", &reference);
    let flags = format!("--plain-http={} --exclude-namespace=vendor-*", registry.host);
    let operator = Operator::start(&mut process::command(&cluster.kubeconfig("default"), &flags));
    shop.ready("app");
    wait_for(&empty, |watch| watch.state == WatchState::Live);
    operator.settle();
    assert!(excluded.revisions().is_empty() && watch(&excluded).is_none());
}

#[test]
fn a_target_that_was_deleted_with_its_role_leaves_the_operator_ready_and_synced() {
    let tenant = Tenant::new();
    let user = format!("{}-operator", tenant.name);
    let rbac = "/apis/rbac.authorization.k8s.io/v1";
    let subjects = json!([{"kind": "User", "name": user}]);
    let binding = |role: &str| json!({"metadata": {"name": user}, "subjects": subjects, "roleRef": {"kind": "ClusterRole", "name": role}});
    let rule = json!({"apiGroups": [""], "resources": ["namespaces"], "verbs": ["get"]});
    let cluster = tenant.cluster;
    cluster.create(
        &format!("{rbac}/clusterroles"),
        &json!({"metadata": {"name": user}, "rules": [rule]}),
    );
    cluster.create(&format!("{rbac}/clusterrolebindings"), &binding(&user));
    cluster.create(
        &format!("{rbac}/namespaces/{}/rolebindings", tenant.name),
        &binding("cluster-admin"),
    );

    let start = |other: &str| {
        let flags = format!("-n {} -n {other}", tenant.name);
        Operator::start(&mut process::command(&cluster.kubeconfig_as(&user, &tenant.name), &flags))
    };
    start("deleted").wait_for("synced", 1);
    // A recreated namespace has no Role. It shows as not synced, and stops no other namespace.
    assert_eq!(start(&cluster.namespace()).metric("synced"), 0);
}

#[test]
fn an_image_whose_report_a_quota_refuses_is_named_until_there_is_room() {
    let (tenant, registry) = (Tenant::new(), Registry::start());
    set_quota(&tenant, "containersboms");
    let operator = tenant.operator(&format!("--plain-http={}", registry.host));
    tenant.run("web", &registry.push(&image("alpha==1"), "app"));
    let is_told =
        |watch: &Watch| watch.unreported.iter().any(|it| it.cause.contains("exceeded quota"));
    assert_eq!(wait_for(&tenant, is_told).unreported[0].workloads[0].name, "web");
    assert!(
        eventually("an Event", || tenant.events("QuotaExceeded").pop())
            .contains(" has no report: ")
    );
    operator.wait_for(&format!("images{{target_namespace=\"{}\",state=\"failed\"", tenant.name), 1);

    tenant.delete("resourcequotas", "q");
    tenant.ready("app");
    wait_for(&tenant, |watch| watch.unreported_count == 0);
    assert_eq!((tenant.events("QuotaExceeded").len(), operator.metric("scans_total")), (1, 1));
}

#[test]
fn a_report_whose_chunks_a_quota_refuses_says_so_until_there_is_room() {
    let (tenant, registry) = (Tenant::new(), Registry::start());
    set_quota(&tenant, "containersbomchunks");
    let _operator = tenant.operator(&format!("--plain-http={}", registry.host));
    let names: Vec<_> = (0..2000).map(|n| format!("p{n}==1")).collect();
    let large = TestImage::new([layer(names.iter().map(String::as_str))]);
    tenant.run("web", &registry.push(&large, "app"));
    let refused = tenant.failed("app", "QuotaExceeded");
    assert!(!refused.has_results() && message(&refused).contains("containersbomchunks"));

    tenant.delete("resourcequotas", "q");
    tenant.ready("app");
    assert_eq!(tenant.list::<Value>("containersbomchunks").len(), 1);
}

#[test]
fn a_watch_records_the_chosen_labels_of_its_namespace() {
    let tenant = Tenant::new();
    let labels = json!({"metadata": {"labels": {"team": "bank", "colour": "red"}}});
    tenant.cluster.patch(&format!("/api/v1/namespaces/{}", tenant.name), &labels);
    let _operator = tenant.operator("");
    let recorded = eventually("the labels", || {
        let watch = tenant.list::<serde_json::Value>("namespacewatches").pop()?;
        watch["spec"].get("labels").cloned()
    });
    assert_eq!(recorded, json!({"team": "bank"}));
}
