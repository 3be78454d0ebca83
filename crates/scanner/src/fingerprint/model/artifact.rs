//! A model in a registry: an OCI artifact that holds its one file.

use super::{Error, MODEL_FILE, ModelFile};
use crate::image::{Pull, Registries, artifact};

pub const ARTIFACT_TYPE: &str = "application/vnd.layerprint.model.v1";
/// This allows a model of about 100,000 releases.
const MAX_BYTES: u64 = 1 << 30;

impl ModelFile {
    /// Returns the artifact's digest.
    pub fn push(&self, registries: &Registries, to: Pull<'_>) -> Result<String, Error> {
        let files = [(MODEL_FILE.to_owned(), self.encode())];
        Ok(artifact::push(registries, to, ARTIFACT_TYPE, files)?)
    }

    /// Returns the checked model and the artifact's digest.
    pub fn pull(registries: &Registries, from: Pull<'_>) -> Result<(Self, String), Error> {
        let scratch = tempfile::tempdir()
            .map_err(|cause| Error::Write { folder: std::env::temp_dir(), cause })?;
        let digest = artifact::pull(registries, from, ARTIFACT_TYPE, scratch.path(), MAX_BYTES)?;
        match Self::read(scratch.path()) {
            Ok(model) => Ok((model, digest)),
            Err(Error::Format { cause, .. }) => {
                Err(Error::Format { path: from.reference.into(), cause })
            }
            Err(error) => Err(error),
        }
    }
}
