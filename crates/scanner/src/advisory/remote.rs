//! A folder on a web server. Requests are retried, and broken downloads are resumed.

use std::io::{self, ErrorKind, Read};
use std::time::Duration;

use reqwest::StatusCode;
use reqwest::blocking::{Client, Response};
use reqwest::header::{
    CONTENT_RANGE, ETAG, HeaderName, IF_MODIFIED_SINCE, IF_NONE_MATCH, IF_RANGE, LAST_MODIFIED,
    RANGE,
};
use url::Url;

use super::source::{Download, Edition, Error};
use crate::http::{self, Http, Resuming, send_with_retries};

/// This timeout applies to each read, not to the whole download.
const STALL_TIMEOUT: Duration = Duration::from_secs(30);

/// An error of this kind means that a download cannot be resumed, but may succeed from the start.
pub const START_OVER: ErrorKind = ErrorKind::ConnectionAborted;

#[derive(Clone)]
pub struct Remote {
    client: Client,
    folder: Url,
}

impl Remote {
    pub(super) fn new(http: &Http, folder: &Url) -> Result<Self, Error> {
        let client = http.blocking_client().timeout(STALL_TIMEOUT).build();
        Ok(Self { client: client.map_err(Error::Connection)?, folder: folder.clone() })
    }

    /// Returns another folder, which shares this one's client.
    pub(super) fn at(&self, folder: Url) -> Self {
        Self { client: self.client.clone(), folder }
    }

    pub(super) fn join(&self, path: &str) -> Result<Self, Error> {
        Ok(self.at(child_url(&self.folder, path)?))
    }

    /// Starts to download a file. Returns `None` if it is still the `cached` edition.
    pub(super) fn download(
        &self,
        file: &str,
        cached: Option<&Edition>,
    ) -> Result<Option<Download>, Error> {
        let condition = cached.and_then(|cached| {
            let name = if cached.tag.is_some() { IF_NONE_MATCH } else { IF_MODIFIED_SINCE };
            Some((name, validator(cached)?))
        });
        let response = self.get(file, condition.as_slice())?;
        if response.status() == StatusCode::NOT_MODIFIED {
            return Ok(None);
        }
        let edition = edition(file, &response);
        let bytes =
            Resuming::new(Connection { remote: self.clone(), edition: edition.clone(), response });
        Ok(Some(Download { edition, bytes: Box::new(bytes) }))
    }

    pub(super) fn get(
        &self,
        file: &str,
        headers: &[(HeaderName, String)],
    ) -> Result<Response, Error> {
        let url = child_url(&self.folder, file)?;
        let request = || {
            let plain = self.client.get(url.clone());
            headers.iter().fold(plain, |request, (name, value)| request.header(name, value))
        };
        let response =
            send_with_retries(request).map_err(|error| Error::Connection(error.without_url()))?;
        match response.status() {
            StatusCode::OK => Ok(response),
            StatusCode::NOT_MODIFIED | StatusCode::PARTIAL_CONTENT if !headers.is_empty() => {
                Ok(response)
            }
            status => Err(Error::Status(status)),
        }
    }
}

/// The connection over which one edition of an archive is arriving.
struct Connection {
    remote: Remote,
    edition: Edition,
    response: Response,
}

impl http::Download for Connection {
    const PROGRESS_BYTES: u64 = 1;

    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<Option<usize>> {
        Ok(self.response.read(buffer).ok())
    }

    fn reconnect(&mut self, pause: Duration, offset: u64) -> io::Result<u64> {
        std::thread::sleep(pause);
        let start_over = || io::Error::new(START_OVER, "the download broke off");
        let range = format!("bytes={offset}-");
        let headers =
            [(RANGE, range), (IF_RANGE, validator(&self.edition).ok_or_else(start_over)?)];
        self.response = self.remote.get(&self.edition.file, &headers).map_err(io::Error::other)?;
        let is_rest = self.response.status() == StatusCode::PARTIAL_CONTENT
            && header(&self.response, &CONTENT_RANGE)
                .is_some_and(|range| range.starts_with(&format!("bytes {offset}-")));
        // Any other response means that the archive has changed, or the server ignores ranges.
        if is_rest { Ok(offset) } else { Err(start_over()) }
    }

    fn give_up(&self, cause: &str) -> io::Error {
        io::Error::other(cause)
    }
}

fn child_url(folder: &Url, path: &str) -> Result<Url, Error> {
    let (mut url, names) = (folder.clone(), path.split('/').filter(|name| !name.is_empty()));
    url.path_segments_mut().map_err(|()| Error::Address)?.pop_if_empty().extend(names);
    Ok(url)
}

fn header<'a>(response: &'a Response, name: &HeaderName) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

fn edition(file: &str, response: &Response) -> Edition {
    let written =
        header(response, &LAST_MODIFIED).and_then(|it| jiff::fmt::rfc2822::parse(it).ok());
    let tag = header(response, &ETAG).map(str::to_owned);
    Edition { file: file.into(), tag, written: written.map(|time| time.timestamp()) }
}

/// Returns the `ETag` or the date that identifies an edition in a conditional request.
fn validator(edition: &Edition) -> Option<String> {
    let date = || Some(edition.written?.strftime("%a, %d %b %Y %T GMT").to_string());
    edition.tag.clone().or_else(date)
}
