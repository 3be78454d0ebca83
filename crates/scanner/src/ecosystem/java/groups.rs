//! Finds the Maven group of an archive that has no POM.
//!
//! A name only suggests a group, since other projects call their plugins `kafka-...` or
//! `spring-...` too. The archive's classes must confirm it.

use std::sync::LazyLock;

use super::classes::Digest;
use crate::ecosystem::data;

/// Each row has a group, its artifacts' names and the folders of their classes.
static GROUPS: LazyLock<Vec<[&str; 3]>> = LazyLock::new(|| data::rows(include_str!("groups.tsv")));
/// These artifacts are jars without classes, which only pull in dependencies.
const EMPTY_JARS: &str = "spring-boot-starter* kotlin-stdlib*";

/// Returns the group that the name suggests, without checking the archive's classes.
pub fn suggested_group(name: &str) -> Option<&'static str> {
    row(name).map(|[group, ..]| group)
}

/// Returns the suggested group if at least half of the classes are in its folders. An archive
/// without classes must have a name that is listed in full, or be one of `EMPTY_JARS`.
pub fn known_group(name: &str, classes: &Digest) -> Option<&'static str> {
    let [group, names, homes] = row(name)?;
    if classes.is_empty() {
        let is_listed = names.split(' ').any(|it| it.trim_end_matches('*') == name);
        return (is_listed || is_among(EMPTY_JARS, name)).then_some(group);
    }
    let homes = if homes.is_empty() { &group.replace('.', "/") } else { homes };
    let is_home = |path: &str| homes.split(' ').any(|home| starts_with_part(path, home, &['/']));
    let (mut inside, mut outside) = (0, 0);
    for folder in &classes.folders {
        *(if is_home(&folder.path) { &mut inside } else { &mut outside }) +=
            u64::from(folder.count);
    }
    (inside >= outside).then_some(group)
}

fn row(name: &str) -> Option<[&'static str; 3]> {
    GROUPS.iter().find(|[_, names, _]| is_among(names, name)).copied()
}

fn is_among(patterns: &str, name: &str) -> bool {
    patterns.split(' ').any(|pattern| match pattern.strip_suffix('*') {
        Some(start) => starts_with_part(name, start, &['-', '_']),
        None => pattern == name,
    })
}

fn starts_with_part(text: &str, start: &str, separators: &[char]) -> bool {
    text.strip_prefix(start).is_some_and(|rest| rest.is_empty() || rest.starts_with(separators))
}
