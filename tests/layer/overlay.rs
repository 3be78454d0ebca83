//! Whiteouts and links, case by case.

use layerprint_scanner::layer::{Budget, FileTree, LayerIndex, read_linked_files};

use super::{Wanted, index, paths, wanted};
use crate::support::LayerBuilder;

fn layer() -> LayerBuilder {
    LayerBuilder::default()
}

/// Reads the links' targets, which must be in the lowest layer. `tar` is that layer's blob.
fn follow_links(tar: &[u8], layers: &mut [LayerIndex]) {
    let (tree, budget) = (FileTree::overlay(layers).expect("small layers"), Budget::default());
    let unread = tree.unread_links(&[&Wanted], &budget).expect("few links");
    assert_eq!(unread.keys().collect::<Vec<_>>(), [&0]);
    layers[0].linked =
        read_linked_files(tar, &[&Wanted], &budget, &unread[&0]).expect("a whole layer");
}

#[test]
fn an_opaque_marker_after_a_new_file_hides_only_the_lower_layers() {
    let lower = layer().file("a/old", "").file("a/deep/old", "").file("b", "");
    let upper = layer().file("a/new", "").file("a/.wh..wh..opq", "");
    assert_eq!(paths(&[index(&lower.tar()), index(&upper.tar())]), ["a", "a/new", "b"]);
}

#[test]
fn a_deleted_files_extract_is_kept_and_marked() {
    let lower = layer().file("a/wanted", "gone").file("b/wanted", "old");
    let upper = layer().whiteout("a").file("b/wanted", "new");
    let layers = [index(&lower.tar()), index(&upper.tar())];
    let tree = FileTree::overlay(&layers).unwrap();
    let extracts = wanted(&tree);
    let found: Vec<_> = extracts.iter().map(|e| (&*e.path, e.bytes, e.deleted)).collect();
    assert_eq!(found, [("a/wanted", &b"gone"[..], true), ("b/wanted", b"new", false)]);
}

#[test]
fn a_symlink_to_a_hard_link_to_an_opaque_name_earns_a_second_read() {
    let objects = layer().file("objects/ab", "ID=os").tar();
    let links = layer().hard_link("usr/file", "objects/ab").symlink("etc/wanted", "../usr/file");
    let mut layers = [index(&objects), index(&links.tar())];
    follow_links(&objects, &mut layers);
    let tree = FileTree::overlay(&layers).unwrap();
    assert!(tree.unread_links(&[&Wanted], &Budget::default()).unwrap().is_empty());
    let extract = &wanted(&tree)[0];
    assert_eq!((&*extract.path, extract.bytes), ("etc/wanted", &b"ID=os"[..]));
}

#[test]
fn several_links_of_one_name_to_one_file_all_get_its_extract() {
    let tar = layer()
        .file("store", "x")
        .hard_link("a/wanted", "store")
        .hard_link("b/wanted", "store")
        .tar();
    let mut layers = [index(&tar)];
    follow_links(&tar, &mut layers);
    let tree = FileTree::overlay(&layers).unwrap();
    let found: Vec<_> = wanted(&tree).into_iter().map(|extract| extract.path).collect();
    assert_eq!(found, ["a/wanted", "b/wanted"]);
}

#[test]
fn a_folder_that_no_entry_names_hides_a_lower_file() {
    let layers = [index(&layer().file("a", "").tar()), index(&layer().file("a/b", "").tar())];
    assert_eq!(paths(&layers), ["a", "a/b"]);
}

#[test]
fn paths_lead_through_symlinks_and_a_loop_leads_nowhere() {
    let lower = layer().folder("usr/lib").symlink("lib", "/usr/lib").symlink("loop", "loop");
    let upper = layer().file("lib/a", "").file("loop/b", "").symlink("up", "../../../lib");
    let layers = [index(&lower.tar()), index(&upper.tar())];
    assert_eq!(paths(&layers), ["lib", "loop", "up", "usr", "usr/lib", "usr/lib/a"]);
    let tree = FileTree::overlay(&layers).unwrap();
    assert_eq!(tree.resolve("up/a").unwrap().path(), "usr/lib/a");
    assert!(tree.resolve("loop").is_none());
}

#[test]
fn names_that_climb_out_of_the_root_stay_inside() {
    let mut tar = tar::Builder::new(Vec::new());
    for name in ["../../a", "/b", "c/../d", ".//e/./f"] {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(0);
        header.set_cksum();
        tar.append(&header, std::io::empty()).unwrap();
    }
    assert_eq!(paths(&[index(&tar.into_inner().unwrap())]), ["a", "b", "d", "e", "e/f"]);
}
