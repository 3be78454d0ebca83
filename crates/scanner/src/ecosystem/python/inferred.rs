//! Infers unlearned Python distributions that have no metadata from their module names.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::frozen;
use super::module::{Modules, module_name};
use super::names::{Confidence, ModuleOwner, owner_of};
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

/// Namespaces are followed as deep as `google/cloud/storage`.
const MAX_NAMESPACE_DEPTH: usize = 3;
/// A folder with this many recognised packages is one that packages were installed into.
const MIN_RECOGNISED_PACKAGES: usize = 2;
/// These files show that a folder also holds an application's own code.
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

/// The finder that infers distributions from the modules that no package owns.
pub struct Inference;

/// The kinds of folder that packages are installed into.
#[derive(Clone, Copy, PartialEq)]
enum RootKind {
    /// `site-packages`, where everything is a package.
    Site,
    /// A folder that `pip install --target` filled.
    Target,
    /// A `--target` folder that also holds the application's own code.
    Application,
    /// The root of a frozen program, which holds its own modules and those of its dependencies.
    Frozen,
}

impl RootKind {
    fn admits(self, confidence: Confidence, states_version: bool) -> bool {
        match self {
            Self::Site => true,
            Self::Target => confidence >= Confidence::Known,
            Self::Frozen => {
                confidence >= Confidence::Mature
                    || (confidence > Confidence::Unknown && states_version)
            }
            Self::Application => confidence == Confidence::WellKnown,
        }
    }
}

/// The top-level modules that one project is taken to have.
struct Project<'t> {
    confidence: Confidence,
    hosts: &'static str,
    alternatives: &'static str,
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
        frozen::report_parse_errors(&mut search, budget)?;
        let mut packages_by_root = FxHashMap::<NodeId, Vec<usize>>::default();
        for (position, package) in search.packages().enumerate() {
            if let (Ecosystem::Pypi, Some(root)) = (package.release.ecosystem, package.root) {
                packages_by_root.entry(root).or_default().push(position);
            }
        }
        for (root, kind) in roots(&search, &packages_by_root) {
            let name = |&at: &usize| Ecosystem::Pypi.normalize(&search.package(at).release.name);
            let listed = packages_by_root.get(&root.id()).into_iter().flatten();
            let listed: FxHashMap<_, _> = listed.map(|at| (name(at), *at)).collect();
            let mut projects = BTreeMap::new();
            collect_modules(&search, root, &[], &mut projects);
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
        packages_by_root
            .into_values()
            .flatten()
            .for_each(|position| adopt_version(&mut search, position));
        Ok(search.discoveries)
    }
}

/// Returns the install folders, outermost first, so that a package is known before the copies that
/// it vendors.
fn roots<'t>(
    search: &Search<'t>,
    packages_by_root: &FxHashMap<NodeId, Vec<usize>>,
) -> Vec<(Node<'t>, RootKind)> {
    let is_stripped = |folder: Node<'_>| {
        let own =
            packages_by_root.get(&folder.id()).into_iter().flatten().map(|&at| search.package(at));
        own.filter(|it| it.evidence == Evidence::Fingerprint && it.parent.is_none()).count()
            >= MIN_RECOGNISED_PACKAGES
    };
    let is_applications =
        |file: Node<'_>| !file.is_folder() && APPLICATION_FILES.contains(&module_name(file.name()));
    let (mut roots, mut pending) = (Vec::new(), vec![search.tree.root()]);
    while let Some(folder) = pending.pop() {
        let kind = match folder.name() {
            name if Python.is_install_folder(name) => RootKind::Site,
            "" if search.is_archive() && folder.child("site-packages").is_none() => {
                RootKind::Frozen
            }
            _ if !is_stripped(folder) => {
                pending.extend(
                    folder.children().filter(|it| it.is_folder() && it.name() != "node_modules"),
                );
                continue;
            }
            _ => {
                pending.extend(folder.children().filter(|it| it.is_folder() && !is_package(*it)));
                if folder.children().any(is_applications) {
                    RootKind::Application
                } else {
                    RootKind::Target
                }
            }
        };
        roots.extend((!is_cached(folder)).then_some((folder, kind)));
    }
    roots
}

/// Adds the modules in `folder` that no package owns. `namespace` is its path from the root.
fn collect_modules<'t>(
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
            if path.len() < MAX_NAMESPACE_DEPTH {
                collect_modules(search, node, &path, projects);
            }
            projects.len() == known && node.children().any(is_unowned)
        };
        let Some(ModuleOwner { project, confidence, hosts, alternatives }) =
            is_loose.then(|| owner_of(&path.join("."))).flatten()
        else {
            continue;
        };
        // An unknown module counts only if it is top-level, not private, and not a bare namespace.
        let is_plain = namespace.is_empty()
            && !name.starts_with('_')
            && (is_package(node) || !node.is_folder());
        if confidence > Confidence::Unknown || is_plain {
            let project = projects.entry(project).or_insert(Project {
                confidence,
                hosts,
                alternatives,
                modules: Vec::new(),
            });
            project.confidence = project.confidence.max(confidence);
            project.modules.push(node);
        }
    }
}

/// Moves each module to the project that ships it along with its own, if that project is here.
fn join_hosts(projects: &mut BTreeMap<String, Project<'_>>, is_listed: impl Fn(&str) -> bool) {
    let guests = projects.iter().filter(|(name, it)| !it.hosts.is_empty() && !is_listed(name));
    for name in guests.map(|(name, _)| name.clone()).collect::<Vec<_>>() {
        let mut hosts = projects[&name].hosts.split(' ');
        if let Some(host) = hosts.find(|&host| is_listed(host) || projects.contains_key(host))
            && let Some(guest) = projects.remove(&name)
        {
            let empty = Project {
                confidence: guest.confidence,
                hosts: "",
                alternatives: "",
                modules: Vec::new(),
            };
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
    (root, kind): (Node<'_>, RootKind),
    name: String,
    project: &Project<'_>,
    files: Vec<NodeId>,
    budget: &Budget,
) -> Result<(), Exceeded> {
    let version = stated_version(files.iter().map(|&id| search.tree.node(id)), root.id());
    let main = project.modules.iter().min_by_key(|module| module.name().starts_with('_'));
    let Some(main) = main.filter(|_| kind.admits(project.confidence, version.is_some())) else {
        return Ok(());
    };
    // A private module alone is what is left of a package, or a part of one under another name.
    if main.name().starts_with('_') && project.confidence < Confidence::Known {
        return Ok(());
    }
    let sure = if kind == RootKind::Site { Confidence::Known } else { Confidence::WellKnown };
    let layer = files.iter().map(|&id| search.tree.node(id).layer()).min().unwrap_or_default();
    let mut release = Release::new(Ecosystem::Pypi, name, version.map(str::to_owned));
    if project.confidence < Confidence::Guess {
        release.qualifiers.insert(GUESSED_TYPE.into(), Ecosystem::Pypi.to_string());
        if !project.alternatives.is_empty() {
            release.qualifiers.insert(MAY_BE.into(), project.alternatives.into());
        }
    }
    let package = DraftPackage {
        details: Details { guessed: project.confidence < sure, ..Details::default() },
        root: Some(root.id()),
        files,
        ..DraftPackage::new(release, Evidence::Inferred, main.location(), layer)
    };
    let position = search.add(package, budget)?;
    // The package's vendored copies were recognised before it, so they have no parent yet.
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
