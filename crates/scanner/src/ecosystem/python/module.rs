//! What is kept of Python's files, to identify a release where checksums cannot.

use std::io::Read;
use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::assignment;
use super::recognition::BYTECODE_FOLDER;
use crate::declared::{limits, read_text};
use crate::layer::{
    Extraction, Extractor, FileHead, Interest, Members, NoScratchSpace, Node, split_path,
};

const ID: &str = "python-module";
/// Modules that exist to hold the version, beside those whose name ends in `_version`.
const VERSION_MODULES: [&str; 4] = ["__version__", "__about__", "_about", "about"];
/// Modules that may hold it among other things, without the underscores around their names.
const OTHER_MODULES: [&str; 11] = [
    "init",
    "pkginfo",
    "meta",
    "metadata",
    "grpcio_metadata",
    "info",
    "package_data",
    "release",
    "const",
    "consts",
    "constants",
];
/// Of a hash as a `RECORD` writes it.
const HASH_CHARACTERS: usize = 8;

static MENTION: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("__version__"));

pub struct Modules;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Module<'a> {
    /// For timestamp-based bytecode, the size of the source that it was compiled from.
    pub source_size: Option<u32>,
    pub version: Option<&'a str>,
    /// The start of the hash of a source that states a version, or of `METADATA`. For a `RECORD`,
    /// those of all such files that it lists.
    pub hashes: Vec<&'a str>,
}

impl<'a> Module<'a> {
    pub fn of(file: Node<'a>) -> Self {
        file.extract(ID).and_then(|bytes| postcard::from_bytes(bytes).ok()).unwrap_or_default()
    }

    fn encode(&self) -> Option<Vec<u8>> {
        (*self != Self::default()).then(|| postcard::to_stdvec(self).ok())?
    }
}

impl Extractor for Modules {
    fn id(&self) -> &'static str {
        ID
    }

    fn version(&self) -> u32 {
        3
    }

    fn interest(&self, file: &FileHead<'_>) -> Interest {
        let FileHead { path, head, .. } = *file;
        let name = || split_path(path).1;
        // A module of any other name can speak only for itself, and its cached bytecode adds nothing.
        let mentions_version = || {
            holds_version(name())
                || (!split_path(path).0.ends_with(BYTECODE_FOLDER) && MENTION.find(head).is_some())
        };
        let (source_size, version) = match path.as_bytes() {
            [.., b'.', b'p', b'y'] if mentions_version() => {
                (None, assignment::in_source(head, holds_version(name())))
            }
            [.., b'.', b'p', b'y', b'c'] => {
                let version = mentions_version()
                    .then(|| assignment::in_bytecode(head, holds_version(name())));
                (compiled_source_size(head), version.flatten())
            }
            _ if path.ends_with("/VERSION") => {
                (None, str::from_utf8(head).ok().and_then(assignment::version))
            }
            _ if path.ends_with(".dist-info/RECORD") => return Interest::Read,
            _ if path.ends_with(".dist-info/METADATA") => (None, None),
            _ => return Interest::None,
        };
        let is_recorded = !is_bytecode(path) && (version.is_some() || name() == "METADATA");
        let hash = (is_recorded && head.len() as u64 == file.size)
            .then(|| BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(head)));
        let version = version.map(|version| version.to_string());
        let hashes = hash.iter().map(|hash| &hash[..HASH_CHARACTERS]).collect();
        let module = Module { source_size, version: version.as_deref(), hashes };
        module.encode().map_or(Interest::None, Interest::Keep)
    }

    fn extract(
        &self,
        file: &FileHead<'_>,
        record: &mut dyn Read,
        members: Members<'_>,
    ) -> Result<Extraction, NoScratchSpace> {
        let mut memory = members.budget().reservation();
        let fits = memory.grow(3 * file.size.min(limits::METADATA_BYTES) as usize).is_ok();
        let text = fits.then(|| read_text(record, limits::METADATA_BYTES).ok()).flatten();
        let rows = text.iter().flat_map(|text| text.lines());
        let hashes = rows.filter_map(|row| {
            let (path, hash) = row.split_at(memchr::memchr(b',', row.as_bytes())?);
            let hash = hash.strip_prefix(",sha256=")?;
            let (folder, name) = split_path(path);
            (folder.is_empty() || name == "METADATA" || holds_version(name))
                .then(|| hash.get(..HASH_CHARACTERS))?
        });
        let record = Module { hashes: hashes.collect(), ..Module::default() };
        Ok(Extraction { extract: record.encode(), members: None })
    }
}

/// Whether a package's file of this name may state the package's version.
pub fn holds_version(name: &str) -> bool {
    let module = module_name(name);
    is_for_version(module) || OTHER_MODULES.contains(&module.trim_matches('_'))
}

pub fn exists_for_version(name: &str) -> bool {
    is_for_version(module_name(name))
}

fn is_for_version(module: &str) -> bool {
    matches!(module, "VERSION" | "version")
        || module.ends_with("_version")
        || VERSION_MODULES.contains(&module)
}

/// The name that a source, bytecode or extension file is imported by.
pub fn module_name(file: &str) -> &str {
    // Asked of every module, and names are too short for `split` to pay off.
    &file[..file.bytes().position(|byte| byte == b'.').unwrap_or(file.len())]
}

pub fn is_bytecode(path: &str) -> bool {
    path.strip_suffix(".pyc").is_some()
}

/// PEP 552: the magic number, zero flags for a timestamp-based file, the time, then the size.
fn compiled_source_size(head: &[u8]) -> Option<u32> {
    match *head {
        [_, _, b'\r', b'\n', 0, 0, 0, 0, _, _, _, _, a, b, c, d, ..] => {
            Some(u32::from_le_bytes([a, b, c, d]))
        }
        _ => None,
    }
}
