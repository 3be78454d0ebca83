//! PHP packages, from Composer's `installed.json`.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::declared::{
    Claim, Damage, Facts, Ledger, MetadataFile, Reader, Source, any_value, keys, one_or_many,
    parse_json, person, prefix_before,
};
use crate::inventory::Ecosystem;

pub struct Composer;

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

    fn parse(&self, source: &mut Source<'_>, facts: &mut Facts) -> Result<(), Damage> {
        let text = source.text()?;
        // Composer 1 wrote the bare list.
        let packages = if text.trim_start().starts_with('[') {
            parse_json(&text)?
        } else {
            parse_json::<Installed<'_>>(&text)?.packages
        };
        for package in packages {
            match serde_json::from_str::<Package>(package.get()) {
                // It only requires others, and has no code.
                Ok(package) if package.kind.as_deref() == Some("metapackage") => {}
                package => facts.claim_or_note(|| Ok(package?.claim())),
            }
        }
        Ok(())
    }

    fn declare<'t>(&self, file: &MetadataFile<'t>, facts: Facts, ledger: &mut Ledger<'t>) {
        let Some(root) = vendor_folder(file.path).and_then(|path| ledger.tree.resolve(path)) else {
            return;
        };
        for claim in facts.claims {
            let (vendor, name) = claim.release.name.split_once('/').unwrap_or_default();
            let folder = root.child(vendor).and_then(|vendor| vendor.child(name));
            let files = folder.map(|folder| ledger.below(folder, None)).unwrap_or_default();
            ledger.install(file, claim, root, files);
        }
    }
}

impl Package {
    fn claim(&self) -> Claim {
        Claim::new(Ecosystem::Composer, &self.name, self.version.as_deref().unwrap_or_default())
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
