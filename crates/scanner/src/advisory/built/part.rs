//! Cuts the index of one release out of an archive's index.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use rusqlite::Connection;
use tempfile::NamedTempFile;

use crate::advisory::index::{Error, Index, IndexMetadata, LineActivity, SCHEMA};
use crate::advisory::record::{Advisory, is_cve};
use crate::advisory::rules::{Affected, Database};
use crate::advisory::snapshots::{Snapshots, release_of};

/// Rows are renumbered and written in order, so that the same advisories give the same bytes,
/// whichever way they reached the index. No lookup asks for an empty name.
const COPY_ROWS: &str = "
    CREATE TEMP VIEW wanted AS SELECT * FROM whole.stated WHERE name != '' AND line IN temp.lines;
    CREATE TEMP TABLE kept (old INTEGER PRIMARY KEY, new INTEGER);
    INSERT INTO kept SELECT number, row_number() OVER (ORDER BY id, body) FROM whole.advisory
        WHERE number IN (SELECT advisory FROM wanted);
    INSERT INTO main.advisory (number, body)
        SELECT new, body FROM kept JOIN whole.advisory ON number = old ORDER BY new;
    INSERT INTO main.stated
        SELECT name, line, hash, new FROM wanted JOIN kept ON old = advisory ORDER BY 1, 2, 3, 4;
    INSERT INTO main.affected SELECT * FROM whole.affected
        WHERE (name, line, hash) IN (SELECT name, line, hash FROM main.stated) ORDER BY 1, 2, 3;";
const STATEMENTS: &str = "
    SELECT number, advisory.body, affected.body
    FROM main.stated JOIN main.affected USING (name, line, hash)
    JOIN main.advisory ON number = stated.advisory";

/// Returns the lines that the part of `release` holds.
pub fn lines(
    database: &dyn Database,
    about: &IndexMetadata,
    release: &str,
) -> BTreeMap<String, LineActivity> {
    // The part with an empty release answers for releases that are older than all others too.
    let mut stand_ins = about.stand_ins(if release.is_empty() { "0" } else { release });
    stand_ins.retain(|_| database.drops_releases());
    let mut lines = about.lines.clone();
    lines.retain(|line, _| release_of(line) == release || stand_ins.contains(&&**line));
    lines
}

/// Returns the bytes of an index that has only these lines, and no metadata.
pub fn cut<'a>(
    database: &dyn Database,
    whole: &Index,
    lines: impl Iterator<Item = &'a String>,
    snapshots: &Snapshots,
) -> Result<Vec<u8>, Error> {
    let file = NamedTempFile::new_in(whole.path.parent().unwrap_or(&whole.path))?;
    let part = Connection::open(file.path())?;
    part.execute("ATTACH ? AS whole", [whole.path.to_string_lossy()])?;
    part.execute_batch("PRAGMA main.journal_mode = OFF; PRAGMA main.synchronous = OFF; BEGIN")?;
    part.execute_batch(SCHEMA)?;
    part.execute("CREATE TEMP TABLE lines (line TEXT PRIMARY KEY)", [])?;
    for line in lines {
        part.execute("INSERT INTO lines VALUES (?)", [line])?;
    }
    part.execute_batch(COPY_ROWS)?;
    for (cve, advisory) in cves_to_rate(&part)? {
        let rating = snapshots.rating(database, whole, &cve, &mut BTreeSet::new())?;
        if rating.severity().is_some() {
            let row = (cve, advisory, postcard::to_stdvec(&rating)?);
            part.prepare_cached("INSERT INTO main.rating VALUES (?, ?, ?)")?.execute(row)?;
        }
    }
    part.execute_batch("COMMIT")?;
    Ok(fs::read(file.path())?)
}

/// Returns the CVEs whose rating a match may ask for, each with an advisory that names it.
fn cves_to_rate(part: &Connection) -> Result<BTreeMap<String, i64>, Error> {
    let (mut cves, mut query) = (BTreeMap::new(), part.prepare(STATEMENTS)?);
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        let advisory: Advisory = postcard::from_bytes(&row.get::<_, Vec<u8>>(1)?)?;
        let affected: Affected = postcard::from_bytes(&row.get::<_, Vec<u8>>(2)?)?;
        if advisory.is_bundle() || affected.rating.severity().is_none() {
            for cve in advisory.ids().filter(|id| is_cve(id)) {
                cves.insert(cve.to_owned(), row.get(0)?);
            }
        }
    }
    Ok(cves)
}
