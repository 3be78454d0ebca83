//! Uploads SBOMs to Dependency-Track, and tells it which of them still run.
//!
//! It uses the multipart upload, which takes a large document as it is, without Base64.

use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use bytes::Bytes;
use reqwest::header::{HeaderMap, HeaderValue};
use reqwest::multipart::{Form, Part};
use reqwest::{RequestBuilder, StatusCode};
use serde::Deserialize;
use serde_json::json;
use url::Url;

use crate::http::{Http, describe, is_transient, read_at_most, retry_after};
use crate::text::printable;

const MAX_RETRIES: usize = 4;
const MAX_WAIT: Duration = Duration::from_mins(1);
const TIMEOUT: Duration = Duration::from_mins(1);
const PAGE_SIZE: usize = 100;
const MAX_PAGES: usize = 1000;
/// A page of projects with their metrics is some hundreds of kilobytes.
const MAX_RESPONSE_BYTES: usize = 8 << 20;
/// The start of an error response is enough to explain it.
const MAX_ERROR_BYTES: usize = 400;

const UPLOAD_PERMISSIONS: &str = "BOM_UPLOAD and PROJECT_CREATION_UPLOAD";
const DEACTIVATE_PERMISSIONS: &str = "VIEW_PORTFOLIO and PORTFOLIO_MANAGEMENT";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Dependency-Track's address must start with http:// or https://")]
    Address,
    #[error("Dependency-Track's API key is empty or holds characters that no header can carry")]
    Key,
    #[error("could not reach Dependency-Track: {0}")]
    Connection(String),
    #[error("Dependency-Track answered {status}: {explanation}")]
    Refused { status: StatusCode, explanation: String, retry_after: Option<Duration> },
    #[error("the answer makes no sense; is this the address of Dependency-Track's API?")]
    NotTheApi,
}

impl Error {
    /// Whether the same request may succeed later.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Connection(_) => true,
            Self::Refused { status, .. } => is_transient(*status),
            Self::Address | Self::Key | Self::NotTheApi => false,
        }
    }
}

impl From<reqwest::Error> for Error {
    fn from(error: reqwest::Error) -> Self {
        Self::Connection(describe(&error))
    }
}

/// The project that an SBOM is uploaded to. The server creates it if it is new.
#[derive(Debug, Clone, Copy)]
pub struct Project<'a> {
    pub name: &'a str,
    pub version: &'a str,
}

#[derive(Debug, Clone)]
pub struct Client {
    http: reqwest::Client,
    server: Url,
    first_wait: Duration,
}

#[derive(Deserialize)]
struct UploadResponse {
    token: String,
}

#[derive(Deserialize)]
struct ListedProject {
    uuid: String,
    name: String,
    version: Option<String>,
    active: Option<bool>,
}

impl Client {
    /// `server` is the API server's address without `/api`.
    pub fn connect(server: &Url, api_key: &str, http: &Http) -> Result<Self, Error> {
        if !matches!(server.scheme(), "http" | "https") {
            return Err(Error::Address);
        }
        let key = HeaderValue::from_str(api_key.trim()).ok().filter(|key| !key.is_empty());
        let mut key = key.ok_or(Error::Key)?;
        key.set_sensitive(true);
        let mut headers = HeaderMap::new();
        headers.insert("x-api-key", key);

        // A redirect would carry the key to another host.
        let builder = http.client().redirect(reqwest::redirect::Policy::none());
        let http = builder.default_headers(headers).timeout(TIMEOUT).build()?;
        Ok(Self { http, server: server.clone(), first_wait: Duration::from_secs(1) })
    }

    /// Sets the wait before the first retry, which doubles with each further one.
    #[must_use]
    pub fn with_first_wait(self, first_wait: Duration) -> Self {
        Self { first_wait, ..self }
    }

