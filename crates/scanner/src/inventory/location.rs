//! Where in an image a package lies.

use std::fmt;

use serde::{Deserialize, Serialize, Serializer};

/// This separates an archive's path from its member's, as in `/app.war!/WEB-INF/lib/x.jar`.
const SEPARATOR: &str = "!/";

/// An absolute path in an image, which may lead on into an archive.
#[derive(Debug, Clone, Deserialize)]
#[serde(from = "String")]
pub struct Location {
    text: String,
    /// The path in the image ends here. The text cannot tell, as a folder's name may end in `!`.
    file_end: usize,
}

impl Location {
    /// Takes the path of a file or a folder, with or without its leading slash.
    pub fn new(path: &str) -> Self {
        let text = format!("/{}", path.trim_start_matches('/'));
        Self { file_end: text.len(), text }
    }

    /// Locates a member of the archive that lies here.
    pub fn member(&self, path: &str) -> Self {
        let text = format!("{}{SEPARATOR}{}", self.text, path.trim_start_matches('/'));
        Self { text, ..*self }
    }

    /// Gives the path in the image: its own, or that of the outermost archive around it.
    pub fn file(&self) -> &str {
        &self.text[..self.file_end]
    }

    /// Gives its path in the image, or `None` if it lies inside an archive.
    pub fn path(&self) -> Option<&str> {
        (self.file_end == self.text.len()).then_some(&self.text)
    }

    /// Gives the last part of the path, which may be a member's name.
    pub fn name(&self) -> &str {
        self.text.rsplit('/').next().unwrap_or_default()
    }

    /// Writes it as if every archive were a folder, as Trivy does.
    pub fn flattened(&self) -> String {
        self.text.replace(SEPARATOR, "/")
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }
}

/// Reads a stored location, in which the first separator is taken to mean an archive.
impl From<String> for Location {
    fn from(text: String) -> Self {
        Self { file_end: text.find(SEPARATOR).unwrap_or(text.len()), text }
    }
}

impl Serialize for Location {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.text)
    }
}

/// Only the text is compared, so that a location stays equal to its stored form.
impl PartialEq for Location {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Location {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_whose_name_ends_like_an_archive_is_still_a_folder() {
        let jar = Location::new("wow!/app.war");
        assert_eq!(jar.path(), Some("/wow!/app.war"));
        let inner = jar.member("lib/a.jar").member("b.jar");
        assert_eq!(inner.as_str(), "/wow!/app.war!/lib/a.jar!/b.jar");
        assert_eq!((inner.file(), inner.path(), inner.name()), ("/wow!/app.war", None, "b.jar"));
    }
}
