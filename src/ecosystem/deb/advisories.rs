//! The advisories of distributions that use dpkg.

use crate::ecosystem::advisories::distribution::{
    Distribution, MAJOR, Names::Source, ROLLING, Releases, components, minor,
};
use crate::inventory::Ecosystem::Deb;

/// What only Ubuntu Pro fixes is open in the plain release. FIPS builds are apart.
const UBUNTU: Releases = (minor, |it| components(it.trim_start_matches("Pro:"), 2));

pub static DUMPS: &[Distribution] = &[
    Distribution("Debian", Deb, "debian", MAJOR, Source),
    Distribution("Ubuntu", Deb, "ubuntu", UBUNTU, Source),
    Distribution("Echo", Deb, "echo", ROLLING, Source),
];
