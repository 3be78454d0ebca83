//! Real builds that the built-in model did not learn, and programs compiled on the spot.

use std::fmt::Write;
use std::fs;
use std::process::Command;
use std::sync::LazyLock;

use layerprint_scanner::inventory::{Ecosystem, Sbom};

use crate::support::{LayerBuilder, TestImage, run, scan};

const PROJECTS: &str = "busybox curl haproxy httpd libwebp luajit memcached nginx openssl pcre redis \
                        sqlcipher zlib";

pub struct Build {
    pub project: String,
    pub version: String,
    pub name: String,
    pub bytes: Vec<u8>,
}

/// Debian's builds for arm64. The model learned those for amd64.
static BUILDS: LazyLock<Vec<Build>> = LazyLock::new(|| {
    let mut script = Command::new("python3");
    script.current_dir(env!("CARGO_MANIFEST_DIR")).args(["-m", "scripts.native", "tests"]);
    let files = run(script.args(PROJECTS.split_whitespace())).success();
    let build = |line: &str| {
        let fields: Vec<_> = line.splitn(4, ' ').collect();
        let name = fields[3].rsplit('/').next().unwrap().to_owned();
        let bytes = fs::read(fields[3]).unwrap();
        Build { project: fields[0].to_owned(), version: fields[1].to_owned(), name, bytes }
    };
    files.lines().map(build).collect()
});

/// The file whose name starts with `name`.
pub fn build(name: &str) -> &'static Build {
    BUILDS.iter().find(|build| build.name.starts_with(name)).unwrap()
}

pub fn scan_layer(layer: LayerBuilder, flags: &[&str]) -> Sbom {
    scan(&TestImage::new([layer]).reference(), flags)
}

/// Returns the native packages' purls, without their common prefix.
pub fn native(sbom: &Sbom) -> Vec<&str> {
    let native = sbom.packages.iter().filter(|package| package.ecosystem == Ecosystem::Generic);
    native.map(|package| package.purl.trim_start_matches("pkg:generic/")).collect()
}

/// Returns C source that holds the messages with these numbers, in a function called `name`.
pub fn source(name: &str, banner: &str, messages: std::ops::Range<usize>) -> String {
    let mut text = format!("#include <stdio.h>\nint {name}(void) {{ puts(\"{banner}\");\n");
    for number in messages {
        writeln!(text, "puts(\"{name} could not finish step {number}\");").unwrap();
    }
    text + "return 0; }\n"
}

/// Compiles `source` into an optimised, stripped binary.
pub fn compile(source: &str, flags: &[&str]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.c"), source).unwrap();
    run(Command::new("cc").current_dir(&folder).args(["-O2", "-s", "a.c"]).args(flags)).success();
    fs::read(folder.path().join("a.out")).unwrap()
}

/// A layer with a dpkg database in which one package has `path`.
pub fn installed(package: &str, version: &str, path: &str, bytes: &[u8]) -> LayerBuilder {
    let status = format!(
        "Package: {package}\nStatus: install ok installed\nVersion: {version}\n\
         Maintainer: Debian <debian@lists.debian.org>\n\n"
    );
    LayerBuilder::default()
        .file("etc/os-release", "ID=debian\nVERSION_ID=12\n")
        .file("var/lib/dpkg/status", status)
        .file(&format!("var/lib/dpkg/info/{package}.list"), format!("/{path}\n"))
        .executable(path, bytes)
}
