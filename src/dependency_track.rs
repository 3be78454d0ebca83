//! Uploads SBOMs to Dependency-Track.
//!
//! The multipart upload is used, which takes a large document as it is, without Base64.

use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use bytes::Bytes;
use reqwest::StatusCode;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue, RETRY_AFTER};
use serde::Deserialize;
use sha2::{Digest, Sha256};
use url::Url;

const RETRIES: usize = 4;
const LONGEST_WAIT: Duration = Duration::from_mins(1);
const TIMEOUT: Duration = Duration::from_mins(1);
/// Enough of an answer for a receipt, or for the gist of a refusal.
const ANSWER_BYTES: usize = 400;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Dependency-Track's address must start with http:// or https://")]
    Address,
    #[error("Dependency-Track's API key is empty or holds characters that no header can carry")]
    Key,
    #[error("could not reach Dependency-Track")]
    Connection(#[source] reqwest::Error),
    #[error("Dependency-Track answered {status}: {explanation}")]
    Refused { status: StatusCode, explanation: String, retry_after: Option<Duration> },
    #[error("the server sent no upload token; is this the address of Dependency-Track's API?")]
    NoToken,
}

impl Error {
    /// Whether the same upload may succeed later.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Connection(_) => true,
            Self::Refused { status, .. } => {
                status.is_server_error() || matches!(status.as_u16(), 408 | 429)
            }
            Self::Address | Self::Key | Self::NoToken => false,
        }
    }
}

impl From<reqwest::Error> for Error {
    fn from(error: reqwest::Error) -> Self {
        Self::Connection(error.without_url())
    }
}

/// Where an SBOM is filed. The server creates the project if it is new.
#[derive(Debug, Clone, Copy)]
pub struct Project<'a> {
    pub name: &'a str,
    pub version: &'a str,
}

#[derive(Debug, Clone)]
pub struct Client {
    http: reqwest::Client,
    endpoint: Url,
    first_wait: Duration,
}

#[derive(Deserialize)]
struct Receipt {
    token: String,
}

impl Client {
    /// `server` is the API server's address without `/api`. The key needs the permissions
    /// `BOM_UPLOAD` and `PROJECT_CREATION_UPLOAD`.
    pub fn new(server: &Url, api_key: &str) -> Result<Self, Error> {
        if !matches!(server.scheme(), "http" | "https") {
            return Err(Error::Address);
        }
        let mut endpoint = server.clone();
        endpoint.set_path(&format!("{}/api/v1/bom", server.path().trim_end_matches('/')));

        let key = HeaderValue::from_str(api_key.trim()).ok().filter(|key| !key.is_empty());
        let mut key = key.ok_or(Error::Key)?;
        key.set_sensitive(true);
        let mut headers = HeaderMap::new();
        headers.insert("x-api-key", key);

        crate::tls::install_provider();
        // A redirect would carry the key to another host.
        let builder = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
        let http = builder.default_headers(headers).timeout(TIMEOUT).build()?;
        Ok(Self { http, endpoint, first_wait: Duration::from_secs(1) })
    }

    /// Sets the wait before the first retry, which doubles with each further one.
    #[must_use]
    pub fn with_first_wait(self, first_wait: Duration) -> Self {
        Self { first_wait, ..self }
    }

    /// Sends a CycloneDX document, and returns the token under which the server processes it.
    pub async fn upload(&self, project: Project<'_>, cyclonedx: &[u8]) -> Result<String, Error> {
        let form = Form::new(&[
            ("autoCreate", b"true"),
            ("projectName", project.name.as_bytes()),
            ("projectVersion", project.version.as_bytes()),
            ("bom", cyclonedx),
        ]);
        let backoff = ExponentialBuilder::new().with_min_delay(self.first_wait).with_jitter();
        (|| self.send(&form))
            .retry(backoff.with_max_times(RETRIES))
            .when(Error::is_transient)
            .adjust(|error, planned| match error {
                Error::Refused { retry_after: Some(asked), .. } => {
                    planned.map(|planned| planned.max(*asked).min(LONGEST_WAIT))
                }
                _ => planned,
            })
            .await
    }

    async fn send(&self, form: &Form) -> Result<String, Error> {
        let request = self.http.post(self.endpoint.clone()).body(form.body.clone());
        let mut response = request.header(CONTENT_TYPE, &form.content_type).send().await?;
        let mut answer = Vec::new();
        while answer.len() < ANSWER_BYTES
            && let Some(chunk) = response.chunk().await?
        {
            answer.extend(chunk);
        }
        answer.truncate(ANSWER_BYTES);

        let status = response.status();
        if status.is_success() {
            let receipt = serde_json::from_slice::<Receipt>(&answer);
            return receipt.map(|receipt| receipt.token).map_err(|_| Error::NoToken);
        }
        let explanation = match status {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
                "the API key must be valid and have BOM_UPLOAD and PROJECT_CREATION_UPLOAD".into()
            }
            _ => crate::text::printable(String::from_utf8_lossy(&answer).trim()).into_owned(),
        };
        let seconds = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok());
        let retry_after = seconds.and_then(|text| text.parse().ok()).map(Duration::from_secs);
        Err(Error::Refused { status, explanation, retry_after })
    }
}

/// A `multipart/form-data` body that every attempt shares.
struct Form {
    content_type: String,
    body: Bytes,
}

impl Form {
    fn new(fields: &[(&str, &[u8])]) -> Self {
        // No field can contain the hash of all the fields.
        let hash = fields.iter().fold(Sha256::new(), |hash, (_, value)| hash.chain_update(value));
        let boundary = hex::encode(hash.finalize());
        let mut body = Vec::new();
        for (name, value) in fields {
            let head = format!("Content-Disposition: form-data; name=\"{name}\"");
            body.extend(format!("--{boundary}\r\n{head}\r\n\r\n").bytes());
            body.extend_from_slice(value);
            body.extend(b"\r\n");
        }
        body.extend(format!("--{boundary}--\r\n").bytes());
        Self {
            content_type: format!("multipart/form-data; boundary={boundary}"),
            body: body.into(),
        }
    }
}
