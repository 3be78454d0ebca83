//! Ranges of versions from the classes of jars that are no learned build.

use super::fixtures::{Files, Learned, file, jar, layer, pom};
use crate::support::{TestImage, package};

/// Each release drops the Java package `old` of the one before, and adds a `new` one for good.
fn parser(release: usize, home: &str, code: &str) -> Files {
    let lasting = (0..20).map(|number| format!("core/Thing{number}"));
    let added = (1..=release).map(|number| format!("new{number}/Added{number}"));
    let classes = lasting.chain(added).chain([format!("old{release}/Passing{release}")]);
    classes.map(|class| (format!("{home}/{class}.class"), code.into())).collect()
}

fn range_of_shaded(release: usize, learned_folder: &str) -> String {
    let image = (1..=3).fold(layer(), |image, learned| {
        let classes = parser(learned, "com/acme/parser", "code");
        let built = jar(&[&pom("parser", &format!("{learned}.0")), &classes]);
        image.file(&format!("{learned_folder}/parser-{learned}.0.jar"), built)
    });
    let model = Learned::from(&TestImage::new([image]).reference());
    let shaded = parser(release, "org/shop/shaded/parser", "rewritten");
    let app = jar(&[&pom("app", "1"), &file("org/shop/Main.class", ""), &shaded]);
    let sbom = model.scan(layer().file("app.jar", app));
    package(&sbom, "com.acme:parser").version_or_range().unwrap_or_default().into_owned()
}

#[test]
fn a_relocated_library_is_bounded_by_the_classes_that_releases_added_and_dropped() {
    let ranges = [1, 2, 4].map(|release| range_of_shaded(release, "opt"));
    assert_eq!(ranges, ["<2.0", ">=1.0,<3.0", ">=2.0"]);
}

#[test]
fn what_a_distributions_build_lacks_bounds_nothing() {
    assert_eq!(range_of_shaded(2, "usr/share/java"), "");
}

#[test]
fn a_small_library_may_have_been_released_again_unchanged_and_so_gets_only_a_range() {
    let classes = |code| parser(0, "com/acme/parser", code);
    let image = [("1.0", "old"), ("2.0", "new")].iter().fold(layer(), |image, (version, code)| {
        image
            .file(&format!("parser-{version}.jar"), jar(&[&pom("parser", version), &classes(code)]))
    });
    let model = Learned::from(&TestImage::new([image]).reference());
    let sbom = model.scan(layer().file("a.jar", jar(&[&classes("old")])));
    assert_eq!(package(&sbom, "com.acme:parser").version_or_range().unwrap(), "<2.0");
}

#[test]
fn classes_that_moved_to_another_library_in_the_jar_prove_no_upper_bound() {
    let (old, new) = (parser(1, "com/acme/parser", "code"), parser(2, "com/acme/parser", "code"));
    let moved: Files = (0..20)
        .map(|number| (format!("com/acme/parser/api/Moved{number}.class"), "code".into()))
        .collect();
    let image = layer()
        .file("parser-1.0.jar", jar(&[&pom("parser", "1.0"), &old, &moved]))
        .file("parser-2.0.jar", jar(&[&pom("parser", "2.0"), &new]))
        .file("parser-api-2.0.jar", jar(&[&pom("parser-api", "2.0"), &moved]));
    let model = Learned::from(&TestImage::new([image]).reference());
    let rebuilt: Files = moved.into_iter().map(|(path, _)| (path, "later".into())).collect();
    let later = parser(3, "com/acme/parser", "later");
    let app = jar(&[&pom("app", "1"), &file("org/shop/Main.class", ""), &later, &rebuilt]);
    let sbom = model.scan(layer().file("app.jar", app));
    assert_eq!(package(&sbom, "com.acme:parser").version_or_range().unwrap(), ">=1.0");
}
