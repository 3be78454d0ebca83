//! Which changes may be advised.

use jiff::Timestamp;
use jiff::civil::{Date, date};
use jiff::tz::TimeZone;

use super::change::{Change, cut};
use crate::sample::Target;
use crate::{Features, software};

/// The releases that may be advised, each until a day on which its makers still support it.
/// When this list ages, advice to rebase stops; it never turns to a dead release.
const SUPPORTED: [(&str, Date); 7] = [
    ("debian:13", date(2028, 8, 1)),
    ("alpine:3.23", date(2027, 11, 1)),
    ("ubuntu:26.04", date(2031, 4, 1)),
    ("ubuntu:24.04", date(2029, 4, 1)),
    ("redhat:10", date(2035, 5, 1)),
    ("redhat:9", date(2032, 5, 1)),
    ("oracle:9", date(2032, 6, 1)),
];

/// Few images can lose more than half of their size and do the same job.
const DEEPEST_USUAL_CUT: u64 = 50;

/// By default no program is added, and only tools such as `curl` are removed.
#[derive(Debug, Clone)]
pub struct Constraints {
    /// The estimates to reach. Without one, any gain of a tenth will do.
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

    /// Within the same distribution first. Giving a base to an image without one is padding.
    pub(super) fn rebases(&self, image: &Features) -> Vec<Change> {
        let Some(family) = image.family().filter(|_| !self.keep_os) else { return Vec::new() };
        let supported = SUPPORTED.into_iter().filter(|&(_, until)| self.today <= until);
        let mut releases: Vec<_> = supported.map(|(release, _)| release).collect();
        releases.sort_by_key(|release| !release.starts_with(family));
        releases.into_iter().map(Change::Rebase).collect()
    }

    /// The waste first, which is known to be needless, and then the smallest cut. An image is never
    /// made larger.
    pub(super) fn cuts(&self, image: &Features) -> Vec<Change> {
        let download_bytes = image.download_bytes;
        let is_allowed = |&percent: &u64| match (download_bytes, self.min_download_bytes) {
            (Some(bytes), Some(least)) => cut(bytes, percent) >= least,
            // Whoever demands a size takes the cut that it needs to be possible.
            (Some(bytes), None) if self.is_too_large(cut(bytes, percent - 1)) => true,
            _ => percent <= DEEPEST_USUAL_CUT,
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
