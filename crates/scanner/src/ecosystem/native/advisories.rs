//! The advisories on native code, from Bitnami's database and OSV's `GIT` database.

mod bitnami;
mod description;
mod extracted;
mod git;
pub(super) mod javafx;
mod projects;

pub use self::bitnami::Bitnami;
pub use self::git::Git;
use self::projects::Project;
use crate::advisory::rules::{Lookup, Route, Subject};
use crate::ecosystem::advisories::language::single_lookup_route;
use crate::ecosystem::version::without_revision;
use crate::inventory::Package;

/// Returns the CPE 2.3 name of a release, or `None` if the project is not in `projects.tsv`.
pub fn cpe(name: &str, version: Option<&str>) -> Option<String> {
    let escaped = |c: char| {
        let is_plain = c.is_ascii_alphanumeric() || "._-".contains(c);
        (!is_plain).then_some('\\').into_iter().chain([c])
    };
    let version = version.filter(|it| !it.is_empty() && it.chars().all(|c| c.is_ascii_graphic()));
    let version: String =
        version.map_or_else(|| "*".into(), |it| it.chars().flat_map(escaped).collect());
    Some(format!("cpe:2.3:a:{}:{version}:*:*:*:*:*:*:*", Project::named(name)?.cpe))
}

pub fn route(package: &Package, version: &str) -> Route {
    let mut lookups = lookups(&package.name, version);
    if javafx::is_in(package) {
        lookups = lookups.into_iter().map(with_javafx).collect();
    }
    Route { lookups, subject: Subject::Project }
}

/// Routes a package to its upstream project's advisories. This is for package managers that OSV
/// does not cover, and that ship upstream's releases.
pub fn wrapper_route(package: &Package, project: &str, version: &str) -> Route {
    let family = format!("{}/{}", package.ecosystem, package.name);
    Route { lookups: lookups(project, version), subject: Subject::Wrapper { family } }
}

/// Bitnami's records are about its own builds, so all of them apply to those.
pub fn bitnami_route(package: &Package, version: &str) -> Route {
    single_lookup_route(with_javafx(bitnami::lookup(
        &package.name.to_lowercase(),
        without_revision(version),
    )))
}

fn with_javafx(lookup: Lookup) -> Lookup {
    Lookup { variant: Some(javafx::JAVAFX.to_owned()), ..lookup }
}

pub fn lookups(project: &str, version: &str) -> Vec<Lookup> {
    let Some(project) = Project::named(project) else { return Vec::new() };
    let bitnami = project.bitnami().map(|name| bitnami::lookup(name, version));
    bitnami.into_iter().chain(git::lookup(project, version)).collect()
}
