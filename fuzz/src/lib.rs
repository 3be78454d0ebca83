//! What the fuzz targets share. Run them with `python3 -m scripts.fuzz`.
//!
//! The modules under test are included by path, which spares building Kubernetes and LightGBM.

#[path = "../../src/advisory/archive.rs"]
pub mod archive;
#[path = "../../src/declared/mod.rs"]
pub mod declared;
#[path = "../../src/layer/mod.rs"]
pub mod layer;
#[path = "../../src/package.rs"]
pub mod package;
#[path = "../../src/text.rs"]
pub mod text;
#[path = "../../src/advisory/version/mod.rs"]
pub mod version;

use layer::{Budget, Extractor, FileHead, FileTree, LayerIndex};
use tar::{EntryType, Header};

/// Parses `data` as the file at each of `paths`.
pub fn parse_as(paths: &[&str], data: &[u8]) {
    for path in paths {
        let file = FileHead { path, size: data.len() as u64, executable: true, head: data };
        declared::Readers.extract(&file, &mut &*data).expect("TMPDIR is writable");
    }
}

/// Takes `data` as a layer's blob.
pub fn scan_layer(data: &[u8]) {
    scan(index(data).as_slice());
}

/// Takes `data` as a description, so that mutations make odd images rather than bad checksums.
/// A form feed ends a layer and a NUL an entry, which is a tar type, a path, a line end and a body.
pub fn scan_described_image(data: &[u8]) {
    let layers = data.split(|&byte| byte == b'\x0c').take(8).filter_map(|description| {
        let mut tar = tar::Builder::new(Vec::new());
        for entry in description.split(|&byte| byte == 0) {
            append(&mut tar, &String::from_utf8_lossy(entry));
        }
        index(&tar.into_inner().ok()?)
    });
    scan(&layers.collect::<Vec<_>>());
}

fn append(tar: &mut tar::Builder<Vec<u8>>, entry: &str) -> Option<()> {
    let (kind, rest) = entry.split_at_checked(1)?;
    let (path, body) = rest.split_once('\n')?;
    let (kind, mut header) = (EntryType::new(kind.as_bytes()[0]), Header::new_gnu());
    header.set_entry_type(kind);
    if kind.is_symlink() || kind.is_hard_link() {
        header.set_size(0);
        return tar.append_link(&mut header, path, body).ok();
    }
    header.set_size(body.len() as u64);
    tar.append_data(&mut header, path, body.as_bytes()).ok()
}

fn index(blob: &[u8]) -> Option<LayerIndex> {
    layer::read_layer(blob, &declared::Readers, &Budget::default()).ok()
}

fn scan(layers: &[LayerIndex]) {
    let Ok(tree) = FileTree::overlay(layers) else { return };
    let packages = declared::read(&tree).packages;
    for package in &packages {
        assert!(package.release.purl().starts_with("pkg:"));
        assert!(package.files.iter().all(|file| tree.node(file.node).is_present()));
        let mut containers = std::iter::successors(package.parent, |&at| packages[at].parent);
        assert!(containers.nth(packages.len()).is_none(), "a package contains itself");
    }
}
