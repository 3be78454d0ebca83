//! Lists the packages inside the scripts that no distribution's package owns.

use std::collections::BTreeMap;

use super::examine::{BundledPackage, ExaminedScript, examine};
use super::installed::Installed;
use super::lock::{self, Locks};
use super::script::{self, COMPANIONS, Scripts};
use crate::declared::is_cached;
use crate::ecosystem::native::contents::{BoundedRelease, Contents};
use crate::ecosystem::npm::advisories::PRIVATE;
use crate::evidence::{Discoveries, Finder, Phase, Search};
use crate::fingerprint::Model;
use crate::inventory::{Ecosystem, Evidence, Release};
use crate::layer::limits::Exceeded;
use crate::layer::{Budget, Extractors, Node};
use crate::threads;

/// Fewer scripts than this are not worth a thread.
const MIN_SCRIPTS_PER_THREAD: usize = 4;
/// The budget is charged this much for each package in a script, as it waits to be listed.
const BYTES_PER_PACKAGE: usize = 512;

/// The finder of npm packages in JavaScript bundles.
pub struct Bundles;

impl Finder for Bundles {
    fn phase(&self) -> Phase {
        Phase::Contents
    }

    fn extractors(&self) -> Extractors<'static> {
        &[&Scripts, &Locks]
    }

    fn find(
        &self,
        model: &Model,
        mut search: Search<'_>,
        budget: &Budget,
    ) -> Result<Discoveries, Exceeded> {
        let extracts = search.tree.extracts(script::ID, budget)?;
        let present = extracts.iter().filter(|file| !file.deleted && file.node.content().is_some());
        let scripts: BTreeMap<_, _> =
            present.filter_map(|file| script_of(file.node)).map(|it| (it.id(), it)).collect();
        let is_candidate = |file: &Node<'_>| !search.is_owned_by_os(file.id()) && !is_cached(*file);
        let scripts: Vec<_> = scripts.into_values().filter(is_candidate).collect();
        if scripts.is_empty() {
            return Ok(search.discoveries);
        }
        let examined = threads::map_chunks(&scripts, MIN_SCRIPTS_PER_THREAD, |share| {
            let examine = |&file| {
                budget.check()?;
                let examined = examine(model, file);
                budget.charge(examined.packages.len() * BYTES_PER_PACKAGE).map(|()| examined)
            };
            share.iter().map(examine).collect()
        })?;
        let installed = Installed::of(&search);
        let mut locks = BTreeMap::new();
        let mut contents = Contents::of(&mut search, budget);
        for (file, examined) in scripts.into_iter().zip(examined) {
            let ExaminedScript { mut packages, is_partly_named, is_a_server } = examined;
            let is_application_code =
                !contents.is_owned(file) && !installed.is_package_manager(file);
            let nearby = is_application_code.then(|| installed.nearby(file));
            if is_partly_named {
                let hides_packages = is_a_server
                    && nearby.as_ref().is_some_and(|it| !it.has_dependencies(packages.keys()));
                contents.search.discoveries.bundles.push((file.id(), hides_packages));
            }
            let is_explained = |name: &str, version: Option<&String>| {
                nearby.as_ref().is_some_and(|it| it.explains(name, version))
            };
            if is_application_code
                && !packages.is_empty()
                && let Some(found) = lock::file_above(file)
                && let Some(lock) = locks.entry(found.id()).or_insert_with(|| lock::read(found))
            {
                lock::adopt(lock, &mut packages);
            }
            add_packages(&mut contents, file, &packages, is_explained)?;
        }
        Ok(search.discoveries)
    }
}

/// Lists the packages in `file`, except those that an installed package accounts for.
fn add_packages(
    contents: &mut Contents<'_, '_>,
    file: Node<'_>,
    packages: &BTreeMap<String, BundledPackage>,
    is_explained: impl Fn(&str, Option<&String>) -> bool,
) -> Result<(), Exceeded> {
    let releases = packages.iter().flat_map(|(name, package)| {
        let unknown = package.versions.is_empty().then_some(None);
        package.versions.iter().map(Some).chain(unknown).map(move |it| (name, it, package))
    });
    let releases: Vec<_> =
        releases.filter(|&(name, version, _)| !is_explained(name, version)).collect();
    if packages.len() > 1 && !releases.is_empty() && !contents.is_owned(file) {
        let mut bundle = Release::new(Ecosystem::Npm, file.name(), None);
        bundle.qualifiers.insert(PRIVATE.to_owned(), true.to_string());
        contents.add_files(bundle, Evidence::Inferred, &[file])?;
    }
    for (name, version, bundled) in releases {
        let evidence =
            if bundled.is_recognized { Evidence::Fingerprint } else { Evidence::Inferred };
        let position = contents.search.package_count();
        let release = Release::new(Ecosystem::Npm, name, version.cloned());
        contents.add_part(
            BoundedRelease { release, range: bundled.range.clone() },
            evidence,
            file,
        )?;
        if position < contents.search.package_count() {
            contents.search.package_mut(position).details.guessed = bundled.is_guessed;
        }
    }
    Ok(())
}

/// Returns the script that `file` is or accompanies. A source map or licence file without its
/// script gives `None`, because the code that it describes is not in the image.
fn script_of(file: Node<'_>) -> Option<Node<'_>> {
    match COMPANIONS.iter().find_map(|suffix| file.name().strip_suffix(suffix)) {
        Some(name) => file.parent()?.child(name),
        None => Some(file),
    }
}
