//! rpm packages. The three kinds of database hold the same headers.

use std::collections::HashSet;

use super::{berkeley, header, ndb, origin, sqlite, wal};
use crate::declared::{
    Claim, Collector, MetadataFile, ParseError, ParseResult, ParsedFile, Reader, SourceFile,
    prefix_before,
};
use crate::layer::{Extracted, split_path};

const FOLDERS: [&str; 4] =
    ["var/lib/rpm", "usr/lib/sysimage/rpm", "usr/share/rpm", "var/lib/rpmmanifest"];
const SQLITE: &str = "rpmdb.sqlite";
const SQLITE_WAL: &str = "rpmdb.sqlite-wal";
const NDB: &str = "Packages.db";
const BERKELEY: &str = "Packages";
/// Distroless Azure Linux has this file in place of a database.
const MANIFEST: &str = "container-manifest-2";

pub struct Rpm;

impl Reader for Rpm {
    fn wants(&self, path: &str) -> bool {
        root_prefix(path).is_some()
    }

    fn parse(&self, source: &mut SourceFile<'_>, parsed: &mut ParsedFile) -> ParseResult {
        let mut add = |header: ParseResult<&[u8]>| {
            parsed.claim_or_note(|| header.and_then(header::claim));
        };
        match split_path(source.file.path).1 {
            SQLITE => sqlite::read(&source.named_copy()?, source.file.size, parsed),
            NDB => ndb::for_each_header(&source.spool()?, &mut add),
            BERKELEY => berkeley::for_each_header(&source.spool()?, &mut add),
            SQLITE_WAL => wal::read(&source.spool()?, parsed),
            _ => {
                for line in source.text()?.lines().filter(|line| !line.trim().is_empty()) {
                    parsed.claim_or_note(|| manifest_claim(line));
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

    fn declare<'t>(
        &self,
        file: &MetadataFile<'t>,
        mut parsed: ParsedFile,
        collector: &mut Collector<'t>,
    ) {
        let Some(prefix) = root_prefix(file.path) else { return };
        match split_path(file.path) {
            (folder, SQLITE) => {
                apply_log(file, &format!("{folder}/{SQLITE_WAL}"), &mut parsed, collector);
            }
            // A log's packages count only through its database.
            (folder, SQLITE_WAL) => {
                let is_alone = collector.tree.resolve(&format!("{folder}/{SQLITE}")).is_none();
                if is_alone && !file.deleted && !parsed.outline.is_empty() {
                    collector.report(file.path, "it holds changes to a database that is missing");
                }
                return;
            }
            _ => {}
        }
        origin::mark_third_parties(&mut parsed.claims, collector.system(prefix));
        provide_required_files(&mut parsed.claims);
        for claim in parsed.claims {
            collector.install_in_system(file, prefix, claim, None);
        }
    }
}

/// Applies the write-ahead log at `path`. If that fails, the database's own packages are kept.
fn apply_log(
    database: &MetadataFile<'_>,
    path: &str,
    parsed: &mut ParsedFile,
    collector: &mut Collector<'_>,
) {
    let is_there = database.deleted || collector.tree.resolve(path).is_some();
    let log = is_there.then(|| collector.companion(path)).flatten();
    let log = log.map(|(log, _)| log).filter(|log| !log.outline.is_empty());
    match log.map(|log| wal::apply(parsed, &log)) {
        Some(Ok(claims)) => parsed.claims = claims,
        _ if database.deleted => {}
        Some(Err(error)) => collector.report(path, error),
        None if parsed.outline.is_empty() && !collector.has_reported(database.path) => {
            collector.report(database.path, "invalid database: it has no table of packages");
        }
        None => {}
    }
}

fn root_prefix(path: &str) -> Option<&str> {
    let (folder, name) = split_path(path);
    if !matches!(name, SQLITE | SQLITE_WAL | NDB | BERKELEY | MANIFEST) {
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

fn manifest_claim(line: &str) -> ParseResult<Claim> {
    let columns: Vec<_> = line.splitn(11, '\t').collect();
    let [name, version, _, _, vendor, epoch, _, arch, _, source_rpm] = columns[..] else {
        return Err(ParseError::Malformed("a line does not have ten columns"));
    };
    let given = |value| Some(value).filter(|&value| value != "(none)");
    let claim = header::package(name, epoch.parse().ok(), version, given(arch), given(source_rpm));
    Ok(claim.supplied_by(given(vendor)))
}
