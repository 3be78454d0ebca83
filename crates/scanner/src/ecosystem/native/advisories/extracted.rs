//! The bounds that OSV extracts from a CVE before it looks up their commits.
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

/// The parts of a CVE that bounds are taken from, the most reliable first.
const SOURCES: [&str; 3] = ["AFFECTED_FIELD", "CPE_RANGE", "DESCRIPTION"];
/// The shortest abbreviation of a commit's hash.
const HASH_DIGITS: usize = 7;

/// The record has `extracted_events` of another shape than those known here.
pub struct UnknownShape;

#[derive(Deserialize)]
struct Specific {
    #[serde(alias = "versions")]
    extracted_events: Option<Value>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Shape {
    Flat(Vec<Event>),
    Grouped(Vec<Group>),
}

/// `source` and `cpe` are each a text or a list of texts.
#[derive(Default, Deserialize)]
struct Group {
    range: Vec<Event>,
    #[serde(default)]
    source: Value,
    #[serde(default)]
    cpe: Value,
}

/// The affected versions of `project`, by the most reliable source that gives any.
pub fn ranges(project: &Project, range: &osv::Range<'_>) -> Result<Vec<Vec<Event>>, UnknownShape> {
    let specific = range.database_specific.read::<Specific>();
    let Some(json) = specific.and_then(|it| it.extracted_events) else { return Ok(Vec::new()) };
    let mut groups = match Shape::deserialize(json).map_err(|_| UnknownShape)? {
        Shape::Flat(range) => vec![Group { range, ..Group::default() }],
        Shape::Grouped(groups) => groups,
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
    let stretches = groups.iter().flat_map(|group| {
        let stretches = group.range.chunk_by(|_, next| !next.opens());
        let stretches = stretches.filter(|it| it[0].opens() && (it.len() > 1 || !has_end));
        stretches.filter_map(|it| Some((group.rank(), as_versions(project, it)?)))
    });
    let best = stretches.min_set_by_key(|&(rank, _)| rank);
    Ok(by_release_line(best.into_iter().map(|(_, events)| events).collect()))
}

impl Group {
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

/// `None` if some bound is no version.
fn as_versions(project: &Project, events: &[Event]) -> Option<Vec<Event>> {
    let mut events = events.to_vec();
    for bound in events.iter_mut().map(Event::version_mut) {
        let is_hash = bound.len() >= HASH_DIGITS && bound.chars().all(|c| c.is_ascii_hexdigit());
        *bound = project.version_of_tag(bound, false).filter(|_| !is_hash)?.replace('_', ".");
    }
    Some(events)
}

/// Several fixes of ranges that each start at zero are the fixes of several release lines. Their
/// union would call each of them but the last affected.
fn by_release_line(stretches: Vec<Vec<Event>>) -> Vec<Vec<Event>> {
    let (from_zero, mut ranges): (Vec<_>, Vec<_>) =
        stretches.into_iter().partition(|events| events[0].version() == "0");
    let ends = from_zero.iter().flatten().filter(|event| matches!(event, Event::Fixed(_)));
    let fixes: Vec<_> = ends.map(Event::version).unique().collect();
    let mut versions = Versions { ranges: from_zero.clone(), listed: String::new() };
    versions.exclude_backports(&Git, &fixes);
    ranges.extend(versions.ranges);
    ranges
}
