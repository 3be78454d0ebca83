//! Trains the submodels that recognise projects by their strings.

use itertools::Itertools;
use layerprint_scanner::fingerprint::listing::{PackageKey, package_key};
use layerprint_scanner::fingerprint::model::Classifier;
use layerprint_scanner::fingerprint::strings::{Build, Profile};
use layerprint_scanner::fingerprint::token::Token;
use rayon::prelude::*;

use super::{Error, Learned, Samples, separate};

/// A build's lowest tokens are its features, and are mostly those of its other releases too.
const FEATURES_PER_BUILD: usize = 32;
const ROWS_PER_CLASS: usize = 128;

/// Adds `builds` to `profiles`, which stay sorted. The order of learning does not matter.
pub fn teach(profiles: &mut Vec<Profile>, builds: Vec<Build>) -> Result<Learned, Error> {
    let place = |profiles: &[Profile], key: &PackageKey| {
        profiles.binary_search_by(|profile| profile.key().cmp(key))
    };
    let releases = |builds: &[Build]| builds.iter().map(|b| b.release.purl()).unique().count();
    let mut learned = Learned::default();
    let mut changed = Vec::new();
    for (key, mut new) in builds.into_iter().into_group_map_by(|b| package_key(&b.release)) {
        let known = place(profiles, &key).map_or(&[][..], |at| profiles[at].builds());
        let offered = releases(&new);
        new.retain(|build| !known.contains(build));
        learned.releases += releases(&new);
        learned.already_known += offered - releases(&new);
        if !new.is_empty() {
            changed.push((key, new.into_iter().chain(known.to_vec()).sorted().dedup().collect()));
        }
    }
    learned.submodels_trained = changed.len();
    let trained = changed.into_par_iter().map(|(key, builds)| train(key, builds));
    for profile in trained.collect::<Result<Vec<_>, _>>()? {
        match place(profiles, profile.key()) {
            Ok(at) => profiles[at] = profile,
            Err(at) => profiles.insert(at, profile),
        }
    }
    Ok(learned)
}

fn train(key: PackageKey, builds: Vec<Build>) -> Result<Profile, Error> {
    let mut classifier = Classifier::default();
    for build in &builds {
        let mut samples = samples(build);
        let forest = separate(&mut samples)?.ok_or_else(|| Error::NotSeparated(key.1.clone()))?;
        classifier.push(forest, &samples.tokens);
    }
    Ok(Profile::new(key, builds, classifier))
}

/// Positives keep as few strings as a distant release or a partly linked library would.
/// Negatives have the one or two that other code has by chance.
fn samples(build: &Build) -> Samples {
    let features = build.strings.tokens.iter().take(FEATURES_PER_BUILD);
    let tokens: Vec<_> =
        features.map(|&token| Token { hash: token.into(), depth: Token::ANYWHERE }).collect();
    let (width, mut random) = (tokens.len(), fastrand::Rng::with_seed(0));
    let mut rows = |fewest: usize, most: usize| -> Vec<Vec<u16>> {
        let row = |_| {
            let present = random.usize(fewest..=most);
            let mut row: Vec<_> = (0..width).map(|feature| (feature < present).into()).collect();
            random.shuffle(&mut row);
            row
        };
        (0..ROWS_PER_CLASS).map(row).collect()
    };
    let fewest = (width / 6).max(3);
    let (positives, negatives) = (rows(fewest, width / 2 + 1), rows(0, fewest / 2));
    Samples { tokens, positives, negatives, monotone: true }
}
