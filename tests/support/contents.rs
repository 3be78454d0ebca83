//! Small images, and short ways to look at their inventories.

use std::fs;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use layerprint_scanner::declared::Declaration;
use layerprint_scanner::ecosystem::{EXTRACTORS, READERS};
use layerprint_scanner::inventory::{Package, Sbom};
use layerprint_scanner::layer::{Budget, FileTree, read_layer};
use zip::write::SimpleFileOptions;

use crate::support::{LayerBuilder, TestImage, run, scan};

pub const STATUS: &str = "var/lib/dpkg/status";
pub const SITE: &str = "usr/lib/python3/dist-packages";

pub fn layer() -> LayerBuilder {
    LayerBuilder::default()
}

#[track_caller]
pub fn scan_layers(layers: impl IntoIterator<Item = LayerBuilder>) -> Sbom {
    scan(&TestImage::new(layers).reference(), &[])
}

/// Like [`scan_layers`], but asserts that the scan had no problems.
#[track_caller]
pub fn complete(layers: impl IntoIterator<Item = LayerBuilder>) -> Sbom {
    let sbom = scan_layers(layers);
    assert_eq!(sbom.problems, []);
    sbom
}

fn release(package: &Package) -> String {
    format!("{} {}", package.name, package.version.as_deref().unwrap_or("?"))
}

/// `NAME VERSION` of every package, sorted.
pub fn releases(sbom: &Sbom) -> Vec<String> {
    sorted(sbom.packages.iter().map(release))
}

pub fn purls(sbom: &Sbom) -> Vec<String> {
    sorted(sbom.packages.iter().map(|package| package.purl.clone()))
}

pub fn sorted(lines: impl Iterator<Item = String>) -> Vec<String> {
    let mut lines: Vec<_> = lines.collect();
    lines.sort();
    lines
}

pub fn parent<'a>(sbom: &'a Sbom, package: &Package) -> Option<&'a str> {
    let parent = sbom.packages.iter().find(|other| Some(&other.id) == package.parent.as_ref())?;
    Some(&parent.name)
}

/// What `look` makes of the declaration of the package called `name`.
pub fn declared<T>(
    layer: LayerBuilder,
    name: &str,
    look: impl FnOnce(&FileTree<'_>, Declaration) -> T,
) -> T {
    let layers =
        [read_layer(&layer.tar()[..], &EXTRACTORS, &Budget::default()).expect("a valid layer")];
    let tree = FileTree::overlay(&layers).expect("a small image");
    let mut packages = layerprint_scanner::declared::read(&READERS, &tree, &Budget::default())
        .expect("a small image")
        .packages
        .into_iter();
    look(&tree, packages.find(|package| package.release.name == name).expect("it is declared"))
}

/// The paths of the files that the package called `name` owns, with `*` after editable ones.
pub fn owned_files(layer: LayerBuilder, name: &str) -> Vec<String> {
    declared(layer, name, |tree, package| {
        sorted(
            package
                .files
                .iter()
                .map(|file| tree.node(file.node).path() + if file.editable { "*" } else { "" }),
        )
    })
}

/// An entry of dpkg's database.
pub fn installed(name: &str, version: &str) -> String {
    format!(
        "Package: {name}\nStatus: install ok installed\nArchitecture: amd64\nVersion: {version}\n\n"
    )
}

/// A Python distribution of one module, as pip leaves it.
pub fn with_wheel(layer: LayerBuilder, site: &str, name: &str, version: &str) -> LayerBuilder {
    let (info, source) =
        (format!("{name}-{version}.dist-info"), format!("RELEASE = {version:?}\n"));
    let record =
        format!("{name}/__init__.py,,{}\n{info}/METADATA,,\n{info}/RECORD,,\n", source.len());
    layer
        .file(&format!("{site}/{name}/__init__.py"), source)
        .file(&format!("{site}/{info}/METADATA"), metadata(name, version))
        .file(&format!("{site}/{info}/RECORD"), record)
}

pub fn metadata(name: &str, version: &str) -> String {
    format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n\nName: in the description\n")
}

pub fn manifest(name: &str, version: &str) -> String {
    serde_json::json!({"name": name, "version": version}).to_string()
}

pub fn zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, contents) in entries {
        archive.start_file(*path, SimpleFileOptions::default()).expect("the path is new");
        archive.write_all(contents).expect("memory is writable");
    }
    archive.finish().expect("memory is writable").into_inner()
}

