//! How gems are recognised by their files. Each gem's own folder is its install root.

use crate::declared::extension;
use crate::fingerprint::{RecognitionRules, Role, RootLikelihood};
use crate::inventory::Ecosystem;
use crate::layer::{Node, split_path};

/// Compiling a native extension leaves these files beside its sources.
const BUILD_FILES: [&str; 4] = ["Makefile", "mkmf.log", "gem_make.out", "extconf.h"];

/// The rules for recognising gems.
pub struct Gems;

impl RecognitionRules for Gems {
    fn ecosystem(&self) -> Ecosystem {
        Ecosystem::Gem
    }

    fn example_root(&self) -> &'static str {
        "usr/local/bundle/gems/example-1"
    }

    fn place(&self, root: Node<'_>) -> RootLikelihood {
        if self.is_package_folder(root) {
            RootLikelihood::Possible
        } else {
            RootLikelihood::Unusual
        }
    }

    /// A gem's folder is `gems/NAME-VERSION`.
    fn is_package_folder(&self, folder: Node<'_>) -> bool {
        let mut words = folder.name().split('-').skip(1);
        folder.parent().is_some_and(|parent| parent.name() == "gems")
            && words
                .any(|word| word.starts_with(|c: char| c.is_ascii_digit()) && word.contains('.'))
    }

    fn has_own_folders(&self) -> bool {
        true
    }

    fn code_extensions(&self) -> &'static [&'static str] {
        &["rb"]
    }

    fn role(&self, path: &str, own: bool) -> Option<Role> {
        let is_auxiliary =
            ["test/", "spec/", "sig/", "doc/", "bin/"].iter().any(|top| path.starts_with(top));
        match extension(path) {
            "gemspec" if own => Some(Role::Metadata),
            _ if own && (is_auxiliary || !path.contains('/')) => Some(Role::Optional),
            _ => None,
        }
    }

    fn is_written_at_install(&self, path: &str, own: bool) -> bool {
        own && path.starts_with("ext/") && BUILD_FILES.contains(&split_path(path).1)
    }
}
