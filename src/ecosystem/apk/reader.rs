//! Alpine and Wolfi packages, from apk's database.

use crate::declared::{
    Claim, Damage, Facts, Ledger, MetadataFile, Reader, Source, Stanza, prefix_before, stanzas,
};
use crate::inventory::Ecosystem;

pub struct Apk;

impl Reader for Apk {
    fn wants(&self, path: &str) -> bool {
        root_prefix(path).is_some()
    }

    fn parse(&self, source: &mut Source<'_>, facts: &mut Facts) -> Result<(), Damage> {
        for stanza in stanzas(&source.text()?) {
            facts.claim_or_note(|| claim(stanza));
        }
        Ok(())
    }

    fn declare<'t>(&self, file: &MetadataFile<'t>, facts: Facts, ledger: &mut Ledger<'t>) {
        let Some(prefix) = root_prefix(file.path) else { return };
        for claim in facts.claims {
            ledger.install_in_system(file, prefix, claim, file.node.layer());
        }
    }
}

fn root_prefix(path: &str) -> Option<&str> {
    let prefix = prefix_before(path, "lib/apk/db/installed")?;
    Some(prefix_before(prefix, "usr/").unwrap_or(prefix))
}

fn claim(stanza: Stanza<'_>) -> Result<Claim, Damage> {
    // Keys are single letters, and their case matters.
    let fields = || stanza.0.lines().filter_map(|line| line.split_once(':'));
    let field = |wanted| fields().find_map(|(key, value)| (key == wanted).then_some(value));
    let (Some(name), Some(version)) = (field("P"), field("V")) else {
        return Err(Damage::Malformed("an entry has no name or no version"));
    };
    let mut claim = Claim::new(Ecosystem::Apk, name, version)
        .presumably_from("alpine")
        .qualified("arch", field("A"))
        .licensed(field("L"))
        .built_from(field("o").unwrap_or(name), None);
    let mut folder = "";
    for (key, value) in fields() {
        match key {
            "F" => folder = value,
            "R" => {
                let path = format!("{folder}/{value}");
                claim.files.push(&path, None, path.starts_with("etc/"))?;
            }
            _ => {}
        }
    }
    Ok(claim)
}
