//! Docker Hub's own API, which has the real counts. Each call is one request.

use std::fmt;
use std::time::Duration;

use jiff::Timestamp;
use layerprint_scanner::http::{Http, describe, is_transient, read_at_most, retry_after};
use layerprint_scanner::image::{is_local, parse_reference};
use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use url::Url;

pub const DEFAULT_URL: &str = "https://hub.docker.com";

const HOSTS: [&str; 3] = ["docker.io", "index.docker.io", "registry-1.docker.io"];
const OFFICIAL_NAMESPACE: &str = "library";
const TIMEOUT: Duration = Duration::from_secs(30);
/// A full page of repositories is about 100 kB.
const MAX_REPLY_BYTES: usize = 8 << 20;
/// Docker Hub's rate limits are per minute.
const DEFAULT_WAIT: Duration = Duration::from_mins(1);
const MAX_WAIT: Duration = Duration::from_hours(6);

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Repository {
    namespace: String,
    name: String,
}

/// A repository's real counts on Docker Hub.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    /// How often any of its images has been pulled. Absent if Docker Hub does not say.
    #[serde(default, skip_serializing_if = "Option::is_none", alias = "pull_count")]
    pub pulls: Option<u64>,
    /// How many users have starred it. Absent if Docker Hub does not say.
    #[serde(default, skip_serializing_if = "Option::is_none", alias = "star_count")]
    pub stars: Option<u64>,
}

/// One page of a list of repositories or tags.
#[derive(Debug, Deserialize)]
pub struct Page {
    pub results: Vec<Listed>,
    /// Only its presence is used, so that a reply cannot send requests elsewhere.
    pub next: Option<String>,
}

/// A repository or a tag.
#[derive(Debug, Deserialize)]
pub struct Listed {
    pub name: String,
    #[serde(flatten)]
    pub counts: Counts,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Docker Hub has no such public repository")]
    NotFound,
    #[error("Docker Hub is limiting requests for {} s", .wait.as_secs())]
    RateLimited { wait: Duration },
    #[error("Docker Hub answered {0}")]
    Status(StatusCode),
    #[error("could not reach Docker Hub: {}", describe(.0))]
    Unreachable(reqwest::Error),
    #[error("Docker Hub's reply makes no sense: {0}")]
    Malformed(String),
}

impl From<reqwest::Error> for Error {
    fn from(error: reqwest::Error) -> Self {
        Self::Unreachable(error)
    }
}

impl Error {
    /// Whether the same request may succeed in a moment.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Status(status) => is_transient(*status),
            Self::Unreachable(_) => true,
            Self::NotFound | Self::RateLimited { .. } | Self::Malformed(_) => false,
        }
    }
}

impl Repository {
    /// Returns `None` unless `reference` names an image on Docker Hub.
    pub fn of(reference: &str) -> Option<Self> {
        let parsed = parse_reference(reference).ok().filter(|_| !is_local(reference))?;
        let path = parsed.repository();
        let (namespace, name) = path.split_once('/').unwrap_or((OFFICIAL_NAMESPACE, path));
        (HOSTS.contains(&parsed.registry()) && !name.contains('/'))
            .then(|| Self { namespace: namespace.to_owned(), name: name.to_owned() })
    }

    pub fn is_official(&self) -> bool {
        self.namespace == OFFICIAL_NAMESPACE
    }

    /// Returns the path in the registry, such as `library/nginx`.
    pub fn path(&self) -> String {
        format!("{}/{}", self.namespace, self.name)
    }
}

/// Leaves out the namespace of an official image, as in `nginx`.
impl fmt::Display for Repository {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_official() { out.write_str(&self.name) } else { out.write_str(&self.path()) }
    }
}

/// A client for Docker Hub's API.
#[derive(Debug, Clone)]
pub struct Hub {
    client: reqwest::Client,
    url: Url,
}

impl Hub {
    pub fn connect(url: Url, http: &Http) -> Result<Self, Error> {
        Ok(Self { client: http.client().timeout(TIMEOUT).build()?, url })
    }

    pub async fn counts(&self, repository: &Repository) -> Result<Counts, Error> {
        self.get(&[&repository.namespace, "repositories", &repository.name], None).await
    }

    /// Pages count from 1.
    pub async fn repositories(&self, namespace: &str, page: u32) -> Result<Page, Error> {
        let query = format!("page={page}&page_size=100");
        self.get(&[namespace, "repositories"], Some(&query)).await
    }

    /// Returns the tag that was pushed last.
    pub async fn newest_tag(&self, repository: &Repository) -> Result<Option<String>, Error> {
        let path = [&repository.namespace, "repositories", &repository.name, "tags"];
        let page: Page = self.get(&path, Some("page_size=1&ordering=last_updated")).await?;
        Ok(page.results.into_iter().next().map(|tag| tag.name))
    }

    async fn get<T: DeserializeOwned>(
        &self,
        path: &[&str],
        query: Option<&str>,
    ) -> Result<T, Error> {
        let mut url = self.url.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(["v2", "namespaces"]).extend(path);
        }
        url.set_query(query);
        let response = self.client.get(url).send().await?;
        match response.status() {
            StatusCode::OK => {}
            StatusCode::NOT_FOUND => return Err(Error::NotFound),
            StatusCode::TOO_MANY_REQUESTS => {
                return Err(Error::RateLimited {
                    wait: wait(response.headers(), Timestamp::now()),
                });
            }
            other => return Err(Error::Status(other)),
        }
        let body = read_at_most(response, MAX_REPLY_BYTES).await?;
        serde_json::from_slice(&body).map_err(|error| Error::Malformed(error.to_string()))
    }
}

/// Hub gives a Unix time in `X-Retry-After`; proxies give `Retry-After`.
fn wait(headers: &HeaderMap, now: Timestamp) -> Duration {
    let until = headers.get("x-retry-after").and_then(|it| it.to_str().ok()?.parse::<u64>().ok());
    let left =
        until.map(|it| Duration::from_secs(it.saturating_sub(now.as_second().unsigned_abs())));
    left.or_else(|| retry_after(headers))
        .unwrap_or(DEFAULT_WAIT)
        .clamp(Duration::from_secs(1), MAX_WAIT)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_is_the_one_that_hub_asks_for() {
        let now = Timestamp::from_second(1000).unwrap();
        for (name, value, seconds) in
            [("x-retry-after", "1042", 42), ("x-retry-after", "9", 1), ("retry-after", "7", 7)]
        {
            let headers = HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())]);
            assert_eq!(wait(&headers, now), Duration::from_secs(seconds));
        }
    }

    #[test]
    fn names_from_other_registries_are_never_a_hub_repository() {
        for name in ["quay.io/team/app", "localhost:5000/app", "registry.internal/a", "oci:app"] {
            assert_eq!(Repository::of(name), None, "{name}");
        }
        assert_eq!(Repository::of("index.docker.io/nginx:1").unwrap().path(), "library/nginx");
    }
}
