//! The model file: a header, then postcard.
//!
//! Users keep these files, so any change to a type that is encoded here, in a submodel or in a
//! catalog, or to how names are hashed, needs a new `VERSION` and a reader for the old one.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::submodel::{StoredSubmodel, encode};
use super::{Settings, Submodel};
use crate::fingerprint::Listing;
use crate::fingerprint::strings::{Profile, StoredProfile};

const MAGIC: &[u8] = b"layerprint model\n";
/// Version 2 appended the profiles to the contents of version 1.
const VERSION: u32 = 2;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it is not a layerprint model")]
    NotAModel,
    #[error(
        "it has format version {0}, and this release reads up to version {VERSION}; upgrade layerprint"
    )]
    Version(u32),
    #[error("it is damaged or truncated")]
    Damaged,
}

/// The contents of one model file.
#[derive(Debug, Clone, Default)]
pub struct ModelFile {
    pub settings: Settings,
    /// These are the sorted hashes of the tokens that the duplicate limit ruled out.
    pub duplicate_tokens: Vec<u64>,
    pub submodels: Vec<Submodel>,
    /// Profiles are the submodels that read strings. They are sorted by project.
    pub profiles: Vec<Profile>,
}

/// The encoded part of a model file that every format version has.
#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    settings: Settings,
    duplicate_tokens: Vec<u64>,
    #[serde(borrow)]
    submodels: Vec<StoredSubmodel<'a>>,
}

impl ModelFile {
    /// Returns every listing that the model was learned from.
    pub fn listings(&self) -> impl Iterator<Item = Listing> {
        self.submodels.iter().flat_map(Submodel::listings).flat_map(|(_, listings)| listings)
    }

    pub const FORMAT_VERSION: u32 = VERSION;

    pub fn encode(&self) -> Vec<u8> {
        let paths = Stored {
            settings: self.settings,
            duplicate_tokens: self.duplicate_tokens.clone(),
            submodels: self.submodels.iter().map(Submodel::stored).collect(),
        };
        let body = encode(&(paths, self.profiles.iter().map(Profile::stored).collect::<Vec<_>>()));
        [MAGIC, &VERSION.to_le_bytes(), &crc32fast::hash(&body).to_le_bytes(), &body].concat()
    }

    pub fn decode(bytes: &Bytes) -> Result<Self, Error> {
        let Header { checksum, body, .. } = Header::read(bytes)?;
        if crc32fast::hash(body) != checksum {
            return Err(Error::Damaged);
        }
        Self::decode_unchecked(bytes)
    }

    /// Skips the checksum, and decodes only the routing tokens. A submodel's trees and catalogs are
    /// decoded when it runs.
    pub(super) fn decode_unchecked(bytes: &Bytes) -> Result<Self, Error> {
        let Header { version, body, .. } = Header::read(bytes)?;
        let (stored, rest) =
            postcard::take_from_bytes::<Stored<'_>>(body).map_err(|_| Error::Damaged)?;
        let profiles: Vec<StoredProfile<'_>> = match version {
            1 if rest.is_empty() => Vec::new(),
            1 => return Err(Error::Damaged),
            _ => postcard::from_bytes(rest).map_err(|_| Error::Damaged)?,
        };
        let submodels = stored.submodels.into_iter().map(|stored| Submodel::restore(stored, bytes));
        Ok(Self {
            settings: stored.settings,
            duplicate_tokens: stored.duplicate_tokens,
            submodels: submodels.collect(),
            profiles: profiles.into_iter().map(|stored| Profile::restore(stored, bytes)).collect(),
        })
    }
}

struct Header<'a> {
    version: u32,
    checksum: u32,
    body: &'a [u8],
}

impl<'a> Header<'a> {
    fn read(bytes: &'a [u8]) -> Result<Self, Error> {
        let rest = bytes.strip_prefix(MAGIC).ok_or(Error::NotAModel)?;
        let (version, rest) = rest.split_first_chunk().ok_or(Error::Damaged)?;
        let (checksum, body) = rest.split_first_chunk().ok_or(Error::Damaged)?;
        match u32::from_le_bytes(*version) {
            version @ 1..=VERSION => {
                Ok(Self { version, checksum: u32::from_le_bytes(*checksum), body })
            }
            other => Err(Error::Version(other)),
        }
    }
}
