//! The limits on which changes may be advised.

use jiff::Timestamp;
use jiff::civil::{Date, date};
use jiff::tz::TimeZone;

use super::change::{Change, cut};
use crate::sample::Target;
use crate::{Features, software};

/// Each release may be advised until its date, on which its makers still support it. When this list
/// ages, advice to rebase stops, so it never names a release past its end of life.
const SUPPORTED_RELEASES: [(&str, Date); 7] = [
    ("debian:13", date(2028, 8, 1)),
    ("alpine:3.23", date(2027, 11, 1)),
    ("ubuntu:26.04", date(2031, 4, 1)),
    ("ubuntu:24.04", date(2029, 4, 1)),
    ("redhat:10", date(2035, 5, 1)),
    ("redhat:9", date(2032, 5, 1)),
    ("oracle:9", date(2032, 6, 1)),
];

/// Few images can lose more than half of their size and do the same job.
const DEFAULT_MAX_CUT_PERCENT: u64 = 50;

/// By default no program is added, and only tools such as `curl` are removed.
#[derive(Debug, Clone)]
pub struct Constraints {
    /// `pulls` and `stars` are the estimates to reach. Without a goal, any gain of a tenth will do.
    pub pulls: Option<u64>,
    pub stars: Option<u64>,
    pub keep: Vec<String>,
    pub may_add: Vec<String>,
    pub may_remove: Vec<String>,
    pub keep_os: bool,
    pub min_download_bytes: Option<u64>,
    pub max_download_bytes: Option<u64>,
    pub today: Date,
}

impl Default for Constraints {
    fn default() -> Self {
        Self {
            pulls: None,
            stars: None,
            keep: Vec::new(),
            may_add: Vec::new(),
            may_remove: Vec::new(),
            keep_os: false,
            min_download_bytes: None,
            max_download_bytes: None,
            today: Timestamp::now().to_zoned(TimeZone::UTC).date(),
        }
    }
}

impl Constraints {
    pub fn goal(&self, target: Target) -> Option<u64> {
        match target {
            Target::Pulls => self.pulls,
            Target::Stars => self.stars,
        }
    }

    /// Lists the supported releases, those of the image's own distribution first. An image without
    /// a distribution gets none, because a base would only add bulk.
    pub(super) fn rebases(&self, image: &Features) -> Vec<Change> {
        let Some(family) = image.family().filter(|_| !self.keep_os) else { return Vec::new() };
        let supported = SUPPORTED_RELEASES.into_iter().filter(|&(_, until)| self.today <= until);
        let mut releases: Vec<_> = supported.map(|(release, _)| release).collect();
        releases.sort_by_key(|release| !release.starts_with(family));
        releases.into_iter().map(Change::Rebase).collect()
    }

    /// Lists ways to shrink the image: first removing its waste, which is known to be needless, and
    /// then cuts from the smallest up. An image is never made larger.
    pub(super) fn cuts(&self, image: &Features) -> Vec<Change> {
        let download_bytes = image.download_bytes;
        let is_allowed = |&percent: &u64| match (download_bytes, self.min_download_bytes) {
            (Some(bytes), Some(least)) => cut(bytes, percent) >= least,
            // A user who sets a maximum size is assumed to be able to make the cut that it needs.
            (Some(bytes), None) if self.is_too_large(cut(bytes, percent - 1)) => true,
            _ => percent <= DEFAULT_MAX_CUT_PERCENT,
        };
        let cuts =
            (1..100).filter(is_allowed).map(|percent| Change::Cut { percent, download_bytes });
        self.trim(image).into_iter().chain(cuts).collect()
    }

    fn trim(&self, image: &Features) -> Option<Change> {
        let waste = image.waste.as_ref()?;
        let place = waste.places.first()?.path.clone();
        let sizes = image.clone().without_waste().download_bytes.zip(self.min_download_bytes);
        sizes
            .is_none_or(|(left, least)| left >= least)
            .then_some(Change::Trim { bytes: waste.bytes, place })
    }

    pub(super) fn admits_size(&self, image: &Features) -> bool {
        !image.download_bytes.is_some_and(|bytes| self.is_too_large(bytes))
    }

    pub(super) fn allows_removing(&self, program: &str) -> bool {
        let names = |list: &[String]| list.iter().any(|name| name == program);
        (software::TOOLS.contains(&program) || names(&self.may_remove)) && !names(&self.keep)
    }

    fn is_too_large(&self, bytes: u64) -> bool {
        self.max_download_bytes.is_some_and(|most| bytes > most)
    }
}
