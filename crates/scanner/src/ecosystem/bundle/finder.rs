//! Lists the packages inside the scripts that no distribution's package owns.

use std::collections::{BTreeMap, BTreeSet};

use super::script::{self, COMPANIONS, Named, Script, Scripts, Trace};
use crate::declared::is_cached;
use crate::ecosystem::native::contents::Contents;
use crate::evidence::{Finder, Weighed};
use crate::fingerprint::Model;
use crate::fingerprint::strings::Excerpt;
use crate::inventory::{Ecosystem, Evidence, Release};
use crate::layer::limits::Exceeded;
use crate::layer::{Budget, Extractors, Node};
use crate::threads;

/// Fewer scripts than this are not worth a thread.
const LEAST_SHARE: usize = 4;
/// A package of a script, until it is entered.
const NAME_MEMORY: usize = 512;

pub struct Bundles;

/// What a script shows of one package.
#[derive(Default)]
struct Bundled {
    /// A bundle can have several releases.
    versions: BTreeSet<String>,
    is_recognized: bool,
    is_guessed: bool,
}

impl Finder for Bundles {
    fn extractors(&self) -> Extractors<'static> {
        &[&Scripts]
    }

    fn find(
        &self,
        model: &Model,
        weighed: &mut Weighed<'_>,
        budget: &Budget,
    ) -> Result<(), Exceeded> {
        let extracts = weighed.tree.extracts(script::ID, budget)?;
        let present = extracts.iter().filter(|file| !file.deleted && file.node.content().is_some());
        let scripts: BTreeMap<_, _> =
            present.filter_map(|file| script_of(file.node)).map(|it| (it.id(), it)).collect();
        let is_open = |file: &Node<'_>| !weighed.is_sheltered(file.id()) && !is_cached(*file);
        let scripts: Vec<_> = scripts.into_values().filter(is_open).collect();
        let examined = threads::in_shares(&scripts, LEAST_SHARE, |share| {
            let examine = |&file| {
                budget.check()?;
                let packages = examine(model, file);
                budget.charge(packages.len() * NAME_MEMORY).map(|()| packages)
            };
            share.iter().map(examine).collect()
        })?;
        let mut contents = Contents::of(weighed, budget);
        for (file, packages) in scripts.into_iter().zip(examined) {
            if packages.len() > 1 && !contents.is_owned(file) {
                let mut bundle = Release::new(Ecosystem::Npm, file.name(), None);
                bundle.qualifiers.insert("private".to_owned(), true.to_string());
                contents.add_files(bundle, Evidence::Inferred, &[file])?;
            }
            for (name, Bundled { versions, is_recognized, is_guessed }) in packages {
                let evidence =
                    if is_recognized { Evidence::Fingerprint } else { Evidence::Inferred };
                let unknown = versions.is_empty().then_some(None);
                for version in versions.into_iter().map(Some).chain(unknown) {
                    let release = Release::new(Ecosystem::Npm, &name, version);
                    let entered = contents.weighed.packages.len();
                    contents.add_part(release, evidence, file)?;
                    if let Some(package) = contents.weighed.packages.get_mut(entered) {
                        package.details.guessed = is_guessed;
                    }
                }
            }
        }
        Ok(())
    }
}

/// A source map without its script is of code that is not there.
fn script_of(file: Node<'_>) -> Option<Node<'_>> {
    match COMPANIONS.iter().find_map(|suffix| file.name().strip_suffix(suffix)) {
        Some(name) => file.parent()?.child(name),
        None => Some(file),
    }
}

fn examine(model: &Model, file: Node<'_>) -> BTreeMap<String, Bundled> {
    let read = |file: Node<'_>| postcard::from_bytes::<Script>(file.extract(script::ID)?).ok();
    let beside = |suffix: &&str| read(file.parent()?.child(&format!("{}{suffix}", file.name()))?);
    let mut traces: BTreeSet<_> =
        COMPANIONS.iter().filter_map(beside).flat_map(|it| it.traces).collect();
    let mut packages = BTreeMap::<String, Bundled>::new();
    let mut recognized = Vec::new();
    if let Some(script) = read(file) {
        let map = script.map.and_then(|path| read(file.parent()?.resolve(&path)?));
        traces.extend(map.into_iter().flat_map(|map| map.traces).chain(script.traces));
        let sketches = std::iter::once(&script.sketch).chain(&script.lines);
        let recognize = |sketch| model.strings().recognize(sketch, Excerpt::IsNoEvidence);
        recognized.extend(sketches.flat_map(recognize));
    }
    for found in &recognized {
        packages.entry(found.release.name.clone()).or_default().is_recognized = true;
    }
    // The surest traces come first.
    for (trace, Named { name, version }) in traces {
        let is_known =
            |name: &&str| packages.contains_key(*name) || model.has(Ecosystem::Npm, name);
        let known = [Some(&*name), name.strip_suffix(".js")].into_iter().flatten().find(is_known);
        let package = match (trace, known.map(str::to_owned)) {
            (Trace::Module, _) => packages.entry(name).or_default(),
            (Trace::Banner, Some(known)) => packages.entry(known).or_default(),
            (Trace::Banner, None) if version.is_some() => {
                packages.entry(name).or_insert(Bundled { is_guessed: true, ..Bundled::default() })
            }
            (Trace::Manifest, _) => match packages.get_mut(&name) {
                Some(package) if package.versions.is_empty() => package,
                _ => continue,
            },
            (Trace::Banner, None) => continue,
        };
        package.versions.extend(version);
    }
    for found in recognized {
        let unversioned = packages.get_mut(&found.release.name).filter(|it| it.versions.is_empty());
        if let Some(package) = unversioned {
            package.versions.extend(found.release.version);
        }
    }
    packages
}
