//! NuGet packages, from the `deps.json` beside a .NET application or framework.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::declared::{Claim, Damage, Facts, Reader, Source};
use crate::inventory::Ecosystem;

pub struct Dotnet;

#[derive(Deserialize)]
struct Dependencies {
    /// By `NAME/VERSION`.
    #[serde(default)]
    libraries: BTreeMap<String, Library>,
}

#[derive(Deserialize)]
struct Library {
    #[serde(default, rename = "type")]
    kind: String,
}

impl Reader for Dotnet {
    fn wants(&self, path: &str) -> bool {
        path.ends_with(".deps.json")
    }

    fn parse(&self, source: &mut Source<'_>, facts: &mut Facts) -> Result<(), Damage> {
        let dependencies: Dependencies = source.json()?;
        for (key, library) in dependencies.libraries {
            // The other kinds are bare assemblies that the compiler was shown.
            if matches!(library.kind.as_str(), "package" | "project" | "runtimepack") {
                let (name, version) = key.split_once('/').unwrap_or((&key, ""));
                let name = name.strip_prefix("runtimepack.").unwrap_or(name);
                facts.claim_or_note(|| Ok(Claim::new(Ecosystem::Nuget, name, version)));
            }
        }
        Ok(())
    }
}
