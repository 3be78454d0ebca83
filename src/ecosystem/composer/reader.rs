//! PHP packages, from Composer's `installed.json`.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::declared::{
    Claim, Damage, Facts, Ledger, MetadataFile, Reader, Source, any_value, one_or_many, parse_json,
    prefix_before,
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
            facts.claim_or_note(|| claim(package));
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

fn claim(package: &RawValue) -> Result<Claim, Damage> {
    let Package { name, version, license } = serde_json::from_str(package.get())?;
    let claim = Claim::new(Ecosystem::Composer, &name, &version.unwrap_or_default());
    Ok(claim.licensed(one_or_many(&license).iter().filter_map(Value::as_str)))
}

fn vendor_folder(path: &str) -> Option<&str> {
    prefix_before(path, "composer/installed.json")
}
