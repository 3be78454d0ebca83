//! Tells from a file's first bytes whether it is an archive, and whether that is Java's.

use std::io::Read;

use flate2::bufread::GzDecoder;
use memchr::memmem;

use super::classes;
use super::file_name::is_archive_name;
use crate::declared::{Endian, extension, slice};
use crate::layer::FileHead;

/// This is enough for a tar header.
pub const MAGIC_BYTES: u64 = 512;
/// A zip header's magic bytes, the offset of the name's length, and the offset of the name.
type ZipHeader = (&'static [u8], u64, u64);
const LOCAL_HEADER: ZipHeader = (b"PK\x03\x04", 26, 30);
const DIRECTORY_HEADER: ZipHeader = (b"PK\x01\x02", 28, 46);
const MAX_NAME_BYTES: u64 = 512;

/// The kinds of archive that may hold Java code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// A zip archive whose name or first entries are Java's. If it is malformed, that is reported.
    Java,
    /// Any other zip archive. It may still turn out to be a jar or to hold jars.
    Zip,
    Tar,
    GzippedTar,
    ZstdTar,
}

impl Format {
    /// Every file is checked, so the usual answer takes only a few comparisons.
    pub fn of(file: &FileHead<'_>) -> Option<Self> {
        let FileHead { path, head, .. } = *file;
        let is_zip = head.starts_with(LOCAL_HEADER.0);
        if is_zip || head.starts_with(b"#!") {
            if is_archive_name(path) || names_java(head, LOCAL_HEADER) {
                return Some(Self::Java);
            }
            let has_entries = is_zip || entry_names(head, LOCAL_HEADER).next().is_some();
            return (has_entries || is_long_launcher(file)).then_some(Self::Zip);
        }
        match head {
            [0x1f, 0x8b, ..] if !is_document(path) && is_gzipped_tar(head) => {
                Some(Self::GzippedTar)
            }
            // The name decides, because the first zstd block may be longer than the head.
            [0x28, 0xb5, 0x2f, 0xfd, ..] if path.ends_with(".tar.zst") => Some(Self::ZstdTar),
            _ if is_tar(head) => Some(Self::Tar),
            // Other formats share the rarer extensions, and an empty file is a placeholder.
            [_, ..] if extension(path) == "jar" => Some(Self::Java),
            [b'P', b'K', ..] if is_archive_name(path) => Some(Self::Java),
            // Scripts for both sh and cmd start with these, and so do Windows programs.
            [b':' | b'@', ..] | [b'M', b'Z', ..] if names_java(head, LOCAL_HEADER) => {
                Some(Self::Zip)
            }
            _ => None,
        }
    }
}

/// Returns whether the directory at the end of a zip archive lists classes or jars.
pub fn lists_java(tail: &[u8]) -> bool {
    names_java(tail, DIRECTORY_HEADER)
}

fn names_java(bytes: &[u8], header: ZipHeader) -> bool {
    entry_names(bytes, header).any(|name| {
        name.ends_with(classes::EXTENSION)
            || extension(name) == "jar"
            || name == "META-INF/MANIFEST.MF"
            || name.starts_with("META-INF/maven/")
            || name.starts_with("BOOT-INF/")
    })
}

fn entry_names(bytes: &[u8], (magic, length, name): ZipHeader) -> impl Iterator<Item = &str> {
    memmem::find_iter(bytes, magic).filter_map(move |start| {
        let header = &bytes[start..];
        let length = Endian::Little.read(header, length, 2).ok()?;
        let name =
            slice(header, name, length).ok().filter(|_| (1..=MAX_NAME_BYTES).contains(&length));
        str::from_utf8(name?).ok()
    })
}

/// A shell script that runs Java may be so long that its jar starts after the head.
fn is_long_launcher(file: &FileHead<'_>) -> bool {
    file.size > file.head.len() as u64
        && [r#"-jar "$0""#, "-jar $0"]
            .iter()
            .any(|it| memmem::find(file.head, it.as_bytes()).is_some())
}

/// A distribution has thousands of compressed manuals, and to inflate each would slow a scan.
fn is_document(path: &str) -> bool {
    path.contains("share/") && extension(path) == "gz" && !path.ends_with(".tar.gz")
}

fn is_gzipped_tar(head: &[u8]) -> bool {
    let mut start = Vec::new();
    GzDecoder::new(head).take(MAGIC_BYTES).read_to_end(&mut start).is_ok() && is_tar(&start)
}

fn is_tar(head: &[u8]) -> bool {
    matches!(head.get(257..263), Some(b"ustar\0" | b"ustar "))
}
