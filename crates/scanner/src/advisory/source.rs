//! Where databases come from: a folder or a web server in the layout `ECOSYSTEM/all.zip`.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use jiff::Timestamp;
use reqwest::StatusCode;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use url::Url;

pub const ARCHIVE: &str = "all.zip";

/// The location of a feed or a catalogue.
#[derive(Debug, Clone)]
pub enum Source {
    Folder(PathBuf),
    Server(Url),
}

/// Tenants read these messages, so they leave out the URL, which may hold a password.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("a feed is a folder, or a URL that starts with http:// or https://")]
    Address,
    #[error("could not open {}", .0.display())]
    File(PathBuf, #[source] io::Error),
    #[error("could not reach the feed: {}", crate::http::describe(.0))]
    Connection(reqwest::Error),
    #[error("the feed answered {0}")]
    Status(StatusCode),
}

impl Error {
    /// Whether the source works, and has no such file.
    pub(super) fn is_absence(&self) -> bool {
        match self {
            Self::File(_, error) => error.kind() == io::ErrorKind::NotFound,
            Self::Status(status) => *status == StatusCode::NOT_FOUND,
            Self::Address | Self::Connection(_) => false,
        }
    }
}

/// The `ETag` (or a file's size) and the date, which show without a download that an archive
/// changed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edition {
    pub tag: Option<String>,
    pub written: Option<Timestamp>,
}

/// An archive that is open for reading.
pub struct Download {
    pub edition: Edition,
    pub bytes: Box<dyn Read>,
}

impl FromStr for Source {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if !text.contains("://") {
            return std::path::absolute(text).map(Self::Folder).map_err(|_| Error::Address);
        }
        let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        url.map(Self::Server).ok_or(Error::Address)
    }
}

impl Source {
    /// Returns a file name that differs between sources.
    pub(super) fn key(&self) -> String {
        let address = match self {
            Self::Folder(folder) => folder.to_string_lossy(),
            Self::Server(url) => url.as_str().into(),
        };
        hex::encode(&Sha256::digest(address.trim_end_matches('/'))[..8])
    }
}

impl Download {
    pub fn of_file(path: &Path) -> Result<Self, Error> {
        let open = || {
            let file = File::open(path)?;
            let metadata = file.metadata()?;
            let written = Timestamp::try_from(metadata.modified()?).ok();
            let edition = Edition { tag: Some(metadata.len().to_string()), written };
            Ok(Self { edition, bytes: Box::new(file) })
        };
        open().map_err(|error| Error::File(path.to_owned(), error))
    }
}
