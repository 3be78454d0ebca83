//! The memory that the operator's scans share, against each way in which a small image can grow.

use std::fmt::Write;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;

use layerprint_scanner::fingerprint::Model;
use layerprint_scanner::image::{Class, open_local};
use layerprint_scanner::layer::limits::Exceeded;
use layerprint_scanner::layer::{Budget, MemoryPool};
use layerprint_scanner::scan::{Scanner, Silent};
use proptest::prelude::*;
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

#[test]
fn files_that_all_look_like_a_learned_package_need_memory() {
    assert_needs_memory(repeated(4000, |layer, n| layer.file(&format!("{n}/six.py"), "")));
}

#[test]
fn metadata_that_is_costly_to_parse_needs_memory() {
    let manifest = format!(r#"{{"name": "a", "version": "1", "x": [{}1]}}"#, "{},".repeat(20_000));
    assert_needs_memory(
        LayerBuilder::default().file("node_modules/a/package.json", manifest).tar(),
    );
}

#[test]
fn a_cancelled_scan_says_so() {
    let (layout, cancel) =
        (TestImage::new([LayerBuilder::default().file("a", "")]), CancellationToken::new());
    let image = open_local(&layout.reference(), None).unwrap().unwrap();
    cancel.cancel();
    let model = &Model::built_in();
    let scanner = Scanner { model, cache: None, progress: &Silent, pool: None, cancel: &cancel };
    assert_eq!(scanner.scan(&image).unwrap_err().reason(), "Cancelled");
}

#[test]
fn a_small_scan_never_waits_for_one_that_holds_the_whole_pool() {
    let (pool, cancel) = (MemoryPool::new(1600), CancellationToken::new());
    let [large, small, other] = [(); 3].map(|()| Budget::new(Some(&pool), &cancel));
    assert_eq!(large.charge(1600), Ok(()));
    assert_eq!(small.charge(100), Ok(()));
    assert_eq!(other.charge(101), Err(Exceeded::Crowded));
    assert_eq!(large.charge(1), Err(Exceeded::Memory(1600)));
}

#[test]
fn a_scan_that_gave_way_goes_on_once_there_is_room_though_an_earlier_one_still_runs() {
    for slow_is_first in [true, false] {
        let (pool, cancel) = (MemoryPool::new(16_000), CancellationToken::new());
        let [slow, large, crowded] = [(); 3].map(|()| Budget::new(Some(&pool), &cancel));
        let mut holders = [(&slow, 2000), (&large, 12_000)];
        holders.rotate_left(usize::from(!slow_is_first));
        for (budget, bytes) in holders {
            budget.charge(bytes).unwrap();
        }
        let (mut large, mut results) = (Some(large), Vec::new());
        crowded.run(|budget| {
            results.push(budget.charge(12_000));
            large.take();
        });
        assert_eq!(results, [Err(Exceeded::Crowded), Ok(())]);
    }
}

/// Charges `needed` bytes a little at a time, and notes the most that all scans held at once.
fn grow(budget: &Budget, needed: usize, [held, peak]: &[AtomicUsize; 2]) -> Result<(), Exceeded> {
    let mut own = 0;
    let result = (0..needed).try_for_each(|_| {
        budget.charge(100)?;
        own += 100;
        peak.fetch_max(held.fetch_add(100, SeqCst) + 100, SeqCst);
        thread::yield_now();
        Ok(())
    });
    held.fetch_sub(own, SeqCst);
    result
}

proptest! {
    #![proptest_config(super::seeded(32))]

    #[test]
    fn scans_that_each_fit_the_pool_all_finish_and_never_overdraw_it(needs in prop::collection::vec(1..=160usize, 2..6)) {
        let (pool, cancel, counts) = (MemoryPool::new(16_000), CancellationToken::new(), Default::default());
        let scan = |needed| Budget::new(Some(&pool), &cancel).run(|budget| grow(budget, needed, &counts));
        let results: Vec<_> = thread::scope(|scope| {
            let scans: Vec<_> = needs.iter().map(|&needed| scope.spawn(move || scan(needed))).collect();
            scans.into_iter().map(|scan| scan.join().unwrap()).collect()
        });
        prop_assert_eq!(results, vec![Ok(()); needs.len()]);
        prop_assert!(counts[1].load(SeqCst) <= 15_000 + needs.len() * 1000);
    }
}
