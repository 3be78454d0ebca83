//! The npm packages that are installed near a script, from which it was presumably built.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::evidence::Search;
use crate::inventory::Ecosystem;
use crate::layer::{Node, NodeId};

/// Frameworks write their builds to these folders.
const FRAMEWORK_OUTPUTS: [&str; 5] = [".next", ".nuxt", ".output", ".svelte-kit", "chunks"];
/// Next.js has its own copies of these, mostly without a version, and puts them into its chunks.
const VENDORED_BY_NEXT: [&str; 7] =
    ["react", "react-dom", "react-is", "scheduler", "cookie", "path-to-regexp", "bytes"];
/// These package managers are published as one bundle, and installed outside `node_modules`.
const PACKAGE_MANAGERS: [&str; 2] = ["yarn", "pnpm"];
const PACKAGE_MANAGER_FOLDERS: [&str; 2] = [".yarn", "corepack"];

/// The installed versions of each package, by its name.
type Releases = FxHashMap<String, FxHashSet<Option<String>>>;

/// An index of the image's installed npm packages and package managers.
#[derive(Default)]
pub struct Installed {
    /// The key is the folder that has a `node_modules`. Nested packages count as that folder's.
    projects: FxHashMap<NodeId, Releases>,
    package_managers: FxHashSet<NodeId>,
}

/// The packages that are installed in the folders above one script.
pub struct NearbyPackages<'i> {
    projects: Vec<&'i Releases>,
    is_framework_output: bool,
}

impl Installed {
    pub fn of(search: &Search<'_>) -> Self {
        let mut installed = Self::default();
        let folder = |path: &str| Some(search.tree.resolve(path)?.id());
        for package in search.packages().filter(|it| it.release.ecosystem == Ecosystem::Npm) {
            let (name, version) = (&package.release.name, &package.release.version);
            if let Some((project, _)) = package.location.as_str().split_once("/node_modules/") {
                // `npm install --global` fills `lib/node_modules`, which is no project's.
                if let Some(project) = folder(project).filter(|_| !project.ends_with("/lib")) {
                    let releases = installed.projects.entry(project).or_default();
                    releases.entry(name.clone()).or_default().insert(version.clone());
                }
            } else if PACKAGE_MANAGERS.contains(&&**name) {
                let home = package.location.as_str().strip_suffix("/package.json");
                installed.package_managers.extend(home.and_then(folder));
            }
        }
        installed
    }

    pub fn is_package_manager(&self, file: Node<'_>) -> bool {
        file.ancestors().any(|folder| {
            self.package_managers.contains(&folder.id())
                || PACKAGE_MANAGER_FOLDERS.contains(&folder.name())
        })
    }

    pub fn nearby(&self, file: Node<'_>) -> NearbyPackages<'_> {
        NearbyPackages {
            projects: file.ancestors().filter_map(|it| self.projects.get(&it.id())).collect(),
            is_framework_output: file.ancestors().any(|it| FRAMEWORK_OUTPUTS.contains(&it.name())),
        }
    }
}

impl NearbyPackages<'_> {
    /// Whether a bundled package is also installed, so that it need not be listed again. A known
    /// version must match.
    pub fn explains(&self, name: &str, version: Option<&String>) -> bool {
        let mut versions = self.projects.iter().filter_map(|releases| releases.get(name));
        match version {
            Some(version) => versions.any(|known| known.contains(&Some(version.clone()))),
            None => {
                versions.next().is_some()
                    || (self.is_framework_output
                        && VENDORED_BY_NEXT.contains(&name)
                        && self.has("next"))
            }
        }
    }

    /// Whether the script's dependencies are installed too, to judge by the `names` found in it.
    /// A `node_modules` may hold only the native addons that the bundler had to leave out.
    pub fn has_dependencies<'n>(&self, names: impl ExactSizeIterator<Item = &'n String>) -> bool {
        let count = names.len();
        let installed = names.filter(|name| self.has(name)).count();
        !self.projects.is_empty()
            && (self.is_framework_output || count == 0 || 2 * installed > count)
    }

    fn has(&self, name: &str) -> bool {
        self.projects.iter().any(|releases| releases.contains_key(name))
    }
}
