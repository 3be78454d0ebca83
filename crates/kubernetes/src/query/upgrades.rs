//! The few upgrades that remove the most findings.

use std::cmp::{Ordering, Reverse};
use std::collections::BTreeSet;

use itertools::Itertools;
use layerprint_scanner::advisory::Severity;
use layerprint_scanner::inventory::Ecosystem;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::backlog::{Affected, Item, count_workloads};

/// This many upgrades are a day's work, and fit on one screen.
const MAX_UPGRADES: usize = 5;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Upgrade<'a> {
    pub ecosystem: Ecosystem,
    /// Packages that are built from one source package are upgraded together.
    pub packages: BTreeSet<&'a str>,
    /// If the package is not installed by itself, this outer package must bring the new version.
    pub inside: Option<&'a str>,
    pub from: BTreeSet<&'a str>,
    pub to: &'a str,
    /// This counts the open findings that the upgrade removes from the copies in `from`.
    pub removes: usize,
    pub worst: Severity,
    /// This counts the removed findings that are known to be exploited, if that is known of any.
    pub exploited: Option<usize>,
    pub workload_count: usize,
}

/// A finding in one copy of a package, with the finding's position in the ranking.
type Fix<'i, 'a> = (usize, &'i Affected<'a>);

pub(super) fn best<'a>(items: &[Item<'a>]) -> Vec<Upgrade<'a>> {
    let mut by_release = FxHashMap::<_, Vec<Fix<'_, 'a>>>::default();
    for (position, item) in items.iter().enumerate().filter(|(_, item)| item.is_open()) {
        for copy in item.affected.iter().filter(|copy| copy.fixed_version.is_some()) {
            let source = copy.package.source.as_ref().map_or(item.package, |it| &it.name);
            let unit = (item.ecosystem, source, copy.inside);
            by_release.entry((unit, copy.version)).or_default().push((position, copy));
        }
    }
    // Releases of one line lead to the same version, and make one upgrade.
    let mut by_target = FxHashMap::<_, Vec<_>>::default();
    for ((unit, _), fixes) in by_release {
        let versions = fixes.iter().filter_map(|(_, copy)| copy.fixed_version);
        if let Some(target) = highest(unit.0, versions) {
            by_target.entry((unit, target)).or_default().extend(fixes);
        }
    }
    let ranked = by_target.into_iter().map(|(key, fixes)| {
        let positions: BTreeSet<_> = fixes.iter().map(|&(position, _)| position).collect();
        ((Reverse(positions.len()), positions.first().copied(), key), positions, fixes)
    });
    let best = ranked.sorted_by_key(|(order, ..)| *order).take(MAX_UPGRADES);
    best.map(|((.., ((ecosystem, _, inside), to)), positions, fixes)| {
        let removed = || positions.iter().map(|&position| &items[position]);
        Upgrade {
            ecosystem,
            packages: removed().map(|item| item.package).collect(),
            inside,
            from: fixes.iter().map(|(_, copy)| copy.version).collect(),
            to,
            removes: positions.len(),
            worst: removed().map(|item| item.severity).fold(Severity::Unrated, Severity::max),
            exploited: removed().filter_map(|it| it.exploited).map(usize::from).sum1(),
            workload_count: count_workloads(fixes.iter().map(|(_, copy)| copy.place)),
        }
    })
    .collect()
}

fn highest<'a>(ecosystem: Ecosystem, versions: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let is_valid = |version| ecosystem.compare_versions(version, version).is_some();
    versions.unique().reduce(|best, next| {
        let order = ecosystem.compare_versions(next, best);
        if order.map_or_else(|| is_valid(next), Ordering::is_gt) { next } else { best }
    })
}
