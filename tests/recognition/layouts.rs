//! Installs in which a package does not simply lie in the folder of its name.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use layerprint_scanner::inventory::{Evidence, Sbom};

use super::fixture::{NEW, OLD, SITE_PACKAGES, Tampered};
use crate::support;

fn modules(date: &str) -> PathBuf {
    support::stack("site", date).join("node_modules")
}

/// The version and evidence of each copy of a package, sorted.
fn copies(image: &Tampered, name: &str) -> Vec<String> {
    let named = image.scan().packages.into_iter().filter(|package| package.name == name);
    let mut copies: Vec<_> =
        named.map(|it| format!("{} {}", it.version.unwrap_or_default(), it.evidence)).collect();
    copies.sort();
    copies
}

#[test]
fn an_alias_is_judged_by_its_own_files_and_hides_no_other_release() {
    for alias in ["legacy-debug", "@legacy/debug"] {
        let image = Tampered::new(&modules(NEW).join("debug"), "app/node_modules/debug");
        image.add(&modules(OLD).join("debug"), &format!("app/node_modules/{alias}"));
        assert_eq!(copies(&image, "debug"), ["2.6.9 Verified", "4.4.1 Verified"]);

        image.edit(&format!("../{alias}/package.json"), |text| text.replace("2.6.9", "4.4.1"));
        assert_eq!(copies(&image, "debug"), ["2.6.9 Conflict", "4.4.1 Verified"]);

        fs::remove_file(image.folder.join("package.json")).unwrap();
        assert!(copies(&image, "debug").iter().any(|copy| copy.ends_with("Fingerprint")));
    }
}

#[test]
fn a_manifest_that_names_another_learned_package_hides_nothing() {
    let image = Tampered::new(&modules(NEW).join("etag"), "app/node_modules/etag");
    image.edit("package.json", |_| r#"{"name": "vary", "version": "9.0.0"}"#.to_owned());
    assert_eq!(copies(&image, "etag"), ["1.8.1 Fingerprint"]);
}

#[test]
fn a_copy_that_is_linked_into_many_roots_is_listed_once() {
    let flat = Tampered::new(&modules(NEW), "app/node_modules");
    let names = |sbom: Sbom| sbom.packages.into_iter().map(|it| it.name).collect::<Vec<_>>();
    let expected = names(flat.scan());

    // As pnpm does, give each package a root of its own, with links to the others beside it.
    let store = flat.folder.join(".pnpm");
    let home = |name: &str| format!("{name}@1/node_modules/{name}");
    let installed: BTreeSet<_> = expected.iter().collect();
    for name in &installed {
        fs::create_dir_all(store.join(home(name)).parent().unwrap()).unwrap();
        fs::rename(flat.folder.join(name), store.join(home(name))).unwrap();
        for other in installed.iter().filter(|&other| other != name) {
            let link = store.join(home(name)).with_file_name(other);
            symlink(format!("../../{}", home(other)), link).unwrap();
        }
    }
    assert_eq!(names(flat.scan()), expected);
    assert_eq!(names(flat.stripped().scan()), expected);
}

#[test]
fn one_install_copied_over_another_is_listed_as_the_release_that_is_left() {
    // The built-in model has learned this requests, and no werkzeug.
    for (name, versions) in [("requests", ["2.31.0", "2.32.4"]), ("werkzeug", ["2.3.8", "3.0.3"])] {
        for [under, over] in [versions, [versions[1], versions[0]]] {
            let image = Tampered::pinned(&format!("{name}=={under}"));
            image.add(&support::install(&[&format!("{name}=={over}")]).join("."), SITE_PACKAGES);
            let sbom = image.scan();
            let [only] = &sbom.packages[..] else { panic!("{:?}", sbom.packages) };
            let found = (only.version.as_deref(), only.evidence, only.claimed_version.as_deref());
            assert_eq!(found, (Some(over), Evidence::Conflict, Some(under)));
            assert_eq!(sbom.coverage.unrecognized, []);
        }
    }
}
