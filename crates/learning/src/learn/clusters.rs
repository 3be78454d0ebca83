//! Submodel routing: which packages share a submodel, and which tokens are too common to use.

use layerprint_scanner::fingerprint::listing::{Listing, PackageKey};
use layerprint_scanner::fingerprint::model::{Routing, Settings};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::columbus;

type Package<'a> = (&'a PackageKey, &'a Vec<Listing>);

/// Returns the packages of each submodel. Whole clusters share a submodel as long as it stays
/// within `labels_per_submodel`.
pub fn assign<'a>(packages: &[Package<'a>], settings: Settings) -> Vec<Vec<Package<'a>>> {
    let labels = |packages: &[Package<'_>]| {
        packages.iter().map(|(_, listings)| listings.len()).sum::<usize>()
    };
    let mut submodels: Vec<Vec<Package<'a>>> = Vec::new();
    for cluster in clusters(packages, settings.routing) {
        match submodels.last_mut() {
            Some(last) if labels(last) + labels(&cluster) <= settings.labels_per_submodel => {
                last.extend(cluster);
                last.sort_by_key(|&(key, _)| key);
            }
            _ => submodels.push(cluster),
        }
    }
    submodels
}

pub fn clusters<'a>(packages: &[Package<'a>], routing: Routing) -> Vec<Vec<Package<'a>>> {
    match routing {
        _ if packages.is_empty() => Vec::new(),
        Routing::Package => packages.iter().map(|&package| vec![package]).collect(),
        Routing::Monolithic => vec![packages.to_vec()],
        Routing::Cosine(tau) => {
            let components = connected_components(&similar_packages(packages, tau)).into_iter();
            components
                .map(|members| members.into_iter().map(|member| packages[member]).collect())
                .collect()
        }
    }
}

/// Returns, sorted, the hashes that more than `limit` packages have. `hashes` must hold each
/// package's hashes once.
pub fn duplicate_tokens(hashes: impl Iterator<Item = u64>, limit: Option<usize>) -> Vec<u64> {
    let Some(limit) = limit else { return Vec::new() };
    let mut hashes: Vec<_> = hashes.collect();
    hashes.sort_unstable();
    hashes.chunk_by(|a, b| a == b).filter(|same| same.len() > limit).map(|same| same[0]).collect()
}

/// Lists for each package those whose token frequencies have a cosine similarity of at least `tau`.
fn similar_packages(packages: &[Package<'_>], tau: f64) -> Vec<Vec<usize>> {
    let unit_vector = |(_, listings): &Package<'_>| {
        let tags = columbus::tags(
            listings.iter().flat_map(|listing| &listing.files).map(|file| &*file.path),
        );
        let length = tags.iter().map(|&(_, count)| f64::from(count).powi(2)).sum::<f64>().sqrt();
        tags.into_iter().map(|(tag, count)| (tag, f64::from(count) / length)).collect::<Vec<_>>()
    };
    let vectors: Vec<_> = packages.par_iter().map(unit_vector).collect();
    let mut holders = FxHashMap::<u64, Vec<(usize, f64)>>::default();
    for (package, vector) in vectors.iter().enumerate() {
        for &(tag, weight) in vector {
            holders.entry(tag).or_default().push((package, weight));
        }
    }
    let similar = |vector: &Vec<(u64, f64)>| {
        let mut cosines = vec![0.0; packages.len()];
        for (tag, weight) in vector {
            for &(other, other_weight) in &holders[tag] {
                cosines[other] += weight * other_weight;
            }
        }
        (0..packages.len()).filter(|&other| cosines[other] >= tau).collect()
    };
    vectors.par_iter().map(similar).collect()
}

fn connected_components(neighbours: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut is_placed = vec![false; neighbours.len()];
    let mut components = Vec::new();
    for start in 0..neighbours.len() {
        let (mut members, mut pending) = (Vec::new(), vec![start]);
        while let Some(member) = pending.pop() {
            if !std::mem::replace(&mut is_placed[member], true) {
                members.push(member);
                pending.extend(&neighbours[member]);
            }
        }
        members.sort_unstable();
        components.extend((!members.is_empty()).then_some(members));
    }
    components
}
