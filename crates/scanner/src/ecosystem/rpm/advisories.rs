//! The advisories of distributions that use rpm.

mod oracle;
mod packed;
mod photon;
mod red_hat;
mod repository;
mod streams;
mod updateinfo;
mod vex;
mod xml;

use std::cmp::Ordering;

use crate::advisory::rules::{self, Database, Order, Role, Route, Subject};
use crate::ecosystem::advisories::distribution::{
    Distribution, MAJOR, PackageNaming, ReleaseScheme, major, minor, single_line,
    without_zero_epoch,
};
use crate::ecosystem::advisories::{UPSTREAM_RATINGS, system};
use crate::inventory::{Ecosystem, Os, Package};

/// Red Hat and its rebuilders write versions in full, and have module streams.
const RED_HAT: Distribution = Distribution {
    name: "Red Hat",
    systems: &["rhel"],
    order: &Ecosystem::Rpm,
    names: PackageNaming::Binary,
    releases: MAJOR,
    only_fixes: true,
    variants: Some(streams::STREAMS),
    publisher: None,
    is_in_osv: true,
    successor: None,
    drops_releases: false,
    rating_sources: UPSTREAM_RATINGS,
    base: None,
};
/// A rebuild's own errata decide what it has fixed, and Red Hat's VEX supplies the rest.
const ALMALINUX: Distribution = Distribution {
    name: "AlmaLinux",
    systems: &["almalinux"],
    releases: ReleaseScheme {
        of_package: |os, _| Some(vec![(major(os)?, Role::Decides)]),
        ..MAJOR
    },
    rating_sources: &[vex::NAME, "Bitnami", "GIT", "Debian"],
    ..RED_HAT
};
const FEDORA: Distribution = Distribution {
    name: "Fedora",
    systems: &["fedora"],
    variants: None,
    publisher: Some(&repository::Fedora),
    is_in_osv: false,
    ..RED_HAT
};
const PHOTON: Distribution = Distribution {
    name: "Photon CVE metadata",
    systems: &["photon"],
    publisher: Some(&photon::Photon),
    is_in_osv: false,
    ..MAGEIA
};
const MAGEIA: Distribution = Distribution {
    name: "Mageia",
    systems: &["mageia"],
    order: &LenientOrder,
    names: PackageNaming::Both,
    variants: None,
    ..RED_HAT
};

const SUSE: ReleaseScheme =
    ReleaseScheme { of_package: |os, _| single_line(minor(os)), of_record: suse_release };
const OPENSUSE: ReleaseScheme = ReleaseScheme {
    of_package: |os, _| {
        single_line(if os.id.ends_with("tumbleweed") {
            Some("Tumbleweed".into())
        } else {
            minor(os)
        })
    },
    of_record: |it| Some(it.trim_start_matches("Leap ").into()),
};
const OPENEULER: ReleaseScheme = ReleaseScheme {
    of_package: |os, _| single_line(openeuler_release(os)),
    of_record: |it| Some(it.into()),
};

static DATABASES: &[Distribution] = &[
    Distribution { releases: red_hat::RELEASES, successor: Some(vex::NAME), ..RED_HAT },
    ALMALINUX,
    Distribution {
        name: "Rocky Linux",
        systems: &["rocky"],
        names: PackageNaming::Both,
        ..ALMALINUX
    },
    Distribution {
        name: "Oracle Linux",
        systems: &["ol"],
        releases: ALMALINUX.releases,
        variants: Some(oracle::VARIANTS),
        publisher: Some(&oracle::Oracle),
        ..FEDORA
    },
    FEDORA,
    Distribution {
        name: "Amazon Linux",
        systems: &["amzn"],
        publisher: Some(&repository::AmazonLinux),
        ..FEDORA
    },
    MAGEIA,
    Distribution {
        name: "Azure Linux",
        systems: &["azurelinux", "mariner"],
        only_fixes: false,
        ..MAGEIA
    },
    PHOTON,
    Distribution { name: "Photon OS", publisher: None, successor: Some(PHOTON.name), ..PHOTON },
    Distribution { name: "SUSE", systems: &["sles"], releases: SUSE, ..MAGEIA },
    Distribution {
        name: "openSUSE",
        systems: &["opensuse-leap", "opensuse-tumbleweed"],
        releases: OPENSUSE,
        ..MAGEIA
    },
    Distribution { name: "openEuler", systems: &["openeuler"], releases: OPENEULER, ..MAGEIA },
];

pub fn databases() -> Vec<&'static dyn Database> {
    rules::databases(DATABASES).into_iter().chain([&vex::Vex as _]).collect()
}

pub fn route(package: &Package, version: &str, os: Option<&Os>) -> Option<Route> {
    let mut route = system::route(DATABASES, package, version, os)?;
    if let Some(os) = os.filter(|_| route.subject == Subject::Member) {
        route.lookups.extend(vex::lookups(package, version, os));
    }
    Some(route)
}

/// rpm's version order, for databases that leave out the epoch, the release, or a release's suffix
/// such as `.azl3`. A part is compared only if both versions have it.
struct LenientOrder;

impl Order for LenientOrder {
    fn compare(&self, left: &str, right: &str) -> Option<Ordering> {
        let parts: [fn(&str) -> Option<&str>; 3] = [without_epoch, without_suffix, without_release];
        let (left, right) = parts.iter().fold((left, right), |(left, right), without| {
            match (without(left), without(right)) {
                (Some(_), Some(_)) => (left, right),
                (shorter_left, shorter_right) => {
                    (shorter_left.unwrap_or(left), shorter_right.unwrap_or(right))
                }
            }
        });
        Ecosystem::Rpm.compare(left, right)
    }
}

fn without_epoch(version: &str) -> Option<&str> {
    Some(version.split_once(':')?.1)
}

fn without_any_epoch(version: &str) -> &str {
    without_epoch(version).unwrap_or(version)
}

fn without_suffix(version: &str) -> Option<&str> {
    let (rest, suffix) = version.rsplit_once('.')?;
    (rest.contains('-') && suffix.starts_with(char::is_alphabetic)).then_some(rest)
}

fn without_release(version: &str) -> Option<&str> {
    Some(version.rsplit_once('-')?.0)
}

/// Returns `22.03-LTS-SP3` for "openEuler 22.03 (LTS-SP3)".
fn openeuler_release(os: &Os) -> Option<String> {
    let words = os.pretty_name.as_deref()?.split([' ', '(', ')']).skip(1);
    Some(words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-"))
}

/// Returns `15.5` for "Linux Enterprise Server 15 SP5-LTSS" and for that server's modules.
fn suse_release(product: &str) -> Option<String> {
    let product = product.strip_prefix("Linux Enterprise ")?.trim_end_matches("-LTSS");
    let (product, service_pack) = match product.rsplit_once(" SP") {
        Some((product, service_pack)) => (product, format!(".{service_pack}")),
        None => (product, String::new()),
    };
    let (kind, release) = product.rsplit_once(' ')?;
    (kind == "Server" || kind.starts_with("Module for "))
        .then(|| release.to_owned() + &service_pack)
}
