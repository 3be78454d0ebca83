//! The advisories of distributions that use apk.

use crate::ecosystem::advisories::distribution::{
    ARCHITECTURES, Base, Distribution, MAJOR, PackageNaming, RECENT_RATINGS, ROLLING,
    ReleaseScheme, components, minor, single_line,
};
use crate::inventory::Ecosystem;

const WOLFI: Distribution = Distribution {
    name: "Wolfi",
    systems: &["wolfi"],
    order: &Ecosystem::Apk,
    names: PackageNaming::Both,
    releases: ROLLING,
    only_fixes: false,
    variants: Some(ARCHITECTURES),
    is_in_osv: true,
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
    ALPINE,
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
