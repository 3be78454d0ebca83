//! Suppliers, checksums and dependencies.

use layerprint_scanner::inventory::Sbom;
use serde_json::json;

use crate::support::contents::{Rpm, STATUS, complete, layer, rpm_database, sorted};
use crate::support::package;

const PERSON: &str = "A Person <person@example.org>";

/// The supplier of the package called `name`, and the names of those that it depends on.
fn details<'a>(sbom: &'a Sbom, name: &str) -> (Option<&'a str>, Vec<String>) {
    let package = package(sbom, name);
    let required = sbom.packages.iter().filter(|other| package.depends_on.contains(&other.id));
    (package.supplier.as_deref(), sorted(required.map(|other| other.name.clone())))
}

fn expected<'a>(supplier: &'a str, names: &[&str]) -> (Option<&'a str>, Vec<String>) {
    (Some(supplier), names.iter().map(ToString::to_string).collect())
}

#[test]
fn a_deb_depends_on_the_alternatives_and_providers_that_are_installed() {
    let status = format!(
        "Package: app\nVersion: 1\nMaintainer: {PERSON}\nPre-Depends: libc (>= 2)\n\
         Depends: missing | perl:any,\n awk\nRecommends: extra\n\n\
         Package: libc\nVersion: 2\n\nPackage: perl\nVersion: 5\n\nPackage: extra\nVersion: 1\n\n\
         Package: mawk\nVersion: 1\nProvides: awk (= 1)\n"
    );
    let sbom = complete([layer().file(STATUS, status)]);
    assert_eq!(details(&sbom, "app"), expected(PERSON, &["libc", "mawk", "perl"]));
}

#[test]
fn an_apk_depends_on_what_provides_its_libraries_and_not_on_its_conflicts() {
    let database = format!(
        "P:app\nV:1\nm:{PERSON}\nD:so:libz.so.1 musl>=1.2 !rival\n\n\
         P:zlib\nV:1\np:so:libz.so.1=1.3\n\nP:musl\nV:1\n\nP:rival\nV:1\n"
    );
    let sbom = complete([layer().file("lib/apk/db/installed", database)]);
    assert_eq!(details(&sbom, "app"), expected(PERSON, &["musl", "zlib"]));
}

#[test]
fn an_rpm_depends_on_what_provides_a_capability_or_has_a_file() {
    let requires = &["libz.so.1()(64bit)", "/usr/bin/sh", "rpmlib(FileDigests)"];
    let database = rpm_database(&[
        Rpm { name: "app", vendor: "Acme", requires, ..Rpm::default() },
        Rpm { name: "zlib", provides: &["zlib", requires[0]], ..Rpm::default() },
        Rpm { name: "bash", file: "usr/bin/sh", ..Rpm::default() },
    ]);
    let sbom = complete([layer().file("var/lib/rpm/rpmdb.sqlite", database)]);
    assert_eq!(details(&sbom, "app"), expected("Acme", &["bash", "zlib"]));
}

#[test]
fn a_conda_package_has_its_channel_and_its_archives_checksum() {
    let hash = "ab".repeat(32);
    let app = json!({"name": "app", "version": "1", "channel": "conda-forge", "sha256": hash,
        "depends": ["zlib >=1.2,<2", "__glibc >=2.17"]});
    let sbom = complete([layer().file("env/conda-meta/app-1-0.json", app.to_string()).file(
        "env/conda-meta/zlib-1-0.json",
        json!({"name": "zlib", "version": "1", "sha256": "short"}).to_string(),
    )]);
    assert_eq!(details(&sbom, "app"), expected("conda-forge", &["zlib"]));
    assert_eq!(package(&sbom, "app").checksum, Some(format!("sha256:{hash}")));
    assert_eq!(package(&sbom, "zlib").checksum, None);
}

#[test]
fn an_npm_author_may_be_a_string_or_an_object() {
    let object = json!({"name": "A Person", "email": "person@example.org"});
    for author in [json!(format!("{PERSON} (https://example.org)")), object] {
        let app = json!({"name": "app", "version": "1.0.0", "author": author,
            "dependencies": {"lib": "^1"}, "devDependencies": {"tool": "^1"}});
        let image = ["lib", "tool"].iter().fold(layer(), |image, name| {
            let manifest = crate::support::contents::manifest(name, "1.0.0");
            image.file(&format!("node_modules/{name}/package.json"), manifest)
        });
        let sbom = complete([image.file("node_modules/app/package.json", app.to_string())]);
        assert_eq!(details(&sbom, "app"), expected(PERSON, &["lib"]));
    }
}

#[test]
fn a_composer_package_depends_on_what_replaces_its_requirement() {
    let packages = json!([
        {"name": "acme/app", "authors": [{"name": "A Person", "email": "person@example.org"}],
            "require": {"php": ">=8", "acme/part": "^1"}},
        {"name": "acme/whole", "replace": {"acme/part": "self.version"}, "require": []}]);
    let sbom = complete([layer().file("vendor/composer/installed.json", packages.to_string())]);
    assert_eq!(details(&sbom, "acme/app"), expected(PERSON, &["acme/whole"]));
}

#[test]
fn a_dotnet_project_depends_on_its_packages() {
    let sbom = crate::support::contents::scan_program(
        "shop",
        crate::support::contents::built("dotnet").join("app/shop"),
    );
    assert_eq!(details(&sbom, "shop").1, ["Newtonsoft.Json"]);
}
