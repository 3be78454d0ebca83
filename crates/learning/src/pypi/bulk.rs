//! Learns many releases from an index, several requests at a time.

use std::collections::BTreeMap;
use std::fmt::Display;

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use super::{Error, Index, IndexRelease};
use crate::learn::{self, Learner};

/// pip and uv make this many requests at once.
const PARALLEL_REQUESTS: usize = 8;
const RELEASES_PER_STEP: usize = 4 * PARALLEL_REQUESTS;

/// A request to learn some releases of one project from an index.
pub trait WantedReleases: Display + Sync {
    /// Returns the project's normalised name.
    fn project(&self) -> &str;

    /// Chooses which of `releases`, given newest first, to learn. Of an open range of versions, it
    /// takes at most `newest`.
    fn choose(&self, releases: Vec<IndexRelease>, newest: usize) -> Vec<IndexRelease>;
}

impl Index {
    /// Learns `wanted` and returns what could not be fetched. Known releases are skipped, so an
    /// interrupted run resumes. `progress` is called with the number done and the total.
    pub fn teach<'a, W: WantedReleases>(
        &self,
        learner: &mut Learner,
        wanted: &'a [W],
        newest: usize,
        progress: impl Fn(usize, usize),
    ) -> Result<Vec<(&'a W, Error)>, learn::Error> {
        let pool = ThreadPoolBuilder::new().num_threads(PARALLEL_REQUESTS).build()?;
        let choose = |request: &W| match request.choose(self.releases(request.project())?, newest) {
            chosen if chosen.is_empty() => Err(Error::NoWheel(request.to_string())),
            chosen => Ok(chosen),
        };
        let pages: Vec<_> = pool.install(|| wanted.par_iter().map(choose).collect());
        let (mut by_release, mut failures) = (BTreeMap::new(), Vec::new());
        for (request, page) in wanted.iter().zip(pages) {
            match page {
                Ok(chosen) => {
                    by_release
                        .extend(chosen.into_iter().map(|it| (it.release.clone(), (request, it))));
                }
                Err(error) => failures.push((request, error)),
            }
        }

        let model = learner.model();
        let (known, unknown): (Vec<_>, Vec<_>) =
            by_release.into_values().partition(|(_, indexed)| model.knows(&indexed.release));
        learner.count_as_known(known.len());
        for (step, batch) in unknown.chunks(RELEASES_PER_STEP).enumerate() {
            progress(step * RELEASES_PER_STEP, unknown.len());
            let fetch =
                |&(request, ref indexed): &(&'a W, IndexRelease)| (request, self.listing(indexed));
            let mut listings = Vec::new();
            for (request, listing) in
                pool.install(|| batch.par_iter().map(fetch).collect::<Vec<_>>())
            {
                match listing {
                    Ok(listing) => listings.push(listing),
                    Err(error) => failures.push((request, error)),
                }
            }
            learner.learn(listings, |_| {})?;
        }
        Ok(failures)
    }
}
