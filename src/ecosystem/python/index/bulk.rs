//! Learns many releases from an index, several requests at a time.

use std::collections::BTreeMap;

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use super::{Candidate, Error, Index, Requirement};
use crate::fingerprint::learn::{self, Learner};

/// As many as pip and uv make at once.
const PARALLEL_REQUESTS: usize = 8;
const RELEASES_PER_STEP: usize = 4 * PARALLEL_REQUESTS;

impl Learner {
    /// Learns the newest `max_releases` that satisfy each requirement, and returns what could not
    /// be had. Known releases are not fetched, so a run that was interrupted goes on where it was.
    /// `progress` hears how many are done, and of how many.
    pub fn learn_from_index<'a>(
        &mut self,
        index: &Index,
        requirements: &'a [Requirement],
        max_releases: usize,
        progress: impl Fn(usize, usize),
    ) -> Result<Vec<(&'a Requirement, Error)>, learn::Error> {
        let requests = ThreadPoolBuilder::new().num_threads(PARALLEL_REQUESTS).build()?;
        let pages: Vec<_> = requests
            .install(|| requirements.par_iter().map(|wanted| index.releases(wanted)).collect());
        let mut failures = Vec::new();
        let mut wanted = BTreeMap::new();
        for (requirement, page) in requirements.iter().zip(pages) {
            match page {
                Ok(releases) => {
                    let newest = releases.into_iter().take(max_releases);
                    wanted
                        .extend(newest.map(|candidate| {
                            (candidate.release.clone(), (requirement, candidate))
                        }));
                }
                Err(error) => failures.push((requirement, error)),
            }
        }

        let model = self.model();
        let (known, unknown): (Vec<_>, Vec<_>) =
            wanted.into_values().partition(|(_, candidate)| model.knows(&candidate.release));
        self.count_as_known(known.len());
        for (step, candidates) in unknown.chunks(RELEASES_PER_STEP).enumerate() {
            progress(step * RELEASES_PER_STEP, unknown.len());
            let fetch = |&(requirement, ref candidate): &(&'a Requirement, Candidate)| {
                (requirement, index.listing(candidate))
            };
            let mut listings = Vec::new();
            for (requirement, listing) in
                requests.install(|| candidates.par_iter().map(fetch).collect::<Vec<_>>())
            {
                match listing {
                    Ok(listing) => listings.push(listing),
                    Err(error) => failures.push((requirement, error)),
                }
            }
            self.learn(listings, |_| {})?;
        }
        Ok(failures)
    }
}
