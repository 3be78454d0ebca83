//! Guesses a learned npm package by its folder's name, if it shares no file with a learned release.

use itertools::Itertools;

use super::recognition::Npm;
use crate::evidence::{Discoveries, DraftPackage, Finder, Phase, Search};
use crate::fingerprint::{Model, RecognitionRules};
use crate::inventory::{Details, Ecosystem, Evidence, GUESSED_TYPE, Release};
use crate::layer::limits::Exceeded;
use crate::layer::{Budget, Node};

/// The finder that guesses packages from the folders in `node_modules` that have no manifest.
pub struct Inference;

impl Finder for Inference {
    fn phase(&self) -> Phase {
        Phase::Installs
    }

    fn find(
        &self,
        model: &Model,
        mut search: Search<'_>,
        budget: &Budget,
    ) -> Result<Discoveries, Exceeded> {
        let tree = search.tree;
        let own = search.packages().filter(|it| it.release.ecosystem == Ecosystem::Npm);
        let roots = own.filter_map(|package| package.root).sorted().dedup().map(|id| tree.node(id));
        for root in roots.filter(|root| Npm.is_install_folder(root.name())).collect_vec() {
            let scoped =
                root.children().filter(|it| Npm.is_scope(it.name())).flat_map(Node::children);
            for folder in
                root.children().chain(scoped).filter(|it| it.child("package.json").is_none())
            {
                let files = own_files(folder);
                if files.is_empty() || files.iter().any(|file| search.owner(file.id()).is_some()) {
                    continue;
                }
                budget.check()?;
                let mut release = Release::new(Ecosystem::Npm, folder.path_below(root), None);
                if !model.listings_of(&(Ecosystem::Npm, release.name.clone())).is_empty() {
                    // An alias or a package of the application's own can have this folder too.
                    release.qualifiers.insert(GUESSED_TYPE.into(), Ecosystem::Npm.to_string());
                    let package = DraftPackage {
                        details: Details { guessed: true, ..Details::default() },
                        root: Some(root.id()),
                        files: files.iter().map(|file| file.id()).collect(),
                        ..DraftPackage::new(
                            release,
                            Evidence::Inferred,
                            folder.location(),
                            files[0].layer(),
                        )
                    };
                    search.add(package, budget)?;
                }
            }
        }
        Ok(search.discoveries)
    }
}

/// Returns the folder's files, without those of the packages installed inside it.
fn own_files(folder: Node<'_>) -> Vec<Node<'_>> {
    let own = folder.children().filter(|it| !Npm.is_install_folder(it.name()));
    let nodes = own.flat_map(|top| top.descendants().chain([top]));
    nodes.filter(|node| node.content().is_some()).collect()
}
