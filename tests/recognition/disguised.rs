//! The built-in model, on real installs without their metadata.

use std::path::Path;
use std::process::Command;

use layerprint_scanner::advisory::has_uncertain_version;
use layerprint_scanner::inventory::{Ecosystem, Evidence, Sbom};

use super::fixture::{NEW, OLD, SITE_PACKAGES, Tampered, Workshop, pins, top_level};
use crate::support::{self, package, run};

/// Asserts that exactly the pinned packages are found, and that no version is wrong. Returns the
/// share of them that have a version.
#[track_caller]
fn share_with_versions(sbom: &Sbom, stack: &str, date: &str) -> f64 {
    let (pins, found) = (pins(stack, date), top_level(sbom));
    assert_eq!(found.keys().collect::<Vec<_>>(), pins.keys().collect::<Vec<_>>());
    let versions: Vec<_> =
        found.iter().filter_map(|(name, version)| Some((name, version.as_ref()?))).collect();
    for &(name, version) in &versions {
        assert_eq!(version, &pins[name], "{name}");
    }
    versions.len() as f64 / pins.len() as f64
}

#[test]
fn deleted_metadata_hides_no_package_and_no_version() {
    for (stack, date) in [("shop", OLD), ("api", NEW)] {
        let sbom = Tampered::stack(stack, date).stripped().scan();
        assert!(share_with_versions(&sbom, stack, date) >= 0.95);
        let mut outermost = sbom.packages.iter().filter(|package| package.parent.is_none());
        assert!(outermost.all(|package| package.evidence == Evidence::Fingerprint));
    }
}

#[test]
fn a_function_in_var_task_without_tests_is_recognised() {
    let install = support::install(&["api", OLD, "--python", "3.12"]);
    let sbom =
        Tampered::new(&install, "var/task").stripped().without(|name| name == "tests").scan();
    assert!(share_with_versions(&sbom, "api", OLD) >= 0.95);
    assert_eq!(package(&sbom, "httpx").location.as_str(), "/var/task/httpx");
}

#[test]
fn bytecode_alone_names_every_package() {
    let install = support::install(&["api", NEW, "--bytecode"]);
    let is_source =
        |name: &str| Path::new(name).extension().is_some_and(|extension| extension == "py");
    let sbom = Tampered::new(&install, SITE_PACKAGES).stripped().without(is_source).scan();
    assert!(share_with_versions(&sbom, "api", NEW) > 0.0);
}

#[test]
fn npm_packages_are_recognised_without_package_json() {
    let intact =
        Tampered::new(&support::stack("site", NEW).join("node_modules"), "app/node_modules");
    let declared = intact.scan().packages;
    let found = intact.stripped().scan().packages;
    assert_eq!(found.len(), declared.len());
    for package in &found {
        let folder = format!("{}/", package.location);
        let original = declared.iter().find(|original| {
            original.name == package.name
                && folder.starts_with(original.location.as_str().trim_end_matches("package.json"))
        });
        assert!(
            package.version.is_none() || package.version == original.unwrap().version,
            "{package:?}"
        );
    }
    assert!(
        found.iter().filter(|package| package.version.is_some()).count() * 100 >= found.len() * 95
    );
}

#[test]
fn an_unlearned_release_has_the_version_that_it_states_or_else_its_closest() {
    let workshop = Workshop::new();
    let older = format!("dir:{}", support::stack("api", OLD).display());
    run(&mut workshop.command(&["learn", "image", "--no-cache", &older])).success();

    let sbom = Tampered::stack("api", NEW).stripped().scan_with_only(&workshop.model());
    let (learned, installed, found) = (pins("api", OLD), pins("api", NEW), top_level(&sbom));
    for (name, version) in installed.iter().filter(|(name, _)| learned.contains_key(*name)) {
        assert!(found[name].as_ref().is_none_or(|found| found == version), "{name}");
    }
    let (fastapi, anyio) = (package(&sbom, "fastapi"), package(&sbom, "anyio"));
    assert_eq!(
        (fastapi.evidence, &found["fastapi"]),
        (Evidence::Inferred, &Some(installed["fastapi"].clone()))
    );
    assert_eq!(
        (&anyio.version, &anyio.closest_versions[..]),
        (&None, &[learned["anyio"].clone()][..])
    );
    assert_eq!(anyio.purl, "pkg:pypi/anyio");
}

#[test]
fn an_unlearned_release_between_two_learned_ones_gets_a_range_that_holds_it() {
    let workshop = Workshop::new();
    for date in ["2024-01-15", "2026-11-15"] {
        let image = format!("dir:{}", support::stack("api", date).display());
        run(&mut workshop.command(&["learn", "image", "--no-cache", &image])).success();
    }
    let sbom = Tampered::stack("api", "2025-06-15").stripped().scan_with_only(&workshop.model());
    let installed = pins("api", "2025-06-15")["anyio"].clone();
    let range = package(&sbom, "anyio").version_range.clone().unwrap();
    assert!(range.contains(Ecosystem::Pypi, &installed), "{range}");
    assert_eq!(range.at_least.as_ref(), Some(&pins("api", "2024-01-15")["anyio"]));
}

