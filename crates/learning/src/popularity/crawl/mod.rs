//! Collects a table of repositories as DockerFinder does, with counts from Docker Hub and features
//! from a scan. Each row is saved as soon as it is known, so a crawl can be stopped and run again.

mod journal;

use std::io;
use std::str::FromStr;
use std::time::Duration;

use layerprint_popularity::hub::{self, Counts, Hub, Repository};
use tokio::runtime::Runtime;

pub use journal::Journal;

/// At a hundred repositories a page, this is more than any namespace has.
const MAX_PAGES: u32 = 1000;
const MAX_FAILURES: u32 = 3;
/// A rate limit that outlasts this many waits is treated as permanent.
const MAX_WAITS: u32 = 10;

/// A repository to collect.
#[derive(Debug, Clone)]
pub struct WantedRepository {
    pub repository: Repository,
    /// This is `:TAG` or `@DIGEST` if the user chose which image stands for the repository.
    pub version: Option<String>,
    /// The counts are already known if the repository came from a namespace's list.
    pub counts: Option<Counts>,
}

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a repository on Docker Hub, such as nginx or team/app")]
pub struct NotOnHub(String);

impl FromStr for WantedRepository {
    type Err = NotOnHub;

    fn from_str(text: &str) -> Result<Self, NotOnHub> {
        let repository = Repository::of(text).ok_or_else(|| NotOnHub(text.to_owned()))?;
        let version = text.find([':', '@']).map(|at| text[at..].to_owned());
        Ok(Self { repository, version, counts: None })
    }
}

/// A blocking Docker Hub client that waits out rate limits and retries transient failures.
pub struct RetryingHub<'a> {
    hub: Hub,
    runtime: Runtime,
    /// This is called before each pause with its cause and its length.
    on_pause: &'a dyn Fn(&hub::Error, Duration),
}

impl<'a> RetryingHub<'a> {
    pub fn new(hub: Hub, on_pause: &'a dyn Fn(&hub::Error, Duration)) -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(Self { hub, runtime, on_pause })
    }

    /// Adds a namespace's repositories to `all`, which after an error keeps those listed so far.
    pub fn list(&self, namespace: &str, all: &mut Vec<WantedRepository>) -> Result<(), hub::Error> {
        for number in 1..=MAX_PAGES {
            let page = self.ask(async || self.hub.repositories(namespace, number).await)?;
            let is_last = page.next.is_none_or(|next| next.is_empty()) || page.results.is_empty();
            for listed in page.results {
                let repository = Repository::of(&format!("docker.io/{namespace}/{}", listed.name));
                let malformed = || hub::Error::Malformed(format!("{:?} is no name", listed.name));
                let repository = repository.ok_or_else(malformed)?;
                all.push(WantedRepository {
                    repository,
                    version: None,
                    counts: Some(listed.counts),
                });
            }
            if is_last {
                return Ok(());
            }
        }
        Err(hub::Error::Malformed(format!("the list has over {MAX_PAGES} pages")))
    }

    pub fn counts(&self, wanted: &WantedRepository) -> Result<Counts, hub::Error> {
        let ask = || self.ask(async || self.hub.counts(&wanted.repository).await);
        wanted.counts.map_or_else(ask, Ok)
    }

    pub fn newest_tag(&self, repository: &Repository) -> Result<Option<String>, hub::Error> {
        self.ask(async || self.hub.newest_tag(repository).await)
    }

    fn ask<T>(&self, request: impl AsyncFn() -> Result<T, hub::Error>) -> Result<T, hub::Error> {
        let (mut waits, mut failures) = (0, 0);
        loop {
            let error = match self.runtime.block_on(request()) {
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };
            let pause = match error {
                hub::Error::RateLimited { wait } if waits < MAX_WAITS => {
                    waits += 1;
                    wait
                }
                _ if error.is_transient() && failures < MAX_FAILURES => {
                    failures += 1;
                    Duration::from_millis(250 << failures)
                }
                _ => return Err(error),
            };
            (self.on_pause)(&error, pause);
            std::thread::sleep(pause);
        }
    }
}
