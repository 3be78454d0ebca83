//! The structured model as the PraxiPaaS paper describes it: Columbus tags summed over a layer, and
//! one label for each release. With monolithic routing it is the paper's DeltaSherlock baseline.

use std::collections::{BTreeMap, BTreeSet};
use std::hint::black_box;
use std::io::{self, Write};
use std::time::{Duration, Instant};

use layerprint_scanner::fingerprint::model::{Classifier, Router};
use layerprint_scanner::fingerprint::token::{Sighting, Token};
use layerprint_scanner::fingerprint::{Listing, Role, Routing, Rulebook};
use rayon::prelude::*;
use serde_json::json;

use super::{Corpus, Evaluation, Protocol, Score, role};
use crate::columbus::{Tags, tags};
use crate::learn::{self, Samples};

pub const FINGERPRINTS_PER_LABEL: usize = 24;
const FOLDS: usize = 4;
const ROUNDS: usize = 20;
/// lightgbm3 takes only dense rows, so each label reads a bounded choice of its package's tags.
const FEATURES_PER_LABEL: usize = 64;

/// The paper's model, trained for one cross-validation fold.
struct PaperModel {
    /// Each submodel's labels and classifier.
    submodels: Vec<(Vec<usize>, Classifier)>,
    router: Router,
    slowest: Duration,
}

pub fn evaluate(corpus: &Corpus, protocol: &Protocol) -> Result<Evaluation, learn::Error> {
    let fingerprints = all_fingerprints(corpus, protocol.seed);
    let folds = protocol.folds.clamp(1, FOLDS);
    let start = Instant::now();
    let models = (0..folds)
        .map(|fold| train(corpus, &fingerprints, protocol, fold))
        .collect::<Result<Vec<_>, _>>()?;
    let training = start.elapsed().div_f64(folds as f64);

    let held_out = fingerprints.par_iter().enumerate().flat_map_iter(|(label, own)| {
        let tested = own
            .iter()
            .enumerate()
            .filter_map(|(number, tags)| Some((models.get(number % FOLDS)?, tags)));
        tested.map(move |(model, tags)| (vec![label], model.predict(tags)))
    });
    let single_releases = Some(Score::of(held_out.collect::<Vec<_>>()));

    let tags_of = |labels: &[usize]| layer_tags(corpus, labels, protocol);
    let layers = corpus.test_layers(protocol).into_par_iter().flat_map_iter(|actual| {
        let tags = tags_of(&actual);
        models.iter().map(move |model| (actual.clone(), model.predict(&tags)))
    });
    let layers: Vec<_> = layers.collect();
    let names =
        |labels: &Vec<usize>| labels.iter().map(|&label| corpus.releases[label].0).collect();

    let images = corpus.timed_images(protocol);
    let start = Instant::now();
    let tokenised: Vec<_> = images.par_iter().map(|labels| tags_of(labels)).collect();
    let tokenising = start.elapsed();
    tokenised.par_iter().for_each(|tags| drop(black_box(models[0].predict(tags))));
    let recognition = start.elapsed();
    Ok(Evaluation {
        submodels: models[0].submodels.len(),
        training,
        slowest_training: models.iter().map(|model| model.slowest).max().unwrap_or_default(),
        single_releases,
        names: Score::of(
            layers.iter().map(|(actual, predicted)| (names(actual), names(predicted))),
        ),
        releases: Score::of(layers),
        inference: recognition.saturating_sub(tokenising),
        recognition,
        ..Evaluation::default()
    })
}

/// Writes JSON Lines of `labels` and `tags`, so that other classifiers get the same input: each
/// fingerprint with its `fold`, and then the test layers, which have none.
pub fn write_fingerprints(
    corpus: &Corpus,
    protocol: &Protocol,
    out: &mut dyn Write,
) -> io::Result<()> {
    for (label, own) in all_fingerprints(corpus, protocol.seed).iter().enumerate() {
        for (number, tags) in own.iter().enumerate() {
            writeln!(out, "{}", json!({"labels": [label], "fold": number % FOLDS, "tags": tags}))?;
        }
    }
    corpus.test_layers(protocol).iter().try_for_each(|labels| {
        writeln!(out, "{}", json!({"labels": labels, "tags": layer_tags(corpus, labels, protocol)}))
    })
}

fn layer_tags(corpus: &Corpus, labels: &[usize], protocol: &Protocol) -> Tags {
    tags(corpus.install(labels, protocol.strip_metadata).iter().map(|(path, _)| path.as_str()))
}

fn all_fingerprints(corpus: &Corpus, seed: u64) -> Vec<Vec<Tags>> {
    let of_label = |label| {
        let mut random = fastrand::Rng::with_seed(seed ^ label as u64);
        let installed = corpus.install(&[label], false);
        let paths: Vec<_> = installed.iter().map(|(path, _)| path.as_str()).collect();
        (0..FINGERPRINTS_PER_LABEL)
            .map(|_| fingerprint(corpus.rules, &corpus.releases[label].1, &paths, &mut random))
            .collect()
    };
    (0..corpus.releases.len()).into_par_iter().map(of_label).collect()
}

/// The paper installs each release into 24 base images. A listing is one install, so this varies
/// what bases vary: which compiler makes its bytecode, if any, and whether tests and docs are kept.
fn fingerprint(
    rules: Rulebook,
    listing: &Listing,
    paths: &[&str],
    random: &mut fastrand::Rng,
) -> Tags {
    let compiler = random.bool().then(|| random.u8(8..14));
    let is_pruned = random.u8(..4) == 0;
    let kept = paths
        .iter()
        .zip(&listing.files)
        .filter(|(_, file)| !is_pruned || role(rules, listing, file) != Role::Optional);
    let kept: Vec<_> = kept.map(|(path, _)| *path).collect();
    let compile =
        |path: &&str| rules.bytecodes().find_map(|bytecode| bytecode.example_path(path, compiler?));
    let bytecode: Vec<_> = kept.iter().filter_map(compile).collect();
    tags(kept.into_iter().chain(bytecode.iter().map(String::as_str)))
}

