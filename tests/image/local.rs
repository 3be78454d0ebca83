//! Layouts, archives and folders.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use layerprint_scanner::image::{Image, open_local};
use layerprint_scanner::layer::{Budget, Node};
use layerprint_scanner::scan::{Silent, with_file_tree};
use serde_json::{Value, json};

use super::{assert_refused, image_of, noisy_image, paths};
use crate::support::registry::Registry;
use crate::support::{LayerBuilder, TestImage, gzip, run, sha256};

fn open(scheme: &str, location: &Path) -> Image {
    let opened = open_local(&format!("{scheme}:{}", location.display()), None);
    opened.expect("a local scheme").expect("a whole image")
}

/// Builds an archive as Docker did before version 25: plain layers under arbitrary names, and
/// repeated layers as links.
pub fn docker_save(layer: &[u8], diff_id: &str) -> Vec<u8> {
    let config =
        json!({"os": "linux", "architecture": "amd64", "rootfs": {"diff_ids": [diff_id, diff_id]}});
    let manifest = json!([{"Config": "c.json", "RepoTags": ["app:1"], "Layers": ["a/layer.tar", "b/layer.tar"]}]);
    LayerBuilder::default()
        .file("a/layer.tar", layer)
        .symlink("b/layer.tar", "../a/layer.tar")
        .file("c.json", config.to_string())
        .file("manifest.json", manifest.to_string())
        .tar()
}

#[test]
fn a_layout_with_several_images_needs_a_tag() {
    let (first, second) = (image_of("first"), image_of("second"));
    let mut entries = Vec::new();
    for (image, tag) in [(&first, "1"), (&second, "example.test/app:2")] {
        let index: Value =
            serde_json::from_slice(&fs::read(image.path().join("index.json")).unwrap()).unwrap();
        let mut entry = index["manifests"][0].clone();
        entry["annotations"] = json!({"org.opencontainers.image.ref.name": tag});
        entries.push(entry);
    }
    for blob in fs::read_dir(second.path().join("blobs/sha256")).unwrap().flatten() {
        fs::copy(blob.path(), first.path().join("blobs/sha256").join(blob.file_name())).unwrap();
    }
    fs::write(first.path().join("index.json"), json!({"manifests": entries}).to_string()).unwrap();

    for (tag, file) in [("1", "first"), ("2", "second"), ("app:2", "second")] {
        let image = open_local(&format!("{}:{tag}", first.reference()), None).unwrap().unwrap();
        assert_eq!(paths(&image, None).unwrap(), [file]);
        assert_eq!(image.tags, Vec::from_iter((file == "second").then_some("example.test/app:2")));
    }
    assert_refused(&[&first.reference()], "after a colon: 1, example.test/app:2");
    assert_refused(&[&format!("{}:3", first.reference())], "the tag 3 was not found");
}

#[test]
fn an_altered_short_long_or_missing_blob_fails_the_scan() {
    let image = noisy_image(100_000);
    let (path, reference) = (image.blob_path(&image.layer_digests[0]), image.reference());
    let whole = fs::read(&path).unwrap();
    let altered = |at: usize| [&whole[..at], &[!whole[at]], &whole[at + 1..]].concat();
    for (bytes, cause) in [
        (altered(10), "wrong digest"),
        (altered(whole.len() - 1), "wrong digest"),
        (whole[..5000].to_vec(), "truncated"),
        ([&whole[..], b"more"].concat(), "longer than"),
    ] {
        fs::write(&path, bytes).unwrap();
        assert_refused(&[&reference], cause);
    }
    fs::remove_file(&path).unwrap();
    assert_refused(&[&reference], "was not found");
    assert_refused(&["oci:no/such/folder"], "no/such/folder/index.json was not found");
}

#[test]
fn a_layer_that_was_cut_short_before_it_was_hashed_fails_the_scan() {
    let tar = LayerBuilder::default().file("big", vec![1; 100_000]).tar();
    let packed = gzip(&tar);
    for blob in [&tar[..50_000], &packed[..packed.len() / 2], &packed[..packed.len() - 4]] {
        assert_refused(&[&TestImage::from_blobs([blob.to_vec()]).reference()], "truncated");
    }
}

#[test]
fn what_crane_saves_is_the_image_that_was_pushed() {
    let (registry, image) = (Registry::start(), image_of("hello"));
    let (reference, folder) = (registry.push(&image, "app"), tempfile::tempdir().unwrap());
    for (format, scheme) in
        [("tarball", "docker-archive"), ("legacy", "docker-archive"), ("oci", "oci")]
    {
        let saved = folder.path().join(format);
        run(Command::new("crane").args(["pull", "--format", format, &reference]).arg(&saved))
            .success();
        let opened = open(scheme, &saved);
        assert_eq!(paths(&opened, None).unwrap(), ["hello"], "{format}");
        assert_eq!(opened.config_digest, open("oci", image.path()).config_digest);
    }
    let archive = folder.path().join("layout.tar");
    fs::write(&archive, LayerBuilder::default().tree(".", image.path()).tar()).unwrap();
    assert_eq!(open("oci-archive", &archive).digest, Some(image.digest.clone()));
}

#[test]
fn a_docker_archive_is_read_plain_or_gzipped_and_held_to_its_diff_ids() {
    let layer = LayerBuilder::default().file("hello", "x").tar();
    let file = tempfile::NamedTempFile::new().unwrap();
    let whole = docker_save(&layer, &sha256(&layer));
    for bytes in [whole.clone(), gzip(&whole)] {
        fs::write(&file, bytes).unwrap();
        assert_eq!(paths(&open("docker-archive", file.path()), None).unwrap(), ["hello"]);
    }
    for (bytes, cause) in [
        (docker_save(&layer, &sha256(b"other")), "wrong digest"),
        (whole[..1000].to_vec(), "truncated"),
        (vec![b'x'; 2000], "not a tar file"),
        (layer, "manifest.json in the archive was not found"),
    ] {
        fs::write(&file, bytes).unwrap();
        assert_refused(&[&format!("docker-archive:{}", file.path().display())], cause);
    }
}

#[test]
fn a_bare_path_is_refused_with_the_prefix_that_it_needs() {
    let image = image_of("hello");
    assert_refused(&[image.path().to_str().unwrap()], &format!("write {}", image.reference()));
}

#[test]
fn a_folder_reads_as_a_tarball_of_it_would() {
    let folder = tempfile::tempdir().unwrap();
    let deep = folder.path().join("long-name/".repeat(30));
    fs::create_dir_all(&deep).unwrap();
    for size in [0, 1, 512, 100_000] {
        fs::write(deep.join(size.to_string()), vec![b'x'; size]).unwrap();
    }
    symlink(&deep, folder.path().join("absolute")).unwrap();
    symlink("loop", folder.path().join("loop")).unwrap();
    let packed = TestImage::new([LayerBuilder::default().tree(".", folder.path())]);

    let listing = |image: Image| -> Vec<_> {
        let describe =
            |node: Node<'_>| (node.path(), node.content(), node.link_target().map(str::to_owned));
        with_file_tree(&image, None, &Silent, &Budget::default(), |tree| {
            tree.root().descendants().map(describe).collect()
        })
        .unwrap()
    };
    let direct = listing(open("dir", folder.path()));
    assert_eq!(direct.len(), 36);
    assert_eq!(direct, listing(open("oci", packed.path())));
    assert_refused(&["dir:no/such/folder"], "no/such/folder was not found");
}
