//! Decides whether files alone give a version. When in doubt, they do not.

use rustc_hash::FxHashMap;

use super::{Fit, Recognition};
use crate::inventory::Os;

/// With fewer of the essential files than this, the ones that changed may be the missing ones.
const MIN_PRESENT_PERCENT: usize = 90;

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
