//! The paths in an ignore file, which are globs as Trivy reads them.

use globset::{GlobBuilder, GlobSet};

use crate::inventory::Location;

/// A glob in which `*` stays within one folder, and `**/` stands for any number of folders or none.
#[derive(Debug, Clone)]
pub(super) struct PathPattern {
    text: String,
    glob: GlobSet,
}

impl PathPattern {
    pub fn parse(text: &str) -> Result<Self, globset::Error> {
        let text = text.trim_start_matches('/');
        let glob = GlobBuilder::new(text).literal_separator(true).empty_alternates(true).build()?;
        // Unlike a lone glob's matcher, a set reports a pattern that is too large to compile.
        Ok(Self { text: text.into(), glob: GlobSet::new([glob])? })
    }

    /// Trivy writes the path of an archive's member as if the archive were a folder.
    pub fn matches(&self, location: &Location) -> bool {
        let matches = |path: &str| self.glob.is_match(path.trim_start_matches('/'));
        matches(location.as_str()) || (location.path().is_none() && matches(&location.flattened()))
    }
}

impl PartialEq for PathPattern {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}
