//! A namespace, its Pods as a kubelet would report them, and its reports.

use layerprint_kubernetes::api::{ContainerSBOM, PopularityReport, Report, condition};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::process::{self, Operator};
use crate::support::cluster::{Cluster, REPORTS, eventually};
use crate::support::registry::docker_config;
use crate::support::{LayerBuilder, TestImage};

/// A layer with Python packages such as `alpha==1.0`.
pub fn layer<'a>(packages: impl IntoIterator<Item = &'a str>) -> LayerBuilder {
    packages.into_iter().fold(LayerBuilder::default(), |layer, package| {
        let (name, version) = package.split_once("==").unwrap();
        let path = format!("app/site-packages/{name}-{version}.dist-info/METADATA");
        layer.file(&path, format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"))
    })
}

pub fn image(package: &str) -> TestImage {
    TestImage::new([layer([package])])
}

/// Returns the report's packages as `NAME==VERSION`, the form that [`layer`] takes.
pub fn packages(report: &ContainerSBOM) -> Vec<String> {
    let all = report.status.iter().flat_map(|status| &status.packages);
    all.map(|each| format!("{}=={}", each.name, each.version.as_deref().unwrap_or("?"))).collect()
}

pub fn message(report: &impl Report) -> &str {
    &condition::find(report.conditions(), condition::READY).unwrap().message
}

pub struct Tenant<'a> {
    pub cluster: &'a Cluster,
    pub name: String,
}

impl<'a> Tenant<'a> {
    pub fn new() -> Self {
        Self::on(Cluster::shared())
    }

    pub fn on(cluster: &'a Cluster) -> Self {
        Self { cluster, name: cluster.namespace() }
    }

    /// An operator for this namespace, and any others in `flags`.
    pub fn operator(&self, flags: &str) -> Operator {
        Operator::start(&mut self.command(flags))
    }

    pub fn command(&self, flags: &str) -> std::process::Command {
        let flags = format!("--namespace={} {flags}", self.name);
        process::command(&self.cluster.kubeconfig(&self.name), &flags)
    }

    /// The path of a collection in the core API group or in layerprint's.
    pub fn path(&self, plural: &str) -> String {
        let is_core = matches!(plural, "pods" | "secrets" | "events" | "resourcequotas");
        format!("{}/namespaces/{}/{plural}", if is_core { "/api/v1" } else { REPORTS }, self.name)
    }

    /// Creates a running Pod. `reference` must include a digest.
    pub fn run(&self, pod: &str, reference: &str) {
        self.run_as(pod, reference, reference, &json!({}));
    }

    pub fn run_with_secrets(&self, pod: &str, reference: &str, secrets: &[&str]) {
        let names: Vec<_> = secrets.iter().map(|name| json!({"name": name})).collect();
        self.run_as(pod, reference, reference, &json!({"spec": {"imagePullSecrets": names}}));
    }

    /// Creates a running Pod. `particulars` holds more of its metadata and spec.
    pub fn run_as(&self, pod: &str, image: &str, image_id: &str, particulars: &Value) {
        let mut object = particulars.clone();
        object["metadata"]["name"] = pod.into();
        object["spec"]["containers"] = json!([{"name": "main", "image": image}]);
        self.cluster.create(&self.path("pods"), &object);
        let containers = [container_status("main", image_id)];
        self.set_status(pod, &json!({"phase": "Running", "containerStatuses": containers}));
    }

    pub fn set_status(&self, pod: &str, status: &Value) {
        self.cluster
            .patch(&format!("{}/{pod}/status", self.path("pods")), &json!({"status": status}));
    }

    pub fn delete(&self, plural: &str, name: &str) {
        self.cluster.delete(&format!("{}/{name}", self.path(plural)));
    }

    pub fn add_pull_secret(&self, name: &str, key: &str, password: &str) {
        let secret = json!({"metadata": {"name": name}, "type": "kubernetes.io/dockerconfigjson",
            "stringData": {".dockerconfigjson": docker_config(key, password)}});
        self.cluster.create(&self.path("secrets"), &secret);
    }

    pub fn list<T: DeserializeOwned>(&self, plural: &str) -> Vec<T> {
        serde_json::from_value(self.cluster.list(&self.path(plural)).into()).unwrap()
    }

    pub fn reports<R: Report>(&self) -> Vec<R> {
        self.list(&R::plural(&()))
    }

    /// Waits for a report whose name starts with `stem` and that `accept` takes.
    #[track_caller]
    pub fn report<R: Report>(&self, stem: &str, accept: impl Fn(&R) -> bool) -> R {
        let is_named = |report: &R| report.meta().name.as_ref().unwrap().starts_with(stem);
        eventually(&format!("a {} for {stem}", R::kind(&())), || {
            self.reports().into_iter().find(|report| is_named(report) && accept(report))
        })
    }

    /// Waits until both reports are ready.
    #[track_caller]
    pub fn ready(&self, stem: &str) -> ContainerSBOM {
        self.report::<PopularityReport>(stem, is_ready);
        self.report(stem, is_ready)
    }

    #[track_caller]
    pub fn failed(&self, stem: &str, reason: &str) -> ContainerSBOM {
        self.report(stem, |report: &ContainerSBOM| {
            let ready = condition::find(report.conditions(), condition::READY);
            ready.is_some_and(|ready| ready.status == "False" && ready.reason == reason)
        })
    }

    /// Returns values that change whenever any report is written.
    pub fn revisions(&self) -> Vec<Value> {
        let kinds = ["containersboms", "containersbomchunks", "popularityreports"];
        let all = kinds.into_iter().flat_map(|plural| self.list::<Value>(plural));
        all.map(|object| object["metadata"]["resourceVersion"].clone()).collect()
    }

    /// The notes of the Events with this reason.
    pub fn events(&self, reason: &str) -> Vec<String> {
        let events =
            self.list::<Value>("events").into_iter().filter(|event| event["reason"] == reason);
        events.map(|event| event["message"].as_str().unwrap().to_owned()).collect()
    }
}

pub fn is_ready(report: &impl Report) -> bool {
    condition::is_true(report.conditions(), condition::READY)
}

pub fn container_status(name: &str, image_id: &str) -> Value {
    json!({"name": name, "image": image_id, "imageID": image_id, "ready": true, "restartCount": 0})
}

/// Returns the metadata that makes a Pod belong to the Deployment `name`.
pub fn of_deployment(name: &str) -> Value {
    let owner = json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": format!("{name}-5d8f"),
        "uid": "1", "controller": true});
    json!({"metadata": {"labels": {"pod-template-hash": "5d8f"}, "ownerReferences": [owner]}})
}
