//! The advisories of distributions that use rpm.

mod red_hat;
mod streams;

use std::cmp::Ordering;

use crate::advisory::rules::Order;
use crate::ecosystem::advisories::UPSTREAM_RATINGS;
use crate::ecosystem::advisories::distribution::{
    Distribution, MAJOR, PackageNaming, ReleaseScheme, minor, single_line,
};
use crate::inventory::{Ecosystem, Os};

/// Red Hat and its rebuilders write versions in full, and have module streams.
const ALMALINUX: Distribution = Distribution {
    name: "AlmaLinux",
    systems: &["almalinux"],
    order: &Ecosystem::Rpm,
    names: PackageNaming::Binary,
    releases: MAJOR,
    only_fixes: true,
    variants: Some(streams::STREAMS),
    is_in_osv: true,
    rating_sources: UPSTREAM_RATINGS,
    base: None,
};
const MAGEIA: Distribution = Distribution {
    name: "Mageia",
    systems: &["mageia"],
    order: &LenientOrder,
    names: PackageNaming::Both,
    variants: None,
    ..ALMALINUX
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

pub static DATABASES: &[Distribution] = &[
    Distribution { name: "Red Hat", systems: &["rhel"], releases: red_hat::RELEASES, ..ALMALINUX },
    ALMALINUX,
    Distribution {
        name: "Rocky Linux",
        systems: &["rocky"],
        names: PackageNaming::Both,
        ..ALMALINUX
    },
    MAGEIA,
    Distribution {
        name: "Azure Linux",
        systems: &["azurelinux", "mariner"],
        only_fixes: false,
        ..MAGEIA
    },
    Distribution { name: "Photon OS", systems: &["photon"], is_in_osv: false, ..MAGEIA },
    Distribution { name: "SUSE", systems: &["sles"], releases: SUSE, ..MAGEIA },
    Distribution {
        name: "openSUSE",
        systems: &["opensuse-leap", "opensuse-tumbleweed"],
        releases: OPENSUSE,
        ..MAGEIA
    },
    Distribution { name: "openEuler", systems: &["openeuler"], releases: OPENEULER, ..MAGEIA },
];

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
