//! A namespace learns nothing of an image that it could not pull.

use layerprint_kubernetes::api::{ContainerSBOM, PopularityReport, Report};
use serde_json::{Value, json};

use super::process::{self, Operator};
use super::tenant::{Tenant, image, message, packages};
use crate::support::cluster::eventually;
use crate::support::front::{Action, Front};
use crate::support::registry::{PASSWORD, Registry};

#[test]
fn a_known_image_goes_only_to_namespaces_that_the_registry_lets_in() {
    let [owner, partner, stranger] = [(); 3].map(|()| Tenant::new());
    let (registry, built) = (Registry::private(), image("secret==1"));
    let reference = registry.push(&built, "app:1");
    let flags = format!("--plain-http={} -n {} -n {}", registry.host, partner.name, stranger.name);
    let operator = owner.operator(&flags);
    let login = json!({"spec": {"imagePullSecrets": [{"name": "login"}]}});
    for (tenant, tag) in [(&owner, "unreleased"), (&partner, "1")] {
        tenant.add_pull_secret("login", &registry.host, PASSWORD);
        tenant.run_as("web", &format!("{}/app:{tag}", registry.host), &reference, &login);
        assert_eq!(packages(&tenant.ready("app")), ["secret==1"]);
    }
    assert_eq!(operator.metric("scans_total{result=\"scanned\"}"), 1);
    assert!(!json!(partner.ready("app")).to_string().contains("unreleased"));

    // The node had the image, so the kubelet ran it without asking the registry.
    stranger.run_with_secrets("web", &reference, &["login"]);
    assert!(!stranger.failed("app", "Unauthorized").has_results());
    operator.settle();
    assert!(!stranger.reports::<PopularityReport>()[0].has_results());
}

#[test]
fn a_registry_that_claims_anothers_image_gets_nothing_from_the_caches() {
    let (owner, stranger) = (Tenant::new(), Tenant::new());
    let (registry, built) = (Registry::private(), image("secret==1"));
    let layout = built.path().join("blobs/sha256");
    let (digest, layer) = (built.digest.clone(), built.layer_digests[0].clone());
    // This registry serves the manifest and the configuration, and only claims to have the layer.
    let pretender =
        Front::start(&registry.host, move |request| match request.path.rsplit_once("sha256:") {
            _ if request.method == "HEAD" => Action::header(200, "Docker-Content-Digest", &digest),
            Some((_, hex)) if layer.ends_with(hex) => Action::status(404),
            Some((_, hex)) => Action::body(200, std::fs::read(layout.join(hex)).unwrap()),
            None => Action::status(200),
        });
    let flags = format!(
        "--plain-http={} --plain-http={} -n {}",
        registry.host, pretender.host, stranger.name
    );
    let _operator = owner.operator(&flags);
    owner.add_pull_secret("login", &registry.host, PASSWORD);
    owner.run_with_secrets("web", &registry.push(&built, "app:1"), &["login"]);
    owner.ready("app");

    stranger.run("web", &format!("{}/app@{}", pretender.host, built.digest));
    assert!(!stranger.failed("app", "ImageNotFound").has_results());
    assert!(pretender.requests("").iter().all(|request| request.header("authorization").is_none()));
}

#[test]
fn the_administrators_login_is_not_spent_on_an_image_that_no_kubelet_ran() {
    let (tenant, registry, built) = (Tenant::new(), Registry::private(), image("secret==1"));
    let reference = registry.push(&built, "app:1");
    tenant.add_pull_secret("global", &registry.host, PASSWORD);
    let waiting = json!({"metadata": {"name": "web"}, "spec": {"containers": [{"name": "main", "image": reference}]}});
    tenant.cluster.create(&tenant.path("pods"), &waiting);
    let forged = json!({"apiVersion": "layerprint.dev/v1alpha1", "kind": "ContainerSBOM",
        "metadata": {"name": "app"}, "spec": {"image": reference, "digest": built.digest}});
    tenant.cluster.create(&tenant.path("containersboms"), &forged);

    let _operator = tenant
        .operator(&format!("--plain-http={} --pull-secret={}/global", registry.host, tenant.name));
    assert!(!tenant.failed("app", "PodGone").has_results());
    assert_eq!(registry.gets("/app/"), 0);
}

