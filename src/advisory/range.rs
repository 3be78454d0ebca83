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

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Versions {
    pub ranges: Vec<Vec<Event>>,
    /// Versions that are affected whatever the ranges say, one a line.
    pub listed: String,
}

/// A version that has a place in its order.
pub struct Candidate<'a> {
    pub order: &'a dyn Order,
    pub text: &'a str,
}

impl<'a> Candidate<'a> {
    pub fn new(order: &'a dyn Order, text: &'a str) -> Option<Self> {
        order.compare(text, text).map(|_| Self { order, text })
    }

    pub fn is(&self, wanted: Ordering, other: &str) -> bool {
        self.order.compare(self.text, other) == Some(wanted)
    }
}

impl Versions {
    pub fn contain(&self, candidate: &Candidate) -> bool {
        let mut listed = self.listed.lines();
        if self.ranges.is_empty() {
            return listed.any(|text| candidate.is(Ordering::Equal, text));
        }
        self.ranges.iter().any(|events| is_within(events, candidate))
            || listed.any(|text| text == candidate.text)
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
fn is_within(events: &[Event], candidate: &Candidate) -> bool {
    let Candidate { order, text: version } = *candidate;
    let mut from_the_start = false;
    let mut below_a_limit = None;
    let mut nearest: Option<(&str, bool)> = None;
    for event in events {
        let (text, opens) = match event {
            Event::Introduced(text) if text == "0" => {
                from_the_start = true;
                continue;
            }
            Event::Limit(text) => {
                let below = text == "*" || order.compare(version, text).is_none_or(Ordering::is_lt);
                *below_a_limit.get_or_insert(false) |= below;
                continue;
            }
            Event::Fixed(text) if !order.can_upgrade(version, text) => return false,
            Event::Introduced(text) => (text, true),
            Event::Fixed(text) | Event::LastAffected(text) => (text, false),
        };
        let Some(place) = order.compare(version, text) else { continue };
        let passed = place.is_gt() || place.is_eq() && !matches!(event, Event::LastAffected(_));
        if passed
            && nearest.is_none_or(|(it, _)| order.compare(it, text) != Some(Ordering::Greater))
        {
            nearest = Some((text, opens));
        }
    }
    below_a_limit != Some(false) && nearest.map_or(from_the_start, |(_, opens)| opens)
}
