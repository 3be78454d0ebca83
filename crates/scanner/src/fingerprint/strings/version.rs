//! Which of a file's mentions is a project's own version.
//!
//! Learning knows the version, so it notes where each build states it, and where it states
//! others. The surest kind of clue that a file has decides, and two answers mean no version.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Build, Mention, Sketch, token};

const MAX_DECOYS: usize = 64;

/// Where one build states versions.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Clues {
    /// These are hashes of the texts that precede the build's own version, such as `nginx/`.
    templates: BTreeSet<u32>,
    /// These are hashes of the texts that precede any other version.
    false_templates: BTreeSet<u32>,
    /// If the build's version is a string of its own, these are the side and hash of each
    /// neighbour.
    neighbours: BTreeSet<(u8, u32)>,
    /// These versions are strings of their own too, but are not the build's.
    decoys: BTreeSet<String>,
    is_in_file_name: bool,
}

impl Clues {
    pub fn learn(version: Option<&str>, sketch: &Sketch) -> Self {
        let Some(version) = version else { return Self::default() };
        let mut clues = Self {
            is_in_file_name: sketch.named_version.as_deref() == Some(version),
            ..Self::default()
        };
        for mention in &sketch.mentions {
            match (template(mention), mention.version == version) {
                (Some(template), true) => drop(clues.templates.insert(template)),
                (Some(template), false) => drop(clues.false_templates.insert(template)),
                (None, true) if mention.is_bare() => clues.neighbours.extend(neighbours(mention)),
                (None, false) if mention.is_bare() && clues.decoys.len() < MAX_DECOYS => {
                    clues.decoys.insert(mention.version.clone());
                }
                (None, _) => {}
            }
        }
        clues
    }
}

/// Returns the version that all of `answers` give, `None` if there are none, or `Some(None)` if
/// they differ.
pub fn sole_version<T: PartialEq + ToString>(
    answers: impl IntoIterator<Item = T>,
) -> Option<Option<String>> {
    let mut answers = answers.into_iter();
    let first = answers.next()?;
    Some(answers.all(|other| other == first).then(|| first.to_string()))
}

/// Returns the version that the file states for a project. `found` are those of the project's
/// `learned` builds that the file resembles.
pub(super) fn stated(
    sketch: &Sketch,
    found: &[&Build],
    learned: &[Build],
    is_main_project: bool,
) -> Option<String> {
    let learned: Vec<_> = learned.iter().collect();
    let project = Project::of(&learned)?;
    let answers = |fits: &dyn Fn(&Mention) -> bool| {
        sole_version(sketch.mentions.iter().filter(|mention| fits(mention)).map(|m| &m.version))
    };
    let has_template = |mention: &Mention| {
        template(mention).is_some_and(|template| project.templates.contains(&template))
    };
    let may_be_bare = |mention: &Mention| mention.is_bare() && project.may_be(&mention.version);
    let has_neighbour = |mention: &Mention| {
        neighbours(mention).any(|side| found.iter().any(|b| b.clues.neighbours.contains(&side)))
    };
    let named_version = || {
        let is_in_name = found.iter().any(|build| build.clues.is_in_file_name);
        sole_version(
            sketch.named_version.iter().filter(|version| is_in_name && project.may_be(version)),
        )
    };

    let vouched = answers(&|mention| has_template(mention) && project.is_named_in(mention))
        .or_else(|| answers(&|mention| may_be_bare(mention) && has_neighbour(mention)));
    if vouched.is_some() || !is_main_project {
        return vouched?;
    }
    // These clues could come from linked-in code, so they count only for the file's own project.
    let stands_alone = found.iter().any(|build| !build.clues.neighbours.is_empty());
    answers(&|mention| has_template(mention) && project.may_be(&mention.version))
        .or_else(named_version)
        .or_else(|| answers(&|mention| stands_alone && may_be_bare(mention)))?
}

/// Returns a test of whether a string could be the project's version, or `None` unless its builds
/// have their version as a string of its own.
pub fn bare_version_test<'m>(learned: &'m [&'m Build]) -> Option<impl Fn(&str) -> bool> {
    let stands_alone = learned.iter().any(|build| !build.clues.neighbours.is_empty());
    let project = stands_alone.then(|| Project::of(learned))??;
    Some(move |version: &str| project.may_be(version))
}

/// What all the builds of a project say together.
struct Project<'m> {
    name: String,
    builds: &'m [&'m Build],
    versions: Vec<&'m str>,
    templates: BTreeSet<u32>,
}

impl<'m> Project<'m> {
    fn of(builds: &'m [&'m Build]) -> Option<Self> {
        let name = builds.first()?.release.name.to_lowercase();
        let versions: Vec<_> = builds.iter().copied().filter_map(version_of).unique().collect();
        // A text such as "added in 2.4" holds one release's version by chance, but never two's.
        let is_proven = |template: &u32| {
            let holders = builds.iter().filter(|build| build.clues.templates.contains(template));
            holders.copied().filter_map(version_of).unique().count() >= versions.len().min(2)
                && !builds.iter().any(|build| build.clues.false_templates.contains(template))
        };
        let templates = builds.iter().flat_map(|build| &build.clues.templates).copied();
        Some(Self { templates: templates.filter(is_proven).collect(), name, builds, versions })
    }

    fn is_named_in(&self, mention: &Mention) -> bool {
        mention.before.to_lowercase().contains(self.name.trim_start_matches("lib"))
    }

    /// Whether `version` has the form of a learned version, is not far from one, and is not one of
    /// the project's other constants.
    fn may_be(&self, version: &str) -> bool {
        let resembles = |learned: &&str| {
            let distance = major(learned).zip(major(version)).map(|(a, b)| (a, a.abs_diff(b)));
            learned.matches('.').count() == version.matches('.').count()
                && distance.is_some_and(|(major, distance)| distance <= (major / 5).max(2))
                && (major(version) != Some(0) || major(learned) <= Some(1))
        };
        let is_decoy_of = |build: &&Build| build.clues.decoys.contains(version);
        // No project pads to more than two digits, as a fraction such as 0.0001 does.
        let is_fraction = version.split('.').any(|it| it.len() > 2 && it.starts_with('0'));
        !is_fraction && self.versions.iter().any(resembles) && !self.builds.iter().any(is_decoy_of)
    }
}

fn version_of(build: &Build) -> Option<&str> {
    build.release.version.as_deref()
}

fn major(version: &str) -> Option<u32> {
    version.split('.').next()?.parse().ok()
}

/// Hashes the text before the version with the version's number of dots, so that `Apache/2.4` and
/// `Apache/2.4.68` have different templates.
fn template(mention: &Mention) -> Option<u32> {
    let dots = mention.version.matches('.').count() as u64;
    (!mention.before.is_empty()).then(|| token(dots, mention.before.as_bytes()))
}

fn neighbours(mention: &Mention) -> impl Iterator<Item = (u8, u32)> {
    (0..).zip(mention.neighbours)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fraction_or_a_distant_number_is_no_version_of_a_project() {
        let (name, templates) = Default::default();
        let project = Project { name, builds: &[], versions: vec!["2.36"], templates };
        assert!(project.may_be("2.41") && project.may_be("3.0"));
        assert!(!["0.0001", "0.5", "1.000", "14.2", "2.36.1"].iter().any(|it| project.may_be(it)));
    }
}
