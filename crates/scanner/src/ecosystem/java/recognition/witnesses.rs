//! Finds the Java packages and classes in a jar that bound the version of a library in it.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::library::{LearnedFolder, Library};
use super::placement::{ClassIndex, Placement};
use crate::fingerprint::bounds::{Bounds, Membership};
use crate::inventory::{Ecosystem, VersionRange};

/// The number of classes in one folder may return to what it once was.
const MIN_WITNESSES: usize = 2;

/// Returns the range that the classes at `placement` prove. `libraries` may be of any name.
pub fn range(
    index: &ClassIndex<'_>,
    placement: &Placement<'_>,
    libraries: &[Library<'_>],
) -> Option<VersionRange> {
    let builds: Vec<_> =
        libraries.iter().filter(|it| it.name() == placement.library.name()).collect();
    let mut bounds = Bounds::new(Ecosystem::Maven, builds.iter().map(|build| build.version()))?;
    let mut add = |membership: &dyn Fn(&Library<'_>) -> Membership| {
        bounds.add(|number| {
            let floor =
                if builds[number].is_original() { Membership::Absent } else { Membership::Unknown };
            Some(membership(builds[number]).max(floor))
        });
    };
    let folders = builds.iter().flat_map(|build| &build.folders).into_group_map_by(|it| it.path);
    let samples = builds.iter().flat_map(|build| &build.samples).unique().copied().into_group_map();
    for (path, learned) in folders {
        let Some(found) = index.folder_at(placement, path) else { continue };
        let has_count = |it: &LearnedFolder<'_>| it.count == u64::from(found.count);
        let has_bytes = |it: &LearnedFolder<'_>| has_count(it) && it.checksum == found.checksum;
        // Relocation rewrites a folder's classes, and leaves only their number to compare.
        let is_unchanged = learned.iter().any(|it| has_bytes(it));
        let is_alike =
            |it: &LearnedFolder<'_>| if is_unchanged { has_bytes(it) } else { has_count(it) };
        add(&|build| build.folder(path).is_some_and(is_alike).into());
        add(&|build| build.folder(path).is_some().into());
        let names: FxHashSet<_> = found.names().collect();
        for name in samples.get(path).into_iter().flatten().filter(|&name| names.contains(name)) {
            add(&|build| build.membership_of_class(path, name));
        }
    }
    // Classes that a release dropped may have moved to another library, which is in this jar too.
    let whole = placement.library.version().filter(|_| placement.is_whole());
    let range = bounds.range(if placement.is_exact { 1 } else { MIN_WITNESSES })?;
    whole.is_none_or(|version| range.contains(Ecosystem::Maven, version)).then_some(range)
}
