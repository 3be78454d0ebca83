//! The distribution, and what its advisories need to know of a package.

use std::collections::BTreeSet;

use super::component::{Component, Role};
use crate::ecosystem::source_of_rpm;
use crate::inventory::{Ecosystem, Os, Release, SourcePackage};

/// Trivy's names and purl namespaces, where `os-release` has another id.
const IDS: [(&str, &str); 10] = [
    ("alma", "almalinux"),
    ("amazon", "amzn"),
    ("cbl-mariner", "mariner"),
    ("opensuse.leap", "opensuse-leap"),
    ("opensuse.tumbleweed", "opensuse-tumbleweed"),
    ("oracle", "ol"),
    ("redhat", "rhel"),
    ("slem", "sle-micro"),
    ("suse", "sles"),
    ("suse linux enterprise server", "sles"),
];

/// From its own component, or else from a package's `distro` qualifier.
pub fn of<'a>(components: &[Component], releases: impl Iterator<Item = &'a Release>) -> Option<Os> {
    let own = components.iter().find(|component| component.role == Role::Distribution);
    let mut os = own.map(from_component).or_else(|| {
        releases.filter(|release| release.ecosystem.is_os()).find_map(from_qualifier)
    })?;
    os.id = os.id.to_lowercase();
    if let Some((_, id)) = IDS.iter().find(|(name, _)| *name == os.id) {
        (*id).clone_into(&mut os.id);
    }
    let content_sets = components.iter().flat_map(|it| it.all("aquasecurity:trivy:ContentSet"));
    os.repositories.extend(content_sets.collect::<BTreeSet<_>>().into_iter().map(str::to_owned));
    Some(os)
}

fn from_component(component: &Component) -> Os {
    let id = component.get(&["layerprint:os:id", "syft:distro:id"]);
    Os {
        id: id.unwrap_or_else(|| component.name.clone()),
        version: component.version.clone(),
        pretty_name: component.description.clone(),
        support_end: component.get(&["layerprint:os:supportEnd", "syft:distro:supportEnd"]),
        repositories: component.list("layerprint:os:repository"),
    }
}

/// `debian-12`, `opensuse-leap-15.5`, or a release alone.
fn from_qualifier(release: &Release) -> Option<Os> {
    let distro = release.qualifiers.get("distro").map_or("", String::as_str);
    let is_release = |text: &str| text.starts_with(|first: char| first.is_ascii_digit());
    let mut splits = distro.match_indices('-').map(|(at, _)| (&distro[..at], &distro[at + 1..]));
    let (id, version) = match splits.find(|(_, rest)| is_release(rest)) {
        Some((id, version)) if !is_release(distro) => (id, Some(version)),
        _ => (release.vendor.as_deref()?, Some(distro).filter(|it| is_release(it))),
    };
    Some(Os { id: id.to_owned(), version: version.map(str::to_owned), ..Os::default() })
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

/// `None` if it has the name and version of `release` itself.
pub fn source(release: &Release, component: &Component) -> Option<SourcePackage> {
    let SourcePackage { name, version } =
        ours(component).or_else(|| trivys(component)).or_else(|| upstream(release))?;
    let version = version.filter(|version| Some(version) != release.version.as_ref());
    (name != release.name || version.is_some()).then_some(SourcePackage { name, version })
}

pub fn ours(component: &Component) -> Option<SourcePackage> {
    let version = component.get(&["layerprint:source:version"]);
    Some(SourcePackage { name: component.get(&["layerprint:source:name"])?, version })
}

fn trivys(component: &Component) -> Option<SourcePackage> {
    let field = |name| component.get(&[&format!("aquasecurity:trivy:Src{name}")]);
    let version = field("Version").map(|version| {
        let release = field("Release").map(|release| format!("-{release}")).unwrap_or_default();
        with_epoch(&format!("{version}{release}"), field("Epoch").as_deref())
    });
    Some(SourcePackage { name: field("Name")?, version })
}

/// The purl's `upstream`: `NAME`, `NAME@VERSION`, or a source rpm's file, which omits the epoch.
fn upstream(release: &Release) -> Option<SourcePackage> {
    let upstream = release.qualifiers.get("upstream")?;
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
