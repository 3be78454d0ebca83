//! The version bounds that OSV extracts from a CVE before it looks up their commits.
//!
//! `extracted_events` is a list of groups, each with a range and where in the CVE it stood. Older
//! records have the events of all ranges in one list.

use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;

use super::git::Git;
use super::projects::Project;
use crate::advisory::osv;
use crate::advisory::range::{Event, Versions};

/// Bounds are taken from these parts of a CVE. The most reliable comes first.
const SOURCES: [&str; 3] = ["AFFECTED_FIELD", "CPE_RANGE", "DESCRIPTION"];
/// A commit's hash is abbreviated to no fewer digits than this.
const MIN_HASH_DIGITS: usize = 7;

/// The record has `extracted_events` of another shape than those known here.
pub struct UnknownShape;

#[derive(Deserialize)]
struct DatabaseSpecific {
    #[serde(alias = "versions")]
    extracted_events: Option<Value>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum ExtractedEvents {
    Flat(Vec<Event>),
    Grouped(Vec<EventGroup>),
}

/// A range and where the CVE states it. `source` and `cpe` are each a string or a list of strings.
#[derive(Default, Deserialize)]
struct EventGroup {
    range: Vec<Event>,
    #[serde(default)]
    source: Value,
    #[serde(default)]
    cpe: Value,
}

/// Returns the affected versions of `project`, from the most reliable source that gives any.
pub fn ranges(project: &Project, range: &osv::Range<'_>) -> Result<Vec<Vec<Event>>, UnknownShape> {
    let specific = range.database_specific.read::<DatabaseSpecific>();
    let Some(json) = specific.and_then(|it| it.extracted_events) else { return Ok(Vec::new()) };
    let mut groups = match ExtractedEvents::deserialize(json).map_err(|_| UnknownShape)? {
        ExtractedEvents::Flat(range) => vec![EventGroup { range, ..EventGroup::default() }],
        ExtractedEvents::Grouped(groups) => groups,
    };
    // A CVE also lists the versions of the systems and products that contain the project.
    let product = project.cpe.split_once(':').map_or("", |(_, product)| product);
    let is_own = |cpe: &str| cpe.split(':').nth(4).is_some_and(|it| it.contains(product));
    let names_project = groups.iter().any(|group| texts(&group.cpe).any(is_own));
    let applies =
        |cpe: &str| if names_project { is_own(cpe) } else { cpe.starts_with("cpe:2.3:a:") };
    groups.retain(|group| texts(&group.cpe).next().is_none() || texts(&group.cpe).any(applies));

    // The fix may be known as a commit alone, and the tags then say where the range ends.
    let has_end = !range.events.iter().all(Event::opens);
    let intervals = groups.iter().flat_map(|group| {
        let intervals = group.range.chunk_by(|_, next| !next.opens());
        let intervals = intervals.filter(|it| it[0].opens() && (it.len() > 1 || !has_end));
        intervals.filter_map(|it| Some((group.rank(), as_versions(project, it)?)))
    });
    let best = intervals.min_set_by_key(|&(rank, _)| rank);
    Ok(by_release_line(best.into_iter().map(|(_, events)| events).collect()))
}

impl EventGroup {
    fn rank(&self) -> usize {
        let is_stated = |source: &&str| texts(&self.source).contains(source);
        SOURCES.iter().position(is_stated).unwrap_or(SOURCES.len())
    }
}

fn texts(value: &Value) -> impl Iterator<Item = &str> {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
        .iter()
        .filter_map(Value::as_str)
}

/// Converts each bound from a tag to a version. Returns `None` if a bound is not a version.
fn as_versions(project: &Project, events: &[Event]) -> Option<Vec<Event>> {
    let mut events = events.to_vec();
    for bound in events.iter_mut().map(Event::version_mut) {
        let is_hash =
            bound.len() >= MIN_HASH_DIGITS && bound.chars().all(|c| c.is_ascii_hexdigit());
        *bound = project.version_of_tag(bound, false).filter(|_| !is_hash)?.replace('_', ".");
    }
    Some(events)
}

/// Treats ranges that all start at zero as the fixes of separate release lines. Their plain union
/// would count every fix but the last as affected.
fn by_release_line(intervals: Vec<Vec<Event>>) -> Vec<Vec<Event>> {
    let (from_zero, mut ranges): (Vec<_>, Vec<_>) =
        intervals.into_iter().partition(|events| events[0].version() == "0");
    let ends = from_zero.iter().flatten().filter(|event| matches!(event, Event::Fixed(_)));
    let fixes: Vec<_> = ends.map(Event::version).unique().collect();
    let mut versions = Versions { ranges: from_zero.clone(), listed: String::new() };
    versions.exclude_backports(&Git, &fixes);
    ranges.extend(versions.ranges);
    ranges
}
