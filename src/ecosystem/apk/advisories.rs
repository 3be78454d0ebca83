//! The advisories of distributions that use apk.

use crate::ecosystem::advisories::distribution::{
    Distribution, MAJOR, Names, ROLLING, Releases, components, minor,
};
use crate::inventory::Ecosystem::Apk;

const ALPINE: Releases = (minor, |it| components(it.trim_start_matches('v'), 2));

pub static DUMPS: &[Distribution] = &[
    Distribution("Alpine", Apk, "alpine", ALPINE, Names::Source),
    Distribution("Wolfi", Apk, "wolfi", ROLLING, Names::Both),
    Distribution("Chainguard", Apk, "chainguard", ROLLING, Names::Both),
    Distribution("MinimOS", Apk, "minimos", ROLLING, Names::Both),
    Distribution("Alpaquita", Apk, "alpaquita", MAJOR, Names::Source),
];
