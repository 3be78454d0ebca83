//! Python packages that the model never learned: named after their folders, and frozen.

use std::collections::BTreeMap;
use std::fs;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use layerprint_learning::pypi::UnconfirmedPackage;
use layerprint_scanner::inventory::{Ecosystem, Evidence, Sbom};
use sha2::{Digest, Sha256};

use super::fixture::{SITE_PACKAGES, Tampered, application, top_level};
use crate::support::{self, LayerBuilder, TestImage, package};

const PROJECTS: [&str; 10] = [
    "blinker",
    "click",
    "flask",
    "itsdangerous",
    "jinja2",
    "markupsafe",
    "protobuf",
    "pyserial",
    "python-dotenv",
    "werkzeug",
];

fn trial(place: &str) -> Tampered {
    Tampered::new(&application(&["trial"]), place)
}

fn names(sbom: &Sbom) -> Vec<String> {
    let python = sbom.packages.iter().filter(|package| package.ecosystem == Ecosystem::Pypi);
    let mut names: Vec<_> = python.map(|package| package.name.to_lowercase()).collect();
    names.sort();
    names
}

fn scan(files: &[(&str, &str)]) -> Sbom {
    let add = |layer: LayerBuilder, &(path, text): &(&str, &str)| layer.file(path, text);
    support::scan(
        &TestImage::new([files.iter().fold(LayerBuilder::default(), add)]).reference(),
        &[],
    )
}

#[test]
fn a_stripped_install_is_named_and_has_the_versions_that_its_code_states() {
    let truth = top_level(&trial(SITE_PACKAGES).scan());
    let sbom = trial(SITE_PACKAGES).stripped().scan();
    assert_eq!(names(&sbom), PROJECTS);
    let versions: BTreeMap<_, _> =
        top_level(&sbom).into_iter().filter(|(_, it)| it.is_some()).collect();
    assert!(versions.iter().all(|(name, version)| truth[name] == *version), "{versions:?}");
    for name in ["protobuf", "pyserial", "python-dotenv"] {
        assert!(versions.contains_key(name) && package(&sbom, name).evidence == Evidence::Inferred);
    }
    assert!(sbom.packages.iter().all(|it| !it.purl.contains("guessed_type")));
    assert_eq!(sbom.coverage.unrecognized, []);
}

#[test]
fn a_folder_does_not_get_the_purl_of_a_project_that_it_only_resembles() {
    for (pin, project) in [
        ("mkdocs-material-extensions==1.3.1", "mkdocs-material-extensions"),
        ("rpds-py==0.27.1", "rpds-py"),
    ] {
        let sbom = Tampered::pinned(pin).stripped().scan();
        let found = sbom.packages.iter().find(|it| it.ecosystem == Ecosystem::Pypi).unwrap();
        let (name, candidates) = found.purl.split_once("guessed_type=pypi").unwrap();
        assert!(found.guessed && name.starts_with("pkg:generic/"), "{}", found.purl);
        assert!(candidates.contains(project), "{}", found.purl);
    }
    let sbom = scan(&[("site-packages/MaterialX/__init__.py", "")]);
    assert_eq!(sbom.packages[0].purl, "pkg:pypi/materialx");
}

#[test]
fn an_applications_own_folders_are_no_packages_even_beside_installed_ones() {
    let image = trial("var/task").stripped();
    for own in ["utils", "shop", "billing", "acme_orders"] {
        fs::create_dir(image.folder.join(own)).unwrap();
        fs::write(image.folder.join(own).join("__init__.py"), "__version__ = '1.0'").unwrap();
    }
    fs::write(image.folder.join("handler.py"), "import shop").unwrap();
    let found = names(&image.scan());
    assert!(found.len() > 2 && found.iter().all(|name| PROJECTS.contains(&&**name)), "{found:?}");

    let checkout =
        scan(&[("app/flask/__init__.py", "__version__ = '1.0'"), ("app/yaml/__init__.py", "")]);
    assert_eq!((checkout.packages, checkout.coverage.unrecognized), (vec![], vec![]));
}

