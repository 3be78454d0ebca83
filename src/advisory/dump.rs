//! OSV's ecosystems, and under which names they list our packages.

use std::path::Path;

use crate::inventory::{Ecosystem, Os, Package};

/// These inherit the thousands of advisories on a kernel that no container runs.
const KERNEL_HEADERS: [&str; 3] = ["linux-libc-dev", "kernel-headers", "linux-headers"];

/// One of OSV's ecosystems.
#[derive(Debug)]
pub struct Dump {
    /// Also its folder in a feed.
    pub name: &'static str,
    pub ecosystem: Ecosystem,
    /// The `ID`s in os-release of the systems that it covers. Empty for a language.
    systems: &'static [&'static str],
    releases: Releases,
    names: Names,
}

/// How a distribution's releases are told apart.
#[derive(Debug, Clone, Copy)]
enum Releases {
    Rolling,
    Major,
    Minor,
    Ubuntu,
    RedHat,
    Suse,
    OpenSuse,
    OpenEuler,
}

/// Which packages a dump's advisories name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Names {
    Binary,
    Source,
    Both,
}

const fn language(name: &'static str, ecosystem: Ecosystem) -> Dump {
    distribution(name, ecosystem, &[], Releases::Rolling, Names::Binary)
}

const fn distribution(
    name: &'static str,
    ecosystem: Ecosystem,
    systems: &'static [&'static str],
    releases: Releases,
    names: Names,
) -> Dump {
    Dump { name, ecosystem, systems, releases, names }
}

#[rustfmt::skip]
pub static DUMPS: [Dump; 24] = {
    use Ecosystem::{Apk, Deb, Rpm};
    use Names::{Binary, Both, Source};
    use Releases::{Major, Minor, OpenEuler, OpenSuse, RedHat, Rolling, Suse, Ubuntu};
    [
        language("PyPI", Ecosystem::Pypi),
        language("npm", Ecosystem::Npm),
        language("Maven", Ecosystem::Maven),
        language("Go", Ecosystem::Golang),
        language("crates.io", Ecosystem::Cargo),
        language("RubyGems", Ecosystem::Gem),
        language("Packagist", Ecosystem::Composer),
        language("NuGet", Ecosystem::Nuget),
        distribution("Debian", Deb, &["debian"], Major, Source),
        distribution("Ubuntu", Deb, &["ubuntu"], Ubuntu, Source),
        distribution("Echo", Deb, &["echo"], Rolling, Source),
        distribution("Alpine", Apk, &["alpine"], Minor, Source),
        distribution("Wolfi", Apk, &["wolfi"], Rolling, Both),
        distribution("Chainguard", Apk, &["chainguard"], Rolling, Both),
        distribution("MinimOS", Apk, &["minimos"], Rolling, Both),
        distribution("Alpaquita", Apk, &["alpaquita"], Major, Source),
        distribution("Red Hat", Rpm, &["rhel"], RedHat, Binary),
        distribution("AlmaLinux", Rpm, &["almalinux"], Major, Binary),
        distribution("Rocky Linux", Rpm, &["rocky"], Major, Both),
        distribution("Azure Linux", Rpm, &["azurelinux", "mariner"], Major, Both),
        distribution("SUSE", Rpm, &["sles"], Suse, Both),
        distribution("openSUSE", Rpm, &["opensuse-leap", "opensuse-tumbleweed"], OpenSuse, Both),
        distribution("Mageia", Rpm, &["mageia"], Major, Both),
        distribution("openEuler", Rpm, &["openeuler"], OpenEuler, Both),
    ]
};

/// The ecosystem whose advisories may name `package`, if its own apply at all.
pub fn ecosystem_of(package: &Package) -> Option<Ecosystem> {
    let is_headers = package.ecosystem.is_os() && KERNEL_HEADERS.contains(&&*package.name);
    let ecosystem = if is_groupless_jar(package) { Ecosystem::Maven } else { package.ecosystem };
    (!package.owned_by_os && !is_headers).then_some(ecosystem)
}

/// A jar without a POM often gives its artifact's name and version, but not its group.
pub fn is_groupless_jar(package: &Package) -> bool {
    let extension = Path::new(&package.location).extension();
    package.ecosystem == Ecosystem::Generic && extension.is_some_and(|it| it == "jar")
}

