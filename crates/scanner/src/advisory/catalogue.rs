//! Keeps one small file, such as KEV, up to date: from a path, a URL or a built feed.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use reqwest::StatusCode;
use url::Url;

use super::triage::input::{parse_bytes, parse_file, read_bounded};
use super::triage::{Error, Malformed};
use super::{Feed, Source};
use crate::http::{Http, describe, send_with_retries};

/// No catalogue changes more than about once a day.
const FETCH_INTERVAL: Duration = Duration::from_hours(6);
/// An older cached copy is not used, because it would miss what has been exploited since.
const MAX_CACHE_AGE: Duration = Duration::from_hours(7 * 24);
const TIMEOUT: Duration = Duration::from_secs(30);

/// How to find, parse and write one catalogue.
pub struct Format<T> {
    pub name: &'static str,
    /// The catalogue is published under this file name.
    pub file: &'static str,
    /// In a folder, the catalogue's file name starts with one of these.
    pub prefixes: &'static [&'static str],
    pub public_address: &'static str,
    pub parse: fn(&str) -> Result<T, Malformed>,
    /// Writes what `parse` keeps, in a form that it reads.
    pub write: fn(&T) -> String,
}

pub struct Catalogue<T> {
    pub format: Format<T>,
    http: Http,
    /// Downloads are kept in this folder.
    cache: Option<PathBuf>,
    /// This holds the contents, and the time when they were fetched or their file was written.
    loaded: Mutex<Option<(Arc<T>, SystemTime)>>,
}

impl<T> Catalogue<T> {
    pub fn new(format: Format<T>, http: Http, cache: Option<PathBuf>) -> Self {
        Self { format, http, cache, loaded: Mutex::default() }
    }

    pub fn contents(&self) -> Option<Arc<T>> {
        self.loaded.lock().as_ref().map(|(contents, _)| Arc::clone(contents))
    }

    pub fn time(&self) -> Option<SystemTime> {
        self.loaded.lock().as_ref().map(|&(_, time)| time)
    }

    /// Loads a built feed's copy. Returns `None` if the feed is not built, or has no copy.
    pub fn load_attached(&self, feed: &Feed) -> Option<Result<(), Error>> {
        let (file, fetched) = feed.attachment(self.format.name)?;
        // The last good copy is read even if the newest could not be fetched.
        let read = self.read(&file);
        let failed = |cause| Error::Download { what: self.format.name, cause: Malformed(cause) };
        Some(fetched.map_err(failed).and(read))
    }

    /// Loads the catalogue. It blocks only if a file has changed or a download is due.
    pub fn load(&self, source: &Source) -> Result<(), Error> {
        match source {
            Source::Folder(path) => self.read(&self.file_at(path)?),
            Source::Server(url) => {
                let name = format!("{}-{}", source.key(), self.format.file);
                self.fetch(url, self.cache.as_ref().map(|at| at.join(name)).as_deref())
            }
            Source::Registry(reference) => {
                let cause = "there is no such file, and a registry holds only whole feeds";
                Err(Error::File { path: reference.into(), cause: Malformed(cause.into()) })
            }
        }
    }

    /// Loads the catalogue from where a feed of archives keeps it, in `folder`. A feed need not
    /// have it.
    pub fn load_beside(&self, feed: &Source, folder: &str) -> Result<(), Error> {
        let source = match feed {
            _ if feed.is_public() => self.format.public_address.parse().ok(),
            Source::Folder(root) => {
                self.file_at(&root.join(folder)).ok().filter(|it| it.is_file()).map(Source::Folder)
            }
            Source::Server(root) => {
                let url = format!("{}/{folder}", root.as_str().trim_end_matches('/'));
                format!("{}/", url.trim_end_matches('/')).parse().ok()
            }
            Source::Registry(_) => None,
        };
        match source.map(|source| self.load(&source)) {
            Some(Err(Error::Absent { .. })) if !feed.is_public() => Ok(()),
            result => result.unwrap_or(Ok(())),
        }
    }

    /// Returns `path` if it is a file. In a folder, it picks the matching file that sorts last,
    /// which is the newest if the names hold dates.
    fn file_at(&self, path: &Path) -> Result<PathBuf, Error> {
        let Ok(entries) = fs::read_dir(path) else { return Ok(path.to_owned()) };
        let Format { prefixes, file, .. } = &self.format;
        let names = entries.flatten().filter_map(|entry| entry.file_name().into_string().ok());
        let candidates = names.filter(|name| {
            prefixes.iter().any(|prefix| name.starts_with(prefix))
                && [".json", ".csv", ".gz"].iter().any(|ending| name.ends_with(ending))
        });
        candidates.max().map(|name| path.join(name)).ok_or_else(|| Error::File {
            path: path.to_owned(),
            cause: Malformed(format!("it holds no file such as {file}")),
        })
    }

    fn read(&self, file: &Path) -> Result<(), Error> {
        let written = written(file)
            .map_err(|cause| Error::File { path: file.into(), cause: cause.into() })?;
        if self.time() != Some(written) {
            let contents = parse_file(file, self.format.parse)?;
            *self.loaded.lock() = Some((contents.into(), written));
        }
        Ok(())
    }

    fn fetch(&self, url: &Url, copy: Option<&Path>) -> Result<(), Error> {
        if let Some(copy) = copy
            && self.time().is_none()
            && written(copy).is_ok_and(|time| is_within(time, MAX_CACHE_AGE))
        {
            // A damaged copy only costs a download.
            self.read(copy).ok();
        }
        if self.time().is_some_and(|time| is_within(time, FETCH_INTERVAL)) {
            return Ok(());
        }
        let bytes = self.download(url)?;
        let contents = parse_bytes(&bytes, self.format.parse)
            .map_err(|cause| Error::Download { what: self.format.name, cause })?;
        *self.loaded.lock() = Some((contents.into(), SystemTime::now()));
        // A full disk only costs the next run a download.
        copy.and_then(|copy| store(copy, &bytes).ok());
        Ok(())
    }

    fn download(&self, url: &Url) -> Result<Vec<u8>, Error> {
        let in_folder = url.join(self.format.file).ok().filter(|_| url.path().ends_with('/'));
        let (url, what) = (in_folder.as_ref().unwrap_or(url), self.format.name);
        let client = self.http.blocking_client().timeout(TIMEOUT).build();
        let response =
            client.and_then(|it| send_with_retries(|| it.get(url.clone()))?.error_for_status());
        let response = response.map_err(|error| {
            let cause = Malformed(describe(&error));
            match error.status() {
                Some(StatusCode::NOT_FOUND | StatusCode::FORBIDDEN) => {
                    Error::Absent { what, cause }
                }
                _ => Error::Download { what, cause },
            }
        })?;
        read_bounded(response).map_err(|cause| Error::Download { what, cause })
    }
}

fn written(file: &Path) -> io::Result<SystemTime> {
    file.metadata()?.modified()
}

fn is_within(time: SystemTime, age: Duration) -> bool {
    time.elapsed().is_ok_and(|elapsed| elapsed < age)
}

/// Writes a file so that readers see either the old one or all of the new one.
pub fn store(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut builder = tempfile::Builder::new();
    // A temporary file is private by default, and a web server must be able to read a built feed.
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut file = builder.tempfile_in(folder)?;
    file.write_all(bytes)?;
    Ok(file.persist(path).map(drop)?)
}
