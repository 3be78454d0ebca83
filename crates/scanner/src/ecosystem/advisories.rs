//! Rules for advisories that several ecosystems share.

pub(super) mod credits;
pub(super) mod distribution;
pub(super) mod language;
pub(super) mod rebuilder;
pub(super) mod support;
pub(super) mod system;

use crate::inventory::Package;

/// Returns the decoded value of the qualifier `key` in a package's purl.
pub(super) fn qualifier(package: &Package, key: &str) -> Option<String> {
    let (_, qualifiers) = package.purl.split_once('?')?;
    let value =
        qualifiers.split(['&', '#']).find_map(|it| it.strip_prefix(key)?.strip_prefix('='))?;
    Some(percent_encoding::percent_decode_str(value).decode_utf8_lossy().into_owned())
}

/// These databases give most CVEs a score. The smallest comes first.
pub const UPSTREAM_RATINGS: &[&str] = &["Bitnami", "GIT", "Debian"];
