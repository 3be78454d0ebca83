//! Why a catalogue or a file of statements could not be used.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("could not read {}: {cause}", .path.display())]
    File { path: PathBuf, cause: Malformed },
    /// The message leaves out the URL, which may hold a password.
    #[error("could not fetch {what}: {cause}")]
    Download { what: &'static str, cause: Malformed },
    /// The server has no such file, or will not say.
    #[error("could not fetch {what}: {cause}")]
    Absent { what: &'static str, cause: Malformed },
    #[error("{text:?} names no {what}: {cause}")]
    Pattern { text: String, what: &'static str, cause: String },
}

/// The reason why a file or a download could not be read or parsed.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(pub String);

impl From<io::Error> for Malformed {
    fn from(error: io::Error) -> Self {
        Self(error.to_string())
    }
}
