//! Finds the Java packages and classes in a jar that bound the version of a library in it.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::library::{LearnedFolder, Library};
use super::placement::{ClassIndex, Placement};
use crate::fingerprint::bounds::{Bounds, Membership, Proof};
use crate::inventory::{Ecosystem, VersionRange};

/// The number of classes in one folder may return to what it once was.
const PROOF: Proof = Proof { min_witnesses: 2, min_lead: 2.0 };

/// Returns the range that the classes at `placement` prove. `libraries` may be of any name.
pub fn range(
    index: &ClassIndex<'_>,
    placement: &Placement<'_>,
    libraries: &[Library<'_>],
) -> Option<VersionRange> {
    let (own, others): (Vec<_>, Vec<_>) =
        libraries.iter().partition(|it| it.name() == placement.library.name());
    let builds: Vec<_> = own.into_iter().filter(|it| it.is_original()).collect();
    let mut bounds = Bounds::new(Ecosystem::Maven, builds.iter().map(|build| build.version()))?;
    let mut look_for = |is_found: bool, membership: &dyn Fn(&Library<'_>) -> Membership| {
        bounds.add_candidate(|number| Some(membership(builds[number])));
        if is_found {
            bounds.add(|number| Some(membership(builds[number])));
        }
    };
    let folders = builds.iter().flat_map(|build| &build.folders).into_group_map_by(|it| it.path);
    let samples = builds.iter().flat_map(|build| &build.samples).unique().copied().into_group_map();
    for (path, learned) in folders {
        let found = index.folder_at(placement, path);
        let has_count =
            |it: &LearnedFolder<'_>| found.is_some_and(|f| it.count == u64::from(f.count));
        let has_bytes = |it: &LearnedFolder<'_>| {
            has_count(it) && found.is_some_and(|f| it.checksum == f.checksum)
        };
        // Relocation rewrites a folder's classes, and leaves only their number to compare.
        let is_unchanged = learned.iter().any(|it| has_bytes(it));
        // Classes that a release dropped may have moved to another library, which is in this jar too.
        if !is_unchanged && others.iter().any(|other| other.folder(path).is_some()) {
            continue;
        }
        let shape = |it: &LearnedFolder<'_>| (it.count, is_unchanged.then_some(it.checksum));
        for variant in learned.into_iter().unique_by(|it| shape(it)) {
            let is_found = if is_unchanged { has_bytes(variant) } else { has_count(variant) };
            look_for(is_found, &|build| {
                (build.folder(path).map(shape) == Some(shape(variant))).into()
            });
        }
        look_for(found.is_some(), &|build| build.folder(path).is_some().into());
        let names: FxHashSet<_> = found.iter().flat_map(|folder| folder.names()).collect();
        for name in samples.get(path).into_iter().flatten() {
            look_for(names.contains(name), &|build| build.membership_of_class(path, name));
        }
    }
    let range = bounds.range(if placement.is_exact() {
        Proof { min_witnesses: 1, ..PROOF }
    } else {
        PROOF
    })?;
    // This catches classes that moved to a library which was never learned.
    let whole = placement.library.version().filter(|_| placement.is_whole());
    whole.is_none_or(|version| range.contains(Ecosystem::Maven, version)).then_some(range)
}
