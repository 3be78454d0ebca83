//! One component of an SBOM, in a form that CycloneDX and SPDX share.

use std::rc::Rc;

use crate::declared::limits::MAX_RELATIONS;
use crate::inventory::SourcePackage;

/// At most this many of a component's licences or dependencies are kept.
pub const MAX_DETAILS: usize = MAX_RELATIONS;

#[derive(Debug, Clone, Default)]
pub struct Component {
    /// The document refers to the component by this id.
    pub reference: String,
    pub role: Role,
    pub name: String,
    pub version: Option<String>,
    pub description: Option<String>,
    pub purl: Option<String>,
    pub location: Option<String>,
    pub licenses: Vec<String>,
    pub supplier: Option<String>,
    pub cpe: Option<String>,
    pub checksum: Option<String>,
    /// Tools add these names and values for data that the standards have no field for.
    pub properties: Vec<(String, String)>,
    /// This is the `reference` of the component that contains this one.
    pub parent: Option<Rc<str>>,
    pub requires: Vec<String>,
    /// This is the entry that it was generated from, which is how Docker Scout names a source
    /// package.
    pub source: Option<Box<SourcePackage>>,
}

/// What a component becomes in the inventory.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Role {
    Distribution,
    #[default]
    Package,
    /// The component is a file, or only groups others.
    Other,
}

impl Role {
    /// `kind` is a CycloneDX type or an SPDX purpose.
    pub fn of(kind: &str, purl: Option<&str>, has_version: bool) -> Self {
        match kind.to_lowercase().replace('_', "-").as_str() {
            "operating-system" => Self::Distribution,
            "container" if purl.is_none_or(is_image_or_repository) => Self::Other,
            "" | "library" | "framework" => Self::Package,
            _ if purl.is_some() || has_version => Self::Package,
            _ => Self::Other,
        }
    }
}

impl Component {
    /// Returns whether a document's subject, of this `kind`, is itself something that advisories
    /// may name.
    pub fn is_software(&self, kind: &str) -> bool {
        let is_library = || ["library", "framework"].iter().any(|it| it.eq_ignore_ascii_case(kind));
        self.purl.as_deref().map_or_else(is_library, |purl| !is_image_or_repository(purl))
    }

    /// Syft lists the launchers that pip and setuptools carry, which cannot run in a Linux image.
    pub fn is_windows_program(&self) -> bool {
        let path = || self.location.clone().or_else(|| self.get(&["syft:location:0:path"]));
        self.purl.is_none() && path().is_some_and(|it| it.rsplit('.').next() == Some("exe"))
    }

    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        let named = self.properties.iter().filter(move |(own, _)| own.eq_ignore_ascii_case(name));
        named.map(|(_, value)| value.as_str())
    }

    /// Returns the value of the first of these properties that the component has.
    pub fn get(&self, names: &[&str]) -> Option<String> {
        names.iter().find_map(|name| self.all(name).next()).map(str::to_owned)
    }

    pub fn list(&self, name: &str) -> Vec<String> {
        self.all(name).map(str::to_owned).collect()
    }

    pub fn is(&self, name: &str) -> bool {
        self.all(name).any(|value| value == "true")
    }

    pub fn number(&self, name: &str) -> Option<u32> {
        self.all(name).next()?.parse().ok()
    }
}

/// Returns whether `purl` names an image or a repository, which only holds packages.
fn is_image_or_repository(purl: &str) -> bool {
    let kind = purl.trim_start_matches("pkg:").split('/').next().unwrap_or_default();
    matches!(kind, "oci" | "docker" | "github" | "gitlab" | "bitbucket" | "swid")
}

/// Returns whether a property is worth its memory. Most of Syft's are CPEs and further locations.
pub fn is_wanted_property(property: &str) -> bool {
    let starts = ["layerprint:", "aquasecurity:trivy:", "syft:"];
    let is_bulk = property == "syft:cpe23"
        || property.starts_with("aquasecurity:trivy:Layer")
        || (property.starts_with("syft:location:") && property != "syft:location:0:path");
    !is_bulk && starts.iter().any(|start| property.starts_with(start))
}

/// Returns `None` for the placeholders that tools write for an unknown value.
pub fn known(text: Option<String>) -> Option<String> {
    text.filter(|text| !matches!(text.trim(), "" | "NOASSERTION" | "NONE" | "UNKNOWN"))
}

/// Formats a checksum as in `Package::checksum`: `ALGORITHM:HEX`.
pub fn checksum(algorithm: &str, digits: &str) -> String {
    format!("{}:{digits}", algorithm.replace('-', "").to_lowercase())
}
