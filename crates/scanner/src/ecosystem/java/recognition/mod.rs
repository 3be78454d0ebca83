//! Recognises jars by their classes, even if they have no POM or are merged, relocated or unpacked.
//!
//! The names of a jar's classes go to the model's submodels, which propose libraries. `placement`
//! then finds where each one is, and `choice` decides between them.

mod choice;
mod library;
mod loose;
mod placement;
mod witnesses;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use self::choice::{ChosenLibrary, Container, artifact, is_shaded};
use self::library::{Library, Making};
use self::placement::{ClassIndex, Placement};
use super::classes::{Digest, Folder};
use super::reader;
use crate::declared::{Declarations, ParsedFile, location};
use crate::ecosystem::rulebook;
use crate::evidence::{Discoveries, DraftPackage, Finder, Phase, Search};
use crate::fingerprint::{Model, TrainingSet};
use crate::inventory::{Ecosystem, Evidence, Location};
use crate::layer::limits::Exceeded;
use crate::layer::{Budget, FileTree, NodeId};

/// Distributions install the jars that they build here.
const DISTRIBUTIONS_FOLDER: &str = "/usr/share/java/";

/// The finder that recognises Java libraries by their classes.
pub struct Classes;

/// An archive with classes, which may be nested in other archives.
struct Jar {
    /// This is the outermost archive, which is a file of the image.
    file: NodeId,
    classes: Digest,
    /// These are indexes of declared packages: the jar's own, then those of POMs merged into it.
    packages: Vec<usize>,
}

impl Finder for Classes {
    fn phase(&self) -> Phase {
        Phase::Contents
    }

    fn find(
        &self,
        model: &Model,
        mut search: Search<'_>,
        budget: &Budget,
    ) -> Result<Discoveries, Exceeded> {
        let places = search
            .packages()
            .map(|it| (it.files.first().copied().filter(|_| it.root.is_none()), &it.location));
        for jar in jars(search.tree, places, budget)? {
            if !search.is_owned_by_os(jar.file) {
                find_in(&jar, model, &mut search, budget)?;
            }
        }
        loose::find(model, &mut search, budget)?;
        Ok(search.discoveries)
    }

    fn teach(
        &self,
        tree: &FileTree<'_>,
        declared: &Declarations,
        training_set: &mut TrainingSet,
        budget: &Budget,
    ) -> Result<(), Exceeded> {
        let places = declared.packages.iter().map(|it| {
            (it.files.first().map(|file| file.node).filter(|_| it.root.is_none()), &it.location)
        });
        for Jar { classes, packages, .. } in jars(tree, places, budget)? {
            let package = &declared.packages[packages[0]];
            let Some((group, _)) = package.release.name.split_once(':') else { continue };
            // Merged libraries are left out, because they would be learned under the jar's name.
            let home = group.split('.').take(choice::PROJECT_DEPTH).join("/");
            let is_own = |folder: &&Folder| {
                !is_shaded(&folder.path) && (packages.len() == 1 || folder.path.starts_with(&home))
            };
            if package.release.version.is_some() && !package.details.guessed {
                let folders: Vec<_> = classes.folders.iter().filter(is_own).collect();
                let is_rebuilt = package.location.as_str().contains(DISTRIBUTIONS_FOLDER)
                    || package
                        .parent
                        .is_some_and(|at| declared.packages[at].release.ecosystem.is_os());
                let making = match (is_shaded(package.location.name()), packages.len()) {
                    (true, _) => Making::Shaded,
                    (false, 1) if !is_rebuilt => Making::Original,
                    (false, _) => Making::Other,
                };
                let listing = library::listing(package.release.clone(), &folders, making);
                training_set.listings.extend(listing);
            }
        }
        Ok(())
    }
}

