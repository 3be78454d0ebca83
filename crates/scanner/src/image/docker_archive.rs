//! The archive that `docker save`, `podman save` and `crane pull` write.

use std::collections::HashMap;

use serde::Deserialize;

use super::files::{Files, Section};
use super::layout::{ambiguous, is_tagged};
use super::manifest::{RootFs, parse_json};
use super::provenance::Provenance;
use super::resolve::{Resolved, no_such_platform};
use super::{Error, Image, Platform, Store, Stream, digest};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct SavedImage {
    config: String,
    repo_tags: Option<Vec<String>>,
    layers: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Config {
    rootfs: RootFs,
}

/// An archive's layers, keyed by digest.
#[derive(Debug, Default)]
struct Archive(HashMap<String, Section>);

pub(super) fn open(
    name: &str,
    files: &Files,
    tag: Option<&str>,
    platform: Option<&Platform>,
) -> Result<Image, Error> {
    let entries: Vec<SavedImage> =
        parse_json("archive's manifest.json", &files.read("manifest.json")?)?;
    let entry = choose(files, entries, tag, platform)?;
    let bytes = files.read(&entry.config)?;
    let config_digest = digest::sha256(&bytes);
    if let Some(expected) = digest_in_name(&entry.config).filter(|named| *named != config_digest) {
        return Err(Error::DigestMismatch { expected, actual: config_digest });
    }
    let diff_ids = parse_json::<Config>("config", &bytes)?.rootfs.diff_ids.unwrap_or_default();
    let members = entry.layers.unwrap_or_default();
    if members.len() != diff_ids.len() || !diff_ids.iter().all(|id| digest::is_valid(id)) {
        let cause = "its diff_ids do not match the archive's layers".into();
        return Err(Error::Invalid { what: "config", cause });
    }

    let mut archive = Archive::default();
    let mut layers = Vec::new();
    for (member, diff_id) in members.iter().zip(diff_ids) {
        // Tools that compress a layer name it by digest. Others store it uncompressed, so its
        // digest is the diff ID.
        let digest = digest_in_name(member).unwrap_or(diff_id);
        let section = files.open(member)?;
        layers.push((digest.clone(), section.size));
        archive.0.insert(digest, section);
    }
    let platform = parse_json("config", &bytes)?;
    let provenance = Provenance::of(&bytes, layers.len());
    let resolved = Resolved { digest: None, config_digest, platform, layers, provenance };
    Ok(resolved
        .into_image(name, archive)?
        .tagged(entry.repo_tags.iter().flatten().map(String::as_str)))
}

fn choose(
    files: &Files,
    mut entries: Vec<SavedImage>,
    tag: Option<&str>,
    wanted: Option<&Platform>,
) -> Result<SavedImage, Error> {
    if let Some(tag) = tag {
        entries.retain(|entry| entry.repo_tags.iter().flatten().any(|name| is_tagged(name, tag)));
    }
    if entries.len() > 1 {
        let machine = wanted.cloned().unwrap_or_else(Platform::host);
        let platform_of = |entry: &SavedImage| parse_json("config", &files.read(&entry.config)?);
        let platforms: Vec<Platform> = entries.iter().map(platform_of).collect::<Result<_, _>>()?;
        let mut fits = platforms.iter().map(|platform| machine.runs(platform));
        entries.retain(|_| fits.next() == Some(true));
        if entries.is_empty() {
            let available = platforms.iter().map(Platform::to_string).collect();
            return Err(no_such_platform(&machine, available));
        }
    }
    if entries.len() > 1 {
        let tags = entries.iter().flat_map(|entry| entry.repo_tags.iter().flatten());
        return Err(ambiguous(tags.map(String::as_str)));
    }
    let missing = || tag.map_or("an image in the archive".into(), |tag| format!("the tag {tag}"));
    entries.pop().ok_or_else(|| Error::NotFound(missing()))
}

/// Reads the digest from `blobs/sha256/HEX`, `sha256:HEX`, `HEX.json`, `HEX.tar` or `HEX.tar.gz`.
fn digest_in_name(member: &str) -> Option<String> {
    let stem = member.rsplit(['/', ':']).next()?.split('.').next()?;
    Some(format!("sha256:{stem}")).filter(|digest| digest::is_valid(digest))
}

impl Store for Archive {
    fn blob(&self, digest: &str, size: u64) -> Result<Stream, Error> {
        let section = self.0.get(digest).ok_or_else(|| Error::NotFound(digest.to_owned()))?;
        Ok(digest::verified(section.clone(), digest, size))
    }
}
