//! Tests the schedule with a simulated clock.

use std::collections::BTreeSet;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tokio::time::Instant;

use super::schedule::{SPARE_AFTER, Schedule, TIME_SLICE, WorkResult};
use crate::operator::key::Key;

const BACKOFF: Duration = Duration::from_secs(30);
const HOUR: Duration = Duration::from_hours(1);

/// Makes a key whose namespace is the first letter of `text`.
fn key(text: &str) -> Key {
    Key { namespace: text[..1].into(), digest: text.into(), platform: None }
}

fn schedule(workers: usize, keys: &[&str]) -> (Schedule, Instant) {
    let mut schedule = Schedule::new(workers, BACKOFF);
    for text in keys {
        schedule.push(key(text));
    }
    (schedule, Instant::now())
}

fn take_all(schedule: &mut Schedule, now: Instant) -> Vec<String> {
    std::iter::from_fn(|| schedule.pop(now)).map(|key| key.digest.to_string()).collect()
}

#[test]
fn namespaces_take_turns_and_none_gets_every_worker() {
    let (mut schedule, now) = schedule(3, &["a1", "a2", "a3", "a1", "b1"]);
    assert_eq!(take_all(&mut schedule, now), ["a1", "b1", "a2"]);
    schedule.finish(key("b1"), WorkResult::Done, now);
    assert_eq!(schedule.pop(now), None);
    schedule.finish(key("a1"), WorkResult::Done, now);
    assert_eq!(take_all(&mut schedule, now), ["a3"]);
}

#[test]
fn a_key_pushed_during_its_work_comes_back_once_afterwards() {
    let (mut schedule, now) = schedule(3, &["a1"]);
    assert_eq!(take_all(&mut schedule, now), ["a1"]);
    (0..100).for_each(|_| schedule.push(key("a1")));
    assert_eq!((schedule.pop(now), schedule.load()), (None, (1, 1)));
    schedule.finish(key("a1"), WorkResult::Done, now);
    assert_eq!(take_all(&mut schedule, now), ["a1"]);
}

#[test]
fn a_push_waits_for_a_retry_but_not_for_a_timer_that_the_retry_sets() {
    let (mut schedule, now) = schedule(1, &["a1"]);
    take_all(&mut schedule, now);
    schedule.finish(key("a1"), WorkResult::Failed, now);
    schedule.push(key("a1"));
    assert_eq!(schedule.pop(now), None);

    let now = now + BACKOFF;
    assert_eq!(take_all(&mut schedule, now), ["a1"]);
    schedule.push_at(key("a1"), now + HOUR);
    schedule.push(key("a1"));
    schedule.finish(key("a1"), WorkResult::Done, now);
    assert_eq!(take_all(&mut schedule, now), ["a1"]);
}

#[test]
fn slow_work_leaves_the_spare_worker_to_newcomers_and_then_the_latest_yields() {
    let (mut schedule, now) = schedule(2, &["a1", "a2", "b1", "c1", "d1"]);
    schedule.has_spare = true;
    assert_eq!(take_all(&mut schedule, now), ["a1", "b1"]);
    let now = schedule.next_chance(now).unwrap();
    assert_eq!(take_all(&mut schedule, now), ["c1"]);

    let yielding = |schedule: &Schedule, now| {
        ["a1", "b1", "c1", "d1"].into_iter().find(|text| schedule.must_yield(&key(text), now))
    };
    assert_eq!(yielding(&schedule, now + SPARE_AFTER), None);
    let now = now + TIME_SLICE;
    assert_eq!(yielding(&schedule, now), Some("c1"));
    schedule.finish(key("c1"), WorkResult::Yielded, now);
    assert_eq!(take_all(&mut schedule, now), ["d1"]);
    assert_eq!(yielding(&schedule, now + HOUR), None);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn whatever_the_order_a_push_is_served_within_one_backoff_and_nothing_is_left_behind(
        workers in 1..4_usize,
        events in prop::collection::vec((0..9_u8, "[abc][12]"), 0..80),
    ) {
        let (mut schedule, mut now) = schedule(workers, &[]);
        schedule.has_spare = true;
        let (mut owed, mut active) = (BTreeSet::new(), BTreeSet::new());
        for (event, text) in events {
            let key = key(&text);
            match event {
                0 | 1 => {
                    owed.insert(key.clone());
                    schedule.push(key);
                }
                2 => schedule.push_at(key, now + 100 * HOUR),
                3 => now += BACKOFF / 3,
                4 | 5 => if let Some(key) = schedule.pop(now) {
                    owed.remove(&key);
                    prop_assert!(active.insert(key) && active.len() <= workers + 1);
                },
                _ => if active.remove(&key) {
                    let ending = [WorkResult::Done, WorkResult::Failed, WorkResult::Yielded][usize::from(event - 6)];
                    owed.extend((ending != WorkResult::Done).then(|| key.clone()));
                    schedule.finish(key, ending, now);
                },
            }
        }
        for key in active {
            schedule.finish(key, WorkResult::Done, now);
        }
        for wait in [BACKOFF, 200 * HOUR] {
            while let Some(key) = schedule.pop(now + wait) {
                owed.remove(&key);
                schedule.finish(key, WorkResult::Done, now + wait);
            }
            prop_assert!(owed.is_empty(), "{owed:?}");
        }
        prop_assert!(schedule.is_empty(), "{schedule:?}");
    }
}