#[test]
fn no_password_or_response_body_reaches_a_log_a_status_or_an_event() {
    let tenant = Tenant::new();
    let front = Front::start("", |request| match request.header("authorization") {
        Some(login) => Action::body(403, format!("internal-page {login}")),
        None => Action::header(401, "WWW-Authenticate", "Basic realm=\"test\""),
    });
    tenant.add_pull_secret("login", &front.host, PASSWORD);
    let operator = tenant.operator(&format!("--plain-http={}", front.host));
    tenant.run_with_secrets(
        "web",
        &format!("{}/app@{}", front.host, image("a==1").digest),
        &["login"],
    );
    tenant.failed("app", "Unauthorized");
    operator.settle();

    let sent = front
        .requests("")
        .iter()
        .find_map(|request| Some(request.header("authorization")?.to_owned()));
    let objects = ["containersboms", "popularityreports", "events"]
        .map(|plural| tenant.list::<Value>(plural));
    let shown = format!("{} {}", operator.log(), json!(objects));
    for secret in [PASSWORD, "internal-page", sent.unwrap().trim_start_matches("Basic ")] {
        assert!(!shown.contains(secret), "{shown}");
    }
}

#[test]
fn a_pod_cannot_steer_the_operator_to_loopback() {
    let (tenant, server) = (Tenant::new(), Front::start("", |_| Action::status(200)));
    let _operator = tenant.operator("");
    tenant.run("web", &format!("{}/app@{}", server.host, image("a==1").digest));
    tenant.failed("app", "ForbiddenAddress");
}

#[test]
fn a_role_without_secrets_suffices_when_they_are_turned_off() {
    let (tenant, public, private) = (Tenant::new(), Registry::start(), Registry::private());
    let rule = |group: &str, resources: &str, verbs: &str| {
        let words = |text: &str| text.split(' ').map(str::to_owned).collect::<Vec<_>>();
        json!({"apiGroups": [group], "resources": words(resources), "verbs": words(verbs)})
    };
    let kubeconfig = tenant.cluster.kubeconfig_as("limited", &tenant.name);
    let flags = format!(
        "-n {} --no-pull-secrets --plain-http={} --plain-http={}",
        tenant.name, public.host, private.host
    );
    let operator = Operator::start_unready(&mut process::command(&kubeconfig, &flags));
    eventually("a complaint", || operator.log().contains("cannot list resource").then_some(()));
    assert_eq!((operator.get("/readyz"), operator.get("/healthz")), (None, Some("ok\n".into())));

    let rbac = format!("/apis/rbac.authorization.k8s.io/v1/namespaces/{}", tenant.name);
    tenant.cluster.create(
        &format!("{rbac}/roles"),
        &json!({"metadata": {"name": "limited"}, "rules": [
            rule("", "pods", "list watch"),
            rule("layerprint.dev", "containersboms popularityreports", "get list watch create patch"),
            rule("layerprint.dev", "containersboms/status popularityreports/status", "update"),
            rule("coordination.k8s.io", "leases", "list create patch"),
        ]}),
    );
    tenant.cluster.create(&format!("{rbac}/rolebindings"), &json!({"metadata": {"name": "limited"},
        "roleRef": {"kind": "Role", "name": "limited"}, "subjects": [{"kind": "User", "name": "limited"}]}));
    tenant.add_pull_secret("login", &private.host, PASSWORD);
    tenant.run("open", &public.push(&image("a==1"), "open"));
    tenant.run_with_secrets("closed", &private.push(&image("b==1"), "closed"), &["login"]);
    tenant.ready("open");
    assert!(
        message(&tenant.failed("closed", "Unauthorized")).ends_with("not to read pull secrets")
    );
}

#[test]
fn a_selector_follows_the_labels_of_namespaces() {
    let (first, second, registry) = (Tenant::new(), Tenant::new(), Registry::start());
    let label = |tenant: &Tenant<'_>, value: Option<&String>| {
        let path = format!("/api/v1/namespaces/{}", tenant.name);
        tenant.cluster.patch(&path, &json!({"metadata": {"labels": {"scan": value}}}));
    };
    let reference = registry.push(&image("alpha==1"), "app");
    first.run("web", &reference);
    second.run("web", &reference);
    label(&first, Some(&first.name));
    let flags = format!("--namespace-selector=scan={} --plain-http={}", first.name, registry.host);
    let operator =
        Operator::start(&mut process::command(&first.cluster.kubeconfig(&first.name), &flags));
    first.ready("app");
    operator.settle();
    assert_eq!(second.revisions().len(), 0);

    label(&second, Some(&first.name));
    label(&first, None);
    second.ready("app");
    first.report("app", |report: &ContainerSBOM| !report.usage().unwrap().running);
}
