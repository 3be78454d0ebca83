//! Names the Python distributions that have no metadata and were never learned, after their folders.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::frozen;
use super::module::{Modules, module_name};
use super::names::{Naming, Trust, name_of};
use super::reader::is_package;
use super::recognition::{BYTECODE_FOLDER, Python};
use super::statement::stated_version;
use crate::declared::{extension, is_cached};
use crate::ecosystem::advisories::language::MAY_BE;
use crate::evidence::{Discoveries, DraftPackage, Finder, Phase, Search};
use crate::fingerprint::{Model, RecognitionRules};
use crate::inventory::{Details, Ecosystem, Evidence, GUESSED_TYPE, Release};
use crate::layer::limits::Exceeded;
use crate::layer::{Budget, Extractors, Node, NodeId};

/// `google/cloud/storage`.
const NAMESPACE_DEPTH: usize = 3;
/// A folder with this many recognised packages is one that packages were installed into.
const NEIGHBOURS: usize = 2;
/// Files that show a folder to hold an application's own code too.
const APPLICATION_FILES: [&str; 12] = [
    "__main__",
    "main",
    "app",
    "manage",
    "wsgi",
    "asgi",
    "handler",
    "lambda_function",
    "index",
    "setup",
    "pyproject",
    "requirements",
];

pub struct Inference;

/// A folder that packages were installed into.
#[derive(Clone, Copy, PartialEq)]
enum Root {
    /// `site-packages`, where everything is a package.
    Site,
    /// Where `pip install --target` put them.
    Target,
    /// Likewise, beside the application's own code.
    Application,
    /// A frozen program's modules, its own among them.
    Frozen,
}

impl Root {
    fn admits(self, trust: Trust, states_version: bool) -> bool {
        match self {
            Self::Site => true,
            Self::Target => trust >= Trust::Known,
            Self::Frozen => trust >= Trust::Mature || (trust > Trust::Unknown && states_version),
            Self::Application => trust == Trust::WellKnown,
        }
    }
}

/// The top-level modules that one project is taken to have.
struct Project<'t> {
    trust: Trust,
    hosts: &'static str,
    rivals: &'static str,
    modules: Vec<Node<'t>>,
}

impl Finder for Inference {
    fn phase(&self) -> Phase {
        Phase::Installs
    }

    fn extractors(&self) -> Extractors<'static> {
        &[&Modules, &frozen::PROGRAMS]
    }

    fn find(
        &self,
        _: &Model,
        mut search: Search<'_>,
        budget: &Budget,
    ) -> Result<Discoveries, Exceeded> {
        frozen::report_damage(&mut search, budget)?;
        let mut residents = FxHashMap::<NodeId, Vec<usize>>::default();
        for (position, package) in search.packages().enumerate() {
            if let (Ecosystem::Pypi, Some(root)) = (package.release.ecosystem, package.root) {
                residents.entry(root).or_default().push(position);
            }
        }
        for (root, kind) in roots(&search, &residents) {
            let name = |&at: &usize| Ecosystem::Pypi.normalize(&search.package(at).release.name);
            let listed = residents.get(&root.id()).into_iter().flatten();
            let listed: FxHashMap<_, _> = listed.map(|at| (name(at), *at)).collect();
            let mut projects = BTreeMap::new();
            gather(&search, root, &[], &mut projects);
            join_hosts(&mut projects, |name| listed.contains_key(name));
            for (name, project) in projects {
                budget.check()?;
                let files = unowned_files(&search, &project.modules);
                match listed.get(&name) {
                    Some(&position) => search.give(files, position),
                    None => infer(&mut search, (root, kind), name, &project, files, budget)?,
                }
            }
        }
        residents.into_values().flatten().for_each(|position| adopt_version(&mut search, position));
        Ok(search.discoveries)
    }
}

/// The outermost first, so that a copy vendored further down is inside a package by its turn.
fn roots<'t>(
    search: &Search<'t>,
    residents: &FxHashMap<NodeId, Vec<usize>>,
) -> Vec<(Node<'t>, Root)> {
    let is_stripped = |folder: Node<'_>| {
        let own = residents.get(&folder.id()).into_iter().flatten().map(|&at| search.package(at));
        own.filter(|it| it.evidence == Evidence::Fingerprint && it.parent.is_none()).count()
            >= NEIGHBOURS
    };
    let is_applications =
        |file: Node<'_>| !file.is_folder() && APPLICATION_FILES.contains(&module_name(file.name()));
    let (mut roots, mut pending) = (Vec::new(), vec![search.tree.root()]);
    while let Some(folder) = pending.pop() {
        let kind = match folder.name() {
            name if Python.is_install_folder(name) => Root::Site,
            "" if search.is_archive() && folder.child("site-packages").is_none() => Root::Frozen,
            _ if !is_stripped(folder) => {
                pending.extend(
                    folder.children().filter(|it| it.is_folder() && it.name() != "node_modules"),
                );
                continue;
            }
            _ => {
                pending.extend(folder.children().filter(|it| it.is_folder() && !is_package(*it)));
                if folder.children().any(is_applications) {
                    Root::Application
                } else {
                    Root::Target
                }
            }
        };
        roots.extend((!is_cached(folder)).then_some((folder, kind)));
    }
    roots
}