    /// Sends a CycloneDX document, and returns the token under which the server processes it.
    pub async fn upload(&self, project: Project<'_>, cyclonedx: &[u8]) -> Result<String, Error> {
        let document = Bytes::copy_from_slice(cyclonedx);
        let request = || {
            let form = Form::new()
                .text("autoCreate", "true")
                .text("projectName", project.name.to_owned())
                .text("projectVersion", project.version.to_owned())
                .part("bom", Part::stream(document.clone()));
            self.http.post(self.url(&["bom"])).multipart(form)
        };
        let receipt = serde_json::from_slice::<UploadResponse>(
            &self.send(request, UPLOAD_PERMISSIONS).await?,
        );
        receipt.map(|receipt| receipt.token).map_err(|_| Error::NotTheApi)
    }

    /// Makes `versions` of the project active, and its other digests inactive. An empty list
    /// changes nothing, because no version has superseded the old ones. A version that is not a
    /// digest belongs to someone else, and is left alone.
    pub async fn keep_active(&self, name: &str, versions: &[&str]) -> Result<(), Error> {
        if versions.is_empty() {
            return Ok(());
        }
        for project in self.projects(name).await? {
            let version = project.version.unwrap_or_default();
            let active = versions.contains(&version.as_str());
            if version.starts_with("sha256:") && project.active.unwrap_or(true) != active {
                let url = self.url(&["project", &project.uuid]);
                let request = || self.http.patch(url.clone()).json(&json!({"active": active}));
                self.send(request, DEACTIVATE_PERMISSIONS).await?;
            }
        }
        Ok(())
    }

    async fn projects(&self, name: &str) -> Result<Vec<ListedProject>, Error> {
        let mut projects = Vec::new();
        for number in 1..=MAX_PAGES {
            let request = || {
                let request = self.http.get(self.url(&["project"])).query(&[("name", name)]);
                request.query(&[("pageNumber", number), ("pageSize", PAGE_SIZE)])
            };
            let answer = self.send(request, DEACTIVATE_PERMISSIONS).await?;
            let page: Vec<ListedProject> =
                serde_json::from_slice(&answer).map_err(|_| Error::NotTheApi)?;
            let is_last = page.len() < PAGE_SIZE;
            projects.extend(page.into_iter().filter(|project| project.name == name));
            if is_last {
                break;
            }
        }
        Ok(projects)
    }

    fn url(&self, path: &[&str]) -> Url {
        let mut url = self.server.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(["api", "v1"]).extend(path);
        }
        url
    }

    /// Sends a request, and retries transient failures. A 401 or 403 error names `permissions`.
    async fn send(
        &self,
        request: impl Fn() -> RequestBuilder,
        permissions: &str,
    ) -> Result<Vec<u8>, Error> {
        let backoff = ExponentialBuilder::new().with_min_delay(self.first_wait).with_jitter();
        (|| send_once(request(), permissions))
            .retry(backoff.with_max_times(MAX_RETRIES))
            .when(Error::is_transient)
            .adjust(|error, planned| match error {
                Error::Refused { retry_after: Some(asked), .. } => {
                    planned.map(|planned| planned.max(*asked).min(MAX_WAIT))
                }
                _ => planned,
            })
            .await
    }
}

async fn send_once(request: RequestBuilder, permissions: &str) -> Result<Vec<u8>, Error> {
    let response = request.send().await?;
    let (status, retry_after) = (response.status(), retry_after(response.headers()));
    let explanation = match status {
        // The server answers "not modified" if the change has already been made.
        _ if status.is_success() || status == StatusCode::NOT_MODIFIED => {
            return Ok(read_at_most(response, MAX_RESPONSE_BYTES).await?);
        }
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
            format!("the API key must be valid and have {permissions}")
        }
        _ => {
            let answer = read_at_most(response, MAX_ERROR_BYTES).await?;
            printable(String::from_utf8_lossy(&answer).trim()).into_owned()
        }
    };
    Err(Error::Refused { status, explanation, retry_after })
}
