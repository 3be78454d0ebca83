//! Named files as an OCI artifact, in the form that ORAS reads and writes.
//!
//! [`Registries::check`] returns an artifact's digest without fetching it.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path};

use bytes::Bytes;
use oci_client::RegistryOperation;
use oci_client::manifest::OCI_IMAGE_MEDIA_TYPE;
use serde_json::{Value, json};

use super::error::excerpt;
use super::manifest::{Descriptor, Document, Manifest};
use super::registry::Session;
use super::{Error, Pull, Registries, Store, digest};

const TITLE: &str = "org.opencontainers.image.title";
const MAX_FILES: usize = 10_000;

/// An artifact whose files are fetched one by one.
pub struct Artifact {
    session: Session,
    manifest: Box<Manifest>,
}

impl Artifact {
    /// Fetches the manifest.
    pub fn open(
        registries: &Registries,
        from: Pull<'_>,
        artifact_type: &str,
    ) -> Result<Self, Error> {
        registries.first_to_serve(from, RegistryOperation::Pull, |session| {
            let manifest = of_type(Document::parse(&session.root_manifest()?.0)?, artifact_type)?;
            Ok(Self { session, manifest })
        })
    }

    /// Starts to fetch a file, which is verified as it is read.
    pub fn file(&self, name: &str) -> Result<Box<dyn Read>, Error> {
        let layer = self.manifest.layers.iter().find(|it| it.annotation(TITLE) == Some(name));
        let cause = format!("it lacks {:?}", excerpt(name));
        let layer = layer.ok_or(Error::Invalid { what: "artifact", cause })?;
        Ok(self.session.blob(&layer.digest, layer.size)?)
    }
}

/// Pushes `files`, each a relative path and contents that are not empty, and returns the
/// artifact's digest. The same files give the same digest.
pub fn push(
    registries: &Registries,
    to: Pull<'_>,
    artifact_type: &str,
    files: impl IntoIterator<Item = (String, Vec<u8>)>,
) -> Result<String, Error> {
    let mut files: Vec<_> = files.into_iter().collect();
    files.sort();
    let mut blobs = Vec::new();
    let mut describe = |media_type: &str, bytes: Vec<u8>| -> Value {
        let digest = digest::sha256(&bytes);
        let descriptor = json!({"mediaType": media_type, "digest": digest, "size": bytes.len()});
        blobs.push((digest, Bytes::from(bytes)));
        descriptor
    };
    let config = describe("application/vnd.oci.empty.v1+json", b"{}".to_vec());
    let mut layers = Vec::new();
    for (name, bytes) in files {
        if bytes.is_empty() {
            return Err(Error::Invalid { what: "artifact", cause: format!("{name} is empty") });
        }
        let mut layer = describe("application/octet-stream", bytes);
        layer["annotations"] = json!({TITLE: checked_name(&name)?});
        layers.push(layer);
    }
    let manifest = json!({
        "schemaVersion": 2,
        "mediaType": OCI_IMAGE_MEDIA_TYPE,
        "artifactType": artifact_type,
        "config": config,
        "layers": layers,
    });
    let manifest = Bytes::from(manifest.to_string());
    registries.first_to_serve(to, RegistryOperation::Push, |session| {
        blobs.iter().try_for_each(|(digest, bytes)| session.push_blob(bytes, digest))?;
        session.push_manifest(&manifest)
    })?;
    Ok(digest::sha256(&manifest))
}

/// Writes the artifact's files into `folder` and returns its digest. Each file is verified, but
/// after an error some may be left, so pull into a temporary folder.
pub fn pull(
    registries: &Registries,
    from: Pull<'_>,
    artifact_type: &str,
    folder: &Path,
    max_bytes: u64,
) -> Result<String, Error> {
    registries.first_to_serve(from, RegistryOperation::Pull, |session| {
        let (bytes, digest) = session.root_manifest()?;
        let manifest = of_type(Document::parse(&bytes)?, artifact_type)?;
        for (name, layer) in files(&manifest, max_bytes)? {
            let path = folder.join(name);
            fs::create_dir_all(path.parent().unwrap_or(folder)).map_err(Error::file(folder))?;
            let mut file = File::create(&path).map_err(Error::file(&path))?;
            io::copy(&mut session.blob(&layer.digest, layer.size)?, &mut file)?;
        }
        Ok(digest)
    })
}

fn of_type(document: Document, artifact_type: &str) -> Result<Box<Manifest>, Error> {
    let found = match document {
        Document::Manifest(manifest) if manifest.kind() == artifact_type => return Ok(manifest),
        Document::Manifest(manifest) if !manifest.is_image() => manifest.kind(),
        _ => "a container image".into(),
    };
    Err(Error::WrongKind { found, expected: format!("an artifact of type {artifact_type}") })
}

fn files(manifest: &Manifest, max_bytes: u64) -> Result<Vec<(&str, &Descriptor)>, Error> {
    let layers = &manifest.layers;
    if layers.iter().map(|layer| layer.size).fold(0, u64::saturating_add) > max_bytes {
        return Err(Error::over_bytes("the artifact", max_bytes));
    }
    if layers.len() > MAX_FILES {
        let what = "the number of files".into();
        return Err(Error::TooLarge { what, limit: MAX_FILES.to_string() });
    }
    let names = layers.iter().map(|layer| checked_name(layer.annotation(TITLE).unwrap_or("")));
    names.zip(layers).map(|(name, layer)| Ok((name?, layer))).collect()
}

fn checked_name(name: &str) -> Result<&str, Error> {
    let stays_inside =
        Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
    if name.is_empty() || !stays_inside {
        let cause = format!("{:?} is not a path inside it", excerpt(name));
        return Err(Error::Invalid { what: "artifact", cause });
    }
    Ok(name)
}