#[test]
fn a_name_that_no_project_is_known_by_is_a_guess_and_an_everyday_one_is_unrecognised() {
    let sbom = scan(&[
        ("site-packages/acme_orders/__init__.py", "__version__ = '2.1'"),
        ("site-packages/dns/__init__.py", ""),
        ("site-packages/tests/__init__.py", ""),
        ("site-packages/removed/__pycache__/__init__.cpython-311.pyc", ""),
    ]);
    let own = package(&sbom, "acme-orders");
    assert_eq!((&*own.purl, own.guessed), ("pkg:generic/acme-orders@2.1?guessed_type=pypi", true));
    assert_eq!(names(&sbom), ["acme-orders", "dnspython"]);
    let unrecognized: Vec<_> = sbom.coverage.unrecognized.iter().map(|it| &it.path).collect();
    assert_eq!(unrecognized, ["/site-packages/tests"]);
}

#[test]
fn code_that_states_another_version_disproves_borrowed_or_edited_metadata() {
    let borrowed = trial(SITE_PACKAGES).with_metadata_of(&application(&["trial", "donor"]));
    let edited = trial(SITE_PACKAGES);
    for file in ["METADATA", "RECORD"] {
        edited.edit(&format!("python_dotenv-1.1.1.dist-info/{file}"), |it| {
            it.replace("1.1.1", "1.0.1")
        });
    }
    for sbom in [borrowed.scan(), edited.scan()] {
        let dotenv = package(&sbom, "python-dotenv");
        let found = (dotenv.evidence, dotenv.version.as_deref(), dotenv.claimed_version.as_deref());
        assert_eq!(found, (Evidence::Conflict, Some("1.1.1"), Some("1.0.1")));
    }
}

#[test]
fn without_a_record_only_a_module_made_for_the_version_disproves_metadata() {
    for (module, expected) in [("_version", Evidence::Conflict), ("__init__", Evidence::Declared)] {
        let sbom = scan(&[
            ("site-packages/ledger-2.2.0.dist-info/METADATA", "Name: ledger\nVersion: 2.2.0\n"),
            ("site-packages/ledger/__init__.py", ""),
            (&format!("site-packages/ledger/{module}.py"), "__version__ = '1.26.15'"),
        ]);
        assert_eq!(package(&sbom, "ledger").evidence, expected);
    }
}

#[test]
fn an_honest_wheel_that_misstates_its_version_raises_no_alarm() {
    let (source, metadata) = ("__version__ = '1.0.1'", "Name: ledger\nVersion: 1.1.0\n");
    let files = [
        ("ledger/_version.py", source),
        ("ledger/__init__.py", ""),
        ("ledger-1.1.0.dist-info/METADATA", metadata),
    ];
    let row = |(path, text): (&str, &str)| {
        format!(
            "{path},sha256={},{}\n",
            BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(text)),
            text.len()
        )
    };
    let record = files.map(row).concat();
    let found = scan(&[&files[..], &[("ledger-1.1.0.dist-info/RECORD", &record)]].concat())
        .packages
        .remove(0);
    assert_eq!((found.evidence, found.version.as_deref()), (Evidence::Declared, Some("1.1.0")));
}

#[test]
fn metadata_whose_code_is_gone_is_no_package() {
    let image = trial(SITE_PACKAGES).without(|name| name == "blinker");
    assert_eq!(names(&image.scan()), PROJECTS[1..]);
}

#[test]
fn frozen_programs_list_their_packages_and_not_their_own_modules() {
    for form in ["onefile", "onedir", "pex", "zipapp"] {
        let sbom = Tampered::new(&application(&["trial", form]), "app").scan();
        let mut found = unvendored(&sbom);
        found.retain(|name| !matches!(&**name, "setuptools" | "packaging"));
        assert_eq!(found, PROJECTS, "{form}");
        assert!(package(&sbom, "protobuf").version.as_ref().unwrap().starts_with("6."), "{form}");
        assert_eq!(sbom.problems, []);
    }
}

