//! Every ecosystem's rules for advisories.

pub(super) mod distribution;
pub(super) mod language;

use super::{apk, deb, java, rpm};
use crate::advisory::rules::{Dump, Rules};
use crate::inventory::{Ecosystem, Package};

/// These inherit the thousands of advisories on a kernel that no container runs.
const KERNEL_HEADERS: [&str; 3] = ["linux-libc-dev", "kernel-headers", "linux-headers"];

pub static RULES: Rules = Rules { dumps, ecosystem_of, unlisted: Ecosystem::Generic };

fn dumps() -> Vec<&'static dyn Dump> {
    let distributions = [deb::advisories::DUMPS, apk::advisories::DUMPS, rpm::advisories::DUMPS];
    let languages = language::DUMPS.iter().map(|dump| dump as &dyn Dump);
    languages.chain(distributions.into_iter().flatten().map(|dump| dump as &dyn Dump)).collect()
}

fn ecosystem_of(package: &Package) -> Option<Ecosystem> {
    let is_headers = package.ecosystem.is_os() && KERNEL_HEADERS.contains(&&*package.name);
    let is_jar = java::advisories::is_groupless_jar(package);
    let ecosystem = if is_jar { Ecosystem::Maven } else { package.ecosystem };
    (!package.owned_by_os && !is_headers).then_some(ecosystem)
}
