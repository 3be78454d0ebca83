//! The simple repository API, in JSON (PEP 691) or HTML (PEP 503).

use std::io::{self, Read};
use std::time::Duration;

use layerprint_scanner::http::{self, Http};
use percent_encoding::percent_decode_str;
use reqwest::StatusCode;
use reqwest::blocking::{Client, Response};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderName};
use serde::Deserialize;
use url::Url;

use super::Error;

const TIMEOUT: Duration = Duration::from_mins(1);
/// The largest projects' pages are about a tenth of this.
const MAX_PAGE_BYTES: u64 = 64 << 20;

/// A client for a Python package index.
pub struct Index {
    client: Client,
    /// The URL has no credentials, and ends with a slash.
    base: Url,
    credentials: Option<(String, String)>,
}

/// A file that a project's page links to.
pub(super) struct Link {
    pub url: Url,
    pub yanked: bool,
}

/// A project's page on the index.
#[derive(Deserialize)]
struct Page {
    files: Vec<PageFile>,
}

#[derive(Deserialize)]
struct PageFile {
    url: String,
    /// The index gives `false`, `true` or the reason for yanking.
    #[serde(default)]
    yanked: serde_json::Value,
}

impl Index {
    /// A user name and password in `url` are sent to its own origin only.
    pub fn new(mut url: Url, http: &Http) -> Result<Self, Error> {
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let credentials = (!url.username().is_empty())
            .then(|| (decode(url.username()), decode(url.password().unwrap_or_default())));
        url.set_username("").and(url.set_password(None)).ok();
        url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
        let client = http.blocking_client().timeout(TIMEOUT).build();
        let client = client.map_err(|error| Error::Fetch {
            what: "anything".to_owned(),
            cause: error.to_string(),
        })?;
        Ok(Self { client, base: url, credentials })
    }

    pub(super) fn links(&self, project: &str) -> Result<Vec<Link>, Error> {
        self.fetch_links(project).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Error::NoProject(project.to_owned()),
            _ => Error::Fetch { what: project.to_owned(), cause: error.to_string() },
        })
    }

    fn fetch_links(&self, project: &str) -> io::Result<Vec<Link>> {
        let url = self.base.join(&format!("{project}/")).map_err(io::Error::other)?;
        let response =
            self.get(&url, (ACCEPT, "application/vnd.pypi.simple.v1+json, text/html;q=0.1"))?;
        let content_type =
            response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let is_json = content_type.is_some_and(|content_type| content_type.contains("json"));
        let location = response.url().clone();
        let text = io::read_to_string(response.take(MAX_PAGE_BYTES))?;
        let files =
            if is_json { serde_json::from_str::<Page>(&text)?.files } else { anchors(&text) };
        let link = |file: PageFile| {
            let yanked = !(file.yanked.is_null() || file.yanked == false);
            Some(Link { url: location.join(&file.url).ok()?, yanked })
        };
        Ok(files.into_iter().filter_map(link).collect())
    }

    /// Retries transient failures, and turns an error status into an error.
    pub(super) fn get(&self, url: &Url, (name, value): (HeaderName, &str)) -> io::Result<Response> {
        let request = || {
            let mut request = self.client.get(url.clone()).header(&name, value);
            if let Some((user, password)) =
                self.credentials.as_ref().filter(|_| url.origin() == self.base.origin())
            {
                request = request.basic_auth(user, Some(password));
            }
            request
        };
        let answer = http::send_with_retries(request).and_then(Response::error_for_status);
        answer.map_err(|error| match error.status() {
            Some(StatusCode::NOT_FOUND) => io::ErrorKind::NotFound.into(),
            Some(status) => io::Error::other(format!("it answered {status}")),
            None => io::Error::other(http::describe(&error)),
        })
    }
}

/// PEP 503 pages are a list of anchors, which needs no HTML parser.
fn anchors(html: &str) -> Vec<PageFile> {
    let anchor = |tag: &str| {
        let attributes = tag.split("</a").next()?;
        let quoted = attributes.split_once("href=")?.1;
        let quote = quoted.chars().next().filter(|quote| matches!(quote, '"' | '\''))?;
        let url = quoted[1..].split(quote).next()?.replace("&amp;", "&");
        Some(PageFile { url, yanked: attributes.contains("data-yanked").into() })
    };
    html.split("<a").skip(1).filter_map(anchor).collect()
}
