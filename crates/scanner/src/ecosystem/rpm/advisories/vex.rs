//! Red Hat's VEX, which has its ratings and unfixed flaws, for RHEL and the rebuilds of it.
//!
//! A source package is indexed as `NAME.src`, and a binary package under its own name. What is said
//! of a binary decides, since an erratum's CVE may reach only some of a source's binaries.

mod archive;
mod document;
mod order;
mod products;
mod statements;

use self::order::{BuildOrder, ModuleOrder, UNKNOWN_EPOCH, module_version};
use super::streams::{is_in_series, upstream};
use super::{red_hat, streams};
use crate::advisory::publisher::Publisher;
use crate::advisory::rules::{Affected, Completeness, Database, Lookup, Order, Role};
use crate::ecosystem::advisories::qualifier;
use crate::inventory::{Os, Package};

pub const NAME: &str = "Red Hat VEX";
/// These systems are built from RHEL's sources, and inherit its flaws.
const REBUILDS: [&str; 3] = ["almalinux", "centos", "rocky"];

pub struct Vex;

/// Returns no lookups for a system that is neither RHEL nor a rebuild of it.
pub fn lookups(package: &Package, version: &str, os: &Os) -> Vec<Lookup> {
    let order: &dyn Order = match &*os.id.to_lowercase() {
        "rhel" => &BuildOrder { is_rebuild: false },
        id if REBUILDS.contains(&id) => &BuildOrder { is_rebuild: true },
        _ => return Vec::new(),
    };
    let variant = (streams::STREAMS.of_package)(package);
    let by_binary = Lookup { variant, ..Lookup::new(&Vex, order, &package.name, version) };
    let by_source = Lookup { names: source_names(package, version), ..by_binary.clone() };
    let by_module = module_lookup(package, version, &by_binary);
    let mut lookups = Vec::new();
    for (line, role) in red_hat::lines(os, version).unwrap_or_default() {
        let on_line = |lookup: &Lookup| {
            let role =
                if role == Role::Clears || lookup.role == Role::Adds { role } else { lookup.role };
            Lookup { line: line.clone(), role, ..lookup.clone() }
        };
        lookups.push(on_line(&Lookup { role: Role::Decides, ..by_binary.clone() }));
        lookups.push(on_line(&by_source));
        lookups.extend(by_module.as_ref().map(on_line));
    }
    lookups
}

fn source_key(name: &str) -> String {
    format!("{name}.src")
}

/// Documents do not always say whether a name is a source's, so the binary's own is tried too.
fn source_names(package: &Package, version: &str) -> Vec<(String, String)> {
    let own = (source_key(&package.name), version.to_owned());
    let source = package.source.as_ref().filter(|source| source.name != package.name);
    let source = source.map(|source| {
        // A source rpm's name omits its epoch, which is the binary's only if the versions agree.
        let bare = |version: &'_ str| version.rsplit(':').next().map(str::to_owned);
        let other = source
            .version
            .as_deref()
            .and_then(bare)
            .filter(|it| Some(it) != bare(version).as_ref());
        let version = other.map_or(version.into(), |it| format!("{UNKNOWN_EPOCH}{it}"));
        (source_key(&source.name), version)
    });
    std::iter::once(own).chain(source).collect()
}

/// A module's fix may be given as the version of the whole module, which names none of its packages.
fn module_lookup(package: &Package, version: &str, template: &Lookup) -> Option<Lookup> {
    let label = qualifier(package, "rpmmod");
    let source = package.source.as_ref().map_or(&package.name, |source| &source.name);
    let module = label.as_deref().and_then(|it| it.split(':').next()).unwrap_or(source);
    // The flaw is taken to be in the package that the module is named after. The others are its
    // add-ons if their names say so, and may otherwise be what a module of tools consists of.
    let role = match source.strip_prefix(module) {
        Some("") => Role::Adds,
        Some(_) => return None,
        None => Role::Suggests,
    };
    let names = vec![(source_key(module), module_version(label.as_deref(), version)?)];
    Some(Lookup { names, order: &ModuleOrder, role, ..template.clone() })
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
