//! The dump of a language's packages.

use crate::advisory::rules::{Dump, Order};
use crate::inventory::{Ecosystem, Os, Package};

pub static DUMPS: &[Language] = &[
    Language("PyPI", Ecosystem::Pypi),
    Language("npm", Ecosystem::Npm),
    Language("Maven", Ecosystem::Maven),
    Language("Go", Ecosystem::Golang),
    Language("crates.io", Ecosystem::Cargo),
    Language("RubyGems", Ecosystem::Gem),
    Language("Packagist", Ecosystem::Composer),
    Language("NuGet", Ecosystem::Nuget),
];

pub struct Language(&'static str, Ecosystem);

impl Dump for Language {
    fn name(&self) -> &'static str {
        self.0
    }
    fn ecosystem(&self) -> Ecosystem {
        self.1
    }
    fn order(&self) -> &dyn Order {
        &self.1
    }
    fn release_of(&self, _: Option<&Os>) -> Option<String> {
        Some(String::new())
    }
    fn release_named(&self, _: &str) -> Option<String> {
        Some(String::new())
    }

    /// A Maven artifact is also indexed without its group, which some jars do not state.
    fn index_names(&self, name: &str) -> Vec<String> {
        let artifact = name.split_once(':').filter(|_| self.1 == Ecosystem::Maven).map(|it| it.1);
        std::iter::once(name).chain(artifact).map(|name| self.1.normalize(name)).collect()
    }

    fn identities<'a>(&self, package: &'a Package, version: &'a str) -> Vec<(String, &'a str)> {
        vec![(self.1.normalize(&package.name), version)]
    }
}
