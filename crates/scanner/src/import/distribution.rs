//! Works out a document's distribution, and the source packages that its advisories name.

use std::collections::BTreeSet;

use super::component::Component;
use super::listing::Listing;
use crate::ecosystem::source_of_rpm;
use crate::inventory::{Ecosystem, Os, Release, SourcePackage};

/// These tools name a source package wherever it differs from the binary one.
const TOOLS_NAMING_SOURCES: [&str; 2] = ["syft", "docker-scout"];
/// The advisories of these distributions name binary packages, so no source is needed.
const MATCHED_BY_BINARY_PACKAGE: [&str; 2] = ["rhel", "almalinux"];
/// Images of these systems have no debs, rpms or apks.
const WITHOUT_PACKAGES: [&str; 2] = ["busybox", "nixos"];

/// A summary of all the debs, rpms and apks in a document.
#[derive(Default)]
pub struct OsPackageSummary {
    /// The distribution comes from its own component, or else from the packages' purls.
    pub os: Option<Os>,
    content_sets: BTreeSet<String>,
    packages: usize,
    /// This many packages name their source package.
    with_source: usize,
    /// Is true if a package is named like a library, whose source nearly always has another name.
    has_library: bool,
    is_by_tool_naming_sources: bool,
}

impl OsPackageSummary {
    pub fn new(listing: &Listing) -> Self {
        Self {
            os: listing.distribution.as_ref().map(from_component),
            is_by_tool_naming_sources: TOOLS_NAMING_SOURCES
                .iter()
                .any(|it| listing.is_written_by(it)),
            ..Self::default()
        }
    }

    pub fn add(&mut self, release: &Release, component: &Component) {
        if !release.ecosystem.is_os() {
            return;
        }
        self.packages += 1;
        self.with_source += usize::from(stated_source(release, component).is_some());
        self.has_library |= release.name.starts_with("lib") || release.name.ends_with("-libs");
        // Only Docker Scout writes this qualifier, and only Syft this property.
        self.is_by_tool_naming_sources |= release.qualifiers.contains_key("os_name")
            || component.get(&["syft:package:foundBy"]).is_some();
        let by_vendor = || Some(Os::named(release.vendor.as_ref()?, None));
        match (&mut self.os, Os::in_qualifiers(release).or_else(by_vendor)) {
            (None, named) => self.os = named.filter(|os| !os.id.is_empty()),
            (Some(os), Some(named)) if os.id == named.id && os.version.is_none() => {
                os.version = named.version;
            }
            _ => {}
        }
        for set in component.all("aquasecurity:trivy:ContentSet") {
            if let Some(os) = &mut self.os
                && self.content_sets.insert(set.to_owned())
            {
                os.repositories.push(set.to_owned());
            }
        }
    }

    /// Returns why a package's advisories may be missed, if they may. Add all packages first.
    pub fn unchecked_cause(
        &self,
        release: &Release,
        component: &Component,
    ) -> Option<&'static str> {
        let os = self.os.as_ref().filter(|_| release.ecosystem.is_os())?;
        let own = Os::in_qualifiers(release).filter(|own| own.version.is_some());
        if os.version.is_some() && own.is_some_and(|own| !own.has_release_of(os)) {
            return Some("they are of another release than the document's distribution");
        }
        // A conversion can strip the sources, and leave the tool's name.
        let no_source_means_same_name =
            self.is_by_tool_naming_sources && (self.with_source > 0 || !self.has_library);
        let is_known = no_source_means_same_name
            || MATCHED_BY_BINARY_PACKAGE.contains(&os.id.as_str())
            || release.qualifiers.get("arch").is_some_and(|it| it == "source" || it == "src")
            || stated_source(release, component).is_some();
        (!is_known).then_some("no source package is named, and advisories go by that")
    }

    /// Returns the text of a problem if the document names a distribution but none of its packages.
    pub fn missing_packages(&self) -> Option<String> {
        let os = self.os.as_ref().filter(|os| !WITHOUT_PACKAGES.contains(&os.id.as_str()));
        (os.is_some() && self.packages == 0)
            .then(|| "it names a distribution, but lists none of its packages".into())
    }
}

