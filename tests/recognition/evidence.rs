//! Which evidence a package with metadata gets.

use layerprint_scanner::inventory::Evidence;

use super::fixture::{NEW, OLD, SITE_PACKAGES, Tampered, pins, top_level};
use crate::support::{self, layerprint, package, run};

#[test]
fn an_intact_install_is_verified_and_wholly_accounted_for() {
    let sbom = Tampered::stack("api", NEW).scan();
    let doubted = sbom
        .packages
        .iter()
        .filter(|package| package.parent.is_none() && package.evidence != Evidence::Verified);
    assert_eq!(doubted.map(|package| &package.name).collect::<Vec<_>>(), [""; 0]);
    assert_eq!(sbom.coverage.unrecognized, []);
    assert!(sbom.coverage.unaccounted_files * 100 < sbom.coverage.files);
}

#[test]
fn an_intact_release_that_was_never_learned_is_declared() {
    for (pin, name) in [("werkzeug==3.0.3", "Werkzeug"), ("vine==1.2.0", "vine")] {
        assert_eq!(package(&Tampered::pinned(pin).scan(), name).evidence, Evidence::Declared);
    }
}

#[test]
fn newer_metadata_over_older_files_gives_the_older_release_and_the_claim() {
    let sbom = Tampered::stack("api", OLD).with_metadata_of(&support::stack("api", NEW)).scan();
    let (installed, claimed, found) = (pins("api", OLD), pins("api", NEW), top_level(&sbom));
    for (name, version) in &installed {
        assert_eq!(found[name].as_ref(), Some(version), "{name}");
    }
    let fastapi = package(&sbom, "fastapi");
    assert_eq!(
        (fastapi.evidence, fastapi.claimed_version.as_ref()),
        (Evidence::Conflict, Some(&claimed["fastapi"]))
    );
    assert_eq!(fastapi.purl, format!("pkg:pypi/fastapi@{}", installed["fastapi"]));
}

#[test]
fn a_version_edited_to_one_that_never_existed_is_a_conflict() {
    let install = Tampered::pinned("vine==5.0.0");
    install.edit("vine-5.0.0.dist-info/METADATA", |text| {
        text.replace("\nVersion: 5.0.0", "\nVersion: 99.0")
    });
    let sbom = install.scan();
    let vine = package(&sbom, "vine");
    assert_eq!(
        (vine.evidence, vine.version.as_deref(), vine.claimed_version.as_deref()),
        (Evidence::Conflict, Some("5.0.0"), Some("99.0"))
    );
}

#[test]
fn an_edit_that_keeps_the_size_is_caught_by_the_model() {
    let install = Tampered::pinned("vine==5.0.0");
    install.edit("vine/utils.py", |text| text.replacen("import", "IMPORT", 1));
    let sbom = install.scan();
    let vine = package(&sbom, "vine");
    assert_eq!(vine.evidence, Evidence::Modified);
    assert_eq!(vine.modified_files, [format!("/{SITE_PACKAGES}/vine/utils.py")]);
}

#[test]
fn an_edit_to_an_unlearned_package_is_caught_by_its_own_record() {
    let install = Tampered::pinned("werkzeug==3.0.3");
    install.edit("werkzeug/security.py", |text| text + "# patched\n");
    assert_eq!(package(&install.scan(), "Werkzeug").evidence, Evidence::Modified);
}

#[test]
fn missing_files_contradict_nothing() {
    let sbom = Tampered::pinned("vine==5.0.0").without(|name| name == "funtools.py").scan();
    assert_eq!(package(&sbom, "vine").evidence, Evidence::Verified);
}

#[test]
fn rewritten_copies_in_pip_raise_no_alarm() {
    let sbom = Tampered::stack("tools", NEW).scan();
    assert_eq!(package(&sbom, "requests").parent.as_ref(), Some(&package(&sbom, "pip").id));
    assert_eq!(sbom.count(Evidence::Conflict) + sbom.count(Evidence::Modified), 0);
}

#[test]
fn an_npm_package_outside_node_modules_is_listed_once() {
    let lodash = support::stack("site", NEW).join("node_modules/lodash");
    let sbom = Tampered::new(&lodash, "usr/share/nodejs/lodash").scan();
    assert_eq!(package(&sbom, "lodash").evidence, Evidence::Verified);
}

#[test]
fn copies_inside_a_declared_package_do_not_fail_the_fingerprint_gate() {
    let gate = |install: &Tampered| {
        let flags = ["--no-cache", "--fail-on", "fingerprint"];
        run(layerprint().args(["scan", &install.reference()]).args(flags)).code
    };
    let install = Tampered::stack("tools", NEW).without(|name| name == "vendor.txt");
    assert_eq!(gate(&install), Some(0));
    assert_eq!(gate(&install.stripped()), Some(3));
}

#[test]
fn an_unlearned_package_relabelled_as_a_newer_one_is_given_away_by_its_record() {
    let install = Tampered::pinned("werkzeug==3.0.3");
    let metadata = "werkzeug-3.0.3.dist-info/METADATA";
    install.edit(metadata, |text| text.replace("\nVersion: 3.0.3", "\nVersion: 3.1.3"));
    let sbom = install.scan();
    let found = package(&sbom, "Werkzeug");
    assert_eq!(
        (found.evidence, found.purl.as_str()),
        (Evidence::Conflict, "pkg:pypi/werkzeug@3.0.3")
    );
    assert_eq!(found.claimed_version.as_deref(), Some("3.1.3"));
}

#[test]
fn a_release_learned_only_from_pips_rewritten_copy_raises_no_alarm_when_installed_itself() {
    assert_eq!(
        package(&Tampered::pinned("urllib3==1.26.17").scan(), "urllib3").evidence,
        Evidence::Declared
    );
}
