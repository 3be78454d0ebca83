//! What the built-in model makes of real libraries.

use layerprint_scanner::inventory::{Evidence, Sbom};

use super::fixtures::{classes, file, folder, jar, layer, libraries, pom};
use crate::support::{LayerBuilder, TestImage, package, scan};

const LOG4J: &str = "org.apache.logging.log4j:log4j-core";

fn scan_layer(layer: LayerBuilder) -> Sbom {
    scan(&TestImage::from_blobs([layer.tar()]).reference(), &[])
}

#[test]
fn a_jar_with_nothing_but_classes_is_named_by_them() {
    let sbom = scan_layer(layer().file("lib/a.jar", jar(&[&classes("log4j-core.jar")])));
    let [log4j] = &sbom.packages[..] else { panic!("{:?}", sbom.packages) };
    assert_eq!(log4j.purl, "pkg:maven/org.apache.logging.log4j/log4j-core@2.19.0");
    assert_eq!((log4j.evidence, log4j.guessed), (Evidence::Fingerprint, false));
}

#[test]
fn libraries_that_were_merged_into_a_nested_jar_are_its_children() {
    let (api, core) = (classes("log4j-api.jar"), classes("log4j-core.jar"));
    let app = jar(&[&pom("app", "1.0"), &file("com/acme/Main.class", ""), &api, &core]);
    let war = jar(&[&vec![("WEB-INF/lib/app.jar".to_owned(), app)]]);
    let sbom = scan_layer(layer().file("shop.war", war));
    assert_eq!(libraries(&sbom), ["app 1.0", "log4j-api ?", "log4j-core 2.19.0"]);
    let (app, log4j) = (package(&sbom, "com.acme:app"), package(&sbom, LOG4J));
    assert_eq!((log4j.parent.as_ref(), &log4j.location), (Some(&app.id), &app.location));
}

#[test]
fn relocated_libraries_are_named_without_a_version() {
    let sbom = scan(&format!("dir:{}", folder("relocated").display()), &[]);
    assert_eq!(libraries(&sbom), ["log4j-core ?", "tomcat-jasper ?"]);
    assert!(package(&sbom, LOG4J).closest_versions.contains(&"2.19.0".to_owned()));
}

#[test]
fn one_changed_or_missing_class_takes_the_version_away() {
    let whole = classes("log4j-core.jar");
    let lookup = whole.iter().position(|(path, _)| path.ends_with("/JndiLookup.class")).unwrap();
    let (mut changed, mut pruned) = (whole.clone(), whole);
    changed[lookup].1[100] ^= 1;
    pruned.remove(lookup);
    for classes in [changed, pruned] {
        assert_eq!(
            libraries(&scan_layer(layer().file("a.jar", jar(&[&classes])))),
            ["log4j-core ?"]
        );
    }
}

#[test]
fn each_unpacked_copy_is_named_once_whether_or_not_it_kept_its_pom() {
    let core = classes("log4j-core.jar");
    let unpack = |image, home| {
        core.iter().fold(image, |image: LayerBuilder, (path, bytes)| {
            image.file(&format!("{home}/{path}"), bytes)
        })
    };
    let properties = "groupId=org.apache.logging.log4j\nartifactId=log4j-core\nversion=2.19.0\n";
    let image = ["a/classes", "b"].into_iter().fold(layer(), unpack);
    let sbom = scan_layer(image.file("b/META-INF/maven/g/log4j-core/pom.properties", properties));
    let found: Vec<_> =
        sbom.packages.iter().map(|it| (it.location.as_str(), it.evidence)).collect();
    assert_eq!(libraries(&sbom), ["log4j-core 2.19.0"; 2]);
    assert_eq!(found[0], ("/a/classes/org/apache/logging/log4j/core", Evidence::Fingerprint));
    assert_eq!(found[1].1, Evidence::Declared);
}

#[test]
fn intact_jars_gain_no_package() {
    let sbom = scan(&format!("dir:{}", folder("debian").display()), &[]);
    let added = sbom.packages.iter().filter(|package| package.evidence != Evidence::Declared);
    assert!(sbom.packages.len() > 30);
    assert_eq!(added.map(|package| &package.purl).collect::<Vec<_>>(), [""; 0]);
}
