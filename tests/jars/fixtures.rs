//! Classes, real and made up, and jars of them.

use std::fs::{self, File};
use std::io::{Cursor, Read, Write};
use std::path::PathBuf;
use std::process::Command;

use layerprint_scanner::inventory::{Ecosystem, Sbom};
use tempfile::TempDir;
use zip::write::SimpleFileOptions;

use crate::support::{LayerBuilder, TestImage, layerprint, run, scan};

/// Paths and contents.
pub type Files = Vec<(String, Vec<u8>)>;

/// A folder that `scripts/jars.py` makes.
pub fn folder(name: &str) -> PathBuf {
    let mut script = Command::new("python3");
    script.current_dir(env!("CARGO_MANIFEST_DIR")).args(["-m", "scripts.jars", name]);
    run(&mut script).success().trim_end().into()
}

/// The classes of one of Debian's jars, without anything that names them.
pub fn classes(jar: &str) -> Files {
    let file = File::open(folder("debian").join(jar)).expect("Debian has the jar");
    let mut archive = zip::ZipArchive::new(file).expect("it is a jar");
    let entries = (0..archive.len()).map(|number| {
        let (mut entry, mut bytes) = (archive.by_index(number).expect("it is whole"), Vec::new());
        entry.read_to_end(&mut bytes).expect("it is whole");
        (String::from_utf8_lossy(entry.name_raw()).into_owned(), bytes)
    });
    entries.filter(|(path, _)| path.starts_with("org/") && !path.ends_with('/')).collect()
}

pub fn file(path: &str, contents: &str) -> Files {
    vec![(path.to_owned(), contents.into())]
}

pub fn pom(artifact: &str, version: &str) -> Files {
    let properties = format!("groupId=com.acme\nartifactId={artifact}\nversion={version}\n");
    file(&format!("META-INF/maven/com.acme/{artifact}/pom.properties"), &properties)
}

pub fn jar(parts: &[&Files]) -> Vec<u8> {
    let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, contents) in parts.iter().copied().flatten() {
        archive.start_file(path.as_str(), stored).expect("the path is new");
        archive.write_all(contents).expect("memory is writable");
    }
    archive.finish().expect("memory is writable").into_inner()
}

pub fn layer() -> LayerBuilder {
    LayerBuilder::default()
}

pub struct Learned(TempDir);

impl Learned {
    pub fn from(image: &str) -> Self {
        let model = TempDir::new().expect("a temporary folder");
        let learn = ["learn", "image", "--no-cache", image, "--model"];
        run(layerprint().args(learn).arg(model.path())).success();
        assert!(fs::read_dir(model.path()).expect("it is a folder").count() > 0);
        Self(model)
    }

    pub fn scan(&self, layer: LayerBuilder) -> Sbom {
        let model = self.0.path().to_str().expect("the path is text");
        scan(&TestImage::from_blobs([layer.tar()]).reference(), &["--model", model])
    }
}

/// `ARTIFACT VERSION` of every Maven package.
pub fn libraries(sbom: &Sbom) -> Vec<String> {
    let packages = sbom.packages.iter().filter(|package| package.ecosystem == Ecosystem::Maven);
    let lines = packages.map(|package| {
        let artifact = package.name.rsplit(':').next().unwrap_or_default();
        format!("{artifact} {}", package.version.as_deref().unwrap_or("?"))
    });
    lines.collect()
}
