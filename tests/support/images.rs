//! Builds layers and OCI layouts.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tar::{EntryType, Header};
use tempfile::TempDir;

pub fn sha256(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).expect("memory is writable");
    encoder.finish().expect("memory is writable")
}

pub struct LayerBuilder(tar::Builder<Vec<u8>>);

impl Default for LayerBuilder {
    fn default() -> Self {
        let mut builder = tar::Builder::new(Vec::new());
        builder.follow_symlinks(false);
        Self(builder)
    }
}

impl LayerBuilder {
    #[must_use]
    pub fn file(self, path: &str, contents: impl AsRef<[u8]>) -> Self {
        self.entry(path, EntryType::Regular, 0o644, contents.as_ref())
    }

    #[must_use]
    pub fn executable(self, path: &str, contents: impl AsRef<[u8]>) -> Self {
        self.entry(path, EntryType::Regular, 0o755, contents.as_ref())
    }

    #[must_use]
    pub fn folder(self, path: &str) -> Self {
        self.entry(path, EntryType::Directory, 0o755, &[])
    }

    #[must_use]
    pub fn symlink(self, path: &str, target: &str) -> Self {
        self.link(path, EntryType::Symlink, target)
    }

    #[must_use]
    pub fn hard_link(self, path: &str, target: &str) -> Self {
        self.link(path, EntryType::Link, target)
    }

    /// Removes `path` from the layers below.
    #[must_use]
    pub fn whiteout(self, path: &str) -> Self {
        let (folder, name) = path.rsplit_once('/').unwrap_or((".", path));
        self.file(&format!("{folder}/.wh.{name}"), "")
    }

    /// Adds everything in `folder` under `prefix`.
    #[must_use]
    pub fn tree(mut self, prefix: &str, folder: &Path) -> Self {
        self.0.append_dir_all(prefix, folder).expect("the folder is readable");
        self
    }

    /// The uncompressed tar.
    pub fn tar(self) -> Vec<u8> {
        self.0.into_inner().expect("memory is writable")
    }

    fn entry(mut self, path: &str, kind: EntryType, mode: u32, contents: &[u8]) -> Self {
        let mut header = header(kind, mode, contents.len());
        self.0.append_data(&mut header, path, contents).expect("the path is valid");
        self
    }

    fn link(mut self, path: &str, kind: EntryType, target: &str) -> Self {
        self.0.append_link(&mut header(kind, 0o777, 0), path, target).expect("the paths are valid");
        self
    }
}

fn header(kind: EntryType, mode: u32, size: usize) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_mode(mode);
    header.set_size(size as u64);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(0);
    header
}

/// A linux/amd64 image as an OCI layout in a temporary folder.
pub struct TestImage {
    folder: TempDir,
    /// The manifest's digest.
    pub digest: String,
    pub layer_digests: Vec<String>,
}

impl TestImage {
    pub fn new(layers: impl IntoIterator<Item = LayerBuilder>) -> Self {
        Self::from_tars(layers.into_iter().map(LayerBuilder::tar))
    }

    pub fn from_tars(tars: impl IntoIterator<Item = Vec<u8>>) -> Self {
        Self::build(tars.into_iter().map(|tar| (gzip(&tar), sha256(&tar))).collect())
    }

    /// Builds an image from layer blobs exactly as given, even if they are corrupt.
    pub fn from_blobs(blobs: impl IntoIterator<Item = Vec<u8>>) -> Self {
        let with_digest = |blob: Vec<u8>| {
            let digest = sha256(&blob);
            (blob, digest)
        };
        Self::build(blobs.into_iter().map(with_digest).collect())
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// What to pass to `layerprint scan`.
    pub fn reference(&self) -> String {
        format!("oci:{}", self.path().display())
    }

    pub fn blob_path(&self, digest: &str) -> PathBuf {
        self.path().join("blobs").join(digest.replace(':', "/"))
    }

    fn build(layers: Vec<(Vec<u8>, String)>) -> Self {
        let folder = TempDir::new().expect("a temporary folder");
        fs::create_dir_all(folder.path().join("blobs/sha256")).expect("the folder is writable");
        let (blobs, diff_ids): (Vec<_>, Vec<_>) = layers.into_iter().unzip();
        let layer_digests = blobs.iter().map(|blob| sha256(blob)).collect();
        let mut image = Self { folder, digest: String::new(), layer_digests };

        let config = json!({"architecture": "amd64", "os": "linux", "config": {},
            "rootfs": {"type": "layers", "diff_ids": diff_ids}});
        let layers: Vec<_> =
            blobs.iter().map(|blob| image.store("layer.v1.tar+gzip", blob)).collect();
        let manifest = json!({"schemaVersion": 2, "mediaType": "application/vnd.oci.image.manifest.v1+json",
            "config": image.store("config.v1+json", config.to_string().as_bytes()), "layers": layers})
        .to_string();
        let mut entry = image.store("manifest.v1+json", manifest.as_bytes());
        entry["annotations"] = json!({"org.opencontainers.image.ref.name": "latest"});
        let index = json!({"schemaVersion": 2, "manifests": [entry]});
        fs::write(image.path().join("index.json"), index.to_string())
            .expect("the folder is writable");
        fs::write(image.path().join("oci-layout"), r#"{"imageLayoutVersion":"1.0.0"}"#)
            .expect("the folder is writable");
        image.digest = sha256(manifest.as_bytes());
        image
    }

    fn store(&self, kind: &str, bytes: &[u8]) -> Value {
        let digest = sha256(bytes);
        fs::write(self.blob_path(&digest), bytes).expect("the folder is writable");
        json!({"mediaType": format!("application/vnd.oci.image.{kind}"), "digest": digest, "size": bytes.len()})
    }
}