fn train(
    corpus: &Corpus,
    fingerprints: &[Vec<Tags>],
    protocol: &Protocol,
    fold: usize,
) -> Result<PaperModel, learn::Error> {
    let rows = |label: usize| {
        let numbered = fingerprints[label].iter().enumerate();
        numbered.filter(move |(number, _)| number % FOLDS != fold).map(|(_, tags)| tags)
    };
    let labels_of = |package| {
        let first = corpus.releases.partition_point(|&(other, _)| other < package);
        first..corpus.releases.partition_point(|&(other, _)| other <= package)
    };
    let vocabulary = |package| -> BTreeSet<u64> {
        labels_of(package).flat_map(rows).flatten().map(|&(tag, _)| tag).collect()
    };
    let vocabularies: Vec<_> = (0..corpus.packages.len()).into_par_iter().map(vocabulary).collect();
    let duplicates = learn::duplicate_tokens(
        vocabularies.iter().flatten().copied(),
        protocol.settings.duplicate_limit,
    );

    let numbers: BTreeMap<_, _> = corpus.packages.keys().zip(0..).collect();
    let train_submodel = |packages: Vec<usize>| {
        let start = Instant::now();
        let labels: Vec<_> = packages.iter().copied().flat_map(labels_of).collect();
        let mut holders = BTreeMap::<u64, usize>::new();
        for &tag in packages.iter().flat_map(|&package| &vocabularies[package]) {
            *holders.entry(tag).or_default() += 1;
        }
        let train_label = |&label: &usize| {
            let package = corpus.releases[label].0;
            let usable = vocabularies[package]
                .iter()
                .copied()
                .filter(|tag| duplicates.binary_search(tag).is_err());
            let releases: Vec<Vec<_>> =
                labels_of(package).map(|label| rows(label).collect()).collect();
            let tokens = choose_features(usable, &releases, &holders);
            let encode = |tags: &Tags| tokens.iter().map(|token| count(tags, token.hash)).collect();
            let others =
                labels.iter().filter(|&&other| other != label).flat_map(|&other| rows(other));
            // A submodel of one package has seen no other software, so empty layers stand for it.
            let empty = std::iter::repeat_n(vec![0; tokens.len()], FINGERPRINTS_PER_LABEL);
            let negatives = others.map(encode).chain(empty).collect();
            let positives = rows(label).map(encode).collect();
            let samples = Samples { tokens, positives, negatives, monotone: false };
            Ok((learn::grow_forest(&samples, ROUNDS)?, samples.tokens))
        };
        let mut classifier = Classifier::default();
        // A submodel that is trained alone may use every core. Among many, that would blur its time.
        let chunk = if protocol.settings.routing == Routing::Monolithic { 1 } else { usize::MAX };
        let forests = labels.par_iter().with_min_len(chunk).map(train_label);
        for (forest, tokens) in forests.collect::<Result<Vec<_>, learn::Error>>()? {
            classifier.push(forest, &tokens);
        }
        Ok(((labels, classifier), start.elapsed()))
    };
    let groups = learn::assign(&corpus.packages.iter().collect::<Vec<_>>(), protocol.settings);
    let groups =
        groups.into_par_iter().map(|group| group.iter().map(|(key, _)| numbers[key]).collect());
    let (submodels, times): (Vec<_>, Vec<_>) =
        groups.map(train_submodel).collect::<Result<_, learn::Error>>()?;
    let router = Router::new(submodels.iter().map(|(_, classifier)| classifier.tokens.as_slice()));
    Ok(PaperModel { submodels, router, slowest: times.into_iter().max().unwrap_or_default() })
}

/// Chooses the tags that the fewest of the submodel's packages have. Half are tags that every
/// release of the package has, and half are tags that tell its releases apart.
fn choose_features(
    usable: impl Iterator<Item = u64>,
    releases: &[Vec<&Tags>],
    holders: &BTreeMap<u64, usize>,
) -> Vec<Token> {
    let always_has = |rows: &Vec<&Tags>, tag| rows.iter().all(|tags| count(tags, tag) > 0);
    let mut stable: Vec<_> =
        usable.filter(|&tag| releases.iter().any(|rows| always_has(rows, tag))).collect();
    stable.sort_by_key(|tag| holders[tag]);
    let (shared, distinguishing): (Vec<_>, Vec<_>) =
        stable.into_iter().partition(|&tag| releases.iter().all(|rows| always_has(rows, tag)));
    let chosen = [distinguishing, shared]
        .into_iter()
        .flat_map(|tags| tags.into_iter().take(FEATURES_PER_LABEL / 2));
    chosen.map(|hash| Token { hash, depth: Token::ANYWHERE }).collect()
}

fn count(tags: &Tags, tag: u64) -> u16 {
    tags.binary_search_by_key(&tag, |&(tag, _)| tag).map_or(0, |position| tags[position].1)
}

impl PaperModel {
    fn predict(&self, tags: &Tags) -> Vec<usize> {
        let sightings = tags.iter().map(|&(hash, count)| Sighting { hash, place: (), count });
        let (proposals, _) = self.router.propose(
            sightings,
            |(), _| Some(()),
            |number| &self.submodels[number].1.forests,
        );
        proposals
            .iter()
            .map(|proposal| self.submodels[proposal.submodel].0[proposal.label])
            .collect()
    }
}
