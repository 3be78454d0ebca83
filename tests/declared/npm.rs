//! `node_modules`.

use std::fs;

use serde_json::Value;

use crate::support::contents::{
    complete, layer, manifest, owned_files, parent, purls, releases, sorted,
};
use crate::support::{package, scan, stack};

#[test]
fn a_real_install_gives_what_npm_recorded_in_its_lock_file() {
    let app = stack("site", "2025-06-15");
    let lock: Value =
        serde_json::from_slice(&fs::read(app.join("package-lock.json")).unwrap()).unwrap();
    let listed = lock["packages"].as_object().unwrap().iter().filter_map(|(path, entry)| {
        Some(format!("{} {}", path.rsplit_once("node_modules/")?.1, entry["version"].as_str()?))
    });
    assert_eq!(releases(&scan(&format!("dir:{}", app.display()), &[])), sorted(listed));
}

#[test]
fn manifests_in_dist_folders_and_fixtures_are_no_packages() {
    let foo = "app/node_modules/foo";
    let sbom = complete([layer()
        .file(&format!("{foo}/package.json"), manifest("foo", "1.0.0"))
        .file(&format!("{foo}/dist/package.json"), r#"{"type": "module"}"#)
        .file(&format!("{foo}/dist/cjs/package.json"), manifest("foo", "1.0.0"))
        .file(&format!("{foo}/hooks/package.json"), manifest("foo-hooks", "0.1.0"))
        .file(&format!("{foo}/lib/package.json"), r#"{"name": "unversioned"}"#)
        .file(&format!("{foo}/test/fixtures/node_modules/bar/package.json"), "{ not JSON")
        .file(&format!("{foo}/test/sample/package.json"), manifest("sample", "0.0.0"))
        .file("app/generator/package.json", "{{template}}")]);
    assert_eq!(releases(&sbom), ["foo 1.0.0"]);
}

#[test]
fn nested_and_bundled_packages_name_the_package_that_contains_them() {
    let foo = "app/node_modules/@scope/foo";
    let image = || {
        layer()
            .file("app/package.json", manifest("app", "0.1.0"))
            .file(&format!("{foo}/package.json"), manifest("@scope/foo", "1.0.0"))
            .file(&format!("{foo}/node_modules/test/package.json"), manifest("test", "2.0.0"))
            .file(&format!("{foo}/compiled/bar/package.json"), manifest("bar", "3.0.0"))
    };
    let sbom = complete([image()]);
    assert_eq!(
        purls(&sbom),
        [
            "pkg:npm/%40scope/foo@1.0.0",
            "pkg:npm/app@0.1.0?installed_from=folder",
            "pkg:npm/bar@3.0.0",
            "pkg:npm/test@2.0.0"
        ]
    );
    let parents = ["@scope/foo", "test", "bar"].map(|name| parent(&sbom, package(&sbom, name)));
    assert_eq!(parents, [None, Some("@scope/foo"), Some("@scope/foo")]);
    assert_eq!(
        owned_files(image(), "@scope/foo"),
        [format!("{foo}/compiled/bar/package.json"), format!("{foo}/package.json")]
    );
}

#[test]
fn a_package_that_pnpm_linked_from_its_store_is_found_once() {
    let (stored, real) = ("root/.pnpm-store/v3/files/ab/cdef", ".pnpm/foo@1.0.0/node_modules/foo");
    let sbom = complete([layer()
        .file(stored, r#"{"name": "foo", "version": "1.0.0", "licenses": [{"type": "MIT"}]}"#)
        .hard_link(&format!("app/node_modules/{real}/package.json"), stored)
        .symlink("app/node_modules/foo", real)]);
    assert_eq!(releases(&sbom), ["foo 1.0.0"]);
    assert_eq!(sbom.packages[0].licenses, ["MIT"]);
}

#[test]
fn the_manifest_of_another_kind_of_package_is_no_npm_package() {
    let extension = r#"{"name": "pug", "version": "1.0.0", "engines": {"vscode": "*"}}"#;
    let others = [
        "www/vendor/acme/lists",
        "bundle/gems/lists-1.0",
        "lib/site-packages/lists",
        "go/pkg/mod/example.com/lists@v1.0.0",
    ];
    let image = others.iter().fold(layer(), |image, folder| {
        image
            .file(&format!("{folder}/package.json"), manifest("@acme/lists", "1.0.0"))
            .file(&format!("{folder}/build.js"), "")
    });
    let sbom = complete([image
        .file("www/vendor/composer/installed.json", "[]")
        .folder("bundle/specifications")
        .file("go/pkg/mod/example.com/lists@v1.0.0/go.mod", "")
        .file("editor/extensions/pug/package.json", extension)
        .file("editor/extensions/pug/main.js", "")
        .file("editor/node_modules/client/package.json", extension.replace("pug", "client"))]);
    assert_eq!(releases(&sbom), ["client 1.0.0"]);
}

#[test]
fn outside_node_modules_a_package_needs_code_and_says_if_it_was_never_published() {
    let sbom = complete([layer()
        .file("docs/package.json", manifest("json", "1.0.0"))
        .file("opt/yarn/package.json", manifest("yarn", "1.22.0"))
        .file("opt/yarn/lib/cli.js", "")
        .file("app/package.json", r#"{"name": "web", "version": "1.0.0", "private": true}"#)
        .file("app/server.js", "")
        .file("site-packages/ui/static/chart/package.json", manifest("chart", "2.0.0"))
        .file("site-packages/ui/static/chart/chart.js", "")]);
    let expected = [
        "pkg:npm/chart@2.0.0?installed_from=folder",
        "pkg:npm/web@1.0.0?private=true",
        "pkg:npm/yarn@1.22.0?installed_from=folder",
    ];
    assert_eq!(purls(&sbom), expected);
    assert_eq!(["chart", "yarn"].map(|name| package(&sbom, name).guessed), [true, false]);
}
