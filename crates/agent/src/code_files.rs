//! Chooses the files by which a package shows that it is loaded.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use layerprint_scanner::declared::extension;
use layerprint_scanner::evidence::PackageFiles;
use layerprint_scanner::inventory::{Ecosystem, Package};
use layerprint_scanner::layer::{FileTree, Node, split_path};
use serde::{Deserialize, Serialize};

/// Interpreters and virtual machines load files with these endings.
const CODE: [&str; 23] = [
    "py", "pyc", "js", "cjs", "mjs", "ts", "node", "wasm", "so", "jar", "war", "ear", "class",
    "rb", "php", "phar", "pl", "pm", "lua", "beam", "dll", "rdb", "sh",
];
/// No program reads a file whose name starts so, and any sweep over the whole container does.
const DECOYS: [&str; 5] = ["readme", "license", "licence", "copyright", "changelog"];
const MAX_DECOYS: usize = 200;

/// The files to probe in one container. Paths are relative to its root.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Plan {
    pub image: CodeFiles,
    pub additions: CodeFiles,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct CodeFiles {
    /// This lists each folder with its files of code, and with the key of each file's package.
    pub folders: BTreeMap<String, Vec<(String, u32)>>,
    pub decoys: Vec<String>,
}

impl Plan {
    pub fn write(&self, file: &Path) -> io::Result<()> {
        let encoded = postcard::to_stdvec(self).map_err(io::Error::other)?;
        std::fs::write(file, zstd::bulk::compress(&encoded, 1)?)
    }

    pub fn read(file: &Path) -> io::Result<Self> {
        let encoded = zstd::decode_all(&std::fs::read(file)?[..])?;
        postcard::from_bytes(&encoded).map_err(io::Error::other)
    }
}

impl CodeFiles {
    pub fn of<'a>(
        packages: impl Iterator<Item = (&'a Package, u32)>,
        files: &PackageFiles,
        tree: &FileTree<'_>,
    ) -> Self {
        let (mut all, mut decoys) = (Self::default(), Vec::new());
        for (package, key) in packages {
            let own = files.get(&package.id).map_or(&[][..], Vec::as_slice);
            let archive = package.location.path().is_none().then(|| package.location.file());
            // pip reads the scripts that it writes, and the sources that it compiles.
            let is_from_pip = package.added_at_runtime && package.ecosystem == Ecosystem::Pypi;
            let is_compiled = is_from_pip && is_compiled(own, tree);
            for path in own.iter().map(String::as_str).chain([package.location.file()]) {
                let Some(file) = tree.root().lookup(path) else { continue };
                let Some(content) = file.content() else { continue };
                if is_decoy(file.name()) {
                    decoys.push(path.trim_start_matches('/'));
                } else if is_code(path, content.executable && !is_from_pip) || archive == Some(path)
                {
                    let code = is_compiled.then(|| bytecode(file)).flatten().unwrap_or(file).path();
                    let (folder, name) = split_path(&code);
                    all.folders.entry(folder.to_owned()).or_default().push((name.to_owned(), key));
                }
            }
        }
        decoys.sort_unstable();
        decoys.dedup();
        let step = decoys.len().div_ceil(MAX_DECOYS).max(1);
        all.decoys = decoys.into_iter().step_by(step).map(str::to_owned).collect();
        all
    }
}

/// Whether an installer has compiled the Python sources. Imports compile only some of them.
fn is_compiled(files: &[String], tree: &FileTree<'_>) -> bool {
    let sources = files.iter().filter(|it| extension(it) == "py");
    let compiled = sources.clone().filter_map(|it| bytecode(tree.root().lookup(it)?));
    10 * compiled.count() >= 9 * sources.count()
}

/// Returns what a Python source has been compiled to.
fn bytecode(source: Node<'_>) -> Option<Node<'_>> {
    let stem = source.name().strip_suffix("py").filter(|it| it.ends_with('.'))?;
    source.parent()?.child("__pycache__")?.children().find(|it| it.name().starts_with(stem))
}

fn is_code(path: &str, is_executable: bool) -> bool {
    let name = split_path(path).1;
    match extension(path) {
        // Node.js reads a manifest to resolve a name, which need not load the package.
        "json" => path.contains("/node_modules/") && name != "package.json",
        ending => is_executable || CODE.contains(&ending) || name.contains(".so."),
    }
}

fn is_decoy(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    DECOYS.iter().any(|start| name.starts_with(start))
        && ["", "md", "txt", "rst", "gz"].contains(&extension(&name))
}
