//! The dump of a distribution's packages.

use crate::advisory::rules::{Dump, Order};
use crate::inventory::{Ecosystem, Os, Package};

/// Its name, its packages' kind, the `ID`s in os-release that it covers, and its two rules.
pub struct Distribution(pub &'static str, pub Ecosystem, pub &'static str, pub Releases, pub Names);

/// The release of a system, and of what follows the colon in a record's ecosystem.
pub type Releases = (fn(&Os) -> Option<String>, fn(&str) -> Option<String>);

pub const ROLLING: Releases = (|_| Some(String::new()), |_| Some(String::new()));
pub const MAJOR: Releases = (|os| components(os.version.as_ref()?, 1), |it| components(it, 1));

/// Which packages a dump's advisories name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Names {
    Binary,
    Source,
    Both,
}

impl Dump for Distribution {
    fn name(&self) -> &'static str {
        self.0
    }
    fn ecosystem(&self) -> Ecosystem {
        self.1
    }
    fn order(&self) -> &dyn Order {
        &self.1
    }

    fn release_of(&self, os: Option<&Os>) -> Option<String> {
        self.3.0(os.filter(|os| self.2.split(' ').any(|id| os.id.eq_ignore_ascii_case(id)))?)
    }

    fn release_named(&self, suffix: &str) -> Option<String> {
        self.3.1(suffix)
    }
    fn index_names(&self, name: &str) -> Vec<String> {
        vec![name.to_owned()]
    }

    fn identities<'a>(&self, package: &'a Package, version: &'a str) -> Vec<(String, &'a str)> {
        let binary = (package.name.clone(), version);
        let Some(source) = package.source.as_ref().filter(|_| self.4 != Names::Binary) else {
            return vec![binary];
        };
        let source_version = source.version.as_deref().unwrap_or(version);
        if self.4 == Names::Source {
            return vec![(source.name.clone(), source_version)];
        }
        // A source rpm's name omits its epoch, which is the binary's only if the versions agree.
        let agrees = version.rsplit(':').next() == source_version.rsplit(':').next();
        let source = (agrees && source.name != binary.0).then(|| (source.name.clone(), version));
        std::iter::once(binary).chain(source).collect()
    }
}

pub fn minor(os: &Os) -> Option<String> {
    components(os.version.as_ref()?, 2)
}

/// The first `count` components of a release, such as `3.18` of `3.18.4`.
pub fn components(release: &str, count: usize) -> Option<String> {
    let release = release.split(':').next().filter(|release| !release.is_empty())?;
    Some(release.split('.').take(count).collect::<Vec<_>>().join("."))
}
