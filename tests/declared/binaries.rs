//! Real programs, compared with what they say of themselves.

use layerprint_scanner::inventory::Sbom;

use crate::support::contents::{
    STATUS, complete, installed, layer, output, parent, program, purls, releases, scan_program,
};
use crate::support::package;

fn version<'a>(sbom: &'a Sbom, name: &str) -> &'a str {
    package(sbom, name).version.as_deref().expect("the version is known")
}

/// conda-forge's etcd was built before Go 1.18 changed the format, and its Helm after.
#[test]
fn a_go_program_of_any_name_gives_its_toolchain_and_its_modules() {
    for (name, argument, dependency) in
        [("etcd", "--version", "go.etcd.io/bbolt"), ("helm", "version", "k8s.io/client-go")]
    {
        let sbom = scan_program("bin/node", program(name));
        let (stdlib, said) = (version(&sbom, "stdlib"), output(name, &[argument]));
        assert!(
            said.split([' ', '"', '\n']).any(|word| word == format!("go{stdlib}")),
            "{stdlib} in {said}"
        );
        assert!(version(&sbom, dependency).starts_with('v'));
        assert!(parent(&sbom, package(&sbom, dependency)).unwrap().contains(name));
    }
}

#[test]
fn an_auditable_rust_program_gives_its_crates() {
    let sbom = scan_program("app", program("uv"));
    assert_eq!(output("uv", &["--version"]).split_whitespace().nth(1), Some(version(&sbom, "uv")));
    assert_eq!(parent(&sbom, package(&sbom, "tokio")), Some("uv"));
}

#[test]
fn an_unpackaged_node_or_python_gives_its_version() {
    let node = output("node", &["-p", "process.execPath + ' ' + process.versions.node"]);
    let python = "import os, platform, sys, sysconfig\n\
        library = os.path.join(*map(str, sysconfig.get_config_vars('LIBDIR', 'INSTSONAME')))\n\
        shared = '.so' in library and os.path.exists(library)\n\
        print(library if shared else os.path.realpath(sys.executable), platform.python_version())";
    for (name, said) in [("node", node), ("python", output("python3", &["-c", python]))] {
        let (path, expected) = said.trim().rsplit_once(' ').unwrap();
        let sbom = scan_program(&format!("opt/bin/{}", path.rsplit('/').next().unwrap()), path);
        assert_eq!(version(&sbom, name), expected);
    }
}

#[test]
fn a_runtime_is_listed_only_if_no_package_stands_for_it() {
    let jdk = || layer().file("opt/jdk/release", "IMPLEMENTOR=\"Acme\"\nJAVA_VERSION=\"21.0.2\"\n");
    assert_eq!(purls(&complete([jdk()])), ["pkg:generic/openjdk@21.0.2"]);
    let packaged = jdk()
        .file(STATUS, installed("jre", "21"))
        .file("var/lib/dpkg/info/jre.list", "/opt/jdk/release\n");
    assert_eq!(releases(&complete([packaged])), ["jre 21"]);
}
