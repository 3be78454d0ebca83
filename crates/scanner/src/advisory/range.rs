//! Which versions of one package an advisory affects.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::rules::Order;
use crate::inventory::VersionRange;

/// A boundary of a range, as OSV writes it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Introduced(String),
    Fixed(String),
    LastAffected(String),
    Limit(String),
}

/// A set of versions, given as ranges and as a list.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Versions {
    pub ranges: Vec<Vec<Event>>,
    /// These versions, one on each line, are affected whatever the ranges say.
    pub listed: String,
}

/// How far a package's possible versions reach beyond the lowest one.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Extent {
    Exact,
    Below(String),
    Unbounded,
}

impl Extent {
    pub fn of(range: &VersionRange) -> Self {
        range.below.clone().map_or(Self::Unbounded, Self::Below)
    }

    /// Whether `version` is above `start` and before the end.
    fn reaches(&self, order: &dyn Order, start: &str, version: &str) -> bool {
        match self {
            Self::Exact => false,
            Self::Below(end) if order.compare(version, end).is_some_and(Ordering::is_ge) => false,
            Self::Below(_) | Self::Unbounded => order.is_below(start, version),
        }
    }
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

/// Removes the last interval of a range if it has no end.
fn without_open_end(mut events: Vec<Event>) -> Vec<Event> {
    while events.pop_if(|event| event.opens()).is_some() {}
    events
}

impl Versions {
    /// Returns the set of all versions.
    pub fn all() -> Self {
        Self { ranges: vec![vec![Event::Introduced("0".into())]], listed: String::new() }
    }

    /// Returns the versions from `start` on, up to but without `fix`.
    pub fn between(start: &str, fix: &str) -> Self {
        let events = vec![Event::Introduced(start.into()), Event::Fixed(fix.into())];
        Self { ranges: vec![events], listed: String::new() }
    }

    /// Removes the versions that backports to older release lines have fixed. Each of `backports`
    /// holds up to the first line that has a later fix of its own: 1.2.5 until 1.3 if 1.4.1 is a
    /// fix, and until 2 if the next one is 2.0.3.
    pub fn exclude_backports(&mut self, order: &dyn Order, backports: &[&str]) {
        let fixes: Vec<_> = self.fixes().chain(backports.iter().copied()).collect();
        let fixed_intervals = backports.iter().filter_map(|&backport| {
            let later = fixes.iter().copied().filter(|fix| order.is_below(backport, fix));
            let next = later.reduce(|a, b| if order.is_below(b, a) { b } else { a })?;
            Some((backport.to_owned(), next_line(backport, next)?))
        });
        let fixed_intervals: Vec<_> = fixed_intervals.collect();
        for events in &mut self.ranges {
            let mut added = Vec::new();
            for (backport, line) in
                fixed_intervals.iter().filter(|it| is_within(events, order, &it.0))
            {
                added.extend(
                    is_within(events, order, line).then(|| Event::Introduced(line.clone())),
                );
                added.push(Event::Fixed(backport.clone()));
            }
            // The range's own events go last, because the later of two at one version decides.
            added.sort_by_key(|event| !event.opens());
            events.splice(..0, added);
        }
    }

    pub fn contain(&self, order: &dyn Order, version: &str) -> bool {
        let mut listed = self.listed.lines();
        if self.ranges.is_empty() {
            return listed.any(|text| order.is_same(version, text));
        }
        self.ranges.iter().any(|events| is_within(events, order, version))
            || listed.any(|text| text == version)
    }

    /// Whether these versions include any of those of `extent` from `start` on.
    pub fn overlap(&self, order: &dyn Order, start: &str, extent: &Extent) -> bool {
        self.contain(order, start) || self.later_starts(order, start, extent).next().is_some()
    }

    /// Returns the versions of `extent` above `start` that are listed, or begin an interval.
    pub fn later_starts<'a>(
        &'a self,
        order: &dyn Order,
        start: &str,
        extent: &Extent,
    ) -> impl Iterator<Item = &'a str> {
        let opening = self.ranges.iter().flatten().filter(|it| it.opens()).map(Event::version);
        let starts = (*extent != Extent::Exact).then(|| opening.chain(self.listed.lines()));
        starts.into_iter().flatten().filter(move |version| extent.reaches(order, start, version))
    }

    /// Whether one of the ranges includes all the versions of `extent` from `start` on.
    pub fn cover(&self, order: &dyn Order, start: &str, extent: &Extent) -> bool {
        let ends_early = |event: &Event| match event {
            Event::Introduced(_) => false,
            Event::LastAffected(last)
                if order.compare(start, last).is_some_and(Ordering::is_eq) =>
            {
                true
            }
            _ => extent.reaches(order, start, event.version()),
        };
        let mut ranges = self.ranges.iter();
        ranges.any(|events| is_within(events, order, start) && !events.iter().any(ends_early))
    }

    /// Returns the start of the interval without an end, if only that makes `version` affected.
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

/// Returns the first version of the release line after that of `version`. The line ends with the
/// first component in which `version` and `later` differ.
fn next_line(version: &str, later: &str) -> Option<String> {
    let mut parts: Vec<_> = version.split('.').collect();
    let shared =
        parts.iter().zip(later.split('.')).take_while(|(own, other)| *own == other).count();
    let next = (parts.get(shared)?.parse::<u64>().ok()?.checked_add(1)?).to_string();
    parts.truncate(shared);
    parts.push(&next);
    Some(parts.join("."))
}

/// Whether the range contains `version`. Events come in any order: the nearest one at or below the
/// version decides, and the later one wins a tie.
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
