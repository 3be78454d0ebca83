//! One package as its metadata describes it, and the ways in which readers fill it in.

use serde::{Deserialize, Serialize};

use super::origin::Origin;
use super::path_list::PathList;
use super::{license, limits};
use crate::inventory::{Details, Ecosystem, Release, SourcePackage};

/// A package that a file says is there.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    pub release: Release,
    pub details: Details,
    pub files: PathList,
    /// This is the position of an earlier claim of the same file that contains this one.
    pub within: Option<usize>,
    /// For a package in a nested archive, this is the archive's path inside the file.
    pub member: Option<String>,
    /// The ecosystem recognises the package's contents by this summary, and chooses its encoding.
    pub sketch: Vec<u8>,
}

impl Claim {
    /// Treats an empty version as unknown.
    pub fn new(ecosystem: Ecosystem, name: &str, version: &str) -> Self {
        let version = Some(version.trim()).filter(|version| !version.is_empty());
        Self {
            release: Release::new(ecosystem, name.trim(), version.map(str::to_owned)),
            details: Details::default(),
            files: PathList::default(),
            within: None,
            member: None,
            sketch: Vec::new(),
        }
    }

    /// Sets the distribution to assume if the image has no `os-release`.
    pub fn presumably_from(mut self, vendor: &str) -> Self {
        self.release.vendor = Some(vendor.to_owned());
        self
    }

    /// Adds a purl qualifier, unless the value is missing or empty.
    pub fn qualified(mut self, key: &str, value: Option<&str>) -> Self {
        if let Some(value) = value.filter(|value| !value.is_empty()) {
            self.release.qualifiers.insert(key.to_owned(), value.to_owned());
        }
        self
    }

    /// Records where the package came from. `None` stands for a registry.
    pub fn installed_from(self, origin: Option<Origin>) -> Self {
        self.qualified(Origin::QUALIFIER, origin.map(Origin::name))
    }

    pub fn licensed<'a>(mut self, names: impl IntoIterator<Item = &'a str>) -> Self {
        self.release.licenses = license::normalize_all(names);
        self
    }

    /// Sets the supplier, which is a name with an optional email address.
    pub fn supplied_by(mut self, supplier: Option<&str>) -> Self {
        let is_plain = |text: &&str| {
            (1..=limits::MAX_FIELD_BYTES).contains(&text.len()) && !text.contains(char::is_control)
        };
        self.details.supplier = supplier.map(str::trim).filter(is_plain).map(str::to_owned);
        self
    }

    /// Sets the checksum of the file that the package was published as, unless it is malformed.
    pub fn published_as(mut self, algorithm: &str, checksum: &str) -> Self {
        let digits = if algorithm == "sha1" { 40 } else { 64 };
        if checksum.len() == digits && checksum.chars().all(|c| c.is_ascii_hexdigit()) {
            self.details.checksum = Some(format!("{algorithm}:{}", checksum.to_lowercase()));
        }
        self
    }

    /// Sets the names of the dependencies. Alternatives are separated by `|`.
    pub fn requiring(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.details.requires = relations(names);
        self
    }

    pub fn providing(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.details.provides = relations(names);
        self
    }

    /// Records the source package, unless it is this package's own name and version.
    pub fn built_from(mut self, name: &str, version: Option<&str>) -> Self {
        let version = version.filter(|&version| Some(version) != self.release.version.as_deref());
        if name.is_empty() || (name == self.release.name && version.is_none()) {
            return self;
        }
        let upstream = version.map_or_else(|| name.to_owned(), |at| format!("{name}@{at}"));
        self.release.source =
            Some(SourcePackage { name: name.into(), version: version.map(Into::into) });
        self.qualified("upstream", Some(&upstream))
    }
}

fn relations(names: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    let names = names.into_iter().map(Into::into).filter(|name: &String| !name.is_empty());
    names.take(limits::MAX_RELATIONS).collect()
}