/// A jar with a POM for each of `artifacts`, all in the group `org.acme` at version 1.0.
pub fn jar(artifacts: &[&str], others: &[(&str, &[u8])]) -> Vec<u8> {
    let pom = "<project><name>x</name><licenses><license><name>Apache License, Version 2.0</name></license></licenses></project>";
    let files = artifacts.iter().flat_map(|id| {
        let properties =
            format!("#Generated\r\nartifactId={id}\r\ngroupId=org.acme\r\nversion=1.0\r\n");
        [("properties", properties), ("xml", pom.to_owned())].map(|(extension, text)| {
            (format!("META-INF/maven/org.acme/{id}/pom.{extension}"), text)
        })
    });
    let files: Vec<_> = files.collect();
    let entries = files.iter().map(|(path, text)| (path.as_str(), text.as_bytes()));
    zip(&entries.chain(others.iter().copied()).collect::<Vec<_>>())
}

/// The folder that `scripts/rpm_root.py` makes.
pub fn rpm_root(backend: &str) -> PathBuf {
    folder_from("scripts.rpm_root", backend)
}

/// The folder of real programs that `builds.py` makes with `toolchain`.
pub fn built(toolchain: &str) -> PathBuf {
    folder_from("tests.declared.builds", toolchain)
}

/// Runs a Python module that prints the path of a cached folder.
pub fn folder_from(module: &str, argument: &str) -> PathBuf {
    let mut script = Command::new("python3");
    script.current_dir(env!("CARGO_MANIFEST_DIR")).args(["-m", module, argument]);
    run(&mut script).success().trim_end().into()
}

pub fn program(name: &str) -> PathBuf {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let found =
        std::env::split_paths(&folders).map(|folder| folder.join(name)).find(|path| path.is_file());
    found.unwrap_or_else(|| panic!("{name} is not on PATH"))
}

pub fn output(program: impl AsRef<Path>, arguments: &[&str]) -> String {
    run(Command::new(program.as_ref()).args(arguments)).success()
}

/// Scans an image with `program` at `path`. The layer is not compressed, since programs are large.
pub fn scan_program(path: &str, program: impl AsRef<Path>) -> Sbom {
    let layer = layer().executable(path, fs::read(program).expect("the program is readable"));
    scan(&TestImage::from_blobs([layer.tar()]).reference(), &[])
}

/// What one header of an rpm database says. Empty fields are left out.
#[derive(Default)]
pub struct Rpm<'a> {
    pub name: &'a str,
    pub vendor: &'a str,
    pub module: &'a str,
    pub file: &'a str,
    pub requires: &'a [&'a str],
    pub provides: &'a [&'a str],
}

impl Rpm<'_> {
    fn header(&self) -> Vec<u8> {
        let (folder, file) = self.file.rsplit_once('/').unwrap_or_default();
        let folder = format!("/{folder}/");
        let tags: [(usize, &[&str]); 10] = [
            (1000, &[self.name]),
            (1001, &["1"]),
            (1002, &["1"]),
            (1011, &[self.vendor]),
            (1047, self.provides),
            (1049, self.requires),
            // With the terminating zero, these bytes are the 32-bit index of the file's folder.
            (1116, &["\0\0\0"]),
            (1117, &[file]),
            (1118, &[&folder]),
            (5096, &[self.module]),
        ];
        let number = |number: usize| u32::try_from(number).expect("it is small").to_be_bytes();
        let (mut index, mut store) = (Vec::new(), Vec::new());
        for (tag, values) in tags.into_iter().filter(|(_, values)| !values.concat().is_empty()) {
            index.extend([tag, 8, store.len(), values.len()].map(number).concat());
            store.extend(values.iter().flat_map(|value| value.bytes().chain([0])));
        }
        [&number(index.len() / 16)[..], &number(store.len()), &index, &store].concat()
    }
}

pub fn rpm_database(packages: &[Rpm<'_>]) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().expect("a temporary file");
    let database = rusqlite::Connection::open(file.path()).expect("a new database");
    let schema = "CREATE TABLE Packages (hnum INTEGER PRIMARY KEY, blob BLOB)";
    database.execute(schema, []).expect("valid SQL");
    for package in packages {
        let insert = "INSERT INTO Packages (blob) VALUES (?)";
        database.execute(insert, [package.header()]).expect("valid SQL");
    }
    fs::read(file.path()).expect("the database was written")
}
