//! Decides whether files alone give a version, or else a range. When in doubt, they do not.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Fit, Recognition};
use crate::fingerprint::Rulebook;
use crate::fingerprint::bounds::{Bounds, Proof};
use crate::inventory::{Os, VersionRange};
use crate::layer::{FileTree, NodeId};

/// With fewer of the essential files than this, the ones that changed may be the missing ones.
const MIN_PRESENT_PERCENT: usize = 90;
/// One file may return to what it once was, as when a change is reverted.
const PROOF: Proof = Proof { min_witnesses: 2, min_lead: 0.25 };

impl Recognition {
    /// Returns the range that the package's code files prove. A file is a witness by its contents if
    /// a learned release has those, and otherwise by its path.
    pub fn range(&self, rules: Rulebook, tree: &FileTree<'_>) -> Option<VersionRange> {
        let ecosystem = self.best().release.ecosystem;
        // A distribution patches several lines at once, so its files follow no order of versions.
        if self.is_ambiguous || ecosystem.is_os() {
            return None;
        }
        let fits: Vec<_> = self.fits.iter().filter(|fit| !fit.is_vendored).collect();
        let mut bounds =
            Bounds::new(ecosystem, fits.iter().map(|it| it.release.version.as_deref()))?;
        let set = |files: &[NodeId]| files.iter().copied().collect::<FxHashSet<_>>();
        let sets: Vec<_> = fits.iter().map(|fit| (set(&fit.files), set(&fit.differing))).collect();
        let files = fits.iter().flat_map(|fit| &fit.files).unique().map(|&id| tree.node(id));
        let (sources, bytecode): (Vec<_>, Vec<_>) = files
            .filter(|file| rules.is_code(file.name()))
            .partition(|it| rules.is_source(it.name()));
        for file in if sources.is_empty() { bytecode } else { sources } {
            let has_path = |fit: usize| sets[fit].0.contains(&file.id());
            let has_contents = |fit: usize| has_path(fit) && !sets[fit].1.contains(&file.id());
            let is_learned = (0..fits.len()).any(has_contents);
            bounds
                .add(|fit| Some(if is_learned { has_contents(fit) } else { has_path(fit) }.into()));
        }
        bounds.range(PROOF)
    }
}

pub fn settle(packages: &mut [Recognition], os: Option<&Os>) {
    for package in packages.iter_mut() {
        package.is_settled = is_beyond_doubt(package) && package.best().is_built_for(os);
    }

    // A new revision of a source package leaves some of its binary packages' files as they were.
    // So those get a version only if no sibling contradicts it and some program confirms it.
    let mut families = FxHashMap::<String, (bool, bool)>::default();
    for package in packages.iter().filter(|package| is_revised_together(package.best())) {
        let best = package.best();
        let (contradicted, confirmed) = families.entry(family(best).to_owned()).or_default();
        *contradicted |= !best.differing.is_empty() || best.tally.unconfirmed() > 0;
        *confirmed |= best.tally.programs > 0;
    }
    for package in packages.iter_mut().filter(|package| is_revised_together(package.best())) {
        let best = package.best();
        package.is_settled &=
            best.tally.confirmed_changelogs > 0 || families[family(best)] == (false, true);
    }
}

fn is_beyond_doubt(package: &Recognition) -> bool {
    let best = package.best();
    let essential = best.tally.essential();
    let mut rivals = package.fits.iter().filter(|fit| !fit.release.has_version_of(&best.release));
    let is_uncontradicted = best.differing.is_empty() && package.extra_files.is_empty();
    let is_unique = !package.is_ambiguous && rivals.all(|rival| rival.rank() < best.rank());
    // Pruning removes all documents, so if only the changelog is gone, a later release dropped it.
    let lost_its_changelog = best.tally.missing_changelogs > 0 && best.tally.present_readmes > 0;
    let is_confirmed = best.tally.unconfirmed() == 0
        && !lost_its_changelog
        && 100 * essential.present >= MIN_PRESENT_PERCENT * essential.listed;
    let is_shown = essential.present > 0 && (is_confirmed || best.tally.stating_version > 0);
    is_uncontradicted && is_unique && is_shown
}

/// Whether the release is an OS package with learned contents, whose version depends on the other
/// binary packages of its source package.
fn is_revised_together(fit: &Fit) -> bool {
    fit.release.ecosystem.is_os() && fit.tally.described > 0
}

fn family(fit: &Fit) -> &str {
    fit.release.source.as_ref().map_or(&fit.release.name, |source| &source.name)
}