#[test]
fn the_libraries_that_pyinstaller_gathers_are_parts_of_its_runtime() {
    for form in ["onefile", "onedir"] {
        let sbom = Tampered::new(&application(&["trial", form]), "app").scan();
        let runtime = &package(&sbom, "python").id;
        assert_eq!(package(&sbom, "bzip2").parent.as_ref(), Some(runtime), "{form}");
    }
}

fn unvendored(sbom: &Sbom) -> Vec<String> {
    let mut sbom = sbom.clone();
    sbom.packages.retain(|it| !it.location.as_str().contains("vendor"));
    names(&sbom)
}

#[test]
fn a_damaged_frozen_program_is_named_and_never_causes_a_panic() {
    let program = fs::read(application(&["trial", "zipapp"]).join("app")).unwrap();
    let image =
        TestImage::new([LayerBuilder::default().file("bin/app", &program[..program.len() / 2])]);
    assert_eq!(support::scan(&image.reference(), &[]).problems[0].path, "/bin/app");

    // A bootloader, and an archive whose two entries are the same bytes.
    let entry =
        [&[0, 0, 0, 22, 0, 0, 0, 0, 0, 0, 0, 200, 0, 0, 0, 200, 0, b'b'][..], b"a.so"].concat();
    let cookie =
        [&b"MEI\x0c\x0b\x0a\x0b\x0e\0\0\x01\x4c\0\0\0\xc8\0\0\0\x2c"[..], &[0; 68]].concat();
    let program = [&b"\x7fELF _MEIPASS"[..], &[0; 200], &entry, &entry, &cookie].concat();
    let image = TestImage::new([LayerBuilder::default().file("bin/app", program)]);
    assert_eq!(support::scan(&image.reference(), &[]).problems[0].cause, "its entries overlap");
}

#[test]
fn a_learned_npm_package_whose_files_all_moved_is_named_by_its_folder() {
    let modules = support::stack("site", super::fixture::OLD).join("node_modules");
    let image = Tampered::new(&modules, "app/node_modules").stripped();
    let folder = image.folder.join("path-to-regexp");
    fs::remove_dir_all(&folder).unwrap();
    fs::create_dir_all(folder.join("build")).unwrap();
    fs::write(folder.join("build/main.mjs"), "export {}").unwrap();
    let sbom = image.scan();
    let moved = package(&sbom, "path-to-regexp");
    assert_eq!((moved.evidence, &moved.version), (Evidence::Inferred, &None));
    assert_eq!(moved.purl, "pkg:generic/path-to-regexp?guessed_type=npm");
    assert_eq!(sbom.coverage.unrecognized, []);
}

#[test]
fn native_code_unlike_its_record_is_named_and_raises_no_alarm() {
    let sbom = scan(&[
        ("site-packages/fast-1.dist-info/METADATA", "Name: fast\nVersion: 1\n"),
        ("site-packages/fast-1.dist-info/RECORD", "fast/__init__.py,,0\nfast/core.abi3.so,,99\n"),
        ("site-packages/fast/__init__.py", ""),
        ("site-packages/fast/core.abi3.so", "stripped"),
    ]);
    let fast = package(&sbom, "fast");
    assert_eq!(fast.evidence, Evidence::Declared);
    assert_eq!(fast.modified_files, ["/site-packages/fast/core.abi3.so"]);
    assert_eq!(UnconfirmedPackage::of(fast).unwrap().evidence, Evidence::Modified);
}

#[test]
fn metadata_whose_module_is_gone_from_a_namespace_claims_nothing() {
    let path = |name: &str| format!("{SITE_PACKAGES}/{name}");
    let versions = |module: &str| {
        let sbom = scan(&[
            (
                &path("jaraco.context-5.3.0.dist-info/METADATA"),
                "Name: jaraco.context\nVersion: 5.3.0",
            ),
            (&path("jaraco.context-5.3.0.dist-info/RECORD"), "jaraco/context.py,,4"),
            (&path(module), "pass"),
        ]);
        sbom.packages.into_iter().map(|package| package.version).collect::<Vec<_>>()
    };
    assert_eq!(versions("jaraco/context.py"), [Some("5.3.0".to_owned())]);
    assert_eq!(versions("jaraco/context/__init__.py"), [None]);
}