fn from_component(component: &Component) -> Os {
    let name = component.get(&["syft:distro:id"]).unwrap_or_else(|| component.name.clone());
    let codename = || component.get(&["syft:distro:versionCodename"]);
    let Os { id, version, .. } =
        Os::named(&name, component.version.clone().or_else(codename).as_deref());
    Os {
        id: component.get(&["layerprint:os:id"]).unwrap_or(id),
        version,
        pretty_name: component.description.clone(),
        support_end: component.get(&["layerprint:os:supportEnd", "syft:distro:supportEnd"]),
        repositories: component.list("layerprint:os:repository"),
    }
}

/// Writes the epoch and the module stream as our own readers do.
pub fn normalize(release: &mut Release, component: &Component) {
    let qualifiers = &mut release.qualifiers;
    let epoch = qualifiers.remove("epoch");
    release.version = release.version.take().map(|version| with_epoch(&version, epoch.as_deref()));
    let names = ["aquasecurity:trivy:Modularitylabel", "syft:metadata:modularityLabel"];
    if let Some(label) = qualifiers.remove("modularitylabel").or_else(|| component.get(&names)) {
        qualifiers.entry("rpmmod".to_owned()).or_insert(label);
    }
}

/// Returns the source package, or `None` if none is stated or it has the name and version of
/// `release` itself.
pub fn source(release: &Release, component: &Component) -> Option<SourcePackage> {
    let SourcePackage { name, version } = stated_source(release, component)?;
    let version = version.filter(|version| Some(version) != release.version.as_ref());
    (name != release.name || version.is_some()).then_some(SourcePackage { name, version })
}

fn stated_source(release: &Release, component: &Component) -> Option<SourcePackage> {
    let stated = layerprint_source(component).or_else(|| trivy_source(component));
    let stated = stated.or_else(|| upstream(release, component));
    stated.or_else(|| component.source.as_deref().cloned()).filter(|it| !it.name.is_empty())
}

pub fn layerprint_source(component: &Component) -> Option<SourcePackage> {
    let version = component.get(&["layerprint:source:version"]);
    Some(SourcePackage { name: component.get(&["layerprint:source:name"])?, version })
}

fn trivy_source(component: &Component) -> Option<SourcePackage> {
    let field = |name| component.get(&[&format!("aquasecurity:trivy:Src{name}")]);
    let version = field("Version").map(|version| {
        let release = field("Release").map(|release| format!("-{release}")).unwrap_or_default();
        with_epoch(&format!("{version}{release}"), field("Epoch").as_deref())
    });
    Some(SourcePackage { name: field("Name")?, version })
}

/// Reads the purl's `upstream`, or Syft's property for it: `NAME`, `NAME@VERSION`, or a source
/// rpm's file name, which omits the epoch.
fn upstream(release: &Release, component: &Component) -> Option<SourcePackage> {
    let syfts = ["syft:metadata:source", "syft:metadata:originPackage", "syft:metadata:sourceRpm"];
    let qualifier = ["upstream", "origin"].iter().find_map(|key| release.qualifiers.get(*key));
    let upstream = &qualifier.cloned().or_else(|| component.get(&syfts))?;
    if release.ecosystem == Ecosystem::Rpm
        && let Some((name, version)) = source_of_rpm(upstream)
    {
        let epoch = release.version.as_ref().and_then(|it| Some(it.split_once(':')?.0));
        return Some(SourcePackage {
            name: name.into(),
            version: Some(with_epoch(version, epoch)),
        });
    }
    let (name, version) = upstream.split_once('@').unzip();
    Some(SourcePackage { name: name.unwrap_or(upstream).into(), version: version.map(Into::into) })
}

fn with_epoch(version: &str, epoch: Option<&str>) -> String {
    match epoch.filter(|&epoch| epoch != "0" && !version.contains(':')) {
        Some(epoch) => format!("{epoch}:{version}"),
        None => version.strip_prefix("0:").unwrap_or(version).to_owned(),
    }
}
