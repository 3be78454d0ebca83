//! Learns many releases from an index, several requests at a time.

use std::collections::BTreeMap;
use std::fmt::Display;

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use super::{Error, Index, Offer};
use crate::learn::{self, Learner};

/// As many as pip and uv make at once.
const PARALLEL_REQUESTS: usize = 8;
const RELEASES_PER_STEP: usize = 4 * PARALLEL_REQUESTS;

/// Something to learn from an index.
pub trait WantedReleases: Display + Sync {
    /// Normalised.
    fn project(&self) -> &str;

    /// Which of the project's `releases`, newest first, to learn: at most `newest` of an open range.
    fn choose(&self, releases: Vec<Offer>, newest: usize) -> Vec<Offer>;
}

impl Index {
    /// Returns what could not be had. Known releases are not fetched, so a run that was interrupted
    /// goes on where it was. `progress` hears how many are done, and of how many.
    pub fn teach<'a, W: WantedReleases>(
        &self,
        learner: &mut Learner,
        wishes: &'a [W],
        newest: usize,
        progress: impl Fn(usize, usize),
    ) -> Result<Vec<(&'a W, Error)>, learn::Error> {
        let requests = ThreadPoolBuilder::new().num_threads(PARALLEL_REQUESTS).build()?;
        let choose = |wish: &W| match wish.choose(self.releases(wish.project())?, newest) {
            chosen if chosen.is_empty() => Err(Error::NoWheel(wish.to_string())),
            chosen => Ok(chosen),
        };
        let pages: Vec<_> = requests.install(|| wishes.par_iter().map(choose).collect());
        let (mut wanted, mut failures) = (BTreeMap::new(), Vec::new());
        for (wish, page) in wishes.iter().zip(pages) {
            match page {
                Ok(chosen) => {
                    wanted.extend(chosen.into_iter().map(|it| (it.release.clone(), (wish, it))));
                }
                Err(error) => failures.push((wish, error)),
            }
        }

        let model = learner.model();
        let (known, unknown): (Vec<_>, Vec<_>) =
            wanted.into_values().partition(|(_, offer)| model.knows(&offer.release));
        learner.count_as_known(known.len());
        for (step, offers) in unknown.chunks(RELEASES_PER_STEP).enumerate() {
            progress(step * RELEASES_PER_STEP, unknown.len());
            let fetch = |&(wish, ref offer): &(&'a W, Offer)| (wish, self.listing(offer));
            let mut listings = Vec::new();
            for (wish, listing) in
                requests.install(|| offers.par_iter().map(fetch).collect::<Vec<_>>())
            {
                match listing {
                    Ok(listing) => listings.push(listing),
                    Err(error) => failures.push((wish, error)),
                }
            }
            learner.learn(listings, |_| {})?;
        }
        Ok(failures)
    }
}
