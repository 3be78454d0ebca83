//! Finds a Rust program's crates from the source paths in its panic messages.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

/// Cargo unpacks each crate to `registry/src/REGISTRY/NAME-VERSION/`.
static SOURCES: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("/registry/src/"));
const MAX_PATH_BYTES: usize = 256;
const MAX_CRATES: usize = 4096;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Crate {
    pub name: String,
    pub version: String,
}

/// A collector of the crates' source paths in a program that arrives in chunks.
#[derive(Default)]
pub struct PanicPaths {
    /// Each folder is named `NAME-VERSION`.
    folders: BTreeSet<Vec<u8>>,
    /// The end of the last chunk is kept, because a path may continue in the next one.
    overlap: Vec<u8>,
}

impl PanicPaths {
    pub fn feed(&mut self, chunk: &[u8]) {
        let mut overlap = std::mem::take(&mut self.overlap);
        overlap.extend_from_slice(&chunk[..chunk.len().min(MAX_PATH_BYTES)]);
        self.search(&overlap);
        if chunk.len() > MAX_PATH_BYTES {
            self.search(chunk);
            overlap.extend_from_slice(&chunk[chunk.len() - MAX_PATH_BYTES..]);
        }
        overlap.drain(..overlap.len().saturating_sub(MAX_PATH_BYTES));
        self.overlap = overlap;
    }

    pub fn finish(self) -> Vec<Crate> {
        self.folders.iter().filter_map(|folder| parse(str::from_utf8(folder).ok()?)).collect()
    }

    fn search(&mut self, bytes: &[u8]) {
        for at in SOURCES.find_iter(bytes) {
            let path = &bytes[at..bytes.len().min(at + MAX_PATH_BYTES)][SOURCES.needle().len()..];
            let mut names = path.splitn(3, |&byte| byte == b'/').skip(1);
            if let (Some(folder), Some(_)) = (names.next(), names.next())
                && self.folders.len() < MAX_CRATES
                && !self.folders.contains(folder)
            {
                self.folders.insert(folder.to_vec());
            }
        }
    }
}

/// Splits a folder's name into a crate's name and version. Both may have dashes, as in
/// `md-5-0.10.6` and `wasi-0.11.0+wasi-snapshot-preview1`.
fn parse(folder: &str) -> Option<Crate> {
    folder.match_indices('-').find_map(|(dash, _)| {
        let (name, version) = (&folder[..dash], &folder[dash + 1..]);
        let is_name =
            name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        (is_name && dash > 0 && semver::Version::parse(version).is_ok())
            .then(|| Crate { name: name.to_owned(), version: version.to_owned() })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn crates_are_found_wherever_the_chunks_end() {
        let paths = ["md-5-0.10.6/src/lib.rs", "wasi-0.11.0+wasi-preview1/a.rs", "no-version/a.rs"];
        let bytes = paths.map(|path| format!("{:300}/cargo/registry/src/index-1949/{path}", ""));
        for size in [1, 100, 257, 330, 4096] {
            let mut found = PanicPaths::default();
            bytes.concat().as_bytes().chunks(size).for_each(|chunk| found.feed(chunk));
            let found: Vec<_> =
                found.finish().into_iter().map(|it| (it.name, it.version)).collect();
            let expected = [("md-5", "0.10.6"), ("wasi", "0.11.0+wasi-preview1")];
            assert_eq!(found, expected.map(|(name, version)| (name.into(), version.into())));
        }
    }
}
