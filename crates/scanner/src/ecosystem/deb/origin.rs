//! Tells a vendor's deb from the distribution's own.
//!
//! dpkg does not record where a package came from, and images delete apt's lists. So a package is
//! the distribution's unless something in it says otherwise.

use crate::declared::{PathList, Stanza};
use crate::ecosystem::maintainer::Maintainer;
use crate::inventory::Release;

/// Vendors build one version for many releases, and tell the builds apart by such words.
/// Debian and Ubuntu use numbers.
const VENDOR_VERSION_WORDS: [&str; 16] = [
    "stretch",
    "buster",
    "bullseye",
    "bookworm",
    "trixie",
    "forky",
    "bionic",
    "focal",
    "jammy",
    "noble",
    "resolute",
    "ppa",
    "pgdg",
    "maria",
    "nodesource",
    "sury",
];

/// Whether the stanza names a vendor that is not a distribution. Tools such as fpm write a `Vendor`
/// field, which Debian's tools do not know.
pub fn names_a_vendor(stanza: Stanza<'_>) -> bool {
    let mut makers = ["Vendor", "Origin"].into_iter().filter_map(|field| stanza.get(field));
    makers.any(|maker| !Maintainer::new(maker).mentions_distribution(""))
}

/// Whether a package has a vendor's word in its version, or has a maintainer outside the
/// distribution who is an organisation or breaks Debian's policy. `list` is dpkg's own file list,
/// which also names the files that a slim image left out.
pub fn is_third_party(
    release: &Release,
    maintainer: Option<&str>,
    list: Option<&PathList>,
    distribution: &str,
) -> bool {
    let version = release.version.as_deref().unwrap_or_default();
    let mut words = version.split(|c: char| !c.is_ascii_alphabetic());
    let outsider =
        maintainer.map(Maintainer::new).filter(|it| !it.mentions_distribution(distribution));
    words.any(|word| VENDOR_VERSION_WORDS.contains(&word))
        || outsider.is_some_and(|outsider| {
            outsider.is_organisation() || list.is_some_and(|it| breaks_policy(&release.name, it))
        })
}

/// Debian's policy requires a documentation folder, and forbids files in `/opt` and `/usr/local`.
fn breaks_policy(name: &str, list: &PathList) -> bool {
    let (mut has_documents, mut is_local) = (false, false);
    list.for_each(|path, _, _| {
        let documented = path.strip_prefix("/usr/share/doc/").and_then(|it| it.split('/').next());
        has_documents |= documented == Some(name);
        is_local |= path.starts_with("/opt/") || path.starts_with("/usr/local/");
    });
    is_local || !(has_documents || list.is_empty())
}
