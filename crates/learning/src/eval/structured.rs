//! Evaluates the model that scans use, with the metadata readers left out.

use std::collections::HashMap;
use std::hint::black_box;
use std::time::Instant;

use layerprint_scanner::declared::Declarations;
use layerprint_scanner::fingerprint::listing::package_key;
use layerprint_scanner::fingerprint::recognize::{Routed, propose};
use layerprint_scanner::fingerprint::{Model, token};
use layerprint_scanner::layer::{Budget, FileTree, LayerIndex};
use rayon::prelude::*;

use super::{Corpus, Evaluation, Protocol, Score};
use crate::learn::{self, Packages, Proposer};

pub fn evaluate(
    corpus: &Corpus,
    protocol: &Protocol,
    proposer: Proposer,
) -> Result<Evaluation, learn::Error> {
    let paths = protocol.paths_only.then(|| without_contents(&corpus.packages));
    let start = Instant::now();
    let (file, slowest_training) = learn::train_all(
        corpus.rules,
        paths.as_ref().unwrap_or(&corpus.packages),
        protocol.settings,
        proposer,
    )?;
    let mut evaluation = Evaluation {
        submodels: file.submodels.len(),
        training: start.elapsed(),
        slowest_training,
        ..Evaluation::default()
    };
    let (model, rules, nothing) = (Model::new([file]), corpus.rules, Declarations::default());
    let recognize = |tree: &FileTree<'_>| {
        let budget = Budget::default();
        Routed::new(&model, rules, tree, &budget).confirm(&nothing, &budget)
    };

    // Two distributions may ship one version of a package, and either label is then right.
    let mut labels = HashMap::new();
    let mut label_of = Vec::new();
    for (label, (_, listing)) in corpus.releases.iter().enumerate() {
        let identity = (package_key(&listing.release), listing.release.version.as_deref());
        label_of.push(*labels.entry(identity).or_insert(label));
    }
    let packages: HashMap<_, _> = corpus.packages.keys().zip(0..).collect();

    let run = |actual: Vec<usize>| {
        let layer = index(corpus, &actual, protocol)?;
        let tree = FileTree::overlay(&layer)?;
        let mut found = recognize(&tree)?;
        // Packages that a release vendors are not among the layer's labels.
        found.retain(|package| {
            tree.node(package.root).path()
                == rules.of(package.best().release.ecosystem).example_root()
        });
        let names = found.iter().map(|package| packages[&package_key(&package.best().release)]);
        let settled = found.iter().filter_map(|package| Some(&package.settled()?.release));
        let releases =
            settled.map(|release| labels[&(package_key(release), release.version.as_deref())]);
        let actual_names = actual.iter().map(|&label| corpus.releases[label].0).collect();
        let actual_releases = actual.iter().map(|&label| label_of[label]).collect();
        Ok(((actual_releases, releases.collect()), (actual_names, names.collect())))
    };
    let (releases, names): (Vec<_>, Vec<_>) = corpus
        .test_layers(protocol)
        .into_par_iter()
        .map(run)
        .collect::<Result<_, learn::Error>>()?;
    (evaluation.releases, evaluation.names) = (Score::of(releases), Score::of(names));

    let images = corpus
        .timed_images(protocol)
        .into_par_iter()
        .map(|labels| index(corpus, &labels, protocol));
    let images = images.collect::<Result<Vec<_>, _>>()?;
    let trees =
        images.iter().map(|layer| FileTree::overlay(layer)).collect::<Result<Vec<_>, _>>()?;
    let tokenised: Vec<_> = trees
        .iter()
        .map(|tree| (tree, token::sightings(rules, tree).collect::<Vec<_>>()))
        .collect();
    let start = Instant::now();
    tokenised
        .par_iter()
        .for_each(|(tree, tokens)| drop(black_box(propose(&model, tree, tokens.iter().copied()))));
    evaluation.inference = start.elapsed();
    let start = Instant::now();
    trees.par_iter().for_each(|tree| drop(black_box(recognize(tree))));
    evaluation.recognition = start.elapsed();
    Ok(evaluation)
}

fn index(
    corpus: &Corpus,
    labels: &[usize],
    protocol: &Protocol,
) -> Result<[LayerIndex; 1], learn::Error> {
    let files = corpus.install(labels, protocol.strip_metadata);
    Ok([LayerIndex::of_files(files.iter().map(|(path, content)| (path.as_str(), *content)))?])
}

fn without_contents(packages: &Packages) -> Packages {
    learn::group(packages.values().flatten().cloned().map(|mut listing| {
        for file in &mut listing.files {
            (file.size, file.crc32) = (None, None);
        }
        listing
    }))
}
