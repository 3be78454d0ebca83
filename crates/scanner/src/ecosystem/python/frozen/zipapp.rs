//! Zip archives that Python runs: those of `zipapp`, pex and shiv.

use memchr::memmem;

use super::is_worth_reading;
use crate::declared::{Damage, Spool, Unzipper, extension};
use crate::layer::{FileHead, Members};

const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
/// pex may start with a shell script of some kilobytes.
const PREAMBLE_BYTES: usize = 16 << 10;

pub fn recognizes(file: &FileHead<'_>) -> bool {
    if file.head.starts_with(ZIP_MAGIC) {
        // pex keeps wheels whole in `.deps` if it is told not to unpack them.
        let is_wheel = extension(file.path) == "whl" && file.path.starts_with(".deps/");
        return is_wheel || matches!(extension(file.path), "pyz" | "pyzw" | "pex");
    }
    let start = &file.head[..file.head.len().min(PREAMBLE_BYTES)];
    start.starts_with(b"#!")
        && memmem::find(start, ZIP_MAGIC)
            .is_some_and(|end| memmem::find(&start[..end], b"python").is_some())
}

pub fn read(spool: &Spool, members: &mut Members<'_>) -> Result<(), Damage> {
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
