//! NuGet packages, from the `deps.json` beside a .NET application or framework.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::advisories::runtime_project;
use crate::declared::{
    Claim, Collector, MetadataFile, Origin, ParseResult, ParsedFile, Reader, SourceFile,
};
use crate::inventory::Ecosystem;

/// The reader of `deps.json` files.
pub struct Dotnet;

/// The contents of a `deps.json`, in which libraries are named `NAME/VERSION`.
#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Dependencies {
    libraries: BTreeMap<String, Library>,
    /// The outer key is a platform, and the inner key is a library.
    targets: BTreeMap<String, BTreeMap<String, Assets>>,
}

#[derive(Deserialize)]
struct Library {
    #[serde(default, rename = "type")]
    kind: String,
}

/// A JSON object of which only the keys matter.
type Names = BTreeMap<String, Option<IgnoredAny>>;

/// The dependencies and files that a library has on one platform.
#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct Assets {
    dependencies: Names,
    runtime: Names,
    native: Names,
    runtime_targets: Names,
}

impl Reader for Dotnet {
    fn wants(&self, path: &str) -> bool {
        path.ends_with(".deps.json")
    }

    fn parse(&self, source: &mut SourceFile<'_>, parsed: &mut ParsedFile) -> ParseResult {
        claim_all(source.json()?, parsed);
        Ok(())
    }

    fn declare<'t>(
        &self,
        file: &MetadataFile<'t>,
        parsed: ParsedFile,
        collector: &mut Collector<'t>,
    ) {
        // A runtime has a folder to itself: `shared/FRAMEWORK/VERSION`.
        let is_shared = file.node.ancestors().nth(3).is_some_and(|it| it.name() == "shared");
        let home = file.node.parent().filter(|_| is_shared && !file.deleted);
        match (home, <[Claim; 1]>::try_from(parsed.claims)) {
            (Some(home), Ok([runtime])) => {
                let files = collector.below(home, None);
                collector.install(file, runtime, home, files);
            }
            (_, claims) => collector.add_contents(file, claims.map_or_else(|all| all, Vec::from)),
        }
    }
}

pub fn claim_all(Dependencies { libraries, targets }: Dependencies, parsed: &mut ParsedFile) {
    let mut assets = BTreeMap::<_, Vec<_>>::new();
    for (key, brought) in targets.into_values().flatten() {
        assets.entry(key).or_default().push(brought);
    }
    for (key, library) in libraries {
        let assets = assets.remove(&key).unwrap_or_default();
        let is_present = match library.kind.as_str() {
            "project" | "runtimepack" => true,
            // Analysers, and packages that the runtime has superseded, bring no code.
            "package" => assets.is_empty() || assets.iter().any(Assets::has_code),
            // The other kinds are bare assemblies that were only referenced at compile time.
            _ => false,
        };
        if is_present {
            let (name, version) = key.split_once('/').unwrap_or((&key, ""));
            let name = name.strip_prefix("runtimepack.").unwrap_or(name);
            let required = assets.iter().flat_map(|assets| assets.dependencies.keys());
            let is_own = library.kind == "project" && runtime_project(name).is_none();
            let claim = Claim::new(Ecosystem::Nuget, name, version)
                .installed_from(is_own.then_some(Origin::Folder));
            parsed.claim_or_note(|| Ok(claim.requiring(required.map(String::as_str))));
        }
    }
}

impl Assets {
    fn has_code(&self) -> bool {
        let files = [&self.runtime, &self.native, &self.runtime_targets];
        // NuGet marks a folder that is empty on purpose with a file called `_._`.
        files.into_iter().flat_map(Names::keys).any(|path| !path.ends_with("_._"))
    }
}
