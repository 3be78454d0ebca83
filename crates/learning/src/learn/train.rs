//! Makes a submodel from its packages' listings.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use layerprint_scanner::fingerprint::listing::{Listing, PackageKey};
use layerprint_scanner::fingerprint::model::{Classifier, Forest, ModelFile, Settings, Submodel};
use layerprint_scanner::fingerprint::token::Token;
use layerprint_scanner::fingerprint::{Role, Rulebook};
use rayon::prelude::*;

use super::boost::{Samples, grow_forest};
use super::{Error, Packages, clusters};

/// Half of this many tokens still identify a package, and the routing table stays small.
const TOKENS_PER_RELEASE: usize = 16;
const FINGERPRINTS_PER_RELEASE: usize = 24;
/// These numbers of boosting rounds are tried in turn until the training rows are separated.
const ROUNDS: [usize; 5] = [8, 24, 24, 64, 256];
/// Log-odds nearer to zero than this count as undecided.
const MIN_CONFIDENT_LOG_ODDS: f32 = 1.0;

/// How a submodel decides that a package may be installed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Proposer {
    Trained,
    /// Any one of the package's paths is enough. This baseline measures what LightGBM adds.
    Lookup,
}

/// Returns the model, and the training time of its slowest submodel.
pub fn train_all(
    rules: Rulebook,
    packages: &Packages,
    settings: Settings,
    proposer: Proposer,
) -> Result<(ModelFile, Duration), Error> {
    let hashes = |listings: &Vec<Listing>| -> BTreeSet<_> {
        listings
            .iter()
            .flat_map(|listing| essential_tokens(rules, listing))
            .map(|(_, token)| token.hash)
            .collect()
    };
    let duplicate_tokens =
        clusters::duplicate_tokens(packages.values().flat_map(hashes), settings.duplicate_limit);
    let groups = clusters::assign(&packages.iter().collect::<Vec<_>>(), settings);
    let timed = groups.par_iter().map(|group| {
        let group: Vec<_> =
            group.iter().map(|&(key, listings)| (key, listings.as_slice())).collect();
        let start = Instant::now();
        Ok((train(rules, &group, &duplicate_tokens, proposer)?, start.elapsed()))
    });
    let (submodels, durations): (Vec<_>, Vec<_>) = timed.collect::<Result<_, Error>>()?;
    let slowest = durations.into_iter().max().unwrap_or_default();
    Ok((ModelFile { settings, duplicate_tokens, submodels, profiles: Vec::new() }, slowest))
}

/// Depends on nothing but its arguments, so that the same listings give the same bytes.
pub fn train(
    rules: Rulebook,
    packages: &[(&PackageKey, &[Listing])],
    duplicates: &[u64],
    proposer: Proposer,
) -> Result<Submodel, Error> {
    let limit = if proposer == Proposer::Trained { TOKENS_PER_RELEASE } else { usize::MAX };
    let token_sets = |listings: &[Listing]| -> BTreeSet<_> {
        let sets = listings.iter().map(|listing| chosen_tokens(rules, listing, duplicates, limit));
        sets.filter(|set| !set.is_empty()).collect()
    };
    let token_sets: Vec<_> = packages.iter().map(|(_, listings)| token_sets(listings)).collect();

    let mut classifier = Classifier::default();
    for (label, own) in token_sets.iter().enumerate() {
        let tokens: Vec<_> =
            own.iter().flatten().copied().collect::<BTreeSet<_>>().into_iter().collect();
        if proposer == Proposer::Lookup {
            classifier.push(Forest::any_of((0..).take(tokens.len())), &tokens);
            continue;
        }
        let rivals = token_sets.iter().enumerate().filter(|&(other, _)| other != label);
        let mut samples = samples(tokens, own, rivals.flat_map(|(_, sets)| sets));
        let forest = separate(&mut samples)?
            .ok_or_else(|| Error::NotSeparated(packages[label].0.1.clone()))?;
        classifier.push(forest, &samples.tokens);
    }
    Ok(Submodel::new(rules, packages, classifier))
}

