//! Whatever happens, and in whatever order, every running image ends with a report.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;
use layerprint_scanner::image::Class;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::tests::{World, at, key, pod};
use super::{Action, Entry, Task};
use crate::api::{ContainerSBOM, PopularityReport, Report};
use crate::operator::failure::Failure;
use crate::operator::members::Members;
use crate::operator::{Key, RELEASE};

const IMAGES: u8 = 2;

/// The operator's workers and the API server. Nothing is planned unless the index asks for it.
struct Simulation {
    world: World,
    now: i64,
    queued: BTreeSet<Key>,
    timers: BTreeMap<Key, Timestamp>,
    scans: BTreeSet<Key>,
    /// The value says whether the stored report has results.
    stored: BTreeMap<Key, bool>,
}

impl Simulation {
    fn is_due(&mut self, key: &Key) -> bool {
        self.queued.extend(self.world.index.take_changed());
        let has_fired = self.timers.get(key).is_some_and(|&time| time <= at(self.now));
        self.queued.contains(key) || has_fired
    }

    /// `meanwhile` happens between the plan and its action.
    fn reconcile(&mut self, key: &Key, succeeds: bool, meanwhile: impl FnOnce(&mut Self)) {
        if !self.is_due(key) {
            return;
        }
        self.queued.remove(key);
        self.timers.remove(key);
        let plan = self.world.index.plan(key, &self.world.settings, at(self.now));
        self.scans.extend(plan.tasks.contains(&Task::Scan).then(|| key.clone()));
        self.timers.extend(plan.wake.map(|time| (key.clone(), time)));
        meanwhile(self);
        let (index, now) = (&mut self.world.index, at(self.now));
        let (Some(action), Some(name)) = (plan.action, index.report_name(key)) else { return };
        match action {
            _ if !succeeds => drop(self.queued.insert(key.clone())),
            Action::Delete => {
                self.delete(key);
                self.world.index.update(key, Entry::abandon);
            }
            Action::Write(update) => {
                // A final failure stands in for results, since it is stamped like them.
                let is_final = matches!(&update.outcome, Some(Err(it)) if it.class == Class::Final);
                let has_results = self.stored.entry(key.clone()).or_default();
                *has_results |= is_final;
                let mut sbom = report::<ContainerSBOM>(key, &name, *has_results);
                let mut popularity = report::<PopularityReport>(key, &name, *has_results);
                (*sbom.usage_mut(), *popularity.usage_mut()) =
                    (update.usage.clone(), update.usage.clone());
                sbom.usage_mut().former_workloads.clear();
                sbom.update_brief();
                popularity.usage_mut().former_workloads.clear();
                let status = popularity.status.get_or_insert_default();
                (status.pods, status.rank) = (update.pods, update.rank);
                index.apply_report(&sbom, now);
                index.apply_report(&popularity, now);
                index.update(key, |entry| entry.wrote(&update, now));
            }
        }
    }

    fn scan(&mut self, key: &Key, class: Class) {
        if self.scans.remove(key) {
            let is_needed = self.world.index.mine(key).is_some_and(|it| it.uses().next().is_some());
            let outcome = is_needed.then(|| Err(Failure::new("Test", class, "")));
            self.world.index.update(key, |entry| entry.finish_scan(outcome, at(self.now)));
        }
    }

    /// Deletes the reports, and tells the index as a watch that lists again would.
    fn delete(&mut self, key: &Key) {
        let gone = self.stored.remove(key).and_then(|_| self.world.index.report_name(key));
        let exists = |_: &str, name: &str| gone.as_deref() != Some(name);
        self.world.index.retain_reports::<ContainerSBOM>(None, exists);
        self.world.index.retain_reports::<PopularityReport>(None, exists);
    }
}

fn report<R: Report>(key: &Key, name: &str, has_results: bool) -> R {
    let mut report = R::blank(name, key.spec("app"));
    report.meta_mut().namespace = Some("shop".into());
    if has_results {
        report.set_made_by(RELEASE, "m");
    }
    report
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, ..Default::default() })]

    #[test]
    fn every_running_image_ends_with_a_report(
        retention in prop::sample::select(&[0, 40][..]),
        events in prop::collection::vec((0..16_u8, 0..IMAGES), 0..60),
    ) {
        let (queued, timers, scans, stored) = Default::default();
        let mut it = Simulation { world: World::new(), now: 0, queued, timers, scans, stored };
        it.world.settings.retention = Duration::from_secs(retention);
        let mut running = BTreeSet::new();
        for (event, image) in events {
            let (key, name, now) = (key(image), image.to_string(), at(it.now));
            let mut start = |it: &mut Simulation| {
                it.world.index.apply_pod(&pod(&name, image, "a"), now);
                running.insert(key.clone());
            };
            match event {
                0 | 1 => start(&mut it),
                2 => it.reconcile(&key, true, start),
                3 | 4 => {
                    it.world.index.remove_pod("shop", &name, now);
                    running.remove(&key);
                }
                5..=8 => it.reconcile(&key, event != 8, |_| {}),
                9 => it.scan(&key, Class::Final),
                10 => it.scan(&key, Class::Retry),
                11 => it.delete(&key),
                12 => it.world.index.set_members([Members::default(), Members::new("me", [])][usize::from(image)].clone()),
                _ => it.now += 20,
            }
        }
        if it.world.index.members().count() == 0 {
            it.world.index.set_members(Members::new("me", []));
        }
        for key in (0..IMAGES).map(key).cycle().take(40) {
            it.now += 100;
            it.reconcile(&key, true, |_| {});
            it.scan(&key, Class::Final);
        }
        for key in running {
            prop_assert_eq!(it.stored.get(&key), Some(&true));
            prop_assert!(!it.is_due(&key), "{} never comes to rest", key);
        }
    }
}
