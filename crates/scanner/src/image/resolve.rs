//! Resolves an index or a manifest to the one image that a platform runs.

use std::collections::BTreeSet;

use super::error::excerpt;
use super::manifest::{Descriptor, Document, Manifest, parse_json, read_document};
use super::provenance::Provenance;
use super::{Error, Image, Layer, Platform, Store};

/// Runtimes cannot mount more than about 500 layers.
const MAX_LAYERS: usize = 1000;
/// Real indexes nest two deep, and state platforms so that one entry is fetched.
const MAX_FETCHES: usize = 16;
const MAX_PLATFORMS_NAMED: usize = 16;

/// An image that still needs its name and its store.
pub(super) struct Resolved {
    pub digest: Option<String>,
    pub config_digest: String,
    pub platform: Platform,
    /// Each pair is a layer's digest and size.
    pub layers: Vec<(String, u64)>,
    pub provenance: Provenance,
}

impl Resolved {
    pub fn into_image(self, name: &str, store: impl Store + 'static) -> Result<Image, Error> {
        if self.platform.os.eq_ignore_ascii_case("windows") {
            return Err(Error::Windows);
        }
        if self.layers.len() > MAX_LAYERS {
            let (what, limit) = ("the number of layers".into(), MAX_LAYERS.to_string());
            return Err(Error::TooLarge { what, limit });
        }
        let layer = |(digest, size)| {
            let cache_key =
                Some(format!("{} {digest} {size}", store.cache_scope().unwrap_or_default()));
            Layer { digest, size, cache_key }
        };
        let is_stated = !self.platform.os.is_empty() && !self.platform.architecture.is_empty();
        Ok(Image {
            name: name.to_owned(),
            tags: Vec::new(),
            digest: self.digest,
            config_digest: Some(self.config_digest),
            platform: is_stated.then(|| self.platform.to_string()),
            layers: self.layers.into_iter().map(layer).collect(),
            base_layers: self.provenance.base_layers,
            supplier: self.provenance.supplier,
            store: Box::new(store),
        })
    }
}

/// Which image to take from an index.
#[derive(Clone, Copy)]
pub(super) enum Choice<'a> {
    For(&'a Platform),
    /// Takes the image for this machine, or else the only one.
    HostOrOnly,
    /// The machine is unknown, so there must be only one.
    Only,
}

/// Chooses an image and reads its config. A manifest outside an index is accepted whatever its
/// platform, as runtimes do.
pub(super) fn resolve(
    store: &dyn Store,
    digest: &str,
    document: Document,
    choice: Choice<'_>,
) -> Result<Resolved, Error> {
    let entries = match document {
        Document::Manifest(manifest) => return read_image(store, digest, &manifest),
        Document::Index(entries) => entries,
    };
    let machine = match choice {
        Choice::For(platform) => platform.clone(),
        Choice::HostOrOnly => Platform::host(),
        Choice::Only => Platform::unknown(),
    };
    let mut search = Search { store, fetches: 0, skipped: BTreeSet::new() };
    let mut found = search.search_entries(&entries, &machine)?;
    if let (None, Choice::HostOrOnly | Choice::Only, 1) = (&found, choice, search.skipped.len())
        && let Some(Ok(only)) = search.skipped.first().map(|platform| platform.parse())
    {
        found = search.search_entries(&entries, &only)?;
    }
    found.ok_or_else(|| no_such_platform(&machine, search.skipped))
}

pub(super) fn no_such_platform(wanted: &Platform, available: BTreeSet<String>) -> Error {
    let named: Vec<_> = available.into_iter().take(MAX_PLATFORMS_NAMED).collect();
    let available = if named.is_empty() { "nothing".into() } else { named.join(", ") };
    if wanted.is_unknown() {
        return Error::UnknownPlatform(available);
    }
    Error::NoSuchPlatform { wanted: wanted.to_string(), available }
}

/// The state of a search for one platform's image through nested indexes.
struct Search<'a> {
    store: &'a dyn Store,
    fetches: usize,
    skipped: BTreeSet<String>,
}

impl Search<'_> {
    fn search_entries(
        &mut self,
        entries: &[Descriptor],
        machine: &Platform,
    ) -> Result<Option<Resolved>, Error> {
        let mut candidates = Vec::new();
        for entry in entries.iter().filter(|entry| !entry.is_attestation()) {
            match entry.platform.as_ref().map(|stated| (stated, machine.distance(stated))) {
                Some((_, Some(distance))) => candidates.push((distance, entry)),
                Some((stated, None)) => drop(self.skipped.insert(stated.to_string())),
                None => candidates.push((u32::MAX, entry)),
            }
        }
        candidates.sort_by_key(|&(distance, _)| distance);
        candidates.truncate(MAX_FETCHES + 1);
        for (_, entry) in candidates {
            if let Some(image) = self.search_entry(entry, machine)? {
                return Ok(Some(image));
            }
        }
        Ok(None)
    }

    fn search_entry(
        &mut self,
        entry: &Descriptor,
        machine: &Platform,
    ) -> Result<Option<Resolved>, Error> {
        self.fetches += 1;
        if self.fetches > MAX_FETCHES {
            let what = "the number of nested or unlabelled manifests".into();
            return Err(Error::TooLarge { what, limit: MAX_FETCHES.to_string() });
        }
        match Document::parse(&self.store.manifest(&entry.digest, entry.size)?)? {
            Document::Index(mut entries) => {
                // Each level of nesting stays in memory while the next is read.
                entries.truncate(256);
                entries.shrink_to_fit();
                self.search_entries(&entries, machine)
            }
            Document::Manifest(manifest) if !manifest.is_image() => {
                self.skipped.insert(manifest.kind());
                Ok(None)
            }
            Document::Manifest(manifest) => {
                let mut image = read_image(self.store, &entry.digest, &manifest)?;
                // Cross-built images often have the builder's platform in their config.
                image.platform = entry.platform.clone().unwrap_or(image.platform);
                let has_no_platform = image.platform.architecture.is_empty();
                if has_no_platform || machine.runs(&image.platform) {
                    return Ok(Some(image));
                }
                self.skipped.insert(image.platform.to_string());
                Ok(None)
            }
        }
    }
}

fn read_image(store: &dyn Store, digest: &str, manifest: &Manifest) -> Result<Resolved, Error> {
    let not_an_image = |found| Error::WrongKind { found, expected: "a container image".into() };
    if !manifest.is_image() {
        return Err(not_an_image(format!("an artifact of type {}", manifest.kind())));
    }
    let Descriptor { digest: config_digest, size, .. } = &manifest.config;
    let config = read_document(store, "config", config_digest, *size)?;
    let platform: Platform = parse_json("config", &config)?;
    if platform.os.eq_ignore_ascii_case("windows") {
        return Err(Error::Windows);
    }
    for Descriptor { media_type, digest, .. } in &manifest.layers {
        if media_type.contains(".foreign.") || media_type.contains(".nondistributable.") {
            return Err(Error::ForeignLayer(digest.clone()));
        }
        if media_type.ends_with("+encrypted") || media_type.ends_with("json") {
            return Err(not_an_image(format!("made of {}", excerpt(media_type))));
        }
    }
    Ok(Resolved {
        digest: Some(digest.to_owned()),
        config_digest: config_digest.clone(),
        platform,
        provenance: Provenance::of(&config, manifest.layers.len()),
        layers: manifest.layers.iter().map(|layer| (layer.digest.clone(), layer.size)).collect(),
    })
}