/// Returns a forest that classifies every training row correctly, or `None`. The check is needed
/// because LightGBM can silently learn nothing.
pub fn separate(samples: &mut Samples) -> Result<Option<Forest>, Error> {
    for rounds in ROUNDS {
        let forest = grow_forest(samples, rounds)?;
        if samples.are_separated_by(&forest) {
            return Ok(Some(forest));
        }
        // A false positive only costs a comparison, so the hardest negatives are dropped.
        if rounds > ROUNDS[0] {
            let hardest = samples
                .negatives
                .iter_mut()
                .filter(|row| forest.log_odds(row) > -MIN_CONFIDENT_LOG_ODDS);
            hardest.for_each(|row| row.fill(0));
        }
    }
    Ok(None)
}

/// Returns the tokens of the files that no pruning removes, each with its path's depth. Bytecode
/// and other builds have the same tokens, and a token does not depend on where the root is.
fn essential_tokens(rules: Rulebook, listing: &Listing) -> impl Iterator<Item = (usize, Token)> {
    let ecosystem = listing.release.ecosystem;
    let tiers: Vec<_> = listing
        .files
        .iter()
        .map(|file| Role::of(rules, ecosystem, &file.path, file.size).tier())
        .collect();
    let essential = tiers.iter().copied().min();
    let files = listing.files.iter().zip(tiers).filter(move |&(_, tier)| Some(tier) == essential);
    files.map(move |(file, _)| {
        (file.path.matches('/').count(), Token::of_path(rules, &file.path, !ecosystem.is_os()))
    })
}

/// Chooses the shallowest tokens, since those carry the package's name and outlast its releases.
fn chosen_tokens(
    rules: Rulebook,
    listing: &Listing,
    duplicates: &[u64],
    limit: usize,
) -> BTreeSet<Token> {
    let usable = essential_tokens(rules, listing)
        .filter(|(_, token)| duplicates.binary_search(&token.hash).is_err());
    usable.collect::<BTreeSet<_>>().into_iter().take(limit).map(|(_, token)| token).collect()
}

/// Positives keep at least half of a release's tokens, as a pruned install or another release
/// would. Negatives have the few tokens that other software has by chance, or are the submodel's
/// other packages.
fn samples<'a>(
    tokens: Vec<Token>,
    own: &BTreeSet<BTreeSet<Token>>,
    rivals: impl Iterator<Item = &'a BTreeSet<Token>>,
) -> Samples {
    let row = |present: &[Token]| -> Vec<u16> {
        tokens.iter().map(|token| present.contains(token).into()).collect()
    };
    let mut random = fastrand::Rng::with_seed(0);
    let (mut positives, mut negatives) = (Vec::new(), Vec::new());
    for set in own {
        let mut set: Vec<_> = set.iter().copied().collect();
        positives.push(row(&set));
        negatives.push(row(&[]));
        for _ in 1..FINGERPRINTS_PER_RELEASE {
            random.shuffle(&mut set);
            positives.push(row(&set[..random.usize(set.len().div_ceil(2)..=set.len())]));
            negatives.push(row(&set[..random.usize(..=set.len() / 4)]));
        }
    }
    let rivals = rivals.map(|set| row(&set.iter().copied().collect::<Vec<_>>()));
    negatives.extend(rivals.filter(|row| row.contains(&1)));

    // A negative that has every token of a positive is dropped. The package is then proposed, and
    // the comparison with its listings decides.
    let covers =
        |negative: &[u16], positive: &[u16]| negative.iter().zip(positive).all(|(n, p)| n >= p);
    for negative in &mut negatives {
        if positives.iter().any(|positive| covers(negative, positive)) {
            negative.fill(0);
        }
    }
    Samples { tokens, positives, negatives, monotone: true }
}
