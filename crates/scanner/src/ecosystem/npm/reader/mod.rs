//! npm packages, from `package.json`.

mod origins;
mod records;
mod stray;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::declared::{
    Claim, Collector, MetadataFile, Origin, ParseResult, ParsedFile, Reader, SourceFile, any_value,
    is_cached, is_sample_name, keys, one_or_many, person, prefix_before,
};
use crate::ecosystem::npm::advisories::PRIVATE;
use crate::inventory::Ecosystem;
use crate::layer::{Extracted, split_path};

const MODULES: &str = "node_modules";
const MANIFEST: &str = "package.json";
const EDITORS: [&str; 4] = ["vscode", "atom", "theiaPlugin", "coc"];

pub struct Npm;

/// A `package.json`. The fields are loosely typed because npm tolerates anything in them.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Manifest {
    #[serde(default, deserialize_with = "any_value")]
    name: Value,
    #[serde(default, deserialize_with = "any_value")]
    version: Value,
    #[serde(default, deserialize_with = "any_value")]
    license: Value,
    #[serde(default, deserialize_with = "any_value")]
    licenses: Value,
    #[serde(default, deserialize_with = "any_value")]
    author: Value,
    #[serde(default, deserialize_with = "any_value")]
    private: Value,
    #[serde(default, deserialize_with = "any_value")]
    engines: Value,
    #[serde(default, deserialize_with = "any_value")]
    dependencies: Value,
    #[serde(default, deserialize_with = "any_value")]
    optional_dependencies: Value,
    #[serde(default, deserialize_with = "any_value")]
    peer_dependencies: Value,
    /// npm 6 and earlier add the address that they installed the package from.
    #[serde(default, rename = "_resolved", deserialize_with = "any_value")]
    resolved: Value,
    contributes: Option<IgnoredAny>,
    unity: Option<IgnoredAny>,
}

impl Manifest {
    fn claim(&self) -> Option<Claim> {
        let name = self.name.as_str().filter(|name| !name.trim().is_empty())?;
        let licenses = [&self.license, &self.licenses].into_iter().flat_map(one_or_many);
        let licenses = licenses.filter_map(|entry| entry.get("type").unwrap_or(entry).as_str());
        let required = [&self.dependencies, &self.optional_dependencies, &self.peer_dependencies];
        let claim = Claim::new(Ecosystem::Npm, name, self.version.as_str()?)
            .installed_from(self.resolved.as_str().and_then(Origin::of_address))
            .licensed(licenses)
            .supplied_by(person(&self.author).as_deref())
            .requiring(required.into_iter().flat_map(keys));
        Some(claim)
    }

    /// Editors and Unity describe their own packages in a file of the same name.
    fn is_of_an_extension(&self) -> bool {
        keys(&self.engines).any(|engine| EDITORS.contains(&engine))
            || self.contributes.is_some()
            || self.unity.is_some()
    }
}

impl Reader for Npm {
    fn wants(&self, path: &str) -> bool {
        prefix_before(path, MANIFEST).is_some() || records::is_record(path)
    }

    fn parse(&self, source: &mut SourceFile<'_>, parsed: &mut ParsedFile) -> ParseResult {
        if records::is_record(source.file.path) {
            // A malformed record hides no package. Those that it misses count as from a registry.
            return records::parse(source, parsed).or(Ok(()));
        }
        let is_installed = install_root(split_path(source.file.path).0).is_some();
        let manifest: Manifest = match source.json() {
            Ok(manifest) => manifest,
            // Elsewhere, a file of this name is often a template.
            Err(_) if !is_installed => return Ok(()),
            Err(error) => return Err(error),
        };
        match manifest.claim() {
            Some(claim) if is_installed => parsed.claim(claim).map(drop),
            Some(claim) if !manifest.is_of_an_extension() => {
                // A private package is never published, so the registry's of that name is
                // unrelated.
                let private = (manifest.private == true).then_some("true");
                parsed.claim(claim.qualified(PRIVATE, private)).map(drop)
            }
            _ => Ok(()),
        }
    }

    fn counts(&self, file: &Extracted<'_>) -> bool {
        prefix_before(&file.path, MANIFEST).is_some()
            && !is_sample(&file.path)
            && !is_cached(file.node)
    }

    fn declare<'t>(
        &self,
        file: &MetadataFile<'t>,
        mut parsed: ParsedFile,
        collector: &mut Collector<'t>,
    ) {
        let path = split_path(file.path).0;
        let (Some(claim), Some(folder)) = (parsed.claims.pop(), collector.tree.resolve(path))
        else {
            return;
        };
        let outer = folders_above(path).find(|outer| install_root(outer).is_some());
        let outer = outer.map(|outer| format!("{outer}/{MANIFEST}"));
        let anchor = outer.as_ref().and_then(|outer| collector.tree.resolve(outer));

        let entry = if let Some(root) =
            install_root(path).and_then(|root| collector.tree.resolve(root))
        {
            let files = collector.below(folder, Some(MODULES));
            collector.install(file, claim, root, files)
        } else if let Some(outer) = outer {
            // `dist/` and entry points repeat their package's name; anything else is a copy.
            let outer = collector.companion(&outer).and_then(|(mut parsed, _)| parsed.claims.pop());
            if outer.is_some_and(|outer| is_entry_point(&claim.release.name, &outer.release.name)) {
                return;
            }
            let entry = collector.add(file, claim);
            entry.package.vendored = true;
            entry
        } else if stray::is_package(folder) {
            // A private package is matched against nothing, wherever it came from.
            let is_source_tree =
                !claim.release.qualifiers.contains_key(PRIVATE) && !stray::is_installed(folder);
            let entry =
                collector.add(file, claim.installed_from(is_source_tree.then_some(Origin::Folder)));
            entry.package.details.guessed = stray::is_inside_another_kind(folder);
            entry
        } else {
            return;
        };
        entry.anchor = anchor.map_or(entry.anchor, crate::layer::Node::id);
    }

    fn finish(&self, collector: &mut Collector<'_>) {
        origins::mark(collector);
    }
}

/// Returns the `node_modules` that holds `folder`, if that is an installed package's folder.
fn install_root(folder: &str) -> Option<&str> {
    let (parent, name) = split_path(folder);
    let root = if split_path(parent).1.starts_with('@') { split_path(parent).0 } else { parent };
    (split_path(root).1 == MODULES && !name.starts_with(['.', '@'])).then_some(root)
}

fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(slash, _)| &path[..slash])
}

/// Returns whether the path goes through a sample folder inside an installed package.
fn is_sample(path: &str) -> bool {
    let Some(start) = path.find(MODULES) else { return false };
    folders_above(&path[start..])
        .any(|folder| is_sample_name(split_path(folder).1) && install_root(folder).is_none())
}

/// An entry point's name extends its package's, as `preact-hooks` and `rxjs/ajax` do.
fn is_entry_point(name: &str, package: &str) -> bool {
    name.strip_prefix(package).is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '-']))
}
