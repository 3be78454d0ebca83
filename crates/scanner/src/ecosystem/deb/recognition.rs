//! How debs are recognised by their files.

use crate::fingerprint::{RecognitionRules, Role};
use crate::inventory::Ecosystem;

/// The rules for recognising Debian packages.
pub struct Debs;

impl RecognitionRules for Debs {
    fn ecosystem(&self) -> Ecosystem {
        Ecosystem::Deb
    }

    fn is_revision_log(&self, name: &str) -> bool {
        name.starts_with("changelog.Debian")
    }

    fn role(&self, path: &str, _: bool) -> Option<Role> {
        path.starts_with("usr/share/doc/").then_some(Role::Metadata)
    }
}
