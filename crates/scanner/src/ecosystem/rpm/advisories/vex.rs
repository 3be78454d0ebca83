//! Red Hat's VEX, which has its ratings and unfixed flaws, for RHEL and the rebuilds of it.
//!
//! A source package is indexed as `NAME.src`, and a binary package under its own name. What is said
//! of a binary decides, since an erratum's CVE may reach only some of a source's binaries.

mod archive;
mod document;
mod order;
mod products;
mod statements;

use itertools::Itertools;

use self::order::{BuildOrder, ModuleOrder, UNKNOWN_EPOCH, is_latest_guess, module_versions};
use super::streams::{is_in_series, upstream};
use super::without_any_epoch;
use super::{red_hat, streams};
use crate::advisory::publisher::Publisher;
use crate::advisory::rules::{Affected, Completeness, Database, Lookup, Order, Role};
use crate::ecosystem::advisories::qualifier;
use crate::inventory::{Os, Package};

pub const NAME: &str = "Red Hat VEX";
/// These systems are built from RHEL's sources, and inherit its flaws.
const REBUILDS: [&str; 3] = ["almalinux", "centos", "rocky"];
/// Oracle patches and numbers its builds of those sources in its own way, so it may inherit them.
const DERIVATIVE: &str = "ol";

pub struct Vex;

/// Returns no lookups for a system that is not built from RHEL's sources.
pub fn lookups(package: &Package, version: &str, os: &Os) -> Vec<Lookup> {
    let system = &*os.id.to_lowercase();
    let order: &dyn Order = match system {
        "rhel" => &BuildOrder { is_rebuild: false },
        _ if REBUILDS.contains(&system) || system == DERIVATIVE => &BuildOrder { is_rebuild: true },
        _ => return Vec::new(),
    };
    let variant = (streams::STREAMS.of_package)(package);
    let by_binary = Lookup { variant, ..Lookup::new(&Vex, order, &package.name, version) };
    let names = source_names(package, version, by_binary.variant.as_deref());
    let mut all = vec![
        Lookup { role: Role::Decides, ..by_binary.clone() },
        Lookup { names, ..by_binary.clone() },
    ];
    all.extend(module_lookups(package, version, &by_binary));

    let lines = red_hat::lines(os, version).unwrap_or_default();
    let on_lines = lines.iter().cartesian_product(&all).filter_map(|((line, on_line), lookup)| {
        let role = match (on_line, lookup.role) {
            // A line clears a module only if even the earliest that it may be has the fix.
            (Role::Clears, _) if is_latest_guess(&lookup.names[0].1) => return None,
            (Role::Clears, _) | (_, Role::Adds) => *on_line,
            (_, own) => own,
        };
        let role = match role {
            Role::Adds | Role::Suggests if system == DERIVATIVE => Role::Borrows,
            _ if system == DERIVATIVE => Role::Clears,
            _ => role,
        };
        Some(Lookup { line: line.clone(), role, ..lookup.clone() })
    });
    on_lines.collect()
}

fn source_key(name: &str) -> String {
    format!("{name}.src")
}

/// Documents do not always say whether a name is a source's, so the binary's own is tried too.
fn source_names(package: &Package, version: &str, stream: Option<&str>) -> Vec<(String, String)> {
    let own = (source_key(&package.name), version.to_owned());
    let Some(source) = package.source.as_ref().filter(|source| source.name != package.name) else {
        let module = module_built_with(&package.name, version, stream);
        return [own]
            .into_iter()
            .chain(module.map(|it| (source_key(it), version.into())))
            .collect();
    };
    // A source rpm's name omits its epoch, which is the binary's only if the versions agree.
    let other = source.version.as_deref().map(without_any_epoch);
    let other = other.filter(|&it| it != without_any_epoch(version));
    let version = other.map_or(version.into(), |it| format!("{UNKNOWN_EPOCH}{it}"));
    vec![own, (source_key(&source.name), version)]
}

/// Another tool's SBOM may not give a package's source. One that has its module's name and series,
/// as `ruby-libs` 2.5.9 has in `ruby:2.5`, is built with the module's main package.
fn module_built_with<'a>(name: &str, version: &str, stream: Option<&'a str>) -> Option<&'a str> {
    let (module, series) = stream?.split_once(':')?;
    (name.strip_prefix(module)?.starts_with('-') && is_in_series(series, upstream(version)))
        .then_some(module)
}

/// A module's fix may be given as the version of the whole module, which names none of its packages.
fn module_lookups(package: &Package, version: &str, template: &Lookup) -> Vec<Lookup> {
    let label = qualifier(package, "rpmmod");
    let source = package.source.as_ref().map_or(&package.name, |source| &source.name);
    let source = module_built_with(source, version, template.variant.as_deref()).unwrap_or(source);
    let module = label.as_deref().and_then(|it| it.split(':').next()).unwrap_or(source);
    // The flaw is taken to be in the package that the module is named after. The others are its
    // add-ons if their names say so, and may otherwise be what a module of tools consists of.
    let role = match source.strip_prefix(module) {
        Some("") => Role::Adds,
        Some(_) => return Vec::new(),
        None => Role::Suggests,
    };
    let versions = module_versions(label.as_deref(), version).into_iter();
    let lookups = versions.zip([role, Role::Suggests]).map(|(version, role)| {
        let names = vec![(source_key(module), version)];
        Lookup { names, order: &ModuleOrder, role, ..template.clone() }
    });
    lookups.collect()
}

impl Database for Vex {
    fn name(&self) -> &'static str {
        NAME
    }

    fn publisher(&self) -> &'static dyn Publisher {
        &archive::VexArchive
    }

    fn completeness(&self) -> Completeness {
        Completeness::Distribution { only_fixes: false }
    }

    fn is_in_osv(&self) -> bool {
        false
    }

    fn rating_sources(&self) -> &'static [&'static str] {
        &[]
    }

    fn concerns(&self, stream: Option<&str>, version: &str, affected: &Affected) -> bool {
        let is_of_module = order::is_module_version;
        if affected.versions.fixes().any(is_of_module) != is_of_module(version) {
            return false;
        }
        let is_modular = stream.is_some() || version.contains(".module") || is_of_module(version);
        let Some(stated) = affected.variants.first() else { return !is_modular };
        let (module, series) = stated.split_once(':').unwrap_or((stated, ""));
        match stream {
            Some(own) if series.is_empty() => own.split(':').next() == Some(module),
            Some(own) => own == stated,
            // Another tool's SBOM may not give the stream. Most are named after their version.
            None => {
                let is_versioned = series.starts_with(|it: char| it.is_ascii_digit());
                is_modular && (!is_versioned || is_in_series(series, upstream(version)))
            }
        }
    }
}
