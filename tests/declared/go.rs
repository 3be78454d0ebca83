//! The version of a Go program's main module, in real builds.

use std::path::Path;

use layerprint_scanner::inventory::Package;

use crate::support::contents::{built, output, program, scan_program};
use crate::support::package;

fn main_module(program: &Path, name: &str) -> (Option<String>, bool) {
    let Package { version, guessed, .. } = package(&scan_program("app", program), name).clone();
    (version, guessed)
}

fn vault(build: &str) -> (Option<String>, bool) {
    main_module(&built("go").join(build), "github.com/acme/vault")
}

#[test]
fn a_stamped_version_outranks_a_pseudo_version_however_it_was_built() {
    assert_eq!(vault("stamped"), (Some("v1.22.5".into()), false));
    for build in ["trimmed", "trimmed-stripped", "trimmed-two"] {
        assert_eq!(vault(build), (Some("v1.15.0".into()), false), "{build}");
    }
}

#[test]
fn a_pseudo_version_or_a_commit_after_a_tag_is_a_guess() {
    for (build, start) in
        [("unstamped", "v0.0.0-"), ("stripped-two", "v0.0.0-"), ("described", "v1.15.0-4-g")]
    {
        let (version, guessed) = vault(build);
        assert!(guessed && version.as_ref().unwrap().starts_with(start), "{build}: {version:?}");
    }
}

#[test]
fn the_version_of_something_else_is_not_the_programs() {
    assert_eq!(vault("trimmed-other"), (None, false));
}

#[test]
fn stripped_releases_have_the_version_that_they_print() {
    for (name, module, arguments) in [
        ("helm", "helm.sh/helm/v4", &["version", "--template={{.Version}}"][..]),
        ("kube-proxy", "k8s.io/kubernetes", &["--version"]),
    ] {
        let printed = output(name, arguments);
        let printed =
            printed.split([' ', '+', '\n']).find(|word| word.starts_with('v')).map(str::to_owned);
        assert_eq!(main_module(&program(name), module), (printed, false));
    }
}

#[test]
fn etcd_has_the_version_that_its_source_assigns() {
    for (name, argument) in [("etcd", "--version"), ("etcdctl", "version")] {
        let printed = output(name, &[argument]);
        let version = printed.split_whitespace().nth(2).map(|it| format!("v{it}"));
        assert_eq!(main_module(&program(name), "go.etcd.io/etcd"), (version, false), "{name}");
    }
}

#[test]
fn the_modules_of_one_repository_share_that_version_unless_no_symbol_names_it() {
    for (build, expected) in [("etcd", Some("v3.5.9")), ("etcd-stripped", None)] {
        for module in ["go.etcd.io/etcd/server/v3", "go.etcd.io/etcd/api/v3"] {
            let found = main_module(&built("go").join(build), module);
            assert_eq!(found, (expected.map(str::to_owned), false), "{build}: {module}");
        }
    }
}
