//! Versions and ranges of bundled packages, in releases that the built-in model did not learn.

use base64::prelude::{BASE64_STANDARD, Engine};
use layerprint_scanner::inventory::{Ecosystem, Sbom};

use super::{Bundle, scan_files, script};
use crate::support::{package, stack};

/// The built-in model learned earlier and later releases than the stacks have on this date.
const UNLEARNED: &str = "2024-10-15";

fn version_of(sbom: &Sbom, name: &str) -> String {
    package(sbom, name).version_or_range().unwrap_or_default().into_owned()
}

/// Asserts that no version or range is untrue, and returns how many there are.
#[track_caller]
fn count_true_versions(sbom: &Sbom, bundle: &Bundle) -> usize {
    let releases = bundle.releases();
    let bounded = sbom.packages.iter().filter(|it| it.version_or_range().is_some());
    let checked = bounded.inspect(|found| {
        let mut own = releases.iter().filter(|(name, ..)| *name == found.name);
        let holds = |version: &String| match &found.version_range {
            Some(range) => range.contains(Ecosystem::Npm, version),
            None => found.version.as_ref() == Some(version),
        };
        assert!(own.any(|(_, version, _)| holds(version)), "{found:?}");
    });
    checked.count()
}

#[test]
fn literals_and_lines_bound_versions_and_never_leave_out_the_true_one() {
    for (bundler, flags, fewest) in
        [("esbuild", &["--minify"][..], 6), ("esbuild", &[], 15), ("rollup", &[], 15)]
    {
        let bundle = Bundle::dated(bundler, "site", UNLEARNED, flags);
        let sbom = scan_files(&[("main.js", &bundle.file("main.js"))]);
        let count = count_true_versions(&sbom, &bundle);
        assert!(count >= fewest, "{count} of {bundler} {flags:?}");
        assert_eq!(version_of(&sbom, "axios"), "1.7.7");
    }
}

#[test]
fn a_source_map_gives_the_same_inline_as_beside_its_script() {
    let bundle = Bundle::dated("esbuild", "site", UNLEARNED, &["--minify"]);
    let (code, map) = (bundle.file("main.js"), bundle.file("main.js.map"));
    let alone = count_true_versions(&scan_files(&[("main.js", &code)]), &bundle);
    let beside = scan_files(&[("main.js", &code), ("main.js.map", &map)]);
    assert!(count_true_versions(&beside, &bundle) > alone);

    let comment = "\n//# sourceMappingURL=data:application/json;charset=utf-8;base64,";
    let inline = [&code, comment.as_bytes(), BASE64_STANDARD.encode(&map).as_bytes()].concat();
    assert_eq!(scan_files(&[("main.js", &inline)]).packages, beside.packages);
    let of_one_module = [&inline[..], b"\nrun('more code');"].concat();
    assert_eq!(scan_files(&[("main.js", &of_one_module)]).coverage.partly_named_bundles, Some(1));
}

#[test]
fn two_copies_of_a_package_get_no_range() {
    let copy = |date, folder: &str| {
        let module = stack("site", date).join("node_modules/qs/lib/parse.js");
        format!("// {folder}/qs/lib/parse.js\n{}", std::fs::read_to_string(module).unwrap())
    };
    let range = |code: &str| version_of(&scan_files(&[("main.js", &script(code))]), "qs");
    let current = copy("2025-06-15", "node_modules");
    assert!(range(&current).starts_with(">=6.11.0"));
    let nested = "// node_modules/request/node_modules/qs/lib/index.js\n";
    assert_eq!(range(&format!("{current}{nested}")), "");
    assert_eq!(range(&format!("{current}{}", copy("2024-01-15", "node_modules"))), "");
}

#[test]
fn a_lock_file_gives_versions_only_to_the_bundle_that_was_built_from_it() {
    let bundle = Bundle::dated("esbuild", "site", UNLEARNED, &["--minify"]);
    let with_lock = |date| {
        let lock = std::fs::read(stack("site", date).join("package-lock.json")).unwrap();
        scan_files(&[
            ("app/dist/main.js", &bundle.file("main.js")),
            ("app/package-lock.json", &lock),
        ])
    };
    let (own, other) = (with_lock(UNLEARNED), with_lock("2025-06-15"));
    assert!(count_true_versions(&own, &bundle) > 2 * count_true_versions(&other, &bundle));
    assert_eq!(version_of(&own, "qs"), "6.13.0");
    assert_eq!(package(&other, "qs").version, None);
}

#[test]
fn the_lock_files_of_yarn_and_pnpm_are_read_too() {
    let code =
        script("/*! jQuery v3.7.1 */ /*! moment v2.30.1 */\n// node_modules/@a/b/index.js\n");
    let classic = "jquery@^3:\n  version \"3.7.1\"\n\nmoment@^2, moment@^2.1:\n  version \"2.30.1\"\n\n\
        \"@a/b@^1\":\n  version \"1.2.3\"\n";
    let berry =
        classic.replace("@^", "@npm:^").replace("version ", "version: ").replace('\n', "\r\n");
    let pnpm = "lockfileVersion: '9.0'\npackages:\n\n  '@a/b@1.2.3':\n    engines: {}\n\
        \n  jquery@3.7.1:\n  /moment@2.30.1(c@1.0.0):\n";
    for (name, lock) in [("yarn.lock", classic), ("yarn.lock", &berry), ("pnpm-lock.yaml", pnpm)] {
        let version = |lock: &str| {
            version_of(&scan_files(&[("a.js", &code), (name, lock.as_bytes())]), "@a/b")
        };
        assert_eq!(version(lock), "1.2.3", "{lock}");
        assert_eq!(version(&format!("\u{feff}{lock}")), "1.2.3", "{lock}");
        assert_eq!(version(&lock.replace("3.7.1", "3.7.2")), "", "{lock}");
    }
}

#[test]
fn code_that_moved_between_packages_bounds_neither() {
    // get-intrinsic later took strings from call-bind, and Express gave its router a package.
    for (date, flags) in [("2022-06-15", &["--minify"][..]), ("2026-04-15", &[])] {
        let bundle = Bundle::dated("esbuild", "site", date, flags);
        let sbom = scan_files(&[("main.js", &bundle.file("main.js"))]);
        assert!(count_true_versions(&sbom, &bundle) > 3, "{date}");
    }
}
