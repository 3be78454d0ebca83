//! What an ecosystem tells the rest of the scanner about itself.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::Ecosystem;
use super::version::upstream;
use crate::advisory::rules::{Database, Route, Subject};
use crate::declared::RegisteredReader;
use crate::evidence::Finder;
use crate::fingerprint::RecognitionRules;
use crate::inventory::{Os, Package, Release};

/// All that the scanner knows about one ecosystem. Each starts from [`Descriptor::DEFAULT`].
pub struct Descriptor {
    /// Whether the packages come from a distribution that backports fixes. What such a package
    /// contains is matched only against the distribution's advisories.
    pub is_os: bool,
    /// Whether a package that lists several licences lets its user choose one of them.
    pub lists_alternative_licenses: bool,
    /// This character separates a purl's namespace from its name, if package names include both.
    pub namespace_separator: Option<char>,
    /// Gives the form in which two spellings of one package's name are equal.
    pub normalize: fn(&str) -> String,
    /// Orders two versions, or gives `None` if either is malformed.
    pub compare_versions: fn(&str, &str) -> Option<Ordering>,
    /// Removes from a version what only tells builds of one release apart, which advisories ignore.
    pub without_build: fn(&str) -> Cow<'_, str>,
    /// Tells from a package's supplier that the image's distribution did not build it. Imported
    /// SBOMs need this; a reader knows more, and decides by itself.
    pub is_third_party: fn(&Release, Option<&str>, &Os) -> bool,
    /// These readers list the ecosystem's packages from their metadata.
    pub readers: &'static [RegisteredReader],
    /// An ecosystem that has these rules can be learned, and recognised by its files.
    pub recognition: Option<&'static dyn RecognitionRules>,
    /// These finders look for packages that neither metadata nor learned paths reveal.
    pub finders: &'static [&'static dyn Finder],
    /// Lists the advisory databases that cover the ecosystem.
    pub databases: fn() -> Vec<&'static dyn Database>,
    /// Says where to look up a package at a version, or `None` if no advisory can apply to it.
    pub route: fn(&Package, &str, Option<&Os>) -> Option<Route>,
}

impl Descriptor {
    /// An ecosystem that no feed covers. Its packages are listed, and prevent an all-clear.
    pub const DEFAULT: Self = Self {
        is_os: false,
        lists_alternative_licenses: false,
        namespace_separator: None,
        normalize: str::to_owned,
        compare_versions: upstream::compare,
        without_build: |version| version.into(),
        is_third_party: |_, _, _| false,
        readers: &[],
        recognition: None,
        finders: &[],
        databases: Vec::new,
        route: |_, _, _| Some(Route { lookups: Vec::new(), subject: Subject::Member }),
    };
}

/// Defines [`Ecosystem`] from rows of `Variant => folder`. In lower case, a variant is its purl type.
macro_rules! table {
    ($($variant:ident => $folder:ident,)*) => {
        /// A kind of package, named after its purl type.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[derive(strum_macros::Display, strum_macros::EnumString, strum_macros::IntoStaticStr)]
        #[serde(rename_all = "lowercase")]
        #[strum(serialize_all = "lowercase")]
        pub enum Ecosystem {
            $($variant,)*
        }

        impl Ecosystem {
            pub const ALL: [Self; [$(Self::$variant),*].len()] = [$(Self::$variant),*];

            pub fn descriptor(self) -> &'static Descriptor {
                match self {
                    $(Self::$variant => &$folder::DESCRIPTOR,)*
                }
            }
        }
    };
}
pub(super) use table;

impl Ecosystem {
    pub fn purl_type(self) -> &'static str {
        self.into()
    }

    pub fn lists_alternative_licenses(self) -> bool {
        self.descriptor().lists_alternative_licenses
    }

    pub fn is_os(self) -> bool {
        self.descriptor().is_os
    }

    /// Whether a package of this ecosystem is the distribution's own, so that the distribution's
    /// advisories cover whatever lies inside it.
    pub fn covers_contents(self, is_third_party: bool) -> bool {
        self.is_os() && !is_third_party
    }

    pub fn normalize(self, name: &str) -> String {
        (self.descriptor().normalize)(name)
    }
}
