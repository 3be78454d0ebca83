//! Tests the index and its plans with a simulated clock and cluster.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use layerprint_scanner::image::Class;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::{Action, Index, Indexed, Plan, PlanSettings, Task, Update};
use crate::api::{ContainerSBOM, PopularityReport};
use crate::operator::failure::Failure;
use crate::operator::members::Members;
use crate::operator::pod::Pod;
use crate::operator::{Key, RELEASE, WatchScope};

pub fn at(seconds: i64) -> Timestamp {
    Timestamp::from_second(1_800_000_000 + seconds).unwrap()
}

pub fn key(image: u8) -> Key {
    Key { namespace: "shop".into(), digest: format!("sha256:{image:064}").into(), platform: None }
}

pub fn pod(name: &str, image: u8, secret: &str) -> Pod {
    let containers =
        [json!({"name": "main", "image": "app", "imageID": format!("app@{}", key(image).digest)})];
    let pod = json!({"metadata": {"namespace": "shop", "name": name},
        "spec": {"nodeName": "node", "containers": containers, "imagePullSecrets": [{"name": secret}]},
        "status": {"containerStatuses": containers}});
    serde_json::from_value(pod).unwrap()
}

/// An index with its settings, and the revision that the next stored report gets.
pub struct World {
    pub index: Index,
    pub settings: PlanSettings,
    revision: u32,
}

impl World {
    pub fn new() -> Self {
        let mut index = Index::new(&WatchScope::Cluster, &[], &[]);
        index.set_members(Members::new("me", []));
        let (retention, usage_interval) = (Duration::from_secs(1000), Duration::from_secs(30));
        let settings = PlanSettings {
            model: Some("m".into()),
            estimators: Some("m".into()),
            retention,
            usage_interval,
            ..PlanSettings::default()
        };
        Self { index, settings, revision: 0 }
    }

    /// Makes a world with one Pod of image 1, whose reports are up to date.
    fn reported() -> Self {
        let mut world = Self::new();
        world.index.apply_pod(&pod("web", 1, "a"), at(0));
        assert_eq!(world.plan(0).tasks, [Task::Scan]);
        let failure = Failure::new("Test", Class::Final, "stamped like a success");
        world.index.update(&key(1), |entry| entry.finish_scan(Some(Err(failure)), at(0)));
        world.write(0);
        world
    }

    fn plan(&mut self, seconds: i64) -> Plan {
        self.index.plan(&key(1), &self.settings, at(seconds))
    }

    /// Stores the update that must be due.
    #[track_caller]
    fn write(&mut self, seconds: i64) -> Update {
        let Some(Action::Write(update)) = self.plan(seconds).action else {
            panic!("no write is due")
        };
        let mut sbom = self.report::<ContainerSBOM>(&update);
        sbom.update_brief();
        self.index.apply_report(&sbom, at(seconds));
        let mut popularity = self.report::<PopularityReport>(&update);
        let status = popularity.status.get_or_insert_default();
        (status.pods, status.rank) = (update.pods, update.rank);
        self.index.apply_report(&popularity, at(seconds));
        self.index.update(&key(1), |entry| entry.wrote(&update, at(seconds)));
        self.revision += 1;
        *update
    }

    fn report<R: Indexed>(&self, update: &Update) -> R {
        let mut report = R::blank(&self.index.report_name(&key(1)).unwrap(), key(1).spec("app"));
        report.meta_mut().namespace = Some("shop".into());
        report.meta_mut().resource_version = Some(self.revision.to_string());
        report.usage_mut().clone_from(&update.usage);
        report.set_made_by(RELEASE, "m");
        report
    }

    fn is_idle(&mut self, seconds: i64) -> bool {
        let plan = self.plan(seconds);
        plan.action.is_none() && plan.tasks.is_empty()
    }
}

#[test]
fn reports_are_kept_for_the_retention_after_their_last_pod_and_then_deleted() {
    let mut world = World::reported();
    assert!(world.is_idle(5000));
    world.index.remove_pod("shop", "web", at(5000));
    assert!(world.is_idle(5000));
    assert_eq!(world.write(5001).usage.last_seen.unwrap().0, at(5000));
    assert_eq!(world.plan(5002).wake, Some(at(6000)));
    assert!(matches!(world.plan(6000).action, Some(Action::Delete)));
}

#[test]
fn nothing_is_planned_while_a_watch_of_the_same_namespace_is_listing() {
    let mut world = World::reported();
    let [own, other] =
        ["shop", "other"].map(|namespace| ("pods".to_owned(), Some(namespace.to_owned())));
    world.index.begin_listing(other);
    world.index.begin_listing(own.clone());
    world.index.retain_pods(Some("shop"), |_, _| false, at(10));
    assert!(world.is_idle(9000) && world.is_idle(9001));
    world.index.take_changed();
    world.index.end_listing(&own);
    assert!(world.index.take_changed().contains(&key(1)));
    assert!(world.is_idle(9002) && !world.write(9003).usage.running);
}

#[test]
fn usage_is_written_at_most_once_an_interval() {
    let mut world = World::reported();
    let mut written = Vec::new();
    for second in 1..=100 {
        world.index.apply_pod(&pod(&format!("web-{second}"), 1, "a"), at(second));
        if !world.is_idle(second) {
            written.push(world.write(second).pods);
        }
    }
    assert_eq!(written, [3, 33, 63, 93]);
}