impl Dump {
    /// The dump that covers an image's packages of one ecosystem, and their release in it.
    pub fn covering(ecosystem: Ecosystem, os: Option<&Os>) -> Option<(&'static Self, String)> {
        let mut dumps = DUMPS.iter().filter(|dump| dump.ecosystem == ecosystem);
        if !ecosystem.is_os() {
            return Some((dumps.next()?, String::new()));
        }
        let os = os?;
        let dump = dumps.find(|dump| dump.systems.contains(&os.id.to_lowercase().as_str()))?;
        Some((dump, dump.releases.of_system(os)?))
    }

    /// The release that a record's ecosystem, such as `Debian:12`, stands for. `None` if it is
    /// another dump's, or a product other than the plain distribution.
    pub fn release_named(&self, ecosystem: &str) -> Option<String> {
        let (name, suffix) = ecosystem.split_once(':').unwrap_or((ecosystem, ""));
        (name == self.name).then(|| self.releases.of_record(suffix))?
    }

    /// A Maven artifact is also indexed without its group, which some jars do not state.
    pub fn index_names<'a>(&self, name: &'a str) -> impl Iterator<Item = &'a str> {
        let coordinates = name.split_once(':').filter(|_| self.ecosystem == Ecosystem::Maven);
        std::iter::once(name).chain(coordinates.map(|(_, artifact)| artifact))
    }

    /// The names under which advisories may list `package`, each with the version to compare.
    pub fn identities<'a>(&self, package: &'a Package, version: &'a str) -> Vec<(String, &'a str)> {
        let binary = (self.ecosystem.normalize(&package.name), version);
        let Some(source) = package.source.as_ref().filter(|_| self.names != Names::Binary) else {
            return vec![binary];
        };
        let source_version = source.version.as_deref().unwrap_or(version);
        if self.names == Names::Source {
            return vec![(source.name.clone(), source_version)];
        }
        // A source rpm's name omits its epoch, which is the binary's only if the versions agree.
        let agrees = version.rsplit(':').next() == source_version.rsplit(':').next();
        let source = (agrees && source.name != binary.0).then(|| (source.name.clone(), version));
        std::iter::once(binary).chain(source).collect()
    }
}

impl Releases {
    fn of_system(self, os: &Os) -> Option<String> {
        let version = os.version.as_deref();
        match self {
            Self::Rolling => Some(String::new()),
            Self::Major | Self::RedHat => components(version?, 1),
            Self::OpenSuse if os.id.ends_with("tumbleweed") => Some("Tumbleweed".into()),
            Self::Minor | Self::Ubuntu | Self::Suse | Self::OpenSuse => components(version?, 2),
            // "openEuler 22.03 (LTS-SP3)"
            Self::OpenEuler => {
                let words = os.pretty_name.as_deref()?.split([' ', '(', ')']).skip(1);
                Some(words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-"))
            }
        }
    }

    fn of_record(self, suffix: &str) -> Option<String> {
        match self {
            Self::Rolling => Some(String::new()),
            Self::Major => components(suffix, 1),
            Self::Minor => components(suffix.trim_start_matches('v'), 2),
            // What only Ubuntu Pro fixes is open in the plain release. FIPS builds are apart.
            Self::Ubuntu => components(suffix.trim_start_matches("Pro:"), 2),
            Self::RedHat => components(suffix.strip_prefix("enterprise_linux:")?, 1),
            Self::Suse => suse_release(suffix),
            Self::OpenSuse => Some(suffix.trim_start_matches("Leap ").into()),
            Self::OpenEuler => Some(suffix.into()),
        }
    }
}

/// The first `count` components of a release, such as `3.18` of `3.18.4`.
fn components(release: &str, count: usize) -> Option<String> {
    let release = release.split(':').next().filter(|release| !release.is_empty())?;
    Some(release.split('.').take(count).collect::<Vec<_>>().join("."))
}

/// `15.5` of "Linux Enterprise Server 15 SP5-LTSS" and of the modules that make up that server.
fn suse_release(product: &str) -> Option<String> {
    let product = product.strip_prefix("Linux Enterprise ")?.trim_end_matches("-LTSS");
    let (product, service_pack) = match product.rsplit_once(" SP") {
        Some((product, service_pack)) => (product, format!(".{service_pack}")),
        None => (product, String::new()),
    };
    let (kind, release) = product.rsplit_once(' ')?;
    (kind == "Server" || kind.starts_with("Module for "))
        .then(|| release.to_owned() + &service_pack)
}
