//! Extracts versions, sizes and hashes from Python files, to identify what checksums cannot.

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
/// These modules exist to hold the version, as do those whose name ends in `_version`.
const VERSION_MODULES: [&str; 4] = ["__version__", "__about__", "_about", "about"];
/// These modules may hold the version among other things. Underscores around a name are ignored.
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
/// Only this many characters are kept of a hash, in the base64 form that a `RECORD` uses.
const HASH_PREFIX_CHARS: usize = 8;

static VERSION_FINDER: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("__version__"));

/// The extractor that makes a `Module` of each Python file that helps to identify a release.
pub struct Modules;

/// The data that is kept of one Python source, bytecode or metadata file.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Module<'a> {
    /// Timestamp-based bytecode records the size of the source that it was compiled from.
    pub source_size: Option<u32>,
    pub version: Option<&'a str>,
    /// `METADATA`, or a source that states a version, has the start of its own hash here. A
    /// `RECORD` has those of all such files that it lists.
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
        // Any other module states only its own version, and its cached bytecode adds nothing.
        let mentions_version = || {
            may_hold_version(name())
                || (!split_path(path).0.ends_with(BYTECODE_FOLDER)
                    && VERSION_FINDER.find(head).is_some())
        };
        let (source_size, version) = match path.as_bytes() {
            [.., b'.', b'p', b'y'] if mentions_version() => {
                (None, assignment::in_source(head, may_hold_version(name())))
            }
            [.., b'.', b'p', b'y', b'c'] => {
                let version = mentions_version()
                    .then(|| assignment::in_bytecode(head, may_hold_version(name())));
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
        let hashes = hash.iter().map(|hash| &hash[..HASH_PREFIX_CHARS]).collect();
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
        let fits = memory.grow(3 * file.size.min(limits::MAX_METADATA_BYTES) as usize).is_ok();
        let text = fits.then(|| read_text(record, limits::MAX_METADATA_BYTES).ok()).flatten();
        let rows = text.iter().flat_map(|text| text.lines());
        let hashes = rows.filter_map(|row| {
            let (path, hash) = row.split_at(memchr::memchr(b',', row.as_bytes())?);
            let hash = hash.strip_prefix(",sha256=")?;
            let (folder, name) = split_path(path);
            (folder.is_empty() || name == "METADATA" || may_hold_version(name))
                .then(|| hash.get(..HASH_PREFIX_CHARS))?
        });
        let record = Module { hashes: hashes.collect(), ..Module::default() };
        Ok(Extraction { extract: record.encode(), members: None })
    }
}

/// Returns whether a package's file of this name may state the package's version.
pub fn may_hold_version(name: &str) -> bool {
    let module = module_name(name);
    is_version_module(module) || OTHER_MODULES.contains(&module.trim_matches('_'))
}

pub fn is_version_file(name: &str) -> bool {
    is_version_module(module_name(name))
}

fn is_version_module(module: &str) -> bool {
    matches!(module, "VERSION" | "version")
        || module.ends_with("_version")
        || VERSION_MODULES.contains(&module)
}

/// Returns the name by which a source, bytecode or extension file is imported.
pub fn module_name(file: &str) -> &str {
    // This runs for every module, and names are too short for `split` to pay off.
    &file[..file.bytes().position(|byte| byte == b'.').unwrap_or(file.len())]
}

pub fn is_bytecode(path: &str) -> bool {
    path.strip_suffix(".pyc").is_some()
}

/// Under PEP 552, a timestamp-based file has the magic number, zero flags, the time, then the size.
fn compiled_source_size(head: &[u8]) -> Option<u32> {
    match *head {
        [_, _, b'\r', b'\n', 0, 0, 0, 0, _, _, _, _, a, b, c, d, ..] => {
            Some(u32::from_le_bytes([a, b, c, d]))
        }
        _ => None,
    }
}
