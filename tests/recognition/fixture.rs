//! Real installs copied for tampering, and made-up releases for teaching.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use layerprint_scanner::inventory::{Ecosystem, Sbom};
use serde_json::{Value, json};
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::support::{self, Run, layerprint, run};

pub const OLD: &str = "2024-01-15";
pub const NEW: &str = "2025-06-15";
pub const SITE_PACKAGES: &str = "opt/app/lib/python3.12/site-packages";

/// A root file system with a copy of one install in it.
pub struct Tampered {
    root: TempDir,
    pub folder: PathBuf,
}

impl Tampered {
    pub fn new(install: &Path, place: &str) -> Self {
        let root = TempDir::new().unwrap();
        let image = Self { folder: root.path().join(place), root };
        image.add(install, place);
        image
    }

    pub fn add(&self, install: &Path, place: &str) {
        let folder = self.root.path().join(place);
        fs::create_dir_all(folder.parent().unwrap()).unwrap();
        run(Command::new("cp").arg("-a").arg(install).arg(&folder)).success();
    }

    /// Copies a stack that was installed for another Python than the built-in model learned from.
    pub fn stack(name: &str, date: &str) -> Self {
        Self::new(&support::install(&[name, date, "--python", "3.12"]), SITE_PACKAGES)
    }

    pub fn pinned(pin: &str) -> Self {
        Self::new(&support::install(&[pin]), SITE_PACKAGES)
    }

    #[must_use]
    pub fn without(self, is_doomed: impl Fn(&str) -> bool) -> Self {
        let entries = WalkDir::new(&self.folder).contents_first(true).into_iter();
        for entry in entries
            .map(Result::unwrap)
            .filter(|entry| is_doomed(entry.file_name().to_str().unwrap()))
        {
            if entry.file_type().is_dir() {
                fs::remove_dir_all(entry.path())
            } else {
                fs::remove_file(entry.path())
            }
            .unwrap();
        }
        self
    }

    #[must_use]
    pub fn stripped(self) -> Self {
        self.without(|name| {
            name.ends_with(".dist-info")
                || name.ends_with("package.json")
                || name.ends_with("-lock.json")
        })
    }

    #[must_use]
    pub fn with_metadata_of(self, donor: &Path) -> Self {
        let forged = self.stripped();
        for path in fs::read_dir(donor).unwrap().map(|entry| entry.unwrap().path()) {
            if path.extension().is_some_and(|extension| extension == "dist-info") {
                run(Command::new("cp").arg("-a").arg(path).arg(&forged.folder)).success();
            }
        }
        forged
    }

    pub fn edit(&self, path: &str, change: impl FnOnce(String) -> String) {
        let path = self.folder.join(path);
        fs::write(&path, change(fs::read_to_string(&path).unwrap())).unwrap();
    }

    pub fn reference(&self) -> String {
        format!("dir:{}", self.root.path().display())
    }

    pub fn scan(&self) -> Sbom {
        support::scan(&self.reference(), &[])
    }

    pub fn scan_with_only(&self, model: &Path) -> Sbom {
        support::scan(
            &self.reference(),
            &["--no-built-in-model", "--model", model.to_str().unwrap()],
        )
    }
}

/// An install that the built-in model never learned, from `scripts/applications.py`.
pub fn application(arguments: &[&str]) -> PathBuf {
    let mut script = Command::new("python3");
    script.current_dir(env!("CARGO_MANIFEST_DIR")).args(["-m", "scripts.applications"]);
    run(script.args(arguments)).success().trim_end().into()
}

/// A Python stack's lock file, by normalised name.
pub fn pins(stack: &str, date: &str) -> BTreeMap<String, String> {
    let lock =
        fs::read_to_string(format!("{}/stacks/{stack}-{date}.txt", env!("CARGO_MANIFEST_DIR")))
            .unwrap();
    let pins = lock.lines().map(|line| line.split_once("==").unwrap());
    pins.map(|(name, version)| (name.to_owned(), version.to_owned())).collect()
}

/// The Python packages that lie inside no other, by normalised name.
pub fn top_level(sbom: &Sbom) -> BTreeMap<String, Option<String>> {
    let packages = sbom.packages.iter().filter(|package| package.parent.is_none());
    packages
        .map(|package| (Ecosystem::Pypi.normalize(&package.name), package.version.clone()))
        .collect()
}

/// A made-up Python release with one module that changes with its version.
pub fn sources(name: &str, version: &str) -> Vec<(String, String)> {
    let module = |module| (format!("{name}/{module}.py"), format!("# {module} of {name}\n"));
    let changing = (format!("{name}/core.py"), format!("# as of {version}\n"));
    ["__init__", "client", "errors"].map(module).into_iter().chain([changing]).collect()
}

pub fn listing(name: &str, version: &str) -> Value {
    let file = |(path, text): (String, String)| json!({"path": path, "size": text.len(), "crc32": crc32fast::hash(text.as_bytes())});
    let files: Vec<_> = sources(name, version).into_iter().map(file).collect();
    json!({"purl": format!("pkg:pypi/{name}@{version}"), "files": files})
}

/// A scratch folder with a place for a model in it.
pub struct Workshop(pub TempDir);

impl Workshop {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn model(&self) -> PathBuf {
        self.0.path().join("model")
    }

    pub fn model_bytes(&self) -> Vec<u8> {
        fs::read(self.model().join("packages.model")).unwrap()
    }

    pub fn write_listings(&self, listings: impl IntoIterator<Item = Value>) -> PathBuf {
        let lines: Vec<_> = listings.into_iter().map(|listing| listing.to_string()).collect();
        self.write(lines.join("\n"))
    }

    pub fn write(&self, text: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join("input");
        fs::write(&path, text).unwrap();
        path
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = layerprint();
        command.args(arguments).arg("--model").arg(self.model());
        command
    }

    pub fn learn_file(&self, listings: &Path) -> Run {
        run(self.command(&["learn", "listings"]).arg(listings))
    }

    pub fn learn(&self, releases: &[(&str, &str)]) -> String {
        self.learn_file(
            &self.write_listings(releases.iter().map(|(name, version)| listing(name, version))),
        )
        .success()
    }

    /// The rows of `model info --packages`, by name: the submodel's checksum, then the versions.
    pub fn packages(&self) -> BTreeMap<String, Vec<String>> {
        let table = run(&mut self.command(&["model", "info", "--packages"])).success();
        let cells =
            table.lines().skip(1).map(|row| row.split_whitespace().skip(1).map(str::to_owned));
        cells.map(|mut cells| (cells.next().unwrap(), cells.collect())).collect()
    }
}

/// The version that `model` finds in an image of a made-up release without metadata.
pub fn recognised_version(model: &[&str], name: &str, version: &str) -> Option<String> {
    let add = |layer: support::LayerBuilder, (path, text)| {
        layer.file(&format!("{SITE_PACKAGES}/{path}"), text)
    };
    let image = support::TestImage::new([sources(name, version)
        .into_iter()
        .fold(support::LayerBuilder::default(), add)]);
    support::package(&support::scan(&image.reference(), &[&["--model"], model].concat()), name)
        .version
        .clone()
}
