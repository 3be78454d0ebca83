//! The advisories of distributions that use dpkg.

use crate::advisory::rules::Role;
use crate::ecosystem::advisories::distribution::{
    ARCHITECTURES, Base, Distribution, MAJOR, PackageNaming, RECENT_RATINGS, ROLLING, ReleaseLines,
    ReleaseScheme, major, minor, single_line,
};
use crate::inventory::{Ecosystem, Os};

const DEBIAN: Distribution = Distribution {
    name: "Debian",
    systems: &["debian"],
    order: &Ecosystem::Deb,
    names: PackageNaming::Source,
    releases: MAJOR,
    only_fixes: false,
    variants: Some(ARCHITECTURES),
    publisher: None,
    is_in_osv: true,
    successor: None,
    drops_releases: false,
    rating_sources: RECENT_RATINGS,
    base: None,
};

const UBUNTU: ReleaseScheme = ReleaseScheme {
    of_package: ubuntu_lines,
    of_record: |it| Some(it.trim_end_matches(":LTS").into()),
};
const DOCKER: ReleaseScheme = ReleaseScheme {
    of_package: |os, _| single_line(major(os).map(|it| format!("Debian:{it}"))),
    of_record: |it| Some(it.into()),
};

pub static DATABASES: &[Distribution] = &[
    Distribution { drops_releases: true, ..DEBIAN },
    Distribution { name: "Ubuntu", systems: &["ubuntu"], releases: UBUNTU, ..DEBIAN },
    Distribution { name: "Echo", systems: &["echo"], releases: ROLLING, ..DEBIAN },
    Distribution {
        name: "Docker Hardened Images",
        systems: &["dhi"],
        names: PackageNaming::Both,
        releases: DOCKER,
        is_in_osv: false,
        base: Some(Base { distribution: &DEBIAN, mark: "dhi" }),
        ..DEBIAN
    },
];

/// A vulnerability that only Ubuntu Pro fixes stays open in the plain release. A package's version
/// shows which release line it came from, and that line takes precedence.
fn ubuntu_lines(os: &Os, version: &str) -> Option<ReleaseLines> {
    let (release, version) = (minor(os)?, version.to_lowercase());
    let prefixes: &[&str] = if version.contains("fips") {
        &["Pro:FIPS-updates:", "Pro:FIPS:", "Pro:FIPS-preview:"]
    } else if version.contains("esm") {
        &["Pro:", ""]
    } else {
        &["", "Pro:"]
    };
    Some(prefixes.iter().map(|prefix| (format!("{prefix}{release}"), Role::Decides)).collect())
}
