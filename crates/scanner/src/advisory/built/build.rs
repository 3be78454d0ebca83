//! Writes a built feed into a folder, and pushes one to a registry.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use flate2::write::GzEncoder;
use itertools::Itertools;
use jiff::Timestamp;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use super::manifest::{Credit, FORMAT, File, MANIFEST_FILE, Manifest, Part};
use super::{ARTIFACT_TYPE, BuiltFeed, part};
use crate::advisory::catalogue::store;
use crate::advisory::feed::in_parallel;
use crate::advisory::index::{self, Index};
use crate::advisory::publisher::{self, Location};
use crate::advisory::snapshot::Snapshot;
use crate::advisory::snapshots::{Snapshots, release_of};
use crate::advisory::support::SUPPORT_DATES;
use crate::advisory::triage::{self, Catalogues};
use crate::advisory::{ArchiveId, Feed};
use crate::image::{self, Pull, Registries, artifact};

/// Higher levels take several times as long, and save a few percent.
const COMPRESSION_LEVEL: i32 = 12;

pub struct BuildOptions<'a> {
    pub folder: &'a Path,
    pub catalogues: &'a Catalogues,
    /// Whether to include the sources whose licences forbid passing them on.
    pub includes_restricted: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    #[error("the source is a built feed already; copy it instead")]
    AlreadyBuilt,
    #[error("the source holds no advisories")]
    Empty,
    #[error("could not read {what}: {cause}")]
    Source { what: String, cause: String },
    #[error(transparent)]
    Catalogue(#[from] triage::Error),
    #[error(transparent)]
    Index(#[from] index::Error),
    #[error(transparent)]
    Feed(#[from] publisher::Error),
    #[error(transparent)]
    Registry(#[from] image::Error),
    #[error("could not write {}", .0.display())]
    Write(PathBuf, #[source] io::Error),
}

/// Builds a feed from every archive of `feed`. If any cannot be read, the folder keeps its feed.
pub fn build(feed: &Feed, options: &BuildOptions<'_>) -> Result<Manifest, BuildError> {
    let unreadable = |what: &str, cause| BuildError::Source { what: what.into(), cause };
    if feed.built(Duration::ZERO).map_err(|cause| unreadable("the source", cause))?.is_some() {
        return Err(BuildError::AlreadyBuilt);
    }
    let credit = feed.rules().credit;
    let is_wanted = |name: &str| options.includes_restricted || credit(name).may_be_passed_on();
    let archives = feed.snapshots().all().map(|it| it.id.clone()).collect_vec();
    let (wanted, restricted): (Vec<_>, Vec<_>) =
        archives.into_iter().partition(|id| is_wanted(id.database));
    let mut texts = options.catalogues.export(feed.source())?;
    feed.renew_support_dates(Duration::ZERO);
    in_parallel(&wanted, |archive| feed.fetch_archive(archive));

    let snapshots = feed.snapshots();
    let present = || snapshots.all().filter(|it| it.is_tried && !it.is_absent);
    if let Some((id, cause)) = present().find_map(|it| Some((&it.id, it.error.clone()?))) {
        return Err(unreadable(&id.to_string(), cause));
    }
    let calendar = &snapshots.calendar;
    if let Some(cause) = calendar.error.clone() {
        return Err(unreadable("the dates of end of life", cause));
    }
    let dates = calendar.renewed.as_deref().unwrap_or(calendar.built_in);
    texts.push((SUPPORT_DATES.name, (SUPPORT_DATES.write)(dates)));

    let parts = write_parts(present(), &snapshots, options.folder)?;
    if parts.is_empty() {
        return Err(BuildError::Empty);
    }
    let mut attachments = BTreeMap::new();
    for (name, text) in texts {
        let packed = gzip(&text).map_err(index::Error::Cache)?;
        attachments.insert(name.to_owned(), write_file(options.folder, name, "gz", &packed)?);
    }
    let credits =
        |names: Vec<&str>| -> Vec<Credit> { names.into_iter().dedup().map(credit).collect() };
    let names = parts.iter().map(|it| &it.database).chain(attachments.keys());
    let manifest = Manifest {
        format: FORMAT,
        built: Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default(),
        sources: credits(names.map(String::as_str).collect()),
        left_out: credits(restricted.iter().map(|id| id.database).collect()),
        parts,
        attachments,
    };
    publish(&manifest, options.folder)
        .map_err(|it| BuildError::Write(options.folder.into(), it))?;
    Ok(manifest)
}

/// Verifies the feed in `folder`, pushes it as an OCI artifact, and returns the artifact's digest.
pub fn push(folder: &Path, registries: &Registries, to: Pull<'_>) -> Result<String, BuildError> {
    let location = Location::Folder(folder.into());
    let text = location.text(MANIFEST_FILE)?;
    let feed = BuiltFeed::at(location, &text)?;
    let mut files = vec![(MANIFEST_FILE.to_owned(), text.into_bytes())];
    for file in feed.manifest.files() {
        files.push((file.name.clone(), feed.read(file, u64::from(u32::MAX))?));
    }
    Ok(artifact::push(registries, to, ARTIFACT_TYPE, files)?)
}

fn write_parts<'a>(
    archives: impl Iterator<Item = &'a Snapshot>,
    snapshots: &Snapshots,
    folder: &Path,
) -> Result<Vec<Part>, BuildError> {
    let mut wanted = Vec::new();
    for (archive, index) in archives.filter_map(|it| Some((it, it.index.as_deref()?))) {
        let releases = index.about.lines.keys().map(|line| release_of(line));
        let releases: BTreeSet<_> = releases.chain([archive.id.release.as_str()]).collect();
        wanted.extend(releases.into_iter().map(|release| (archive, index, release)));
    }
    let parts = Mutex::new(BTreeMap::new());
    in_parallel(wanted, |(archive, index, release)| {
        let id = ArchiveId { release: release.into(), ..archive.id.clone() };
        let part = write_part(&id, archive, index, snapshots, folder);
        parts.lock().insert(id, part);
    });
    parts.into_inner().into_values().collect()
}

fn write_part(
    id: &ArchiveId,
    archive: &Snapshot,
    index: &Index,
    snapshots: &Snapshots,
    folder: &Path,
) -> Result<Part, BuildError> {
    let about = &index.about;
    let lines = part::lines(archive.database, about, &id.release);
    let unpacked = part::cut(archive.database, index, lines.keys(), snapshots)?;
    let packed = zstd::bulk::compress(&unpacked, COMPRESSION_LEVEL).map_err(index::Error::Cache)?;
    Ok(Part {
        database: id.database.into(),
        release: id.release.clone(),
        file: write_file(folder, &id.to_string(), "zst", &packed)?,
        unpacked_size: unpacked.len() as u64,
        advisories: about.advisories,
        skipped: about.skipped.clone(),
        updated: about.updated,
        published: about.published,
        lines,
    })
}

fn write_file(folder: &Path, title: &str, ending: &str, bytes: &[u8]) -> Result<File, BuildError> {
    let sha256 = hex::encode(Sha256::digest(bytes));
    let stem = title.to_lowercase().replace(|it: char| !it.is_ascii_alphanumeric(), "-");
    let name = format!("{stem}.{}.{ending}", &sha256[..16]);
    let path = folder.join(&name);
    // An unchanged file keeps its date, so that tools which copy the folder can skip it.
    if fs::read(&path).ok().is_none_or(|held| held != bytes) {
        store(&path, bytes).map_err(|error| BuildError::Write(path, error))?;
    }
    Ok(File { name, sha256, size: bytes.len() as u64 })
}

fn gzip(text: &str) -> io::Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(text.as_bytes())?;
    encoder.finish()
}

/// Replaces the manifest, and then deletes the files that only the earlier one named.
fn publish(manifest: &Manifest, folder: &Path) -> io::Result<()> {
    let path = folder.join(MANIFEST_FILE);
    let earlier = fs::read_to_string(&path).ok().and_then(|text| Manifest::parse(&text).ok());
    store(&path, manifest.to_json().as_bytes())?;
    let names = |it: &Manifest| it.files().map(|file| file.name.clone()).collect::<HashSet<_>>();
    let outdated = &earlier.as_ref().map(names).unwrap_or_default() - &names(manifest);
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_name().to_str().is_some_and(|name| outdated.contains(name)) {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}