/// Adds the modules in `folder` that no package has. `namespace` leads to it from the root.
fn gather<'t>(
    search: &Search<'t>,
    folder: Node<'t>,
    namespace: &[&str],
    projects: &mut BTreeMap<String, Project<'t>>,
) {
    for node in folder.children().filter(|node| node.name() != BYTECODE_FOLDER) {
        let name = if node.is_folder() { node.name() } else { module_name(node.name()) };
        // mypyc names its libraries with a hash and two underscores.
        if name.is_empty()
            || name.contains("__")
            || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        {
            continue;
        }
        let path = [namespace, &[name]].concat();
        let is_module = |file: Node<'_>| matches!(extension(file.name()), "py" | "pyc" | "so");
        let is_unowned = |file: Node<'_>| is_module(file) && search.owner(file.id()).is_none();
        let is_loose = if !node.is_folder() {
            is_unowned(node)
        } else if is_package(node) {
            node.children().filter(|file| module_name(file.name()) == "__init__").any(is_unowned)
        } else {
            let known = projects.len();
            if path.len() < NAMESPACE_DEPTH {
                gather(search, node, &path, projects);
            }
            projects.len() == known && node.children().any(is_unowned)
        };
        let Some(Naming { project, trust, hosts, rivals }) =
            is_loose.then(|| name_of(&path.join("."))).flatten()
        else {
            continue;
        };
        // Only a public package is named after itself when nothing is known of it.
        let is_plain = namespace.is_empty()
            && !name.starts_with('_')
            && (is_package(node) || !node.is_folder());
        if trust > Trust::Unknown || is_plain {
            let project = projects.entry(project).or_insert(Project {
                trust,
                hosts,
                rivals,
                modules: Vec::new(),
            });
            project.trust = project.trust.max(trust);
            project.modules.push(node);
        }
    }
}

/// Gives each module that another project here brings along to that project.
fn join_hosts(projects: &mut BTreeMap<String, Project<'_>>, is_listed: impl Fn(&str) -> bool) {
    let guests = projects.iter().filter(|(name, it)| !it.hosts.is_empty() && !is_listed(name));
    for name in guests.map(|(name, _)| name.clone()).collect::<Vec<_>>() {
        let mut hosts = projects[&name].hosts.split(' ');
        if let Some(host) = hosts.find(|&host| is_listed(host) || projects.contains_key(host))
            && let Some(guest) = projects.remove(&name)
        {
            let empty = Project { trust: guest.trust, hosts: "", rivals: "", modules: Vec::new() };
            projects.entry(host.to_owned()).or_insert(empty).modules.extend(guest.modules);
        }
    }
}

fn unowned_files(search: &Search<'_>, modules: &[Node<'_>]) -> Vec<NodeId> {
    let libraries =
        modules.iter().filter_map(|it| it.parent()?.child(&format!("{}.libs", it.name())));
    let nodes =
        modules.iter().copied().chain(libraries).flat_map(|top| top.descendants().chain([top]));
    let files = nodes.filter(|node| !node.is_folder()).map(Node::id);
    files.filter(|&file| search.owner(file).is_none()).collect()
}

fn infer(
    search: &mut Search<'_>,
    (root, kind): (Node<'_>, Root),
    name: String,
    project: &Project<'_>,
    files: Vec<NodeId>,
    budget: &Budget,
) -> Result<(), Exceeded> {
    let version = stated_version(files.iter().map(|&id| search.tree.node(id)), root.id());
    let main = project.modules.iter().min_by_key(|module| module.name().starts_with('_'));
    let Some(main) = main.filter(|_| kind.admits(project.trust, version.is_some())) else {
        return Ok(());
    };
    // A private module alone is what is left of a package, or a part of one under another name.
    if main.name().starts_with('_') && project.trust < Trust::Known {
        return Ok(());
    }
    let sure = if kind == Root::Site { Trust::Known } else { Trust::WellKnown };
    let layer = files.iter().map(|&id| search.tree.node(id).layer()).min().unwrap_or_default();
    let mut release = Release::new(Ecosystem::Pypi, name, version.map(str::to_owned));
    if project.trust < Trust::Guess {
        release.qualifiers.insert(GUESSED_TYPE.into(), Ecosystem::Pypi.to_string());
        if !project.rivals.is_empty() {
            release.qualifiers.insert(MAY_BE.into(), project.rivals.into());
        }
    }
    let package = DraftPackage {
        details: Details { guessed: project.trust < sure, ..Details::default() },
        root: Some(root.id()),
        files,
        ..DraftPackage::new(release, Evidence::Inferred, main.location(), layer)
    };
    let position = search.add(package, budget)?;
    // The copies that it vendors were recognised before it was.
    let inner = main.descendants().filter_map(|file| search.owner(file.id()));
    for owner in inner.filter(|&owner| owner != position).collect::<Vec<_>>() {
        let copy = search.package_mut(owner);
        if copy.evidence == Evidence::Fingerprint && copy.root != Some(root.id()) {
            copy.parent.get_or_insert(position);
        }
    }
    Ok(())
}

/// A learned package in a release that was not learned may still state its version.
fn adopt_version(search: &mut Search<'_>, position: usize) {
    let (tree, package) = (search.tree, search.package(position));
    if let (Evidence::Fingerprint, None, Some(root)) =
        (package.evidence, &package.release.version, package.root)
        && let Some(version) = stated_version(package.files.iter().map(|&id| tree.node(id)), root)
    {
        let package = search.package_mut(position);
        package.release.version = Some(version.to_owned());
        package.evidence = Evidence::Inferred;
        package.closest_versions.clear();
    }
}
