//! The upgrades that remove the most findings.

use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use layerprint_scanner::advisory::Severity;
use layerprint_scanner::inventory::Ecosystem;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::backlog::{Affected, Item, count_workloads};

/// A release line is named by this many numbers, as `3.12` is.
const LINE_NUMBERS: usize = 2;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Upgrade<'a> {
    pub ecosystem: Ecosystem,
    /// Packages that are built from one source package are upgraded together.
    pub packages: BTreeSet<&'a str>,
    pub from: BTreeSet<&'a str>,
    /// This lies on the nearest release line that has any fix. It is `None` if the findings are in
    /// what the package contains, since no advisory says which of its releases brings the fix.
    pub to: Option<&'a str>,
    /// The new release must contain at least these versions of the packages inside it.
    pub needs: BTreeMap<&'a str, &'a str>,
    /// This counts the open findings that the upgrade removes from the copies in `from`.
    pub removes: usize,
    pub further: Option<Further<'a>>,
    pub worst: Severity,
    /// This counts the removed findings that are known to be exploited, if that is known of any.
    pub exploited: Option<usize>,
    pub workload_count: usize,
    #[serde(skip)]
    pub removals: Vec<Removal>,
}

/// The release on a later line that has every fix.
#[derive(Debug, Serialize)]
pub struct Further<'a> {
    pub to: &'a str,
    pub removes: usize,
}

/// A finding in one copy of a package, which an upgrade removes.
#[derive(Debug, Clone, Copy)]
pub struct Removal {
    /// This is the position among the backlog's items.
    pub item: usize,
    /// This is the position among that item's affected copies.
    pub copy: usize,
    /// Whether only the further upgrade removes it.
    pub is_further: bool,
}

/// What is upgraded as a whole: a source package, or a package with others inside.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Unit<'a> {
    ecosystem: Ecosystem,
    name: &'a str,
    is_carrier: bool,
}

impl<'a> Upgrade<'a> {
    /// Lists the upgrades for these ranked items. The package with the most fixes comes first.
    pub fn all(items: &[Item<'a>]) -> impl Iterator<Item = Self> {
        let mut by_release = FxHashMap::<_, Vec<_>>::default();
        for (item, open) in items.iter().enumerate().filter(|(_, it)| it.is_open()) {
            for (copy, it) in open.affected.iter().enumerate() {
                if it.fixed_version.is_some() {
                    let removal = Removal { item, copy, is_further: false };
                    by_release.entry(release(it)).or_default().push(removal);
                }
            }
        }
        // Releases of one line lead to the same version, and make one upgrade.
        let mut by_target = FxHashMap::<_, Vec<_>>::default();
        for ((unit, version), mut removals) in by_release {
            let target =
                (!unit.is_carrier).then(|| nearest(unit.ecosystem, version, items, &mut removals));
            by_target.entry((unit, target.flatten())).or_default().extend(removals);
        }
        let ranked = by_target.into_iter().sorted_by_cached_key(|(key, removals)| {
            let positions = positions(removals.iter());
            (Reverse(positions.len()), positions.first().copied(), *key)
        });
        ranked.map(move |((unit, to), removals)| Self::of(unit, to, removals, items))
    }

    fn of(unit: Unit<'a>, to: Option<&'a str>, removals: Vec<Removal>, items: &[Item<'a>]) -> Self {
        let copies = || removals.iter().map(|it| &items[it.item].affected[it.copy]);
        let near = positions(removals.iter().filter(|it| !it.is_further));
        let removed = || near.iter().map(|&position| &items[position]);
        let further = removals.iter().any(|it| it.is_further).then(|| {
            let to = highest(unit.ecosystem, copies().filter_map(|it| it.fixed_version))?;
            Some(Further { to, removes: positions(removals.iter()).len() })
        });
        let inside =
            copies().filter(|_| unit.is_carrier).into_group_map_by(|it| it.package.name.as_str());
        let needs = inside.into_iter().filter_map(|(name, its)| {
            let fixes = its.iter().filter_map(|it| it.fixed_version);
            Some((name, highest(its[0].package.ecosystem, fixes)?))
        });
        Self {
            ecosystem: unit.ecosystem,
            packages: copies().map(|it| it.carrier.unwrap_or(it.package).name.as_str()).collect(),
            from: copies().map(|it| release(it).1).collect(),
            to,
            needs: needs.collect(),
            removes: near.len(),
            further: further.flatten(),
            worst: removed().map(|item| item.severity).fold(Severity::Unrated, Severity::max),
            exploited: removed().filter_map(|it| it.exploited).map(usize::from).sum1(),
            workload_count: count_workloads(copies().map(|it| it.place)),
            removals,
        }
    }

    /// Names the version to go to, or says what it must contain.
    pub fn target(&self) -> String {
        let needs =
            || self.needs.iter().map(|(name, version)| format!("{name} {version}")).join(", ");
        self.to.map_or_else(|| format!("a build with {}", needs()), str::to_owned)
    }
}

fn release<'a>(copy: &Affected<'a>) -> (Unit<'a>, &'a str) {
    let package = copy.carrier.unwrap_or(copy.package);
    let name = package.source.as_ref().map_or(&package.name, |source| &source.name);
    let version =
        copy.carrier.map_or(copy.version, |it| it.version.as_deref().unwrap_or("unknown"));
    (Unit { ecosystem: package.ecosystem, name, is_carrier: copy.carrier.is_some() }, version)
}

fn positions<'r>(removals: impl Iterator<Item = &'r Removal>) -> BTreeSet<usize> {
    removals.map(|it| it.item).collect()
}

/// Returns the highest fix on the nearest line that has one, and marks the removals beyond it.
fn nearest<'a>(
    ecosystem: Ecosystem,
    installed: &str,
    items: &[Item<'a>],
    removals: &mut [Removal],
) -> Option<&'a str> {
    fn line(version: &str) -> impl Iterator<Item = &str> {
        let numbers = version.split(|it: char| !it.is_ascii_digit());
        numbers.filter(|it| !it.is_empty()).take(LINE_NUMBERS)
    }
    let fix = |it: &Removal| items[it.item].affected[it.copy].fixed_version.unwrap_or_default();
    // A distribution's release is one line, whatever its packages' versions.
    let nearness = |it: &Removal| {
        line(installed)
            .zip(line(fix(it)))
            .take_while(|(own, other)| own == other && !ecosystem.is_os())
            .count()
    };
    let best = removals.iter().map(nearness).max()?;
    for removal in &mut *removals {
        removal.is_further = nearness(removal) < best;
    }
    highest(ecosystem, removals.iter().filter(|it| !it.is_further).map(fix))
}

fn highest<'a>(ecosystem: Ecosystem, versions: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let is_valid = |version| ecosystem.compare_versions(version, version).is_some();
    versions.unique().reduce(|best, next| {
        let order = ecosystem.compare_versions(next, best);
        if order.map_or_else(|| is_valid(next), Ordering::is_gt) { next } else { best }
    })
}
