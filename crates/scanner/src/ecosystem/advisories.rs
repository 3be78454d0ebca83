//! Every ecosystem's rules for advisories.

pub(super) mod distribution;
pub(super) mod language;
mod rebuilder;
mod system;

use super::{apk, composer, conda, deb, dotnet, gem, go, java, native, npm, python, rpm, rust};
use crate::advisory::rules::{Dump, Route, Rules};
use crate::inventory::{Ecosystem, Os, Package};

pub static RULES: Rules = Rules { dumps, route };

fn dumps() -> Vec<&'static dyn Dump> {
    let others: [&dyn Dump; 10] = [
        &python::advisories::DUMP,
        &npm::advisories::DUMP,
        &java::advisories::Maven,
        &go::advisories::Go,
        &rust::advisories::Crates,
        &gem::advisories::DUMP,
        &composer::advisories::DUMP,
        &dotnet::advisories::DUMP,
        &native::advisories::Bitnami,
        &native::advisories::Git,
    ];
    let distributions = [deb::advisories::DUMPS, apk::advisories::DUMPS, rpm::advisories::DUMPS];
    let distributions = distributions.into_iter().flatten().map(|dump| dump as &dyn Dump);
    let rebuilders = rebuilder::DUMPS.iter().map(|dump| dump as &dyn Dump);
    distributions.chain(rebuilders).chain(others).collect()
}

fn route(package: &Package, version: &str, os: Option<&Os>) -> Option<Route> {
    // The distribution backports fixes to it, and its owner is matched instead.
    if package.owned_by_os {
        return None;
    }
    Some(match package.ecosystem {
        Ecosystem::Deb => system::route(deb::advisories::DUMPS, package, version, os)?,
        Ecosystem::Apk => system::route(apk::advisories::DUMPS, package, version, os)?,
        Ecosystem::Rpm => system::route(rpm::advisories::DUMPS, package, version, os)?,
        Ecosystem::Pypi => python::advisories::DUMP.route(package, version),
        Ecosystem::Conda => conda::advisories::route(package, version),
        Ecosystem::Npm => npm::advisories::route(package, version)?,
        Ecosystem::Golang => go::advisories::route(package, version),
        Ecosystem::Cargo => rust::advisories::route(package, version),
        Ecosystem::Gem => gem::advisories::DUMP.route(package, version),
        Ecosystem::Composer => composer::advisories::DUMP.route(package, version),
        Ecosystem::Nuget => dotnet::advisories::route(package, version),
        Ecosystem::Generic if !java::advisories::is_archive(package) => {
            native::advisories::route(package, version)
        }
        Ecosystem::Maven | Ecosystem::Generic => java::advisories::route(package, version),
        Ecosystem::Bitnami => native::advisories::bitnami_route(package, version),
        Ecosystem::Nix => native::advisories::wrapper_route(package, &package.name, version),
    })
}

/// One of the qualifiers in a package's purl.
pub(super) fn qualifier(package: &Package, key: &str) -> Option<String> {
    let (_, qualifiers) = package.purl.split_once('?')?;
    let value =
        qualifiers.split(['&', '#']).find_map(|it| it.strip_prefix(key)?.strip_prefix('='))?;
    Some(percent_encoding::percent_decode_str(value).decode_utf8_lossy().into_owned())
}

/// The dumps that give most CVEs a score, the smallest first.
pub const UPSTREAM_RATINGS: &[&str] = &["Bitnami", "GIT", "Debian"];
