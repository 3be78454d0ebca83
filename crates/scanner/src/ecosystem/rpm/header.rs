//! One package's header: an index of tags, and the store that they point into.

use crate::declared::{Claim, Endian, ParseError, ParseResult, PathList, slice};
use crate::inventory::Ecosystem;

const NAME: u64 = 1000;
const VERSION: u64 = 1001;
const RELEASE: u64 = 1002;
const EPOCH: u64 = 1003;
const VENDOR: u64 = 1011;
const LICENSE: u64 = 1014;
const ARCH: u64 = 1022;
const FILE_STATES: u64 = 1029;
const FILE_FLAGS: u64 = 1037;
const SOURCE_RPM: u64 = 1044;
const PROVIDES: u64 = 1047;
const REQUIRES: u64 = 1049;
const FOLDER_INDEXES: u64 = 1116;
const BASE_NAMES: u64 = 1117;
const FOLDER_NAMES: u64 = 1118;
const MODULE_LABEL: u64 = 5096;

const INDEX_ENTRY_BYTES: u64 = 16;
const MAX_FOLDERS: usize = 1 << 20;
const CONFIG_OR_GHOST: u64 = 1 | 1 << 6;
/// Any other state means that the file was left out, or that another package's file replaced it.
const FILE_STATE_INSTALLED: u64 = 0;

struct Header<'a> {
    index: &'a [u8],
    store: &'a [u8],
}

impl<'a> Header<'a> {
    fn new(bytes: &'a [u8]) -> ParseResult<Self> {
        let index_bytes = Endian::Big.read(bytes, 0, 4)? * INDEX_ENTRY_BYTES;
        let store_bytes = Endian::Big.read(bytes, 4, 4)?;
        Ok(Self {
            index: slice(bytes, 8, index_bytes)?,
            store: slice(bytes, 8 + index_bytes, store_bytes)?,
        })
    }

    /// Returns the store from a tag's first value onwards, and the number of values.
    fn values(&self, tag: u64) -> Option<(&'a [u8], usize)> {
        let field = |entry, offset| Endian::Big.read(entry, offset, 4).ok();
        let entry = self.index.chunks_exact(16).find(|entry| field(entry, 0) == Some(tag))?;
        let values = self.store.get(field(entry, 8)?.try_into().ok()?..)?;
        Some((values, field(entry, 12)?.try_into().ok()?))
    }

    fn strings(&self, tag: u64) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let (values, count) = self.values(tag).unwrap_or_default();
        values.split(|&byte| byte == 0).take(count)
    }

    fn string(&self, tag: u64) -> Option<&'a str> {
        str::from_utf8(self.strings(tag).next()?).ok()
    }

    /// Returns a tag's capabilities, without boolean dependencies and `rpmlib(...)` features.
    fn capabilities(&self, tag: u64) -> impl Iterator<Item = &'a str> + use<'a> {
        let names = self.strings(tag).filter_map(|name| str::from_utf8(name).ok());
        names.filter(|name| !name.starts_with('(') && !name.starts_with("rpmlib("))
    }

    fn numbers(&self, tag: u64, width: u8) -> impl Iterator<Item = u64> + use<'a> {
        let (values, count) = self.values(tag).unwrap_or_default();
        let numbers = values.chunks_exact(width.into()).take(count);
        numbers.filter_map(move |number| Endian::Big.read(number, 0, width.into()).ok())
    }

    fn files(&self) -> ParseResult<PathList> {
        let folders: Vec<_> = self.strings(FOLDER_NAMES).take(MAX_FOLDERS).collect();
        let (mut states, mut flags) = (self.numbers(FILE_STATES, 1), self.numbers(FILE_FLAGS, 4));
        let mut files = PathList::default();
        for (name, folder) in self.strings(BASE_NAMES).zip(self.numbers(FOLDER_INDEXES, 4)) {
            let folder = usize::try_from(folder).ok().and_then(|index| folders.get(index));
            let folder =
                folder.ok_or(ParseError::Malformed("a package's list of files is damaged"))?;
            let editable = flags.next().is_some_and(|flags| flags & CONFIG_OR_GHOST != 0);
            if states.next().is_none_or(|state| state == FILE_STATE_INSTALLED) {
                files.push(&String::from_utf8_lossy(&[*folder, name].concat()), None, editable)?;
            }
        }
        Ok(files)
    }
}

pub fn claim(bytes: &[u8]) -> ParseResult<Claim> {
    let header = Header::new(bytes)?;
    let [Some(name), Some(version), Some(release)] =
        [NAME, VERSION, RELEASE].map(|tag| header.string(tag))
    else {
        return Err(ParseError::Malformed("a package has no name, version or release"));
    };
    let (epoch, version) = (header.numbers(EPOCH, 4).next(), format!("{version}-{release}"));
    let mut claim = package(name, epoch, &version, header.string(ARCH), header.string(SOURCE_RPM))
        .qualified("rpmmod", header.string(MODULE_LABEL))
        .licensed(header.string(LICENSE))
        .supplied_by(header.string(VENDOR))
        .requiring(header.capabilities(REQUIRES))
        .providing(header.capabilities(PROVIDES));
    claim.files = header.files()?;
    Ok(claim)
}

/// `version` includes the release, and `source_rpm` is `NAME-VERSION-RELEASE.src.rpm`.
pub fn package(
    name: &str,
    epoch: Option<u64>,
    version: &str,
    arch: Option<&str>,
    source_rpm: Option<&str>,
) -> Claim {
    let epoch =
        epoch.filter(|&epoch| epoch > 0).map(|epoch| format!("{epoch}:")).unwrap_or_default();
    let claim = Claim::new(Ecosystem::Rpm, name, &format!("{epoch}{version}"))
        .presumably_from("unknown")
        .qualified("arch", arch);
    let Some((source, version)) = source_rpm.and_then(source_of_rpm) else { return claim };
    // Other tools expect an rpm's `upstream` to be the file's name.
    claim.built_from(source, Some(&format!("{epoch}{version}"))).qualified("upstream", source_rpm)
}

/// Parses a source rpm's file name into its name and its `VERSION-RELEASE`.
pub fn source_of_rpm(file: &str) -> Option<(&str, &str)> {
    let stem = file.strip_suffix(".src.rpm").or_else(|| file.strip_suffix(".nosrc.rpm"))?;
    let (dash, _) = stem.rmatch_indices('-').nth(1)?;
    Some((&stem[..dash], &stem[dash + 1..]))
}
