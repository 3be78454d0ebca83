//! Recognises packages by their files.

use std::path::Path;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// The built-in model, with whatever was added to it.
#[derive(Debug)]
pub struct Model {}

impl Model {
    pub fn built_in() -> Self {
        Self {}
    }

    /// The built-in model plus the one in `folder`.
    pub fn with_folder(_folder: &Path) -> Result<Self, Error> {
        Ok(Self {})
    }

    /// Changes whenever the model would answer differently.
    pub fn id(&self) -> String {
        String::new()
    }
}
