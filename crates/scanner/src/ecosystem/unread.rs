//! Package stores that no reader understands. An image with one has an incomplete inventory.

use crate::declared::{Collector, ParseError, Reader};
use crate::layer::Node;

/// Each row holds a store's path below a system's root, and the name of its package manager.
const STORES: &[(&str, &str)] = &[
    ("var/db/pkg", "Portage"),
    ("var/db/xbps", "XBPS"),
    ("usr/lib/opkg/status", "opkg"),
    ("var/lib/opkg/status", "opkg"),
    ("var/lib/eopkg/package", "eopkg"),
    ("var/lib/pkgtools/packages", "Slackware"),
    ("usr/share/clear/bundles", "swupd"),
    ("gnu/store", "Guix"),
    ("home/linuxbrew/.linuxbrew/Cellar", "Homebrew"),
    ("var/lib/snapd/snaps", "snap"),
    ("var/lib/flatpak/app", "Flatpak"),
    ("opt/spack/opt/spack", "Spack"),
];

/// A reader that reports each unsupported package store in an image.
pub struct UnreadStores;

impl Reader for UnreadStores {
    fn finish(&self, collector: &mut Collector<'_>) {
        let inner = collector.systems.keys().copied().filter(|prefix| !prefix.is_empty());
        for prefix in inner.chain([""]).collect::<Vec<_>>() {
            for &(path, manager) in STORES {
                let path = format!("{prefix}{path}");
                if collector.tree.resolve(&path).is_some_and(has_non_empty_file) {
                    collector.report(&path, ParseError::Unread(manager));
                }
            }
        }
    }
}

/// A package manager that was installed and never used leaves empty folders.
fn has_non_empty_file(store: Node<'_>) -> bool {
    let mut nodes = std::iter::once(store).chain(store.descendants());
    nodes.any(|node| node.content().is_some_and(|content| content.size > 0))
}
