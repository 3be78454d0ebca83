//! Where dumps come from: a folder or a web server in the layout `ECOSYSTEM/all.zip`.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use jiff::Timestamp;
use reqwest::StatusCode;
use reqwest::header::{ETAG, IF_MODIFIED_SINCE, IF_NONE_MATCH, LAST_MODIFIED};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use url::Url;

const ARCHIVE: &str = "all.zip";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// For each read, not for the whole download.
const STALL_TIMEOUT: Duration = Duration::from_secs(30);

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
    #[error("could not reach the feed")]
    Connection(#[source] reqwest::Error),
    #[error("the feed answered {0}")]
    Status(StatusCode),
}

/// What tells one edition of a dump from the next without reading it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edition {
    tag: Option<String>,
    pub written: Option<Timestamp>,
}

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
    /// A file name that differs between sources.
    pub(super) fn key(&self) -> String {
        let address = match self {
            Self::Folder(folder) => folder.to_string_lossy(),
            Self::Server(url) => url.as_str().into(),
        };
        hex::encode(&Sha256::digest(address.trim_end_matches('/'))[..8])
    }

    /// `None` if the dump is still the edition that is `held`.
    pub(super) fn open(
        &self,
        dump: &str,
        held: Option<&Edition>,
    ) -> Result<Option<Download>, Error> {
        match self {
            Self::Folder(folder) => {
                let path = folder.join(dump).join(ARCHIVE);
                let download = open_file(&path).map_err(|error| Error::File(path, error))?;
                Ok(Some(download).filter(|download| Some(&download.edition) != held))
            }
            Self::Server(url) => {
                let mut url = url.clone();
                url.path_segments_mut()
                    .map_err(|()| Error::Address)?
                    .pop_if_empty()
                    .extend([dump, ARCHIVE]);
                request(url, held)
            }
        }
    }
}

fn open_file(path: &Path) -> io::Result<Download> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    let written = Timestamp::try_from(metadata.modified()?).ok();
    let edition = Edition { tag: Some(metadata.len().to_string()), written };
    Ok(Download { edition, bytes: Box::new(file) })
}

fn request(url: Url, held: Option<&Edition>) -> Result<Option<Download>, Error> {
    let unreachable = |error: reqwest::Error| Error::Connection(error.without_url());
    crate::tls::install_provider();
    let client = reqwest::blocking::Client::builder()
        .user_agent(concat!("layerprint/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        .timeout(STALL_TIMEOUT);
    let mut request = client.build().map_err(unreachable)?.get(url);
    match held {
        Some(Edition { tag: Some(tag), .. }) => request = request.header(IF_NONE_MATCH, tag),
        Some(Edition { written: Some(time), .. }) => {
            request =
                request.header(IF_MODIFIED_SINCE, time.strftime("%a, %d %b %Y %T GMT").to_string());
        }
        _ => {}
    }
    let response = request.send().map_err(unreachable)?;
    match response.status() {
        StatusCode::NOT_MODIFIED if held.is_some() => Ok(None),
        StatusCode::OK => {
            let header = |name| response.headers().get(name)?.to_str().ok();
            let written =
                header(LAST_MODIFIED).and_then(|time| jiff::fmt::rfc2822::parse(time).ok());
            let tag = header(ETAG).map(str::to_owned);
            let edition = Edition { tag, written: written.map(|time| time.timestamp()) };
            Ok(Some(Download { edition, bytes: Box::new(response) }))
        }
        status => Err(Error::Status(status)),
    }
}
