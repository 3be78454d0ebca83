//! The distribution that a purl names, however its writer spells it.

use super::codename::release_of;
use super::{Os, Release};

/// This maps other tools' names and purl namespaces to the `os-release` id, where they differ.
const IDS: [(&str, &str); 13] = [
    ("alma", "almalinux"),
    ("amazon", "amzn"),
    ("amazonlinux", "amzn"),
    ("cbl-mariner", "mariner"),
    ("opensuse.leap", "opensuse-leap"),
    ("opensuse.tumbleweed", "opensuse-tumbleweed"),
    ("oracle", "ol"),
    ("oraclelinux", "ol"),
    ("redhat", "rhel"),
    ("redhatlinux", "rhel"),
    ("slem", "sle-micro"),
    ("suse", "sles"),
    ("suse linux enterprise server", "sles"),
];

impl Os {
    /// Converts another tool's name for a distribution. `release` may be a code name, as in
    /// `forky/sid`.
    pub fn named(name: &str, release: Option<&str>) -> Self {
        let name = name.to_lowercase();
        let id = IDS.iter().find(|(other, _)| *other == name).map_or(&*name, |(_, id)| id);
        let numbered = |text: &str| release_of(id, text.split('/').next()?);
        let version = release.map(|text| numbered(text).unwrap_or(text).to_owned());
        Self { id: id.to_owned(), version, ..Self::default() }
    }

    /// Reads the purl's `distro` qualifier, which is `debian-12`, `debian-bookworm`, `12` or
    /// `bookworm`, or else Docker Scout's `os_name` and `os_version`. Returns `None` if the purl
    /// has none of these.
    pub fn in_qualifiers(release: &Release) -> Option<Self> {
        let qualifier = |key| release.qualifiers.get(key).map(String::as_str);
        let vendor = release.vendor.as_deref().unwrap_or_default();
        let Some(distro) = qualifier("distro") else {
            let (name, version) = (qualifier("os_name"), qualifier("os_version"));
            let version = version.or(qualifier("os_distro"));
            return name.or(version).map(|_| Self::named(name.unwrap_or(vendor), version));
        };
        let is_number = |text: &str| text.starts_with(|first: char| first.is_ascii_digit());
        let mut splits =
            distro.match_indices('-').map(|(at, _)| (&distro[..at], &distro[at + 1..]));
        Some(match splits.find(|&(id, rest)| is_number(rest) || release_of(id, rest).is_some()) {
            Some((id, version)) if !is_number(distro) => Self::named(id, Some(version)),
            _ if distro == vendor => Self::named(vendor, None),
            _ => Self::named(vendor, Some(distro)),
        })
    }

    /// Whether both have a release, and those agree as far as both go: `12` and `12.5` do.
    pub fn has_release_of(&self, other: &Self) -> bool {
        fn numbers(text: &str) -> impl Iterator<Item = &str> {
            text.split(|c: char| !c.is_ascii_digit()).filter(|number| !number.is_empty())
        }
        self.version.as_deref().zip(other.version.as_deref()).is_some_and(|(own, other)| {
            let mut pairs = numbers(own).zip(numbers(other)).peekable();
            own == other || (pairs.peek().is_some() && pairs.all(|(own, other)| own == other))
        })
    }
}
