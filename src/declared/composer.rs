//! PHP packages, from Composer's `installed.json`.

use std::io::Read;

use serde_json::Value;

use super::damage::Damage;
use super::facts::{Claim, Facts};
use super::json::{one_or_many, read_json};
use super::ledger::{Ledger, MetadataFile};
use super::reader::{Reader, prefix_before};
use crate::layer::FileHead;
use crate::package::Ecosystem;

pub struct Composer;

impl Reader for Composer {
    fn wants(&self, path: &str) -> bool {
        vendor_folder(path).is_some()
    }

    fn parse(
        &self,
        _: &FileHead<'_>,
        content: &mut dyn Read,
        facts: &mut Facts,
    ) -> Result<(), Damage> {
        let document: Value = read_json(content)?;
        // Composer 1 wrote the bare list.
        let packages = document.get("packages").unwrap_or(&document).as_array();
        for package in packages.ok_or(Damage::Malformed("it has no list of packages"))? {
            let field = |name| package[name].as_str().unwrap_or_default();
            let licenses = one_or_many(&package["license"]).iter().filter_map(Value::as_str);
            let claim = Claim::new(Ecosystem::Composer, field("name"), field("version"));
            facts.claim_or_note(|| Ok(claim.licensed(licenses)));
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

fn vendor_folder(path: &str) -> Option<&str> {
    prefix_before(path, "composer/installed.json")
}
