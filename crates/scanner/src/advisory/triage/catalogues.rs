//! Keeps CISA's Known Exploited Vulnerabilities (KEV) and the scores of the Exploit Prediction
//! Scoring System (EPSS) up to date, each from a file, a folder or a URL.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use parking_lot::Mutex;
use url::Url;

use super::error::{Error, Malformed};
use super::exploitation::{Epss, Exploitation, Kev};
use super::input::{parse_bytes, parse_file, read_bounded};
use crate::advisory::Source;
use crate::http::{Http, describe, send_with_retries};

/// KEV and EPSS both change about once a day.
const FETCH_INTERVAL: Duration = Duration::from_hours(6);
/// An older cached copy is not used, because it would miss what has been exploited since.
const MAX_CACHE_AGE: Duration = Duration::from_hours(7 * 24);
/// CISA adds entries every week or two, so an older KEV has missed some.
const MAX_KEV_AGE: Duration = Duration::from_hours(30 * 24);
const TIMEOUT: Duration = Duration::from_secs(30);

/// How to find and parse one catalogue.
struct Format<T> {
    name: &'static str,
    /// The catalogue is published under this file name.
    file: &'static str,
    /// In a folder, the catalogue's file name starts with one of these.
    prefixes: &'static [&'static str],
    parse: fn(&str) -> Result<T, Malformed>,
}

const KEV: Format<Kev> = Format {
    name: "KEV",
    file: "known_exploited_vulnerabilities.json",
    prefixes: &["known_exploited_vulnerabilities.", "kev."],
    parse: Kev::parse,
};
const EPSS: Format<Epss> = Format {
    name: "EPSS",
    file: "epss_scores-current.csv.gz",
    prefixes: &["epss"],
    parse: Epss::parse,
};

pub struct Catalogues {
    kev: Option<Catalogue<Kev>>,
    epss: Option<Catalogue<Epss>>,
    http: Http,
    cache: Option<PathBuf>,
    kev_max_age: Duration,
}

/// The outcome of refreshing the catalogues.
#[derive(Debug, Default)]
pub struct Refresh {
    pub changed: bool,
    /// After an error, the previous contents of that catalogue stay in use.
    pub errors: Vec<Error>,
}

struct Catalogue<T> {
    format: Format<T>,
    source: Source,
    /// This holds the contents, and the time when they were fetched or their file was written.
    loaded: Mutex<Option<(Arc<T>, SystemTime)>>,
}

impl Catalogues {
    /// Nothing is read before the first [`refresh`](Self::refresh).
    pub fn new(
        kev: Option<Source>,
        epss: Option<Source>,
        http: Http,
        cache: Option<PathBuf>,
    ) -> Self {
        Self {
            kev: kev.map(|source| Catalogue { format: KEV, source, loaded: Mutex::default() }),
            epss: epss.map(|source| Catalogue { format: EPSS, source, loaded: Mutex::default() }),
            http,
            cache,
            kev_max_age: MAX_KEV_AGE,
        }
    }

    /// Raises KEV's age limit to `age`, so that it is no stricter than the limit for advisories.
    pub fn with_max_age(self, age: Duration) -> Self {
        Self { kev_max_age: self.kev_max_age.max(age), ..self }
    }

    /// Reloads the catalogues. It blocks only if a file has changed or a download is due.
    pub fn refresh(&self) -> Refresh {
        let mut outcome = Refresh::default();
        if let Some(kev) = &self.kev {
            kev.refresh(self, &mut outcome);
        }
        if let Some(epss) = &self.epss {
            epss.refresh(self, &mut outcome);
        }
        outcome
    }

    pub fn current(&self) -> Exploitation {
        Exploitation {
            kev: self.kev.as_ref().and_then(Catalogue::contents),
            epss: self.epss.as_ref().and_then(Catalogue::contents),
            stale_kev: self.kev_date().filter(|date| {
                let age = Timestamp::now().to_zoned(TimeZone::UTC).date().duration_since(*date);
                age.is_positive() && age.unsigned_abs() > self.kev_max_age
            }),
        }
    }

    /// A KEV that states no date is as old as its file.
    fn kev_date(&self) -> Option<Date> {
        let kev = self.kev.as_ref()?;
        let written =
            || Some(Timestamp::try_from(kev.time()?).ok()?.to_zoned(TimeZone::UTC).date());
        kev.contents()?.date.or_else(written)
    }
}

impl<T: PartialEq> Catalogue<T> {
    fn contents(&self) -> Option<Arc<T>> {
        self.loaded.lock().as_ref().map(|(contents, _)| Arc::clone(contents))
    }

    fn time(&self) -> Option<SystemTime> {
        self.loaded.lock().as_ref().map(|&(_, time)| time)
    }

    fn refresh(&self, shared: &Catalogues, outcome: &mut Refresh) {
        let before = self.contents();
        let result = match &self.source {
            Source::Folder(path) => self.file_at(path).and_then(|file| self.read(&file)),
            Source::Server(url) => {
                let name = format!("{}-{}", self.source.key(), self.format.file);
                self.fetch(
                    url,
                    &shared.http,
                    shared.cache.as_ref().map(|at| at.join(name)).as_deref(),
                )
            }
        };
        outcome.errors.extend(result.err());
        outcome.changed |= before != self.contents();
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

    fn fetch(&self, url: &Url, http: &Http, copy: Option<&Path>) -> Result<(), Error> {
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
        let failed = |cause| Error::Download { what: self.format.name, cause };
        let bytes = self.download(url, http).map_err(failed)?;
        let contents = parse_bytes(&bytes, self.format.parse).map_err(failed)?;
        *self.loaded.lock() = Some((contents.into(), SystemTime::now()));
        // A full disk only costs the next run a download.
        copy.and_then(|copy| store(copy, &bytes).ok());
        Ok(())
    }

    fn download(&self, url: &Url, http: &Http) -> Result<Vec<u8>, Malformed> {
        let in_folder = url.join(self.format.file).ok().filter(|_| url.path().ends_with('/'));
        let url = in_folder.as_ref().unwrap_or(url);
        let client = http.blocking_client().timeout(TIMEOUT).build();
        let response =
            client.and_then(|it| send_with_retries(|| it.get(url.clone()))?.error_for_status());
        read_bounded(response.map_err(|error| Malformed(describe(&error)))?)
    }
}

fn written(file: &Path) -> io::Result<SystemTime> {
    file.metadata()?.modified()
}

fn is_within(time: SystemTime, age: Duration) -> bool {
    time.elapsed().is_ok_and(|elapsed| elapsed < age)
}

fn store(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    Ok(file.persist(path).map(drop)?)
}
