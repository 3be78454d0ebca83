//! Which images a workload ran before this one. A finding's history continues from theirs.

use itertools::Itertools;
use jiff::Timestamp;

use super::{Index, SbomFacts, Sighting, keys_of};
use crate::operator::key::{Key, repository};

/// Each is read from the API server, and an image may have hundreds of workloads.
const MAX_PREDECESSORS: usize = 8;

impl Index {
    /// Returns the keys and names of the reports that come before `key` for these workloads, among
    /// those that have results and are `eligible`.
    pub fn predecessors(
        &self,
        key: &Key,
        image: &str,
        workloads: impl IntoIterator<Item = Sighting>,
        is_eligible: impl Fn(&Key, &SbomFacts) -> bool,
    ) -> Vec<(Key, String)> {
        let others = self.entries.range(keys_of(&key.namespace)).filter(|(other, _)| *other != key);
        let others = others.filter_map(|(key, entry)| Some((key, entry.sbom.as_ref()?)));
        let others = others.filter(|(key, it)| it.totals.is_some() && is_eligible(key, it));
        let by_workload = others
            .flat_map(|(key, facts)| {
                let is_same = repository(&facts.image) == repository(image);
                facts.sightings.iter().map(move |it| (it.workload, (is_same, it, key, facts)))
            })
            .into_group_map();
        let chosen = workloads.into_iter().flat_map(|own| {
            let all = by_workload.get(&own.workload).into_iter().flatten();
            // During a rollout, the workload runs several builds of one repository at once.
            let alongside =
                all.clone().filter(|(is_same, it, ..)| *is_same && it.last == Timestamp::MAX);
            // A sidecar starts with its Pod, and so does not come before the Pod's other images.
            let earlier = all.filter(move |(is_same, it, ..)| *is_same || it.first < own.first);
            earlier
                .max_by_key(|(is_same, it, ..)| (is_same, it.last, it.first))
                .into_iter()
                .chain(alongside)
        });
        let named = chosen.map(|&(.., key, facts)| (key.clone(), facts.common.name.clone()));
        named.unique().take(MAX_PREDECESSORS).collect()
    }
}
