//! Where a model is kept: in a folder or in a registry.

use std::fmt;
use std::path::PathBuf;

use crate::image::names_a_registry;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ModelLocation {
    Folder(PathBuf),
    Registry(String),
}

impl From<&str> for ModelLocation {
    fn from(text: &str) -> Self {
        if names_a_registry(text) { Self::Registry(text.into()) } else { Self::Folder(text.into()) }
    }
}

impl fmt::Display for ModelLocation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(folder) => folder.display().fmt(formatter),
            Self::Registry(reference) => reference.fmt(formatter),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::ModelLocation;

    #[test]
    fn only_a_name_that_starts_with_a_host_is_a_reference() {
        for folder in ["model", "models/ours", "./a.b/c", "../model", "/srv/model:1", "model.v2"] {
            assert_eq!(ModelLocation::from(folder), ModelLocation::Folder(folder.into()));
        }
        for reference in ["registry.example/models:1", "localhost:5000/model", "localhost/model"] {
            assert_eq!(ModelLocation::from(reference), ModelLocation::Registry(reference.into()));
        }
    }
}
