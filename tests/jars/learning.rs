//! What `learn image` teaches of jars, with made-up classes.

use super::fixtures::{Files, Learned, file, jar, layer, libraries, pom};
use crate::support::{TestImage, package};

/// Forty classes in ten folders below `home`. Each has `code` in it.
fn library(home: &str, code: &str) -> Files {
    let class = |n| (format!("{home}/part{}/Thing{n}.class", n % 10), format!("{code}{n}").into());
    (0..40).map(class).collect()
}

/// A model that knows `com.acme:parser` in three releases, of which two have the same classes.
fn model() -> Learned {
    let releases = [("1.0", "old"), ("2.0", "new"), ("2.1", "new")];
    let image = releases.iter().fold(layer(), |image, (version, code)| {
        let parser = jar(&[&pom("parser", version), &library("com/acme/parser", code)]);
        image.file(&format!("parser-{version}.jar"), parser)
    });
    Learned::from(&TestImage::new([image]).reference())
}

#[test]
fn a_version_is_given_only_if_one_learned_release_has_exactly_the_classes() {
    let model = model();
    for (code, expected, closest) in
        [("old", "parser 1.0", 0), ("new", "parser ?", 3), ("unlearned", "parser ?", 3)]
    {
        let sbom = model.scan(layer().file("a.jar", jar(&[&library("com/acme/parser", code)])));
        assert_eq!(libraries(&sbom), [expected]);
        assert_eq!(package(&sbom, "com.acme:parser").closest_versions.len(), closest);
    }
}

#[test]
fn a_library_is_found_under_any_prefix_and_in_any_order() {
    let (model, mut random) = (model(), fastrand::Rng::with_seed(1));
    for _ in 0..5 {
        let word = |_| (0..6).map(|_| random.lowercase()).collect::<String>();
        let home = (0..4).map(word).collect::<Vec<_>>()[random.usize(..3)..].join("/");
        let mut classes = library(&home, "rewritten");
        random.shuffle(&mut classes);
        let app = jar(&[&pom("app", "1"), &file("org/shop/Main.class", ""), &classes]);
        assert_eq!(libraries(&model.scan(layer().file("app.jar", app))), ["app 1", "parser ?"]);
    }
}

#[test]
fn a_fork_a_successor_and_a_few_namesakes_are_not_the_library() {
    let model = model();
    let few = library("com/acme/parser", "old")[..10].to_vec();
    let main = file("org/shop/Main.class", "");
    for parts in [
        [&library("com/acme/parser", "forked"), &Files::new()],
        [&library("com/acme/parser2", "next"), &main],
        [&few, &main],
    ] {
        let other = jar(&[&pom("other", "1"), parts[0], parts[1]]);
        assert_eq!(libraries(&model.scan(layer().file("other.jar", other))), ["other 1"]);
    }
}

#[test]
fn a_fat_jar_teaches_only_its_own_classes() {
    let merged = library("org/other/lib", "code");
    let fat = jar(&[&pom("app", "1"), &pom("lib", "2"), &file("com/acme/Main.class", ""), &merged]);
    let model = Learned::from(&TestImage::new([layer().file("app-1.jar", fat)]).reference());
    assert_eq!(libraries(&model.scan(layer().file("a.jar", jar(&[&merged])))), [""; 0]);
}

#[test]
fn a_library_that_was_learned_once_may_have_unlearned_twins() {
    let generated = (0..400).map(|n| (format!("com/acme/parser/Record{n}.class"), "made".into()));
    let classes: Files = library("com/acme/parser", "code").into_iter().chain(generated).collect();
    let image = layer().file("parser-1.0.jar", jar(&[&pom("parser", "1.0"), &classes]));
    let model = Learned::from(&TestImage::new([image]).reference());
    let sbom = model.scan(layer().file("a.jar", jar(&[&classes])));
    assert_eq!(libraries(&sbom), ["parser ?"]);
    assert_eq!(sbom.packages[0].closest_versions, ["1.0"]);
    let named = model.scan(layer().file("parser-1.1.jar", jar(&[&classes])));
    assert_eq!(libraries(&named), ["parser 1.1"]);
}