#[test]
fn one_changed_file_is_a_patch_and_several_may_be_another_release() {
    let install = Tampered::stack("api", NEW);
    let patch = |path| install.edit(path, |code| code + "# patched\n");
    patch("jinja2/utils.py");
    let sbom = install.scan();
    let patched = package(&sbom, "Jinja2");
    assert_eq!((patched.evidence, patched.patched), (Evidence::Modified, true));
    assert!(!has_uncertain_version(patched) && patched.closest_versions.is_empty());
    patch("jinja2/filters.py");
    assert!(has_uncertain_version(package(&install.scan(), "Jinja2")));
}

#[test]
fn a_file_that_grew_by_more_than_a_line_or_two_may_be_another_releases() {
    let install = Tampered::stack("api", NEW);
    install.edit("jinja2/utils.py", |code| code + &"# patched\n".repeat(20));
    assert!(has_uncertain_version(package(&install.scan(), "Jinja2")));
}

#[test]
fn what_cannot_be_named_is_reported_as_unrecognised() {
    let image = Tampered::pinned("vine==5.0.0").stripped();
    let unlearned = Tampered::new(
        &support::stack("site", OLD).join("node_modules/qs"),
        "node_modules/unlearned",
    );
    unlearned.add(&image.folder, SITE_PACKAGES);
    let sbom = unlearned.stripped().scan();
    assert_eq!(sbom.coverage.unrecognized[0].path, "/node_modules/unlearned");
    assert_eq!(sbom.coverage.unaccounted_files, sbom.coverage.unrecognized[0].files);
}

#[test]
fn the_standard_library_is_taken_for_no_package() {
    let library =
        run(Command::new("python3").args(["-c", "import os; print(os.path.dirname(os.__file__))"]))
            .success();
    let sbom = support::scan(&format!("dir:{}", library.trim_end()), &[]);
    let is_installed = |location: &str| location.starts_with("/site-packages/");
    let mistaken = sbom.packages.iter().filter(|package| {
        package.ecosystem == Ecosystem::Pypi && !is_installed(package.location.as_str())
    });
    assert_eq!(mistaken.map(|package| package.location.as_str()).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn copies_vendored_in_pip_are_named_with_their_parent() {
    let sbom = Tampered::stack("tools", NEW).stripped().without(|name| name == "vendor.txt").scan();
    let pip = package(&sbom, "pip");
    assert_eq!(pip.version.as_ref(), Some(&pins("tools", NEW)["pip"]));
    let intact = Tampered::stack("tools", NEW).scan();
    for name in ["requests", "urllib3", "idna", "certifi"] {
        let copy = package(&sbom, name);
        assert_eq!(copy.purl, package(&intact, name).purl);
        assert_eq!(copy.parent.as_ref(), Some(&pip.id), "{name}");
        assert_eq!(copy.location.as_str(), format!("/{SITE_PACKAGES}/pip/_vendor/{name}"));
    }
}

#[test]
fn the_papers_examples_are_told_apart() {
    let mut curls = Vec::new();
    for (name, version) in
        [("vine", "1.3.0"), ("vine", "5.0.0"), ("fiona", "1.9.4"), ("fiona", "1.9.5")]
    {
        let sbom = Tampered::pinned(&format!("{name}=={version}")).stripped().scan();
        let found =
            sbom.packages.iter().find(|package| package.name.eq_ignore_ascii_case(name)).unwrap();
        assert_eq!(found.version.as_deref(), Some(version));
        if name == "fiona" {
            let curl = package(&sbom, "curl");
            assert_eq!(
                (curl.ecosystem, curl.parent.as_ref()),
                (Ecosystem::Generic, Some(&found.id))
            );
            curls.push(curl.location.clone());
        }
    }
    assert_ne!(curls[0], curls[1]);
}

#[test]
fn a_fork_inside_another_package_is_not_taken_for_its_original() {
    let sbom = Tampered::pinned("ruamel.yaml==0.18.6").stripped().scan();
    assert_eq!(top_level(&sbom).into_keys().collect::<Vec<_>>(), ["ruamel-yaml"]);
    assert_eq!(sbom.packages.len(), 1);
}

#[test]
fn a_release_that_only_dropped_its_changelog_is_not_taken_for_the_one_before() {
    let send = |date| support::stack("site", date).join("node_modules/send");
    for (learned, scanned) in [(NEW, "2026-11-15"), ("2026-11-15", NEW)] {
        let (workshop, place) = (Workshop::new(), "app/node_modules/send");
        let teacher = Tampered::new(&send(learned), place);
        run(&mut workshop.command(&["learn", "image", "--no-cache", &teacher.reference()]))
            .success();
        let sbom =
            Tampered::new(&send(scanned), place).stripped().scan_with_only(&workshop.model());
        assert_eq!(package(&sbom, "send").version, None);
    }
}
