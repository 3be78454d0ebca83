//! Whose package a deb, an rpm or an apk is, and so whose advisories apply.

use super::distribution::Distribution;
use super::{qualifier, rebuilder};
use crate::advisory::rules::{Route, Subject};
use crate::inventory::{Os, Package};

/// These inherit the thousands of advisories on a kernel that no container runs.
const KERNEL_HEADERS: [&str; 3] = ["linux-libc-dev", "kernel-headers", "linux-headers"];

pub fn route(
    distributions: &'static [Distribution],
    package: &Package,
    version: &str,
    os: Option<&Os>,
) -> Option<Route> {
    if KERNEL_HEADERS.contains(&&*package.name) {
        return None;
    }
    let mut lookups = os.map(|os| rebuilder::lookups(package, version, os)).unwrap_or_default();
    if package.third_party && lookups.is_empty() {
        return Some(Route { lookups, subject: vendors_subject(package) });
    }
    if let Some(os) = os
        && let Some(distribution) = distributions.iter().find(|it| it.covers(os))
    {
        lookups.extend(distribution.lookups(package, version, os));
    }
    Some(Route { lookups, subject: Subject::Member })
}

/// A vendor splits one product into packages such as `nginx` and `nginx-module-xslt`.
fn vendors_subject(package: &Package) -> Subject {
    if qualifier(package, "arch").is_some_and(|arch| arch == "all" || arch == "noarch") {
        return Subject::Data;
    }
    let name = package.source.as_ref().map_or(&package.name, |source| &source.name);
    let product = name.split('-').next().unwrap_or(name);
    Subject::Wrapper { family: format!("{}/{product}", package.ecosystem) }
}
