//! What holds for any set of releases, checked on seeded random ones.

use std::collections::BTreeMap;

use layerprint_learning::learn::Learner;
use layerprint_scanner::declared::Declarations;
use layerprint_scanner::ecosystem::rulebook;
use layerprint_scanner::fingerprint::{ListedFile, Listing, Model, ModelFile, Routed};
use layerprint_scanner::inventory::{Ecosystem, Release};
use layerprint_scanner::layer::{Budget, Content, FileTree, LayerIndex};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Maps each module to its contents. Both have so few values that releases overlap.
type Modules = BTreeMap<u8, u8>;

fn modules() -> impl Strategy<Value = Modules> {
    prop::collection::btree_map(0..8u8, 1..4u8, 1..8)
}

fn files(modules: &Modules) -> impl Iterator<Item = (String, u8)> {
    let modules =
        modules.iter().map(|(module, contents)| (format!("ledger/module{module}.py"), *contents));
    modules.chain([("ledger/__init__.py".to_owned(), 9)])
}

fn learn(releases: &[Modules]) -> Model {
    let listing = |(number, modules): (usize, &Modules)| {
        let file = |(path, contents): (String, u8)| ListedFile {
            path,
            size: Some(contents.into()),
            crc32: Some(contents.into()),
        };
        Listing::new(
            rulebook(),
            Release::new(Ecosystem::Pypi, "ledger", Some(number.to_string())),
            files(modules).map(file).collect(),
        )
    };
    let folder = tempfile::tempdir().unwrap();
    let mut learner = Learner::open(rulebook(), folder.path()).unwrap();
    learner.learn(releases.iter().enumerate().map(listing).collect(), |_| {}).unwrap();
    learner.finish().unwrap();
    Model::new([ModelFile::read(folder.path()).unwrap()])
}

/// One entry for each package found: the number of its release, if the files settle it.
fn found(model: &Model, modules: &Modules, root: &str) -> Vec<Option<usize>> {
    let content = |contents: u8| Content {
        size: contents.into(),
        crc32: contents.into(),
        ..Content::default()
    };
    let files: Vec<_> = files(modules)
        .map(|(path, contents)| (format!("{root}{path}"), content(contents)))
        .collect();
    let layers =
        [LayerIndex::of_files(files.iter().map(|(path, content)| (path.as_str(), *content)))
            .unwrap()];
    let (tree, budget) = (FileTree::overlay(&layers).unwrap(), Budget::default());
    let routed = Routed::new(model, rulebook(), &tree, &budget);
    let packages = routed.confirm(&Declarations::default(), &budget).unwrap();
    packages
        .iter()
        .map(|package| package.settled()?.release.version.as_ref()?.parse().ok())
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_learned_release_gets_its_version_under_any_root_unless_another_has_its_files(
        releases in prop::collection::vec(modules(), 1..5),
        root in "([a-z]{1,6}/){0,4}",
    ) {
        let model = learn(&releases);
        for (number, modules) in releases.iter().enumerate() {
            let is_unique = releases.iter().filter(|other| *other == modules).count() == 1;
            prop_assert_eq!(found(&model, modules, &root), [is_unique.then_some(number)]);
        }
    }

    #[test]
    fn no_file_contradicts_a_version_that_is_given(releases in prop::collection::vec(modules(), 1..5), installed in modules()) {
        for number in found(&learn(&releases), &installed, "site-packages/").into_iter().flatten() {
            prop_assert!(installed.iter().all(|(module, contents)| releases[number].get(module) == Some(contents)));
        }
    }
}
