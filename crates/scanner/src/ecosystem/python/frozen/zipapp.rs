//! Zip archives that Python runs: those of `zipapp`, pex and shiv.

use memchr::memmem;

use super::is_worth_reading;
use crate::declared::{ParseResult, Spool, Unzipper, extension};
use crate::layer::{FileHead, Members, split_path};

const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
/// An entry's name starts at this offset in its header.
const NAME_OFFSET: usize = 30;
/// pex may start with a shell script of some kilobytes.
const MAX_PREAMBLE_BYTES: usize = 16 << 10;

pub fn recognizes(file: &FileHead<'_>) -> bool {
    if file.head.starts_with(ZIP_MAGIC) {
        // pex keeps wheels whole in `.deps` if it is told not to unpack them.
        let is_wheel = extension(file.path) == "whl" && file.path.starts_with(".deps/");
        return is_wheel || matches!(extension(file.path), "pyz" | "pyzw" | "pex");
    }
    let start = &file.head[..file.head.len().min(MAX_PREAMBLE_BYTES)];
    let is_python = |end: usize| {
        // A jar's launch script may mention Python too.
        let first_name = file.head.get(end + NAME_OFFSET..).unwrap_or_default();
        memmem::find(&start[..end], b"python").is_some()
            && !(first_name.starts_with(b"META-INF/") || first_name.starts_with(b"BOOT-INF/"))
    };
    start.starts_with(b"#!") && memmem::find(start, ZIP_MAGIC).is_some_and(is_python)
}

/// Returns whether Python can import from the zip archive, whatever its name. It must hold a
/// program, a wheel or installed distributions.
pub fn is_importable(spool: &Spool) -> bool {
    let mut is_python = false;
    let listed = Unzipper::new(spool).list(spool, |path, _, _| {
        let root = path.strip_suffix(".dist-info/METADATA").map(|info| split_path(info).0);
        is_python |= matches!(path, "__main__.py" | "__main__.pyc")
            || root.is_some_and(|it| matches!(split_path(it).1, "" | "python" | "site-packages"));
        false
    });
    listed.is_ok() && is_python
}

pub fn read(spool: &Spool, members: &mut Members<'_>) -> ParseResult {
    let (mut unzipper, mut listed) = (Unzipper::new(spool), Ok(()));
    let (archive, wanted) = unzipper.list(spool, |path, size, crc32| {
        let is_wanted = is_worth_reading(path);
        if !is_wanted && !path.ends_with('/') && listed.is_ok() {
            listed = members.list(path.as_bytes(), size, crc32);
        }
        is_wanted && !path.ends_with('/')
    })?;
    listed?;
    for member in &wanted {
        members.read(member.path.as_bytes(), member.size(), unzipper.open(&archive, member)?)?;
    }
    Ok(())
}
