//! Forks, and packages that have little but common strings, in bundles of the real ones.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::scan_files;
use crate::support::run;

/// The packages that are listed for a bundle of one release.
fn listed(release: &str, flags: &[&str]) -> Vec<String> {
    let mut script = Command::new("python3");
    script.current_dir(env!("CARGO_MANIFEST_DIR"));
    let code = "import sys, scripts.bundles as b; print(b.of_release(*sys.argv[1:]))";
    let folder =
        run(script.args(["-c", code, release]).args(flags)).success().trim_end().to_owned();
    let code = fs::read(Path::new(&folder).join("out/main.js")).unwrap();
    let names = scan_files(&[("main.js", &code)]).packages.into_iter().map(|it| it.name);
    names.filter(|name| name != "main.js").collect()
}

#[test]
fn a_fork_is_told_from_its_original() {
    for flags in [&[][..], &["minify"]] {
        assert_eq!(listed("source-map@0.6.1", flags), ["source-map"]);
        assert_eq!(listed("source-map-js@1.2.1", flags), ["source-map-js"]);
        assert_eq!(listed("source-map-js@1.2.2", flags), ["source-map-js"]);
        assert_eq!(listed("lodash-es@4.17.21", flags), ["lodash-es"]);
        let names = listed("@fastify/proxy-addr@5.0.0", flags);
        assert!(names.iter().any(|name| name == "@fastify/proxy-addr"), "{names:?}");
        assert!(names.iter().all(|name| name != "proxy-addr"), "{names:?}");
    }
}

#[test]
fn type_checks_are_not_taken_for_lodash() {
    for release in ["deep-equal@2.2.3", "is@3.3.0", "ramda@0.30.1"] {
        let names = listed(release, &["minify"]);
        assert!(names.iter().all(|name| !name.starts_with("lodash")), "{release}: {names:?}");
    }
    assert!(listed("jsonwebtoken@9.0.2", &["minify"]).contains(&"lodash.includes".to_owned()));
}
