//! Marks the packages in `node_modules` that came from a repository or a folder.
//!
//! A package writes its own manifest and whatever lies below it. So only the package manager's
//! records in the outermost `node_modules` are believed, and they overrule the manifest.

use std::collections::HashMap;

use super::{MODULES, folders_above, install_root, records};
use crate::declared::{Collector, Origin};
use crate::inventory::Ecosystem;
use crate::layer::{Node, NodeId, split_path};

const PNPM_STORE: &str = "node_modules/.pnpm";
const COMMIT_DIGITS: usize = 40;

/// The origin of each folder or name that a project's records list, at one version or at any.
type RecordedOrigins = HashMap<(String, Option<String>), Option<String>>;

pub fn mark(collector: &mut Collector<'_>) {
    let mut projects = HashMap::new();
    for position in 0..collector.entries.len() {
        let package = &collector.entries[position].package;
        if package.release.ecosystem != Ecosystem::Npm {
            continue;
        }
        let (path, version) = (package.location.to_string(), package.release.version.clone());
        let path = path.trim_start_matches('/');
        // A manifest further down came with the installed package around it.
        let installed = folders_above(path).find_map(|it| Some((it, install_root(it)?)));
        let Some((folder, root)) = installed else { continue };
        let name = &folder[root.len() + 1..];
        let origin = match split_path(split_path(root).0) {
            (store, entry) if store.ends_with(PNPM_STORE) => {
                Some(of_pnpm_entry(entry, name).map(|it| it.name().to_owned()))
            }
            _ => nearest_project(collector, folder, &mut projects).map(|(project, recorded)| {
                let below = folder.strip_prefix(project).unwrap_or(folder).trim_start_matches('/');
                let keys = [(below, version.clone()), (below, None), (name, version), (name, None)];
                let mut keys = keys.into_iter();
                keys.find_map(|(key, version)| recorded.get(&(key.to_owned(), version)))?.clone()
            }),
        };
        let qualifiers = &mut collector.entries[position].package.release.qualifiers;
        match origin {
            Some(Some(origin)) => drop(qualifiers.insert(Origin::QUALIFIER.to_owned(), origin)),
            Some(None) => drop(qualifiers.remove(Origin::QUALIFIER)),
            None => {}
        }
    }
}

/// Returns the nearest project with records, above the outermost `node_modules` of `folder`. A
/// workspace member has no records of its own.
fn nearest_project<'f, 'p>(
    collector: &mut Collector<'_>,
    folder: &'f str,
    projects: &'p mut HashMap<NodeId, Option<RecordedOrigins>>,
) -> Option<(&'f str, &'p RecordedOrigins)> {
    let outermost = folders_above(folder).filter(|it| split_path(it).1 == MODULES).last()?;
    let home = collector.tree.resolve(split_path(outermost).0)?;
    let mut around = folders_above(outermost).chain([""]).zip(home.ancestors());
    let (path, project) = around.find(|&(_, project)| {
        projects.entry(project.id()).or_insert_with(|| read_records(collector, project)).is_some()
    })?;
    Some((path, projects.get(&project.id())?.as_ref()?))
}

fn read_records(collector: &mut Collector<'_>, project: Node<'_>) -> Option<RecordedOrigins> {
    let modules = project.child(MODULES)?.path();
    let files = records::NAMES.map(|name| collector.companion(&format!("{modules}/{name}")));
    // Where two package managers have run, the later one's record stands.
    let (parsed, _) = files.into_iter().flatten().max_by_key(|&(_, layer)| layer)?;
    let releases = parsed.claims.into_iter().map(|claim| claim.release);
    let entries =
        releases.map(|mut it| ((it.name, it.version), it.qualifiers.remove(Origin::QUALIFIER)));
    Some(entries.collect())
}

/// pnpm names an entry `NAME@ADDRESS`, with `+` for `:` and `/`. Before pnpm 9, a folder's entry
/// had no name, and a repository's was `HOST+PATH@COMMIT`.
fn of_pnpm_entry(entry: &str, name: &str) -> Option<Origin> {
    let address = entry.strip_prefix(&format!("{}@", name.replace('/', "+"))).unwrap_or(entry);
    let is_commit = |it: &str| {
        it.get(..COMMIT_DIGITS).is_some_and(|it| it.bytes().all(|byte| byte.is_ascii_hexdigit()))
    };
    Origin::of_address(&address.replacen('+', ":", 1).replace('+', "/"))
        .or_else(|| address.split('@').skip(1).any(is_commit).then_some(Origin::Git))
}
