//! Finds the releases in a vendor list that were only partly copied.

use std::collections::HashSet;

use super::module::module_name;
use super::names::owner_of;
use crate::declared::{Claim, extension};
use crate::ecosystem::advisories::language::PARTIAL;
use crate::inventory::Ecosystem::Pypi;
use crate::layer::Node;

/// pip keeps only this module of setuptools. Naming it here spares most scans the table of names.
const SIDE_MODULE: (&str, &str) = ("pkg-resources", "setuptools");

/// The pinned projects whose modules are in a vendor folder.
#[derive(Default)]
struct VendoredProjects {
    /// These projects have their main module in the folder.
    whole: HashSet<String>,
    /// These projects have a secondary module in the folder, such as pymongo's `bson`.
    in_part: HashSet<String>,
    /// This is true if some module matches no pin, so that it may belong to any of them.
    has_unknown_modules: bool,
}

/// Marks a pin as partial if its project's main module is not in `folder`.
pub fn mark_partial(folder: Node<'_>, pins: &mut [Claim]) {
    let name = |pin: &Claim| Pypi.normalize(&pin.release.name);
    let copied = VendoredProjects::of(folder, &pins.iter().map(name).collect());
    for pin in pins {
        let name = name(pin);
        if !copied.whole.contains(&name)
            && (copied.in_part.contains(&name) || !copied.has_unknown_modules)
        {
            pin.release.qualifiers.insert(PARTIAL.to_owned(), true.to_string());
        }
    }
}

impl VendoredProjects {
    fn of(folder: Node<'_>, pinned: &HashSet<String>) -> Self {
        let mut copied = Self::default();
        let namespaces: HashSet<_> =
            pinned.iter().filter_map(|name| Some(name.split_once('-')?.0)).collect();
        for (module, node) in modules(folder) {
            let name = Pypi.normalize(module);
            let members = namespaces.contains(&*name).then(|| modules(node)).into_iter().flatten();
            let members = members.map(|(member, _)| Pypi.normalize(&format!("{name}.{member}")));
            let own = (!module.starts_with('_')).then(|| name.clone());
            let projects: Vec<_> = members.chain(own).filter(|it| pinned.contains(it)).collect();
            if !projects.is_empty() {
                copied.whole.extend(projects);
            } else if name == SIDE_MODULE.0 {
                copied.in_part.insert(SIDE_MODULE.1.to_owned());
            } else if !pinned.contains(&name) {
                copied.add_by_table(module, pinned);
            }
        }
        copied
    }

    /// Adds a module that is not named after a pinned project.
    fn add_by_table(&mut self, module: &str, pinned: &HashSet<String>) {
        let owner = owner_of(module);
        let projects = owner.iter().flat_map(|it| {
            std::iter::once(&*it.project)
                .chain(it.hosts.split(' '))
                .chain(it.alternatives.split(','))
        });
        let Some(project) = { projects }.find(|&project| pinned.contains(project)) else {
            self.has_unknown_modules = true;
            return;
        };
        // A project that has a module of its own name is not whole without it. Older releases of
        // attrs had only `attr`, so a module that begins the name counts as that one.
        let has_other_main = !project.starts_with(module)
            && owner_of(project).is_some_and(|main| main.is_public() && main.project == project);
        let group = if has_other_main { &mut self.in_part } else { &mut self.whole };
        group.insert(project.to_owned());
    }
}

/// Returns the modules and packages in `folder`, each with its name.
fn modules(folder: Node<'_>) -> impl Iterator<Item = (&str, Node<'_>)> {
    folder.children().filter_map(|node| {
        let name = match extension(node.name()) {
            "py" | "pyc" | "so" => module_name(node.name()),
            "" if node.is_folder() || node.link_target().is_some() => node.name(),
            _ => return None,
        };
        (!name.starts_with("__")).then_some((name, node))
    })
}
