//! Keeps CISA's Known Exploited Vulnerabilities (KEV) and the scores of the Exploit Prediction
//! Scoring System (EPSS) up to date, each from a file, a folder, a URL or a built feed.

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::error::Error;
use super::exploitation::{Epss, Exploitation, Kev};
use crate::advisory::catalogue::{Catalogue, Format};
use crate::advisory::{Feed, Source};
use crate::http::Http;

/// CISA adds entries every week or two, so an older KEV has missed some.
const MAX_KEV_AGE: Duration = Duration::from_hours(30 * 24);

const KEV: Format<Kev> = Format {
    name: "KEV",
    file: "known_exploited_vulnerabilities.json",
    prefixes: &["known_exploited_vulnerabilities.", "kev."],
    public_address: "https://www.cisa.gov/sites/default/files/feeds/known_exploited_vulnerabilities.json",
    parse: Kev::parse,
    write: Kev::to_json,
};
const EPSS: Format<Epss> = Format {
    name: "EPSS",
    file: "epss_scores-current.csv.gz",
    prefixes: &["epss"],
    public_address: "https://epss.empiricalsecurity.com/epss_scores-current.csv.gz",
    parse: Epss::parse,
    write: Epss::to_csv,
};

pub struct Catalogues {
    kev: Sourced<Kev>,
    epss: Sourced<Epss>,
    kev_max_age: Duration,
}

/// The outcome of refreshing the catalogues.
#[derive(Debug, Default)]
pub struct Refresh {
    pub changed: bool,
    /// After an error, the previous contents of that catalogue stay in use.
    pub errors: Vec<Error>,
}

/// A catalogue, and the source that the user gave for it.
struct Sourced<T> {
    catalogue: Catalogue<T>,
    source: Option<Source>,
    /// Whether the source is only a default, so that work can go on without it.
    is_optional: bool,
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
            kev: Sourced {
                catalogue: Catalogue::new(KEV, http.clone(), cache.clone()),
                source: kev,
                is_optional: false,
            },
            epss: Sourced {
                catalogue: Catalogue::new(EPSS, http, cache),
                source: epss,
                is_optional: false,
            },
            kev_max_age: MAX_KEV_AGE,
        }
    }

    /// Takes each catalogue that has no source from its publisher.
    pub fn or_public(mut self) -> Self {
        self.kev.default_to_public();
        self.epss.default_to_public();
        self
    }

    /// Raises KEV's age limit to `age`, so that it is no stricter than the limit for advisories.
    pub fn with_max_age(self, age: Duration) -> Self {
        Self { kev_max_age: self.kev_max_age.max(age), ..self }
    }

    /// Reloads the catalogues. It blocks only if a file has changed or a download is due.
    pub fn refresh(&self, feed: Option<&Feed>) -> Refresh {
        let mut outcome = Refresh::default();
        self.kev.refresh(feed, &mut outcome);
        self.epss.refresh(feed, &mut outcome);
        outcome
    }

    /// Whether each catalogue that the user gave a source for has been loaded.
    pub fn has_all_named(&self) -> bool {
        self.kev.is_satisfied() && self.epss.is_satisfied()
    }

    pub fn current(&self) -> Exploitation {
        Exploitation {
            kev: self.kev.catalogue.contents(),
            epss: self.epss.catalogue.contents(),
            stale_kev: self.kev_date().filter(|date| {
                let age = Timestamp::now().to_zoned(TimeZone::UTC).date().duration_since(*date);
                age.is_positive() && age.unsigned_abs() > self.kev_max_age
            }),
        }
    }

    /// Returns the name and the text of each catalogue for a built feed. One without a source is
    /// looked for beside the archives of `feed`.
    pub(in crate::advisory) fn export(
        &self,
        feed: &Source,
    ) -> Result<Vec<(&'static str, String)>, Error> {
        self.kev.load_or_find(feed)?;
        self.epss.load_or_find(feed)?;
        // A copy would otherwise be as new as the file that it is written to.
        let kev = self.kev.catalogue.contents().map(|it| it.dated(self.kev_date()));
        let kev = kev.map(|it| (KEV.name, (KEV.write)(&it)));
        let epss = self.epss.catalogue.contents().map(|it| (EPSS.name, (EPSS.write)(&it)));
        Ok(kev.into_iter().chain(epss).collect())
    }

    /// A KEV that states no date is as old as its file.
    fn kev_date(&self) -> Option<Date> {
        let kev = &self.kev.catalogue;
        let written =
            || Some(Timestamp::try_from(kev.time()?).ok()?.to_zoned(TimeZone::UTC).date());
        kev.contents()?.date.or_else(written)
    }
}

impl<T: PartialEq> Sourced<T> {
    fn default_to_public(&mut self) {
        if self.source.is_none() {
            (self.source, self.is_optional) =
                (self.catalogue.format.public_address.parse().ok(), true);
        }
    }

    fn is_satisfied(&self) -> bool {
        self.source.is_none() || self.is_optional || self.catalogue.contents().is_some()
    }

    fn refresh(&self, feed: Option<&Feed>, outcome: &mut Refresh) {
        let Self { catalogue, source, .. } = self;
        let before = catalogue.contents();
        // The chart names the public address or the feed's own volume by default. A built feed's
        // copy replaces those, so that it is all that an air gap needs.
        let is_default = |feed: &&Feed| {
            let public = catalogue.format.public_address.parse().ok();
            source.is_none() || *source == public || source.as_ref() == Some(feed.source())
        };
        let attached = feed.filter(is_default).and_then(|feed| catalogue.load_attached(feed));
        let result = attached.or_else(|| Some(catalogue.load(source.as_ref()?)));
        outcome.errors.extend(result.and_then(Result::err));
        outcome.changed |= before != catalogue.contents();
    }

    fn load_or_find(&self, feed: &Source) -> Result<(), Error> {
        match &self.source {
            Some(source) => self.catalogue.load(source),
            None => self.catalogue.load_beside(feed, ""),
        }
    }
}
