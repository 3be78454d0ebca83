//! Feeds the operator's index a cluster at Kubernetes' limit, without an API server.
//!
//! It takes the number of Pods, and prints JSON. `benches/scale.py` runs it.

use std::time::{Duration, Instant};

use anyhow::Context;
use jiff::Timestamp;
use layerprint_kubernetes::api::{ContainerSBOM, ImageSpec, PopularityReport, Report};
use layerprint_kubernetes::operator::{Index, Members, PlanSettings, Pod, WatchScope};
use serde_json::json;

/// The cluster has the same proportions as the one in `benches/scale.py`.
const REPLICAS: usize = 5;
const DEPLOYMENTS_PER_NAMESPACE: usize = 10;
const NAMESPACES_PER_IMAGE: usize = 4;
const PODS_PER_NODE: usize = 100;

struct Cluster {
    pods: usize,
}

impl Cluster {
    fn image(&self, deployment: usize) -> ImageSpec {
        let number = deployment % (self.pods / REPLICAS / NAMESPACES_PER_IMAGE);
        ImageSpec {
            image: format!("registry.example/team/app-{number}:1.0"),
            digest: format!("sha256:{number:012x}{:052}", 0),
            node_platform: Some("linux/amd64".into()),
        }
    }

    fn pod(&self, number: usize) -> anyhow::Result<Pod> {
        let deployment = number / REPLICAS;
        let ImageSpec { image, digest, .. } = self.image(deployment);
        let owner = json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "uid": "1",
            "name": format!("app-{deployment}-5d8f"), "controller": true});
        let containers =
            [json!({"name": "main", "image": image, "imageID": format!("{image}@{digest}")})];
        Ok(serde_json::from_value(json!({
            "metadata": {"namespace": namespace(deployment), "name": format!("app-{deployment}-5d8f-{number}"),
                "labels": {"pod-template-hash": "5d8f", "team": "shop"}, "ownerReferences": [owner]},
            "spec": {"nodeName": format!("node-{}", number / PODS_PER_NODE), "containers": containers},
            "status": {"phase": "Running", "containerStatuses": containers},
        }))?)
    }

    fn report<R: Report>(&self, deployment: usize) -> R {
        let mut report =
            R::blank(&format!("app-{deployment}-3f2a9c1b07de"), self.image(deployment));
        report.meta_mut().namespace = Some(namespace(deployment));
        report.set_made_by(env!("CARGO_PKG_VERSION"), "88bb7767");
        report
    }
}

fn namespace(deployment: usize) -> String {
    format!("team-{}", deployment / DEPLOYMENTS_PER_NAMESPACE)
}

/// Plans for whatever has changed, as the workers would, and returns the number of plans.
fn plan_all(index: &mut Index, now: Timestamp) -> usize {
    let (rules, mut keys) = (PlanSettings::default(), index.take_changed());
    keys.sort();
    keys.dedup();
    for key in &keys {
        if !key.is_namespace() {
            index.plan(key, &rules, now);
        }
        index.plan_namespace(&key.namespace, &rules, now);
    }
    keys.len()
}

fn resident_kibibytes() -> anyhow::Result<u64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).context("no VmRSS")?;
    Ok(line.trim().trim_end_matches(" kB").parse()?)
}

fn main() -> anyhow::Result<()> {
    let cluster = Cluster { pods: std::env::args().nth(1).context("how many Pods?")?.parse()? };
    let (now, empty, mut filing) = (Timestamp::now(), resident_kibibytes()?, Duration::ZERO);
    let mut index = Index::new(&WatchScope::Cluster, &[], &["team".into()]);
    index.set_members(Members::new("only", []));
    for node in 0..=cluster.pods / PODS_PER_NODE {
        index.apply_node(&format!("node-{node}"), "linux/amd64", now);
    }
    for number in 0..cluster.pods {
        let (pod, start) = (cluster.pod(number)?, Instant::now());
        index.apply_pod(&pod, now);
        filing += start.elapsed();
        index.take_changed();
    }
    for deployment in 0..cluster.pods / REPLICAS {
        index.apply_report(&cluster.report::<ContainerSBOM>(deployment), now);
        index.apply_report(&cluster.report::<PopularityReport>(deployment), now);
    }
    let start = Instant::now();
    let images = plan_all(&mut index, now);
    let (planning, memory) = (start.elapsed(), resident_kibibytes()? - empty);
    let result = json!({"images": images, "kibibytes": memory,
        "filingSeconds": filing.as_secs_f64(), "planningSeconds": planning.as_secs_f64()});
    println!("{result}");
    Ok(())
}
