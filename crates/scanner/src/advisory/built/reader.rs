//! Fetches the files of a built feed, and verifies each against the manifest.

use std::fs;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::Path;

use jiff::Timestamp;
use sha2::{Digest, Sha256};

use super::ARTIFACT_TYPE;
use super::manifest::{File, MANIFEST_FILE, Manifest, Part};
use crate::advisory::catalogue::store;
use crate::advisory::index::{self, Index, IndexMetadata};
use crate::advisory::indexer::Draft;
use crate::advisory::publisher::{Edition, Error, Location};
use crate::advisory::snapshots::ArchiveId;
use crate::advisory::source;
use crate::image::artifact::Artifact;
use crate::image::{Pull, Registries};

/// The largest real part is a fraction of this when unpacked.
const MAX_PART_BYTES: u64 = 4 << 30;
/// A manifest or an attachment is held in memory, and real ones are a few megabytes at most.
const MAX_TEXT_BYTES: u64 = 64 << 20;

pub struct BuiltFeed {
    pub manifest: Manifest,
    files: Files,
}

enum Files {
    At(Location),
    In(Artifact),
}

impl BuiltFeed {
    pub fn at(location: Location, manifest: &str) -> Result<Self, Error> {
        Ok(Self { manifest: Manifest::parse(manifest)?, files: Files::At(location) })
    }

    pub fn pull(registries: &Registries, pull: Pull<'_>) -> Result<Self, Error> {
        let artifact = Artifact::open(registries, pull, ARTIFACT_TYPE);
        let files = Files::In(artifact.map_err(source::Error::Registry)?);
        let text = io::read_to_string(files.open(MANIFEST_FILE)?.take(MAX_TEXT_BYTES));
        Ok(Self { manifest: Manifest::parse(&text.map_err(Error::unreadable)?)?, files })
    }

    /// Brings the index at `path` up to date. It downloads the part only if that has changed.
    pub fn update(&self, id: &ArchiveId, path: &Path) -> Result<Index, Error> {
        let part = self.part(id)?;
        let about = metadata(part);
        let draft = match Index::open(path).ok() {
            Some(stored) if stored.about.digest == about.digest => return Ok(stored),
            Some(stored) if stored.about.edition == about.edition => {
                Draft::start(path, |copy| fs::copy(path, copy).map(drop))?
            }
            _ => {
                let folder = path.parent().unwrap_or(path);
                let mut packed = tempfile::tempfile_in(folder).map_err(index::Error::Cache)?;
                self.copy(&part.file, MAX_PART_BYTES, &mut packed)?;
                Draft::start(path, |file| unpack(packed, part.unpacked_size, file))?
            }
        };
        Ok(draft.publish(&about)?)
    }

    /// Brings the copy of an attachment at `path` up to date. Returns `None` if there is none.
    pub fn attachment(&self, name: &str, path: &Path) -> Option<Result<(), Error>> {
        let file = self.manifest.attachments.get(name)?;
        if fs::read(path).is_ok_and(|held| hex::encode(Sha256::digest(held)) == file.sha256) {
            return Some(Ok(()));
        }
        Some(self.read(file, MAX_TEXT_BYTES).and_then(|bytes| {
            store(path, &bytes).map_err(|error| index::Error::Cache(error).into())
        }))
    }

    /// Reads a whole file, which may have up to `limit` bytes.
    pub(super) fn read(&self, file: &File, limit: u64) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        self.copy(file, limit, &mut bytes).map(|()| bytes)
    }

    fn part(&self, id: &ArchiveId) -> Result<&Part, source::Error> {
        let Manifest { parts, left_out, .. } = &self.manifest;
        let part = parts.iter().find(|it| it.database == id.database && it.release == id.release);
        part.ok_or_else(|| {
            source::Error::Absent(match left_out.iter().find(|it| it.name == id.database) {
                Some(source) => {
                    format!("the feed was built without {id}, whose licence is {}", source.license)
                }
                None => format!("the feed was built without {id}"),
            })
        })
    }

    fn copy(&self, file: &File, limit: u64, into: &mut impl Write) -> Result<(), Error> {
        let damaged = |cause| Error::from(source::Error::Damaged(format!("{} {cause}", file.name)));
        if file.size > limit {
            return Err(damaged(format!("is over {} MiB", limit >> 20)));
        }
        // A file that the manifest names is never merely absent.
        let bytes = self.files.open(&file.name).map_err(|error| {
            if error.is_absence() { damaged("is missing".into()) } else { error }
        })?;
        let mut reader = BufReader::with_capacity(64 << 10, bytes.take(file.size + 1));
        let (mut hash, mut size) = (Sha256::new(), 0);
        while let chunk @ [_, ..] = reader.fill_buf().map_err(Error::unreadable)? {
            hash.update(chunk);
            into.write_all(chunk).map_err(index::Error::Cache)?;
            let length = chunk.len();
            reader.consume(length);
            size += length as u64;
        }
        if size < file.size {
            return Err(damaged("is truncated".into()));
        }
        if hex::encode(hash.finalize()) != file.sha256 {
            return Err(damaged("does not match its checksum".into()));
        }
        Ok(())
    }
}

impl Files {
    fn open(&self, name: &str) -> Result<Box<dyn Read>, Error> {
        match self {
            Self::At(location) => location.open(name),
            Self::In(artifact) => Ok(artifact.file(name).map_err(source::Error::Registry)?),
        }
    }
}

fn metadata(part: &Part) -> IndexMetadata {
    IndexMetadata {
        edition: Edition { tag: Some(part.file.sha256.clone()), ..Edition::default() },
        downloaded: Timestamp::now(),
        digest: Sha256::digest(serde_json::json!(part).to_string()).into(),
        advisories: part.advisories,
        skipped: part.skipped.clone(),
        updated: part.updated,
        published: part.published,
        lines: part.lines.clone(),
        has_all_ratings: true,
    }
}

fn unpack(mut packed: fs::File, size: u64, into: &Path) -> io::Result<()> {
    packed.rewind()?;
    let mut unpacked = zstd::Decoder::new(packed)?.take(size.min(MAX_PART_BYTES));
    let mut file = io::BufWriter::with_capacity(256 << 10, fs::File::create(into)?);
    io::copy(&mut unpacked, &mut file)?;
    file.flush()
}
