//! Tells a vendor's deb from the distribution's own.
//!
//! dpkg does not record where a package came from, and images delete apt's lists. So a package is
//! the distribution's unless something in it says otherwise.

use crate::declared::{PathList, Stanza};
use crate::ecosystem::maintainer::Maintainer;
use crate::inventory::Release;

/// Vendors build one version for many releases, and tell the builds apart by such words.
/// Debian and Ubuntu use numbers.
const VENDOR_MARKS: [&str; 16] = [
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

/// Whether it names a maker. fpm and its kin write `Vendor`, which Debian's tools do not know.
pub fn names_a_vendor(stanza: Stanza<'_>) -> bool {
    let mut makers = ["Vendor", "Origin"].into_iter().filter_map(|field| stanza.get(field));
    makers.any(|maker| !Maintainer::new(maker).is_of(""))
}

/// Whether its version gives it away, or its maintainer is an outsider that either is an
/// organisation or breaks Debian's policy. `list` is dpkg's own, which also names the files that a
/// slim image left out.
pub fn is_a_vendors(
    release: &Release,
    maintainer: Option<&str>,
    list: Option<&PathList>,
    distribution: &str,
) -> bool {
    let version = release.version.as_deref().unwrap_or_default();
    let mut words = version.split(|c: char| !c.is_ascii_alphabetic());
    let outsider = maintainer.map(Maintainer::new).filter(|it| !it.is_of(distribution));
    words.any(|word| VENDOR_MARKS.contains(&word))
        || outsider.is_some_and(|outsider| {
            outsider.is_organisation() || list.is_some_and(|it| breaks_policy(&release.name, it))
        })
}

/// Every package has a folder of documents, and none installs where local software goes.
fn breaks_policy(name: &str, list: &PathList) -> bool {
    let (mut has_documents, mut is_local) = (false, false);
    list.for_each(|path, _, _| {
        let documented = path.strip_prefix("/usr/share/doc/").and_then(|it| it.split('/').next());
        has_documents |= documented == Some(name);
        is_local |= path.starts_with("/opt/") || path.starts_with("/usr/local/");
    });
    is_local || !(has_documents || list.is_empty())
}
