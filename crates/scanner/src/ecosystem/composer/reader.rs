//! PHP packages, from Composer's `installed.json`.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::declared::{
    Claim, Collector, MetadataFile, Origin, ParseResult, ParsedFile, Reader, SourceFile, any_value,
    keys, one_or_many, parse_json, person, prefix_before,
};
use crate::inventory::Ecosystem;

pub struct Composer;

/// The `installed.json` that Composer 2 writes.
#[derive(Deserialize)]
struct Installed<'a> {
    #[serde(borrow)]
    packages: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: Option<String>,
    #[serde(default, deserialize_with = "any_value")]
    license: Value,
    #[serde(rename = "type")]
    kind: Option<String>,
    #[serde(default, deserialize_with = "any_value")]
    authors: Value,
    #[serde(default, deserialize_with = "any_value")]
    dist: Value,
    source: Option<IgnoredAny>,
    #[serde(rename = "notification-url")]
    registry: Option<IgnoredAny>,
    #[serde(default, deserialize_with = "any_value")]
    require: Value,
    #[serde(default, deserialize_with = "any_value")]
    provide: Value,
    #[serde(default, deserialize_with = "any_value")]
    replace: Value,
}

impl Reader for Composer {
    fn wants(&self, path: &str) -> bool {
        vendor_folder(path).is_some()
    }

    fn parse(&self, source: &mut SourceFile<'_>, parsed: &mut ParsedFile) -> ParseResult {
        let text = source.text()?;
        // Composer 1 wrote the bare list.
        let packages = if text.trim_start().starts_with('[') {
            parse_json(&text)?
        } else {
            parse_json::<Installed<'_>>(&text)?.packages
        };
        let names_registries = text.contains("\"notification-url\"");
        for package in packages {
            match serde_json::from_str::<Package>(package.get()) {
                // A metapackage only requires other packages, and has no code.
                Ok(package) if package.kind.as_deref() == Some("metapackage") => {}
                package => parsed.claim_or_note(|| Ok(package?.claim(names_registries))),
            }
        }
        Ok(())
    }

    fn declare<'t>(
        &self,
        file: &MetadataFile<'t>,
        parsed: ParsedFile,
        collector: &mut Collector<'t>,
    ) {
        let Some(root) = vendor_folder(file.path).and_then(|path| collector.tree.resolve(path))
        else {
            return;
        };
        for claim in parsed.claims {
            let (vendor, name) = claim.release.name.split_once('/').unwrap_or_default();
            let folder = root.child(vendor).and_then(|vendor| vendor.child(name));
            let files = folder.map(|folder| collector.below(folder, None)).unwrap_or_default();
            collector.install(file, claim, root, files);
        }
    }
}

impl Package {
    /// A registry sets `notification-url` on its packages, but some mirrors do not. So a missing
    /// URL counts only if other packages have one (`names_registries`) or there is no `dist`.
    fn origin(&self, names_registries: bool) -> Option<Origin> {
        if self.dist["type"] == "path" {
            return Some(Origin::Folder);
        }
        let version = self.version.as_deref().unwrap_or_default();
        let is_branch = version.starts_with("dev-") || version.ends_with("-dev");
        let is_unregistered = self.registry.is_none() && (names_registries || self.dist.is_null());
        (is_branch || (self.source.is_some() && is_unregistered)).then_some(Origin::Git)
    }

    fn claim(&self, names_registries: bool) -> Claim {
        Claim::new(Ecosystem::Composer, &self.name, self.version.as_deref().unwrap_or_default())
            .installed_from(self.origin(names_registries))
            .licensed(one_or_many(&self.license).iter().filter_map(Value::as_str))
            .supplied_by(person(&self.authors).as_deref())
            .published_as("sha1", self.dist["shasum"].as_str().unwrap_or_default())
            .requiring(keys(&self.require))
            .providing(keys(&self.provide).chain(keys(&self.replace)))
    }
}

fn vendor_folder(path: &str) -> Option<&str> {
    prefix_before(path, "composer/installed.json")
}
