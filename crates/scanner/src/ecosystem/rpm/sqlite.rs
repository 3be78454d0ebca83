//! The SQLite database of RHEL 9, Fedora and their kin.

use std::path::Path;

use rusqlite::config::DbConfig;
use rusqlite::limits::Limit;
use rusqlite::{Connection, OpenFlags};

use crate::declared::{Damage, limits};

pub fn for_each_header(
    copy: &Path,
    size: u64,
    visit: &mut impl FnMut(Result<&[u8], Damage>),
) -> Result<(), Damage> {
    let database = open_untrusted(copy)?;
    let mut query = database.prepare("SELECT blob FROM Packages")?;
    let mut rows = query.query([])?;
    let mut unread = size;
    while let Some(row) = rows.next()? {
        let header =
            row.get_ref(0)?.as_blob().map_err(|_| Damage::Malformed("a row holds no header"));
        // A row takes up room in the file, unless its pages form a loop.
        let stored = header.as_ref().map_or(0, |header| header.len() as u64).max(64);
        unread = unread.checked_sub(stored).ok_or(Damage::Malformed("its rows overlap"))?;
        visit(header);
    }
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
    let longest_value = limits::METADATA_BYTES.try_into().unwrap_or(i32::MAX);
    database.set_limit(Limit::SQLITE_LIMIT_LENGTH, longest_value)?;
    database.set_limit(Limit::SQLITE_LIMIT_SQL_LENGTH, 10_000)?;
    database.set_limit(Limit::SQLITE_LIMIT_FUNCTION_ARG, 0)?;
    database.set_limit(Limit::SQLITE_LIMIT_EXPR_DEPTH, 10)?;
    database.pragma_update(None, "cell_size_check", true)?;
    Ok(database)
}
