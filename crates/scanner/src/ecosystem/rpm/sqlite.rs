//! The SQLite database of RHEL 9, Fedora and related distributions.

use std::collections::HashMap;
use std::os::unix::fs::FileExt;
use std::path::Path;

use rusqlite::config::DbConfig;
use rusqlite::limits::Limit;
use rusqlite::{Connection, OpenFlags, OptionalExtension};
use tempfile::NamedTempFile;

use super::btree::{self, Outline};
use super::header;
use crate::declared::{ParseError, ParseResult, ParsedFile, limits};

/// Reads the packages and an outline of their pages. A database without the `Packages` table gets
/// no outline and is not an error, because its write-ahead log may still create the table.
pub fn read(copy: &NamedTempFile, size: u64, parsed: &mut ParsedFile) -> ParseResult {
    let database = open_untrusted(copy.path())?;
    let schema = "SELECT rootpage FROM sqlite_master WHERE name = 'Packages'";
    let Some(root) = database.query_row(schema, [], |row| row.get::<_, u32>(0)).optional()? else {
        return Ok(());
    };
    let mut query = database.prepare("SELECT rowid, blob FROM Packages")?;
    let mut rows = query.query([])?;
    let (mut bytes_left, mut claims) = (size, HashMap::new());
    while let Some(row) = rows.next()? {
        let header =
            row.get_ref(1)?.as_blob().map_err(|_| ParseError::Malformed("a row holds no header"));
        // The rows cannot add up to more than the file's size, unless their pages form a loop.
        let stored = header.as_ref().map_or(0, |header| header.len() as u64).max(64);
        bytes_left =
            bytes_left.checked_sub(stored).ok_or(ParseError::Malformed("its rows overlap"))?;
        let position = parsed.claims.len();
        parsed.claim_or_note(|| header.and_then(header::claim));
        if parsed.claims.len() > position {
            claims.insert(row.get::<_, i64>(0)?.cast_unsigned(), position);
        }
    }

    let page_size: u32 = database.pragma_query_value(None, "page_size", |row| row.get(0))?;
    let mut outline =
        Outline { page_size: page_size.into(), root: Some(root.into()), ..Outline::default() };
    let (mut pending, mut bytes) = (vec![u64::from(root)], vec![0; page_size as usize]);
    while let Some(number) = pending.pop() {
        let offset = number.saturating_sub(1) * outline.page_size;
        if !outline.pages.contains_key(&number)
            && copy.as_file().read_exact_at(&mut bytes, offset).is_ok()
        {
            let page = btree::outline(&bytes, number, |cell| claims.get(&cell.id).copied());
            parsed.spend(page.bytes())?;
            pending.extend(page.children());
            outline.pages.insert(number, page);
        }
    }
    parsed.outline = outline.encode();
    Ok(())
}

/// A database brings its own schema, so this turns off whatever lets a schema run code.
fn open_untrusted(file: &Path) -> rusqlite::Result<Connection> {
    let path = file.to_string_lossy();
    let path = percent_encoding::utf8_percent_encode(&path, percent_encoding::NON_ALPHANUMERIC);
    // Without `immutable`, SQLite would make its log files beside the copy.
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let database = Connection::open_with_flags(format!("file:{path}?immutable=1"), flags)?;
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    let max_value_bytes = limits::MAX_METADATA_BYTES.try_into().unwrap_or(i32::MAX);
    database.set_limit(Limit::SQLITE_LIMIT_LENGTH, max_value_bytes)?;
    database.set_limit(Limit::SQLITE_LIMIT_SQL_LENGTH, 10_000)?;
    database.set_limit(Limit::SQLITE_LIMIT_FUNCTION_ARG, 0)?;
    database.set_limit(Limit::SQLITE_LIMIT_EXPR_DEPTH, 10)?;
    database.pragma_update(None, "cell_size_check", true)?;
    Ok(database)
}
