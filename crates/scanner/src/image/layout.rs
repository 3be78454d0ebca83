//! An OCI image layout.

use std::collections::BTreeSet;

use super::error::excerpt;
use super::files::Files;
use super::manifest::{Descriptor, Document};
use super::resolve::{Choice, resolve};
use super::{Error, Image, Platform, Store, Stream, digest};

#[derive(Debug)]
struct Layout(Files);

pub(super) fn open(
    name: &str,
    files: Files,
    tag: Option<&str>,
    platform: Option<&Platform>,
) -> Result<Image, Error> {
    let Document::Index(mut entries) = Document::parse(&files.read("index.json")?)? else {
        return Err(Error::Invalid { what: "layout", cause: "index.json is no index".into() });
    };
    if let Some(tag) = tag {
        entries.retain(|entry| names(entry).any(|name| is_tagged(name, tag)));
        if entries.is_empty() {
            return Err(Error::NotFound(format!("the tag {tag}")));
        }
    } else {
        let tags: BTreeSet<_> = entries.iter().filter_map(|entry| names(entry).next()).collect();
        if tags.len() > 1 && entries.iter().any(|entry| entry.digest != entries[0].digest) {
            return Err(ambiguous(tags));
        }
    }
    let tags: Vec<_> = entries.iter().flat_map(names).map(str::to_owned).collect();
    let layout = Layout(files);
    let (digest, document) = match &entries[..] {
        [only] => {
            (only.digest.clone(), Document::parse(&layout.manifest(&only.digest, only.size)?)?)
        }
        _ => (String::new(), Document::Index(entries)),
    };
    let choice = platform.map_or(Choice::HostOrOnly, Choice::For);
    let image = resolve(&layout, &digest, document, choice)?.into_image(name, layout)?;
    Ok(image.tagged(tags.iter().map(String::as_str)))
}

fn names(entry: &Descriptor) -> impl Iterator<Item = &str> {
    let keys = ["io.containerd.image.name", "org.opencontainers.image.ref.name"];
    keys.into_iter().filter_map(|key| entry.annotation(key))
}

/// Tools record a bare tag or a whole reference, so a user may give any suffix of the name that
/// starts after a `:` or a `/`.
pub(super) fn is_tagged(name: &str, tag: &str) -> bool {
    name.strip_suffix(tag).is_some_and(|start| start.is_empty() || start.ends_with([':', '/']))
}

pub(super) fn ambiguous<'a>(tags: impl IntoIterator<Item = &'a str>) -> Error {
    Error::Ambiguous(tags.into_iter().take(20).map(excerpt).collect::<Vec<_>>().join(", "))
}

impl Store for Layout {
    fn blob(&self, digest: &str, size: u64) -> Result<Stream, Error> {
        let file = self.0.open(&format!("blobs/{}", digest.replace(':', "/")))?;
        if file.size < size {
            return Err(Error::Truncated { expected: size, actual: file.size });
        }
        Ok(digest::verified(file, digest, size))
    }
}