#[test]
fn a_late_watch_event_does_not_undo_a_write() {
    let mut world = World::reported();
    world.index.apply_pod(&pod("second", 1, "a"), at(1));
    world.plan(1);
    let mut update = world.write(2);
    (world.revision, update.usage.running) = (0, false);
    world.index.apply_report(&world.report::<ContainerSBOM>(&update), at(2));
    assert!(world.is_idle(100) && world.is_idle(200));
}

#[test]
fn a_new_model_has_images_scanned_again_but_one_that_has_not_loaded_does_not() {
    let mut world = World::reported();
    world.settings.model = None;
    assert!(world.is_idle(1));
    world.settings.model = Some("new".into());
    assert_eq!(world.plan(2).tasks, [Task::Scan]);
}

#[test]
fn a_failure_waits_as_long_as_it_must_unless_a_pod_brings_another_secret() {
    let mut world = World::reported();
    world.plan(1);
    world.settings.model = Some("new".into());
    world.plan(1);
    let failure = Failure::new("RateLimited", Class::Wait(Duration::from_secs(90)), "");
    world.index.update(&key(1), |entry| entry.finish_scan(Some(Err(failure)), at(1)));
    world.write(1);
    assert_eq!(world.plan(2).wake, Some(at(91)));
    world.index.apply_pod(&pod("same", 1, "a"), at(3));
    assert_eq!(world.plan(3).tasks, []);
    world.index.apply_pod(&pod("other", 1, "b"), at(3));
    assert_eq!(world.plan(3).tasks, [Task::Scan]);
}

#[test]
fn a_pod_seen_before_its_node_counts_only_for_the_nodes_platform_even_after_the_node_goes() {
    let mut world = World::new();
    world.index.apply_pod(&pod("web", 1, "a"), at(0));
    world.index.apply_node("node", "linux/arm64", at(0));
    assert!(world.is_idle(0));
    world.index.retain_nodes(|_| false);
    world.index.apply_pod(&pod("web", 1, "a"), at(1));
    let platforms: Vec<_> = world.index.entries.keys().map(|key| key.platform.as_deref()).collect();
    assert_eq!(platforms, [Some("linux/arm64")]);
}

#[test]
fn digests_that_begin_alike_get_different_names() {
    let mut world = World::reported();
    world.index.apply_pod(&pod("other", 2, "a"), at(1));
    assert_eq!(key(1).readable_name("app"), key(2).readable_name("app"));
    assert_ne!(world.index.report_name(&key(1)), world.index.report_name(&key(2)));
}

#[test]
fn a_standby_forgets_a_departed_pod_that_nobody_reported() {
    let mut world = World::new();
    world.index.set_members(Members::default());
    world.index.apply_pod(&pod("job", 1, "a"), at(0));
    world.index.remove_pod("shop", "job", at(1));
    assert_eq!(world.plan(2).wake, Some(at(3601)));
    assert!(world.is_idle(3601) && world.index.entries.is_empty());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_history_counts_the_pods_that_remain(events in prop::collection::vec((0..6_u8, 0..6_u8, 0..3_u8), 0..60)) {
        let (mut index, mut pods, mut is_selected) = (Index::new(&WatchScope::Selected("scan".into()), &[], &[]), BTreeMap::new(), false);
        for (event, name, image) in events {
            let name = name.to_string();
            match event {
                0 => {
                    index.remove_pod("shop", &name, at(0));
                    pods.remove(&name);
                }
                1 => {
                    is_selected = !is_selected;
                    index.select_namespace("shop", at(0));
                    index.retain_namespaces(|_| is_selected, at(0));
                }
                2 => index.apply_node("node", "linux/amd64", at(0)),
                _ => {
                    index.apply_pod(&pod(&name, image, "a"), at(0));
                    pods.insert(name, image);
                }
            }
        }
        for image in 0..3 {
            let entries = index.entries.iter().filter(|(other, _)| other.digest == key(image).digest);
            let counted: u32 = entries.map(|(_, entry)| entry.running_pods()).sum();
            prop_assert_eq!(counted as usize, pods.values().filter(|&&run| is_selected && run == image).count());
        }
    }
}

#[test]
fn a_restarted_container_leaves_what_was_observed_of_its_sibling() {
    let id = |number: u8| format!("{number:064}");
    let pod_of = |ids: [u8; 2]| {
        let container = |(name, number)| {
            json!({"name": name, "image": "app", "imageID": format!("app@{}", key(1).digest),
                "containerID": format!("containerd://{}", id(number)),
                "state": {"running": {"startedAt": at(0)}}})
        };
        let containers = [("main", ids[0]), ("sidecar", ids[1])].map(container);
        let pod = json!({"metadata": {"namespace": "shop", "name": "web"},
            "spec": {"nodeName": "node", "containers": containers},
            "status": {"containerStatuses": containers}});
        serde_json::from_value::<Pod>(pod).unwrap()
    };
    let mut index = World::new().index.with_agents(true);
    index.apply_pod(&pod_of([1, 2]), at(0));
    for number in [1, 2] {
        index.update(&key(1), |entry| entry.containers.observe(&id(number), b"seen", at(1)));
    }
    index.apply_pod(&pod_of([1, 3]), at(2));
    let assigned = index.assign(&"node".into(), 0, at(3)).into_iter();
    let held: BTreeMap<_, _> = assigned.map(|it| (it.id, it.held.is_some())).collect();
    assert_eq!(held, [(id(1), true), (id(3), false)].into());
}
