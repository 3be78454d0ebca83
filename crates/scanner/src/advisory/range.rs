//! Which versions of one package an advisory affects.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::rules::Order;

/// A boundary of a range, as OSV writes it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Introduced(String),
    Fixed(String),
    LastAffected(String),
    Limit(String),
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Versions {
    pub ranges: Vec<Vec<Event>>,
    /// Versions that are affected whatever the ranges say, one a line.
    pub listed: String,
}

impl Event {
    pub fn version(&self) -> &str {
        let (Self::Introduced(it) | Self::Fixed(it) | Self::LastAffected(it) | Self::Limit(it)) =
            self;
        it
    }

    pub fn version_mut(&mut self) -> &mut String {
        let (Self::Introduced(it) | Self::Fixed(it) | Self::LastAffected(it) | Self::Limit(it)) =
            self;
        it
    }

    pub fn opens(&self) -> bool {
        matches!(self, Self::Introduced(_))
    }
}

/// The range without a last stretch that has no end.
pub fn without_open_end(mut events: Vec<Event>) -> Vec<Event> {
    while events.pop_if(|event| event.opens()).is_some() {}
    events
}

impl Versions {
    pub fn contain(&self, order: &dyn Order, version: &str) -> bool {
        let mut listed = self.listed.lines();
        if self.ranges.is_empty() {
            return listed.any(|text| order.is_same(version, text));
        }
        self.ranges.iter().any(|events| is_within(events, order, version))
            || listed.any(|text| text == version)
    }

    /// The start of the stretch without an end, if only that makes `version` affected.
    pub fn open_start(&self, order: &dyn Order, version: &str) -> Option<&str> {
        let mut lasts = self.ranges.iter().filter_map(|events| events.last());
        let start = lasts.find(|last| last.opens() && !order.is_below(version, last.version()))?;
        let ranges = self.ranges.iter().cloned().map(without_open_end).collect();
        let closed = Self { ranges, listed: self.listed.clone() };
        (!closed.contain(order, version)).then(|| start.version())
    }

    pub fn fixes(&self) -> impl Iterator<Item = &str> {
        self.ranges.iter().flatten().filter_map(|event| match event {
            Event::Fixed(text) => Some(text.as_str()),
            _ => None,
        })
    }
}

/// Events come in any order. The nearest one at or below the version decides, and of two at the
/// same version the one written later.
fn is_within(events: &[Event], order: &dyn Order, version: &str) -> bool {
    let mut from_the_start = false;
    let mut below_a_limit = None;
    let mut nearest: Option<(&str, bool)> = None;
    for event in events {
        let (bound, is_passed): (_, fn(_) -> _) = match event {
            Event::Introduced(bound) if bound == "0" => {
                from_the_start = true;
                continue;
            }
            Event::Limit(bound) => {
                let below =
                    bound == "*" || order.compare(version, bound).is_none_or(Ordering::is_lt);
                *below_a_limit.get_or_insert(false) |= below;
                continue;
            }
            Event::Introduced(bound) | Event::Fixed(bound) => (bound, Ordering::is_ge),
            Event::LastAffected(bound) => (bound, Ordering::is_gt),
        };
        if order.compare(version, bound).is_some_and(is_passed)
            && nearest.is_none_or(|(it, _)| !order.is_below(bound, it))
        {
            nearest = Some((bound, event.opens()));
        }
    }
    below_a_limit != Some(false) && nearest.map_or(from_the_start, |(_, opens)| opens)
}
