//! A digest of the classes in an archive, made from its directory alone.
//!
//! A large image has 150,000 classes. Each Java package is kept as one checksum of all its class
//! files, which tells releases apart, and the names of its outer classes, which survive relocation.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::declared::{ParseError, ParseResult};
use crate::layer::split_path;

pub const EXTENSION: &str = ".class";
/// This is three times what the largest bundles of libraries need.
const MAX_DIGEST_BYTES: usize = 16 << 20;

/// A summary of an archive's classes, with one entry for each Java package.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Digest {
    pub folders: Vec<Folder>,
    /// This version comes from the archive's manifest.
    pub stated_version: Option<String>,
}

/// One Java package.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Folder {
    /// The path has the form `org/acme/util`.
    pub path: String,
    pub count: u32,
    /// The checksum does not depend on the order of the files.
    pub checksum: u32,
    /// The outer classes' names are joined. Each ends in `$`, which no such name contains.
    names: String,
}

#[derive(Default)]
pub struct DigestBuilder {
    classes: Digest,
    positions: BTreeMap<String, usize>,
    last: usize,
    bytes: usize,
}

impl Digest {
    pub fn is_empty(&self) -> bool {
        self.folders.is_empty()
    }

    pub fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("a digest is plain data")
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok().filter(|classes: &Self| !classes.is_empty())
    }
}

impl Folder {
    /// Returns class names such as `Logger$`. No file has such a name, so only jars make the model
    /// propose Java libraries.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.split_inclusive('$')
    }
}

impl DigestBuilder {
    /// Adds a class. Other files, and a multi-release jar's classes for other Javas, are skipped.
    pub fn add(&mut self, path: &str, size: u64, crc32: u32) {
        let (folder, name) = split_path(path.strip_suffix(EXTENSION).unwrap_or_default());
        // Tools that merge jars drop `module-info` and `package-info`.
        if folder.is_empty() || folder.contains("META-INF") || name.ends_with("-info") {
            return;
        }
        if self.bytes > MAX_DIGEST_BYTES {
            return;
        }
        let folders = &mut self.classes.folders;
        if folders.get(self.last).is_none_or(|last| last.path != folder) {
            self.last = *self.positions.entry(folder.to_owned()).or_insert_with(|| {
                self.bytes += 2 * (folder.len() + size_of::<Folder>());
                folders.push(Folder { path: folder.to_owned(), ..Folder::default() });
                folders.len() - 1
            });
        }
        let folder = &mut folders[self.last];
        let size = u32::try_from(size).unwrap_or(u32::MAX);
        folder.count = folder.count.saturating_add(1);
        folder.checksum = folder.checksum.wrapping_add(crc32 ^ size.rotate_left(16));
        if !name.contains('$') {
            self.bytes += name.len() + 1;
            folder.names.extend([name, "$"]);
        }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Fails if the digest is over its limit, after which `add` skips every class.
    pub fn check_size(&self) -> ParseResult {
        if self.bytes > MAX_DIGEST_BYTES {
            return Err(ParseError::TooLarge(
                MAX_DIGEST_BYTES as u64 >> 20,
                "MiB of names of classes",
            ));
        }
        Ok(())
    }

    pub fn finish(self) -> Digest {
        self.classes
    }
}
