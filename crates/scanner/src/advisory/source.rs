//! Where advisories come from: a folder, a web server or a registry.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use jiff::Timestamp;
use reqwest::StatusCode;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use url::Url;

use crate::image;

/// This is OSV's own server. As a feed, it stands for every publisher's public address.
pub const PUBLIC_FEED: &str = "https://storage.googleapis.com/osv-vulnerabilities";

/// The location of a feed or a catalogue.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Source {
    Folder(PathBuf),
    Server(Url),
    /// This holds the reference of a built feed.
    Registry(String),
}

/// Tenants read these messages, so they leave out the URL, which may hold a password.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("a feed is a folder, or an address that starts with http://, https:// or oci://")]
    Address,
    #[error("could not open {}", .0.display())]
    File(PathBuf, #[source] io::Error),
    #[error("could not reach the feed: {}", crate::http::describe(.0))]
    Connection(reqwest::Error),
    #[error("the feed answered {0}")]
    Status(StatusCode),
    #[error("could not pull the feed")]
    Registry(#[source] image::Error),
    /// The source is known to lack an archive, for this reason.
    #[error("{0}")]
    Absent(String),
    /// The manifest cannot be used, for this reason.
    #[error("{0}")]
    Manifest(String),
    #[error("the built feed is damaged: {0}")]
    Damaged(String),
}

impl Error {
    /// Whether the source works, and has no such file.
    pub(super) fn is_absence(&self) -> bool {
        match self {
            Self::File(_, error) => error.kind() == io::ErrorKind::NotFound,
            Self::Status(status) => *status == StatusCode::NOT_FOUND,
            other => matches!(other, Self::Absent(_)),
        }
    }

    pub(super) fn is_refusal(&self) -> bool {
        matches!(self, Self::Status(StatusCode::FORBIDDEN))
    }
}

/// The `ETag` (or a file's size) and the date, which show without a download that an archive
/// changed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edition {
    /// This is the archive's name in its folder.
    pub file: String,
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
        if let Some(reference) = text.strip_prefix("oci://") {
            return Ok(Self::Registry(reference.into()));
        }
        if !text.contains("://") {
            if image::names_a_registry(text) {
                return Ok(Self::Registry(text.into()));
            }
            return std::path::absolute(text).map(Self::Folder).map_err(|_| Error::Address);
        }
        let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        url.map(Self::Server).ok_or(Error::Address)
    }
}

impl Source {
    pub fn is_public(&self) -> bool {
        matches!(self, Self::Server(url) if url.as_str().trim_end_matches('/') == PUBLIC_FEED)
    }

    /// Returns a file name that differs between sources.
    pub(super) fn key(&self) -> String {
        let address = match self {
            Self::Folder(folder) => folder.to_string_lossy(),
            Self::Server(url) => url.as_str().into(),
            Self::Registry(reference) => reference.into(),
        };
        hex::encode(&Sha256::digest(address.trim_end_matches('/'))[..8])
    }
}

impl Download {
    pub fn of_file(folder: &Path, name: &str) -> Result<Self, Error> {
        let path = &folder.join(name);
        let open = || {
            let file = File::open(path)?;
            let metadata = file.metadata()?;
            let written = Timestamp::try_from(metadata.modified()?).ok();
            let edition =
                Edition { file: name.into(), tag: Some(metadata.len().to_string()), written };
            Ok(Self { edition, bytes: Box::new(file) })
        };
        open().map_err(|error| Error::File(path.to_owned(), error))
    }
}
