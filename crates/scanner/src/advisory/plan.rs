//! Decides what to look up for each package, given its parents and its contents.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use itertools::Itertools;

use super::range::Extent;
use super::rules::{AdvisoryRules, Route, Subject};
use super::snapshots::Snapshots;
use crate::inventory::{MAX_NESTING, Package, Sbom};

/// The advisory lookups that an inventory needs.
pub struct Plan<'a> {
    sbom: &'a Sbom,
    rules: &'a AdvisoryRules,
    snapshots: &'a Snapshots,
    /// This maps the id of each parent package to the package and whether advisories cover it.
    containers: HashMap<&'a str, (&'a Package, bool)>,
    /// These families of wrapper packages contain a package that advisories cover.
    covered_families: HashSet<String>,
}

/// One package to check against advisories.
pub struct Task<'a> {
    pub package: &'a Package,
    /// The route is for the package's version, or for an empty version if it has none.
    pub route: Route,
    /// Whether the package is inside another that advisories cover.
    pub has_covered_ancestor: bool,
    /// Whether the result can be complete although no advisories exist for the package.
    pub may_be_unlisted: bool,
}

impl Task<'_> {
    /// Whether the package has a version to compare, or must be reported as unchecked.
    pub fn needs_advisories(&self) -> bool {
        let Package { version_range, closest_versions, .. } = self.package;
        !self.is_unversioned_part() || version_range.is_some() || !closest_versions.is_empty()
    }

    /// Whether this is a library without a version, which is left to the advisories of the package
    /// that contains it.
    pub fn is_unversioned_part(&self) -> bool {
        self.has_covered_ancestor && self.package.version.is_none()
    }
}

impl<'a> Plan<'a> {
    pub fn new(sbom: &'a Sbom, rules: &'a AdvisoryRules, snapshots: &'a Snapshots) -> Self {
        let (containers, covered_families) = Default::default();
        let mut plan = Self { sbom, rules, snapshots, containers, covered_families };
        let parents: HashSet<_> =
            sbom.packages.iter().filter_map(|it| it.parent.as_deref()).collect();
        for package in sbom.packages.iter().filter(|it| parents.contains(&*it.id)) {
            plan.containers.insert(&package.id, (package, plan.is_covered(package)));
        }
        let contents =
            sbom.packages.iter().filter(|it| it.parent.is_some() && it.version.is_some());
        let around = contents.filter(|it| plan.is_covered(it)).flat_map(|it| plan.ancestors(it));
        let around: HashMap<_, _> = around.map(|(package, _)| (&package.id, package)).collect();
        let family = |package| match plan.own_route(package)?.subject {
            Subject::Wrapper { family } => Some(family),
            _ => None,
        };
        plan.covered_families = around.into_values().filter_map(family).collect();
        plan
    }

    pub fn tasks(&self) -> impl Iterator<Item = Task<'a>> {
        let repeats = self.repeated_installs();
        self.sbom.packages.iter().filter(move |it| !repeats.contains(&*it.id)).filter_map(
            |package| {
                let route =
                    self.own_route(package).filter(|it| !self.repeats_parent(package, it))?;
                let has_covered_ancestor =
                    self.ancestors(package).any(|(_, is_covered)| is_covered);
                let may_be_unlisted = match &route.subject {
                    Subject::Member => false,
                    Subject::Project => has_covered_ancestor,
                    Subject::Wrapper { family } => {
                        route.lookups.is_empty() && self.covered_families.contains(family)
                    }
                    Subject::Data => true,
                };
                Some(Task { package, route, has_covered_ancestor, may_be_unlisted })
            },
        )
    }

    /// Returns the route for the versions of `extent` from `version` on.
    pub fn route(&self, package: &Package, version: &str, extent: &Extent) -> Option<Route> {
        let mut route = (self.rules.route)(package, version, self.sbom.os.as_ref())?;
        self.snapshots.resolve(&mut route.lookups);
        route.lookups.iter_mut().for_each(|lookup| lookup.extent.clone_from(extent));
        Some(route)
    }

    fn own_route(&self, package: &Package) -> Option<Route> {
        self.route(package, package.version.as_deref().unwrap_or_default(), &Extent::Exact)
    }

    fn is_covered(&self, package: &Package) -> bool {
        self.own_route(package).is_some_and(|route| !route.lookups.is_empty())
    }

    fn ancestors(&self, package: &Package) -> impl Iterator<Item = (&'a Package, bool)> {
        let parent = |package: &Package| self.containers.get(package.parent.as_deref()?).copied();
        std::iter::successors(parent(package), move |(package, _)| parent(package))
            .take(MAX_NESTING)
    }

    /// Returns the ids of the packages that are further parts of one install of a project. A
    /// package manager may split Python into a program, a library and a metapackage, which share
    /// its vulnerabilities.
    fn repeated_installs(&self) -> HashSet<&'a str> {
        let parts = self.sbom.packages.iter().filter_map(|package| {
            let wrapper = self.ancestors(package).next().map_or(package, |(parent, _)| parent);
            let Subject::Wrapper { family } = self.own_route(wrapper)?.subject else { return None };
            let mut route = self.own_route(package).filter(|it| it.subject != Subject::Member)?;
            let release = route.lookups.pop()?.names.pop()?;
            let database = Path::new(wrapper.location.as_str()).parent();
            Some((package, package.id == wrapper.id, database, family, release))
        });
        // The package that is named after the project stands for the install.
        let parts = parts.sorted_by_key(|(package, is_wrapper, .., (project, _))| {
            (!is_wrapper, package.name != *project)
        });
        let (mut in_database, mut in_family) = (HashSet::new(), HashSet::new());
        let repeats = parts.filter_map(|(package, is_wrapper, database, family, release)| {
            let key = (database, release);
            let is_first = if is_wrapper {
                in_database.insert(key)
            } else {
                !in_database.contains(&key) && in_family.insert((family, key))
            };
            (!is_first).then_some(&*package.id)
        });
        repeats.collect()
    }

    /// Whether a program is the same release as the package that contains it.
    fn repeats_parent(&self, package: &Package, route: &Route) -> bool {
        let parent = self.ancestors(package).next().filter(|_| route.subject == Subject::Project);
        let outer = parent.and_then(|(parent, _)| self.own_route(parent));
        let outer = outer.filter(|outer| outer.subject != Subject::Project);
        let lookups = route.lookups.first().zip(outer.as_ref().and_then(|it| it.lookups.first()));
        lookups.is_some_and(|(inner, outer)| {
            inner.database.name() == outer.database.name()
                && std::iter::zip(&inner.names, &outer.names).all(|(own, other)| {
                    own.0 == other.0
                        && (package.version.is_none() || inner.order.is_same(&own.1, &other.1))
                })
        })
    }
}
