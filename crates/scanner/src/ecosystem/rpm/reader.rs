//! rpm packages. The three kinds of database hold the same headers.

use std::collections::HashSet;

use super::{berkeley, header, ndb, origin, sqlite};
use crate::declared::{Claim, Damage, Facts, Ledger, MetadataFile, Reader, Source, prefix_before};
use crate::layer::{Extracted, split_path};

const FOLDERS: [&str; 4] =
    ["var/lib/rpm", "usr/lib/sysimage/rpm", "usr/share/rpm", "var/lib/rpmmanifest"];
const SQLITE: &str = "rpmdb.sqlite";
const SQLITE_LOG: &str = "rpmdb.sqlite-wal";
const NDB: &str = "Packages.db";
const BERKELEY: &str = "Packages";
/// What distroless Azure Linux has in place of a database.
const MANIFEST: &str = "container-manifest-2";
const SQLITE_LOG_HEADER_BYTES: u64 = 32;

pub struct Rpm;

impl Reader for Rpm {
    fn wants(&self, path: &str) -> bool {
        root_prefix(path).is_some()
    }

    fn parse(&self, source: &mut Source<'_>, facts: &mut Facts) -> Result<(), Damage> {
        let mut add =
            |header: Result<&[u8], Damage>| facts.claim_or_note(|| header.and_then(header::claim));
        match split_path(source.file.path).1 {
            SQLITE => {
                sqlite::for_each_header(source.named_copy()?.path(), source.file.size, &mut add)
            }
            NDB => ndb::for_each_header(&source.spool()?, &mut add),
            BERKELEY => berkeley::for_each_header(&source.spool()?, &mut add),
            SQLITE_LOG if source.file.size <= SQLITE_LOG_HEADER_BYTES => Ok(()),
            SQLITE_LOG => {
                Err(Damage::Malformed("it holds changes that rpm did not merge into its database"))
            }
            _ => {
                for line in source.text()?.lines().filter(|line| !line.trim().is_empty()) {
                    facts.claim_or_note(|| manifest_claim(line));
                }
                Ok(())
            }
        }
    }

    /// A conversion may leave the older database behind, where rpm ignores it.
    fn counts(&self, file: &Extracted<'_>) -> bool {
        let has = |name| file.node.parent().is_some_and(|folder| folder.child(name).is_some());
        self.wants(&file.path) && !(file.node.name() == BERKELEY && (has(SQLITE) || has(NDB)))
    }

    fn declare<'t>(&self, file: &MetadataFile<'t>, mut facts: Facts, ledger: &mut Ledger<'t>) {
        let Some(prefix) = root_prefix(file.path) else { return };
        origin::mark_third_parties(&mut facts.claims, ledger.system(prefix));
        provide_required_files(&mut facts.claims);
        for claim in facts.claims {
            ledger.install_in_system(file, prefix, claim, file.node.layer());
        }
    }
}

fn root_prefix(path: &str) -> Option<&str> {
    let (folder, name) = split_path(path);
    if !matches!(name, SQLITE | SQLITE_LOG | NDB | BERKELEY | MANIFEST) {
        return None;
    }
    FOLDERS.iter().find_map(|tail| prefix_before(folder, tail))
}

/// A package may require a file, such as `/usr/bin/python3`, in place of the package that has it.
fn provide_required_files(claims: &mut [Claim]) {
    let required = claims.iter().flat_map(|claim| &claim.details.requires);
    let paths: HashSet<_> = required.filter(|name| name.starts_with('/')).cloned().collect();
    for Claim { files, details, .. } in claims {
        files.for_each(|path, _, _| details.provides.extend(paths.get(path).cloned()));
    }
}

fn manifest_claim(line: &str) -> Result<Claim, Damage> {
    let columns: Vec<_> = line.splitn(11, '\t').collect();
    let [name, version, _, _, vendor, epoch, _, arch, _, source_rpm] = columns[..] else {
        return Err(Damage::Malformed("a line does not have ten columns"));
    };
    let given = |value| Some(value).filter(|&value| value != "(none)");
    let claim = header::package(name, epoch.parse().ok(), version, given(arch), given(source_rpm));
    Ok(claim.supplied_by(given(vendor)))
}
