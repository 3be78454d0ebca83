//! Small images, and short ways to look at their inventories.

use std::io::{Cursor, Write};
use std::path::PathBuf;
use std::process::Command;

use layerprint::declared::Declaration;
use layerprint::ecosystem::{EXTRACTORS, READERS};
use layerprint::inventory::{Package, Sbom};
use layerprint::layer::{Budget, FileTree, read_layer};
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

/// Like [`scan_layers`], after asserting that nothing was damaged.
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
    let mut packages = layerprint::declared::read(READERS, &tree, &Budget::default())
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

/// The folder that `scripts/rpm_root.py` makes.
pub fn rpm_root(backend: &str) -> PathBuf {
    let mut script = Command::new("python3");
    script.current_dir(env!("CARGO_MANIFEST_DIR")).args(["-m", "scripts.rpm_root", backend]);
    run(&mut script).success().trim_end().into()
}

pub fn program(name: &str) -> PathBuf {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let found =
        std::env::split_paths(&folders).map(|folder| folder.join(name)).find(|path| path.is_file());
    found.unwrap_or_else(|| panic!("{name} is not on PATH"))
}