/// Returns the jars among the declared packages. `places` has each package's file and location. A
/// file belongs to the first of its packages, and the others follow in the order of their claims.
fn jars<'a>(
    tree: &FileTree<'_>,
    places: impl Iterator<Item = (Option<NodeId>, &'a Location)>,
    budget: &Budget,
) -> Result<Vec<Jar>, Exceeded> {
    let places: Vec<_> = places.collect();
    let owners = places.iter().enumerate().rev().filter_map(|(at, it)| Some((it.0?, at)));
    let firsts: FxHashMap<_, _> = owners.collect();
    let mut jars = Vec::new();
    for extract in tree.extracts(reader::ID, budget)? {
        let file = extract.node.id();
        let Some(&first) = firsts.get(&file) else { continue };
        budget.charge(2 * extract.bytes.len())?;
        let claims =
            ParsedFile::decode(extract.bytes).map(|parsed| parsed.claims).unwrap_or_default();
        let mut next = first;
        for claims in claims.chunk_by(|a, b| a.member == b.member) {
            let location = location(&extract.path, claims[0].member.as_deref());
            let is_there = |at: &usize| places.get(*at).is_some_and(|it| *it.1 == location);
            let packages: Vec<_> = (next..next + claims.len()).take_while(is_there).collect();
            next += claims.len();
            let classes = Digest::decode(&claims[0].sketch).filter(|_| !packages.is_empty());
            jars.extend(classes.map(|classes| Jar { file, classes, packages }));
        }
    }
    Ok(jars)
}

fn find_in(
    jar: &Jar,
    model: &Model,
    search: &mut Search<'_>,
    budget: &Budget,
) -> Result<(), Exceeded> {
    let position = jar.packages[0];
    let own = search.package(position);
    let certain =
        jar.packages.iter().map(|&at| search.package(at)).filter(|it| !it.details.guessed);
    let declared: FxHashSet<_> = certain.map(|package| artifact(&package.release.name)).collect();
    let container = Container {
        classes: &jar.classes,
        identity: Some((&own.release, own.details.guessed)),
        declares: &|placement: &Placement<'_>| {
            declared.contains(artifact(placement.library.name()))
        },
    };
    let (location, layer) = (own.location.clone(), own.layer);
    let chosen = choose_libraries(model, &container, budget)?;
    // A library that was merged under two prefixes is listed once.
    for choice in chosen.into_iter().unique_by(|it| (it.release.purl(), it.version_range.clone())) {
        let is_the_jar = choice.is_the_jar;
        let found = draft_package(choice, location.clone(), layer);
        if is_the_jar {
            let own = search.package_mut(position);
            (own.release, own.closest_versions) = (found.release, found.closest_versions);
            own.version_range = found.version_range;
            (own.evidence, own.details.guessed) = (found.evidence, found.details.guessed);
        } else {
            search.add(DraftPackage { parent: Some(position), ..found }, budget)?;
        }
    }
    Ok(())
}

fn choose_libraries(
    model: &Model,
    container: &Container<'_>,
    budget: &Budget,
) -> Result<Vec<ChosenLibrary>, Exceeded> {
    let folders = &container.classes.folders;
    let summaries: Vec<_> = folders.iter().map(library::summary_path).collect();
    let paths = folders.iter().flat_map(Folder::names).chain(summaries.iter().map(String::as_str));
    let proposed = model.propose_for(rulebook(), paths);
    let proposed = proposed.iter().filter(|(ecosystem, _)| *ecosystem == Ecosystem::Maven);
    let listings: Vec<_> = proposed.flat_map(|key| model.listings_of(key)).collect();
    let libraries: Vec<_> = listings.iter().map(Library::new).collect();

    let samples = libraries.iter().flat_map(|library| &library.samples);
    let sought: FxHashSet<_> = samples.map(|&(_, name)| name).collect();
    let index = ClassIndex::new(folders, |name| sought.contains(name));
    let mut placements = Vec::new();
    for library in &libraries {
        budget.check()?;
        placements.extend(index.placements(library));
    }
    Ok(container.choose(placements, |placement| witnesses::range(&index, placement, &libraries)))
}

fn draft_package(choice: ChosenLibrary, location: Location, layer: usize) -> DraftPackage {
    let mut found = DraftPackage::new(choice.release, Evidence::Fingerprint, location, layer);
    (found.version_range, found.closest_versions) = (choice.version_range, choice.closest_versions);
    found.details.guessed = choice.is_guess;
    found
}
