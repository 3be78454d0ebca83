//! Files that were made to be costly, and damaged ones.

use layerprint_scanner::ecosystem::native::program::{Program, Sketches};
use layerprint_scanner::layer::{Extractor, FileHead, Interest};

use super::fixture::build;

fn extract(bytes: &[u8], chunk_size: usize) -> Option<Vec<u8>> {
    let head = &bytes[..bytes.len().min(64 << 10)];
    let file = FileHead { path: "a", size: bytes.len() as u64, executable: true, head };
    let Interest::Watch(mut watcher) = Sketches.interest(&file) else { return None };
    bytes.chunks(chunk_size).for_each(|chunk| watcher.see(chunk));
    watcher.finish()
}

#[test]
fn a_file_of_nothing_but_strings_leaves_less_than_a_megabyte() {
    let mut bytes = b"\x7fELF".to_vec();
    bytes.resize(64, 0xff);
    for number in 0..400_000 {
        bytes.extend(
            format!("step {number} of 1.{number}.0\0/registry/src/a/b-1.0.{number}/").bytes(),
        );
    }
    let kept = extract(&bytes, 1 << 16).unwrap().len();
    assert!((100_000..1 << 20).contains(&kept), "{kept}");
}

#[test]
fn what_is_kept_does_not_depend_on_how_the_file_arrives() {
    let bytes = &build("memcached").bytes;
    let whole = extract(bytes, usize::MAX).unwrap();
    for size in [61, 4096, 100_001] {
        assert_eq!(extract(bytes, size).unwrap(), whole, "in chunks of {size}");
    }
}

#[test]
fn damaged_headers_never_yield_more_strings_than_the_file_has() {
    let (zlib, mut random) = (&build("libz.").bytes, fastrand::Rng::with_seed(14));
    for _ in 0..200 {
        let mut bytes = zlib.clone();
        for _ in 0..4 {
            bytes[random.usize(4..512)] = [0, 0xff, random.u8(..)][random.usize(..3)];
        }
        let tokens = Program::read(&bytes, "a").map_or(0, |it| it.sketch.strings.tokens.len());
        assert!(tokens < 1000, "{tokens}");
    }
}
