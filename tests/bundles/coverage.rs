//! When a bundle that names only some of its packages is a gap, and what stands for its packages.

use layerprint_scanner::inventory::Sbom;

use super::{Bundle, scan_files, script};

fn gaps(sbom: &Sbom) -> Vec<&str> {
    sbom.coverage.unrecognized.iter().map(|it| &*it.path).collect()
}

fn manifest(name: &str, version: &str) -> Vec<u8> {
    format!(r#"{{"name": "{name}", "version": "{version}", "bin": "cli.js"}}"#).into_bytes()
}

fn minified(stack: &str) -> Vec<u8> {
    Bundle::of(stack, &["--minify"]).file("main.js")
}

#[test]
fn a_minified_server_is_a_gap_until_its_source_map_is_there() {
    for bundler in ["esbuild", "webpack", "rollup", "ncc"] {
        for flags in [&["--minify"][..], &["--minify", "--esm"]] {
            let bundle = Bundle::by(bundler, "site", flags);
            let (code, map) = (bundle.file("main.js"), bundle.file("main.js.map"));
            let alone = scan_files(&[("app/main.js", &code)]);
            assert_eq!(gaps(&alone), ["/app/main.js"], "{bundler} {flags:?}");
            assert!(alone.gaps()[0].contains("/app/main.js"));
            let mapped = scan_files(&[("app/main.js", &code), ("app/main.js.map", &map)]);
            assert_eq!((gaps(&mapped), mapped.coverage.partly_named_bundles), (vec![], None));
        }
    }
}

#[test]
fn an_unminified_server_is_a_gap_only_without_module_paths() {
    for (bundler, count) in [("esbuild", 0), ("webpack", 0), ("rollup", 1), ("ncc", 1)] {
        let code = Bundle::by(bundler, "site", &[]).file("main.js");
        assert_eq!(gaps(&scan_files(&[("app/main.js", &code)])).len(), count, "{bundler}");
    }
}

#[test]
fn a_manifest_a_page_or_a_native_addon_beside_a_server_closes_no_gap() {
    let code = minified("site");
    for path in ["app/package.json", "app/index.html", "app/node_modules/sharp/package.json"] {
        let sbom = scan_files(&[("app/dist/main.js", &code), (path, &manifest("sharp", "1.0.0"))]);
        assert_eq!(gaps(&sbom), ["/app/dist/main.js"], "{path}");
    }
}

#[test]
fn assets_chunks_and_the_bundles_of_installed_packages_are_only_counted() {
    let (server, page) = (minified("site"), minified("front"));
    let portable =
        [&page[..], br#";isNode&&[require("fs"),require("http"),require("url")]"#].concat();
    let (next, yarn) = (manifest("next", "15.2.2"), manifest("yarn", "1.22.22"));
    let metadata = b"Metadata-Version: 2.1\nName: lab\nVersion: 1.0\n";
    let images: [&[(&str, &[u8])]; 5] = [
        &[("srv/main.js", &page)],
        &[("srv/public/viewer.js", &portable)],
        &[("app/.next/server/a.js", &server), ("app/node_modules/next/package.json", &next)],
        &[("opt/yarn-v1.22.22/lib/cli.js", &server), ("opt/yarn-v1.22.22/package.json", &yarn)],
        &[
            ("site-packages/lab/tool.js", &server),
            ("site-packages/lab-1.0.dist-info/METADATA", metadata),
            ("site-packages/lab-1.0.dist-info/RECORD", b"lab/tool.js,,\n"),
        ],
    ];
    for files in images {
        let sbom = scan_files(files);
        let found = (gaps(&sbom), sbom.coverage.partly_named_bundles);
        assert_eq!(found, (vec![], Some(1)), "{}", files[0].0);
    }
}

#[test]
fn an_applications_own_small_or_unminified_script_is_no_bundle() {
    let start = "require('http').createServer(route).listen(8080);";
    let small = "function route(e,t){t.end('a page of our own')}".repeat(100);
    let plain = "function route(request, response) {\n  response.end('our own');\n}\n".repeat(999);
    for code in [small, plain] {
        let sbom = scan_files(&[("app/server.js", format!("{code}{start}").as_bytes())]);
        assert_eq!((gaps(&sbom), sbom.coverage.partly_named_bundles), (vec![], None));
    }
}

#[test]
fn an_installed_package_stands_for_its_copy_unless_the_version_differs() {
    let versions = |code: &str, path: &str, name: &str| {
        let installed = format!("app/node_modules/{name}/package.json");
        let sbom = scan_files(&[(path, &script(code)), (&installed, &manifest(name, "3.7.1"))]);
        let mut versions: Vec<_> = sbom.packages.into_iter().map(|it| it.version).collect();
        versions.sort();
        versions.into_iter().map(Option::unwrap_or_default).collect::<Vec<_>>()
    };
    assert_eq!(versions("// node_modules/qs/a.js", "app/dist/a.js", "qs"), ["3.7.1"]);
    assert_eq!(versions("// node_modules/qs/a.js", "other/a.js", "qs"), ["", "3.7.1"]);
    assert_eq!(versions("/*! jQuery v3.7.1 */", "app/a.js", "jquery"), ["3.7.1"]);
    assert_eq!(versions("/*! jQuery v1.12.4 */", "app/a.js", "jquery"), ["1.12.4", "3.7.1"]);
    let chunk = "app/.next/static/chunks/a.js";
    assert_eq!(versions("// node_modules/scheduler/a.js", chunk, "next"), ["3.7.1"]);
    assert_eq!(versions("// node_modules/axios/a.js", chunk, "next"), ["", "3.7.1"]);
}
