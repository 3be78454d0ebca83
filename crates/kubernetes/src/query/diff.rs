//! What changed from one image to another.

use std::collections::{BTreeMap, BTreeSet};

use itertools::{EitherOrBoth, Itertools};
use layerprint_scanner::advisory::{Assessment, Finding, findings_in};
use layerprint_scanner::inventory::{Ecosystem, Evidence, Package, Sbom};
use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct Diff<'a> {
    pub packages: Changes<'a, Package>,
    /// This is `None` unless both images were matched against advisories.
    pub findings: Option<Changes<'a, Finding>>,
}

#[derive(Debug, Serialize)]
pub struct Changes<'a, T> {
    pub added: Vec<&'a T>,
    pub removed: Vec<&'a T>,
    pub changed: Vec<Change<'a, T>>,
}

#[derive(Debug, Serialize)]
pub struct Change<'a, T> {
    pub old: &'a T,
    pub new: &'a T,
}

impl<'a> Diff<'a> {
    pub fn between(sboms: [&'a Sbom; 2], assessments: Option<[&'a Assessment; 2]>) -> Self {
        let packages = sboms.map(|sbom| sbom.packages.iter().map(|it| (identity(it), it)));
        let findings = assessments.map(|[old, new]| {
            let sides = [(sboms[0], old), (sboms[1], new)].map(|(sbom, assessment)| {
                findings_in(sbom, Some(assessment))
                    .map(|(finding, package)| ((&finding.id, identity(package)), finding))
            });
            // A finding that outlives an upgrade is the same finding.
            let mut changes = Changes::between(sides, |it| {
                let is_accepted = it.exception.is_some();
                (it.severity, it.fixed_version.as_ref(), it.possible, is_accepted)
            });
            changes.added.sort_by_key(|finding| finding.rank());
            changes.removed.sort_by_key(|finding| finding.rank());
            changes.changed.sort_by_key(|change| change.new.rank());
            changes
        });
        // How an untampered package was identified says nothing about the image.
        let state = |it: &'a Package| {
            let is_tampered = matches!(it.evidence, Evidence::Modified | Evidence::Conflict);
            (it.version.as_ref(), is_tampered.then_some(it.evidence))
        };
        Self { packages: Changes::between(packages, state), findings }
    }
}

fn identity(package: &Package) -> (Ecosystem, String) {
    (package.ecosystem, package.ecosystem.normalize(&package.name))
}

impl<'a, T> Changes<'a, T> {
    /// Things with one key and one state count as one. Of the states that only one side has,
    /// as many as possible are paired as changes.
    fn between<Key: Ord, State: Ord>(
        sides: [impl Iterator<Item = (Key, &'a T)>; 2],
        state: impl Fn(&'a T) -> State,
    ) -> Self {
        let mut by_key = BTreeMap::<_, [Vec<&T>; 2]>::new();
        for (side, things) in sides.into_iter().enumerate() {
            things.for_each(|(key, thing)| by_key.entry(key).or_default()[side].push(thing));
        }
        let only_in = |own: &[&'a T], other: &[&'a T]| -> Vec<_> {
            let mut seen: BTreeSet<_> = other.iter().map(|&it| state(it)).collect();
            own.iter().copied().filter(|&it| seen.insert(state(it))).collect()
        };
        let mut changes = Self { added: Vec::new(), removed: Vec::new(), changed: Vec::new() };
        for [old, new] in by_key.values() {
            for pair in only_in(old, new).into_iter().zip_longest(only_in(new, old)) {
                match pair {
                    EitherOrBoth::Both(old, new) => changes.changed.push(Change { old, new }),
                    EitherOrBoth::Left(old) => changes.removed.push(old),
                    EitherOrBoth::Right(new) => changes.added.push(new),
                }
            }
        }
        changes
    }

    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty() && self.changed.is_empty()
    }
}
