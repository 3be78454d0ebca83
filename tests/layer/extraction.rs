//! Random layers must overlay to the tree that umoci, the OCI's own tool, extracts from them.

use std::fs;
use std::path::Path;
use std::process::Command;

use layerprint_scanner::layer::{FileTree, LayerIndex, Node};
use proptest::collection::vec;
use proptest::prelude::*;
use walkdir::WalkDir;

use super::{index, seeded};
use crate::support::{LayerBuilder, TestImage, run};

#[derive(Debug, Clone)]
enum Change {
    File(u8),
    Folder,
    Symlink(String),
    HardLink(String),
    Whiteout,
    Opaque,
}

/// Generates paths from so few names that changes collide all the time.
fn path() -> impl Strategy<Value = String> {
    vec(prop::sample::select(&["a", "b", "c"][..]), 1..=3).prop_map(|names| names.join("/"))
}

fn change() -> impl Strategy<Value = Change> {
    let start = prop::sample::select(&["", "/", "../"][..]);
    prop_oneof![
        4 => any::<u8>().prop_map(Change::File),
        2 => Just(Change::Folder),
        2 => (start, path()).prop_map(|(start, path)| Change::Symlink(format!("{start}{path}"))),
        3 => path().prop_map(Change::HardLink),
        2 => Just(Change::Whiteout),
        1 => Just(Change::Opaque),
    ]
}

fn build(changes: &[(String, Change)]) -> Vec<u8> {
    let add = |layer: LayerBuilder, (path, change): &(String, Change)| match change {
        Change::File(byte) => layer.file(path, [*byte]),
        Change::Folder => layer.folder(path),
        Change::Symlink(target) => layer.symlink(path, target),
        Change::HardLink(target) => layer.hard_link(path, target),
        Change::Whiteout => layer.whiteout(path),
        Change::Opaque => layer.file(&format!("{path}/.wh..wh..opq"), ""),
    };
    changes.iter().fold(LayerBuilder::default(), add).tar()
}

/// Drops the changes that no builder writes, and that runtimes refuse or disagree on: a path
/// through a file or a loop, a hard link to no file, and a whiteout through a symlink or of a
/// name that its own layer replaces.
fn well_formed(below: &[LayerIndex], changes: Vec<(String, Change)>) -> Vec<u8> {
    let mut kept: Vec<(String, Change)> = Vec::new();
    for (path, change) in changes {
        let layers = [below, &[index(&build(&kept))]].concat();
        let tree = FileTree::overlay(&layers).expect("the layers are small");
        let removes = matches!(change, Change::Whiteout | Change::Opaque);
        let inside =
            if matches!(change, Change::Opaque) { format!("{path}/") } else { path.clone() };
        let mut folders =
            inside.match_indices('/').map(|(end, _)| tree.root().lookup(&inside[..end]));
        let is_reachable = folders.all(|node| match node {
            _ if removes => node.is_some_and(Node::is_folder),
            None => true,
            Some(node) => node.follow().is_some_and(Node::is_folder),
        });
        let is_sound = match &change {
            Change::HardLink(target) => tree.root().lookup(target).is_some_and(|file| {
                let replaced = tree.root().lookup(&path).map(Node::id);
                let at_real_path = file.path() == *target && !target.starts_with(&path);
                at_real_path
                    && file.content().is_some()
                    && file.ancestors().all(|n| Some(n.id()) != replaced)
            }),
            _ => true,
        };
        let is_shadowed = removes
            && kept
                .iter()
                .any(|(other, _)| tree.root().lookup(other).is_none_or(|n| n.path() != *other));
        if is_reachable && is_sound && !is_shadowed {
            kept.push((path, change));
        }
    }
    build(&kept)
}

/// Each path, with its checksum or its link's target.
type Listing = Vec<(String, Option<u32>, Option<String>)>;

fn overlaid(layers: &[LayerIndex]) -> Listing {
    let tree = FileTree::overlay(layers).expect("the layers are small");
    let describe = |node: Node<'_>| {
        (node.path(), node.content().map(|file| file.crc32), node.link_target().map(Into::into))
    };
    tree.root().descendants().map(describe).collect()
}

fn extracted(tars: Vec<Vec<u8>>) -> Listing {
    let image = TestImage::from_tars(tars);
    let (root, text) = (image.path().join("root"), |path: &Path| path.display().to_string());
    let mut umoci = Command::new("umoci");
    umoci.args(["raw", "unpack", "--rootless", "--image", &text(image.path())]);
    run(umoci.arg(&root)).success();
    let describe = |entry: Result<walkdir::DirEntry, walkdir::Error>| {
        let entry = entry.expect("the folder is readable");
        let read = || crc32fast::hash(&fs::read(entry.path()).expect("the file is readable"));
        let path = text(entry.path().strip_prefix(&root).expect("the walk stays inside"));
        let target = fs::read_link(entry.path()).ok().map(|target| text(&target));
        (path, entry.file_type().is_file().then(read), target)
    };
    WalkDir::new(&root).min_depth(1).sort_by_file_name().into_iter().map(describe).collect()
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn the_overlay_is_what_umoci_extracts(layers in vec(vec((path(), change()), 1..12), 1..5)) {
        let (mut tars, mut indexes) = (Vec::new(), Vec::new());
        for changes in layers {
            let tar = well_formed(&indexes, changes);
            indexes.push(index(&tar));
            tars.push(tar);
        }
        prop_assert_eq!(overlaid(&indexes), extracted(tars));
    }
}
