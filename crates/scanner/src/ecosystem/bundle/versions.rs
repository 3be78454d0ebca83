//! Finds the version, or the range of versions, of a package that no path or banner gives one.

use std::cell::OnceCell;

use itertools::Itertools;

use super::script::Script;
use crate::fingerprint::Model;
use crate::fingerprint::strings::witnesses::{self, Occurrences};
use crate::fingerprint::strings::{Build, Sketch, bare_version_test};
use crate::inventory::{Ecosystem, VersionRange};

/// One string or line may return in a later release, or be a bundler's own.
const MIN_WITNESSES: usize = 2;

/// Compares one script's literals and lines with the learned releases of its packages.
pub struct VersionFinder<'a> {
    model: &'a Model,
    script: Option<&'a Script>,
    lines: Option<&'a Sketch>,
    /// These index the literals and the lines. Most scripts need neither.
    occurrences: OnceCell<[Option<Occurrences>; 2]>,
}

impl<'a> VersionFinder<'a> {
    pub fn new(model: &'a Model, script: Option<&'a Script>, lines: Option<&'a Sketch>) -> Self {
        Self { model, script, lines, occurrences: OnceCell::new() }
    }

    pub fn of(&self, name: &str) -> (Option<String>, Option<VersionRange>) {
        let builds = self.model.strings().builds_of(&(Ecosystem::Npm, name.to_owned()));
        if builds.is_empty() {
            return (None, None);
        }
        let [literals, lines] = self.occurrences.get_or_init(|| {
            let sketches = [self.script.map(|script| &script.sketch), self.lines];
            sketches.map(|sketch| Some(Occurrences::of(&sketch?.strings)))
        });
        let by_literals = literals.as_ref().map(|literals| (name, literals));
        let by_lines = self.lines.map(|sketch| &*sketch.kind).zip(lines.as_ref());
        let samples: Vec<_> = by_literals.into_iter().chain(by_lines).collect();
        let range = witnesses::range(self.model.strings(), &builds, &samples, MIN_WITNESSES);
        (literals.as_ref().and_then(|it| self.stated(name, &builds, it, range.as_ref())), range)
    }

    /// Returns the only literal in the script that could be the package's version, if it stands
    /// among the package's own literals.
    fn stated(
        &self,
        name: &str,
        builds: &[&Build],
        literals: &Occurrences,
        range: Option<&VersionRange>,
    ) -> Option<String> {
        let may_be_version = bare_version_test(builds)?;
        let fitting = self.script?.versions.iter().filter(|(version, _)| {
            may_be_version(version) && range.is_none_or(|it| it.contains(Ecosystem::Npm, version))
        });
        let (version, positions) =
            fitting.cloned().into_group_map().into_iter().exactly_one().ok()?;
        literals.has_row_near(builds, name, &positions).then_some(version)
    }
}
