//! The operator's limit on one scan's memory, against each way in which a small image can grow.

use std::fmt::Write;

use layerprint::fingerprint::Model;
use layerprint::image::{Class, open_local};
use layerprint::layer::MemoryPool;
use layerprint::scan::{Scanner, Silent};
use tokio_util::sync::CancellationToken;

use crate::support::{LayerBuilder, TestImage};

/// The image scans under 100 MiB, and is refused under 4 MiB.
#[track_caller]
fn assert_needs_memory(blob: Vec<u8>) {
    let (layout, model) = (TestImage::from_blobs([blob]), Model::built_in());
    let image = open_local(&layout.reference(), None).expect("a local image").expect("a whole one");
    let scan = |mebibytes: usize| {
        let (pool, cancel) = (MemoryPool::new(mebibytes << 20), &CancellationToken::new());
        let scanner =
            Scanner { model: &model, cache: None, progress: &Silent, pool: Some(&pool), cancel };
        scanner.scan(&image).map(drop).map_err(|error| (error.reason(), error.class()))
    };
    assert_eq!(scan(4), Err(("MemoryLimit", Class::Retry)));
    assert_eq!(scan(100), Ok(()));
}

fn repeated(count: usize, add: impl Fn(LayerBuilder, usize) -> LayerBuilder) -> Vec<u8> {
    (0..count).fold(LayerBuilder::default().file("package.json", "{}"), add).tar()
}

#[test]
fn many_files_need_memory() {
    assert_needs_memory(repeated(40_000, |layer, name| layer.file(&name.to_string(), "")));
}

#[test]
fn folders_that_no_entry_names_need_memory() {
    let deep = "n/".repeat(200);
    assert_needs_memory(repeated(200, |layer, top| layer.file(&format!("{top}/{deep}f"), "")));
}

#[test]
fn links_to_metadata_in_a_long_folder_need_memory() {
    let long = format!("{}/", "n".repeat(250)).repeat(15);
    let link =
        |layer: LayerBuilder, name| layer.hard_link(&format!("{long}{name}"), "package.json");
    assert_needs_memory(repeated(1000, link));
}

#[test]
fn many_packages_in_one_small_file_need_memory() {
    let mut status = String::new();
    for name in 0..3000 {
        writeln!(status, "Package: p{name}\nVersion: 1\n").unwrap();
    }
    assert_needs_memory(LayerBuilder::default().file("var/lib/dpkg/status", status).tar());
}

#[test]
fn a_wide_zstd_window_needs_memory() {
    let empty_frame_with_an_8_mib_window = b"\x28\xb5\x2f\xfd\x00\x68\x01\x00\x00";
    assert_needs_memory(empty_frame_with_an_8_mib_window.to_vec());
}
