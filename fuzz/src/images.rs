//! Targets that go through a scan.

use std::sync::LazyLock;

use layerprint_popularity::Waste;
use layerprint_scanner::ecosystem::EXTRACTORS;
use layerprint_scanner::fingerprint::{Model, ModelFile};
use layerprint_scanner::inventory::{ImageSummary, Sbom};
use layerprint_scanner::layer::{Budget, FileTree, LayerIndex, read_layer};
use layerprint_scanner::scan::{Cost, Scanner, Silent};
use tar::{EntryType, Header};
use tokio_util::sync::CancellationToken;

/// The magic and the version stand before a model's checksum.
const CHECKSUM_OFFSET: usize = "layerprint model\n".len() + 4;
/// The size of the program in a model's seeds.
const PROGRAM_BYTES: usize = 768;
/// The models in the seeds have learned these paths.
const LEARNED_PATHS: [&str; 5] = [
    "bin/billing",
    "site-packages/billing/__init__.py",
    "site-packages/billing/client.py",
    "site-packages/billing/core.py",
    "site-packages/billing/errors.py",
];

static BUILT_IN: LazyLock<Model> = LazyLock::new(Model::built_in);

pub fn files(paths: &[&str], data: &[u8]) {
    let entries = paths.iter().map(|&path| (EntryType::Regular, path, data));
    scan(&BUILT_IN, index(entries).as_slice());
}

pub fn layer(blob: &[u8]) {
    scan(&BUILT_IN, read_layer(blob, &EXTRACTORS, &Budget::default()).ok().as_slice());
}

/// Takes `data` as a description, so that mutations make odd images rather than bad checksums.
/// A form feed ends a layer and a NUL an entry, which is a tar type, a path, a line end and a body.
pub fn described_image(data: &[u8]) {
    fn entry(text: &str) -> Option<(EntryType, &str, &[u8])> {
        let (kind, rest) = text.split_at_checked(1)?;
        let (path, body) = rest.split_once('\n')?;
        Some((EntryType::new(kind.as_bytes()[0]), path, body.as_bytes()))
    }
    let text = String::from_utf8_lossy(data);
    let layers =
        text.split('\x0c').take(8).filter_map(|it| index(it.split('\0').filter_map(entry)));
    scan(&BUILT_IN, &layers.collect::<Vec<_>>());
}

/// Splits `data` into a program and a model, and corrects the model's checksum as its author could.
pub fn model(data: &[u8]) {
    let Some((program, data)) = data.split_at_checked(PROGRAM_BYTES) else { return };
    let Some(body) = data.get(CHECKSUM_OFFSET + 4..) else { return };
    let mended = [&data[..CHECKSUM_OFFSET], &crc32fast::hash(body).to_le_bytes(), body].concat();
    if let Ok(file) = ModelFile::decode(&mended.into()) {
        let entries = LEARNED_PATHS.into_iter().map(|path| (EntryType::Regular, path, program));
        scan(&Model::new([file]), index(entries).as_slice());
    }
}

fn index<'a>(entries: impl Iterator<Item = (EntryType, &'a str, &'a [u8])>) -> Option<LayerIndex> {
    let mut tar = tar::Builder::new(Vec::new());
    for (kind, path, body) in entries {
        let is_link = kind.is_symlink() || kind.is_hard_link();
        let mut header = Header::new_gnu();
        header.set_entry_type(kind);
        header.set_mode(0o755);
        header.set_size(if is_link { 0 } else { body.len() as u64 });
        // An entry that no tar can hold is left out.
        if is_link {
            tar.append_link(&mut header, path, &*String::from_utf8_lossy(body)).ok();
        } else {
            tar.append_data(&mut header, path, body).ok();
        }
    }
    read_layer(tar.into_inner().ok()?.as_slice(), &EXTRACTORS, &Budget::default()).ok()
}

fn scan(model: &Model, layers: &[LayerIndex]) -> Option<()> {
    let (tree, cancel) = (FileTree::overlay(layers).ok()?, &CancellationToken::new());
    let stored = layers.iter().map(LayerIndex::unpacked_bytes).sum();
    assert!(Waste::of(&tree).bytes <= stored);

    let scanner = Scanner { model, cache: None, progress: &Silent, pool: None, cancel };
    let draft = scanner.examine(&tree, false, &Budget::default(), &mut Cost::default()).ok()?;
    let image: ImageSummary =
        serde_json::from_str(r#"{"name": "", "layers": []}"#).expect("it has these fields");
    check(&draft.publish(image));
    Some(())
}

fn check(sbom: &Sbom) {
    let by_id: std::collections::HashMap<_, _> =
        sbom.packages.iter().map(|it| (&it.id, it)).collect();
    assert_eq!(by_id.len(), sbom.packages.len(), "two packages have one id");
    for package in &sbom.packages {
        assert!(package.purl.starts_with("pkg:"));
        let mut parents =
            std::iter::successors(package.parent.as_ref(), |id| by_id[id].parent.as_ref());
        assert!(parents.nth(sbom.packages.len()).is_none(), "a package contains itself");
    }
}
