//! The advisories of distributions that use apk.

use crate::advisory::rules::{Lookup, Role, Route, Subject};
use crate::ecosystem::advisories::distribution::{
    ARCHITECTURES, Base, Distribution, MAJOR, PackageNaming, RECENT_RATINGS, ROLLING,
    ReleaseScheme, components, minor, single_line,
};
use crate::ecosystem::advisories::system;
use crate::ecosystem::{go, native};
use crate::inventory::{Ecosystem, Os, Package};

const WOLFI: Distribution = Distribution {
    name: "Wolfi",
    systems: &["wolfi"],
    order: &Ecosystem::Apk,
    names: PackageNaming::Both,
    releases: ROLLING,
    only_fixes: false,
    variants: Some(ARCHITECTURES),
    publisher: None,
    is_in_osv: true,
    successor: None,
    drops_releases: false,
    rating_sources: RECENT_RATINGS,
    base: None,
};
const ALPAQUITA: Distribution = Distribution {
    name: "Alpaquita",
    systems: &["alpaquita"],
    names: PackageNaming::Source,
    releases: MAJOR,
    ..WOLFI
};
const ALPINE: Distribution = Distribution {
    name: "Alpine",
    systems: &["alpine"],
    releases: BRANCHES,
    only_fixes: true,
    ..ALPAQUITA
};

const BRANCHES: ReleaseScheme = ReleaseScheme {
    of_package: |os, _| single_line(minor(os)),
    of_record: |it| components(it.trim_start_matches('v'), 2),
};
/// Docker's database covers both Alpine and Debian images, so a line includes the distribution.
const DOCKER: ReleaseScheme = ReleaseScheme {
    of_package: |os, _| single_line(minor(os).map(|it| format!("Alpine:{it}"))),
    of_record: |it| Some(it.into()),
};

pub static DATABASES: &[Distribution] = &[
    Distribution { drops_releases: true, ..ALPINE },
    WOLFI,
    Distribution { name: "Chainguard", systems: &["chainguard"], ..WOLFI },
    Distribution { name: "MinimOS", systems: &["minimos"], ..WOLFI },
    Distribution { name: "CleanStart", systems: &["clnstrt", "cleanstart"], ..WOLFI },
    Distribution {
        name: "Docker Hardened Images",
        systems: &["dhi"],
        releases: DOCKER,
        is_in_osv: false,
        base: Some(Base { distribution: &ALPINE, mark: "dhi" }),
        ..WOLFI
    },
    ALPAQUITA,
    Distribution {
        name: "BellSoft Hardened Containers",
        systems: &["bellsoft-hardened-containers"],
        ..ALPAQUITA
    },
];

/// Alpine lists only what it has fixed, so upstream's ranges stand in for the rest.
pub fn route(package: &Package, version: &str, os: Option<&Os>) -> Option<Route> {
    let mut route = system::route(DATABASES, package, version, os)?;
    let own = route.lookups.last_mut().filter(|it| it.database.name() == ALPINE.name);
    if let Some(own) = own.filter(|_| route.subject == Subject::Member) {
        own.role = Role::Decides;
        let upstream = own.names.iter().flat_map(|(source, version)| {
            let release = version.rsplit_once("-r").map_or(&**version, |(release, _)| release);
            match &**source {
                "go" => vec![go::advisories::standard_library(release)],
                // Alpine writes OpenSSH's 9.3p2 as 9.3_p2.
                _ => native::advisories::lookups(source, &release.replace("_p", "p")),
            }
        });
        let borrowed = upstream.map(|it| Lookup { role: Role::Borrows, runtime: None, ..it });
        let borrowed: Vec<_> = borrowed.collect();
        route.lookups.extend(borrowed);
    }
    Some(route)
}
