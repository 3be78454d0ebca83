//! Compression and tar dialects, which must all give the same index.

use std::fs;
use std::process::Command;

use layerprint_scanner::layer::{Error, FileTree};
use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::decompress_to_vec;
use proptest::prelude::*;

use super::{index, paths, seeded, try_index};
use crate::support::{LayerBuilder, gzip, run};

const GZIP_HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];

/// Noise, runs and repeats at every distance, to reach all of a decoder's paths.
fn compressible(seed: u64, length: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut bytes = vec![0];
    while bytes.len() < length {
        let (start, count) =
            (bytes.len().saturating_sub(random.usize(1..40_000)), random.usize(..300));
        match random.u8(..4) {
            0 => bytes.extend((0..count).map(|_| random.u8(..))),
            1 => bytes.resize(bytes.len() + count, random.u8(..)),
            _ => bytes.extend_from_within(start..bytes.len().min(start + count)),
        }
    }
    bytes
}

/// A gzip member around a deflate stream, which claims to hold `contents`.
fn member(deflated: &[u8], contents: &[u8]) -> Vec<u8> {
    let size = u32::try_from(contents.len()).expect("a small layer");
    [&GZIP_HEADER, deflated, &crc32fast::hash(contents).to_le_bytes(), &size.to_le_bytes()].concat()
}

#[test]
fn gzip_members_zstd_frames_and_no_compression_give_the_same_index() {
    let layer = LayerBuilder::default().file("a/wanted", compressible(1, 700_000));
    let tar = layer.symlink("b", "a").executable("c", "#!").tar();
    let expected = index(&gzip(&tar));
    assert_eq!(paths(std::slice::from_ref(&expected)), ["a", "a/wanted", "b", "c"]);

    let (start, end) = tar.split_at(300_001);
    let zstd = |bytes: &[u8]| zstd::encode_all(bytes, 3).unwrap();
    let skippable_frame = b"\x50\x2a\x4d\x18\x02\0\0\0hi".to_vec();
    for (format, blob) in [
        ("two members", [gzip(start), gzip(end)].concat()),
        ("an empty member", [gzip(start), gzip(b""), gzip(end)].concat()),
        ("zstd", zstd(&tar)),
        (
            "zstd:chunked",
            [skippable_frame.clone(), zstd(start), zstd(end), skippable_frame].concat(),
        ),
        ("plain", tar.clone()),
        ("no end marker", tar[..tar.len() - 1024].to_vec()),
        ("no last padding", tar[..tar.len() - 1024 - 510].to_vec()),
    ] {
        assert!(index(&blob) == expected, "{format}");
    }
}

#[test]
fn an_empty_layer_has_no_files() {
    for blob in [Vec::new(), gzip(b""), gzip(&[0; 1024])] {
        assert!(paths(&[index(&blob)]).is_empty());
    }
}

#[test]
fn a_size_on_a_folder_or_a_link_hides_no_entry_after_it() {
    for (flag, name) in [(b'5', "a"), (b'2', "a"), (b'1', "a"), (b'6', "a"), (0, "a/")] {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.as_old_mut().linkflag = [flag];
        header.set_size(1024);
        header.set_cksum();
        let rest = LayerBuilder::default().file("b", "x").file("c", "x").tar();
        let layer = index(&[&header.as_bytes()[..], &rest].concat());
        assert_eq!(paths(&[layer]), ["a", "b", "c"], "type {flag}");
    }
}

#[test]
fn gnu_and_pax_archives_with_long_names_and_sparse_files_agree() {
    let folder = tempfile::tempdir().unwrap();
    let long = "é".repeat(100);
    fs::write(folder.path().join(&long), "x").unwrap();
    fs::hard_link(folder.path().join(&long), folder.path().join("ü")).unwrap();
    fs::File::create(folder.path().join("sparse")).unwrap().set_len(1 << 30).unwrap();
    for format in ["gnu", "posix"] {
        let archive = tempfile::NamedTempFile::new().unwrap();
        let mut tar = Command::new("tar");
        tar.args(["--sparse", "--format", format, "-cf"]).arg(archive.path());
        run(tar.arg("-C").arg(folder.path()).arg(".")).success();
        let layers = [index(&fs::read(archive.path()).unwrap())];
        assert_eq!(paths(&layers), ["sparse", &long, "ü"], "{format}");
        let tree = FileTree::overlay(&layers).unwrap();
        assert_eq!(tree.resolve("ü").unwrap().content().unwrap().crc32, crc32fast::hash(b"x"));
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn what_miniz_oxide_deflates_inflates_to_the_same_bytes(
        seed: u64, length in 0..800_000_usize, level in 0..=9_u8,
    ) {
        let contents = compressible(seed, length);
        let tar = LayerBuilder::default().file("wanted", &contents).tar();
        let layers = [index(&member(&compress_to_vec(&tar, level), &tar))];
        let tree = FileTree::overlay(&layers).unwrap();
        prop_assert!(super::wanted(&tree)[0].bytes == contents);
        let content = tree.resolve("wanted").unwrap().content().unwrap();
        prop_assert_eq!((content.size, content.crc32), (contents.len() as u64, crc32fast::hash(&contents)));
    }

    /// Multiples of 32 KiB are where the reader's buffers and the stream's history end.
    #[test]
    fn members_may_end_anywhere(
        seed: u64, level in 0..=6_u8, cuts in prop::collection::vec((0..24_usize, 0..3_usize), 0..6),
    ) {
        let tar = LayerBuilder::default().file("wanted", compressible(seed, 800_000)).tar();
        let cuts = cuts.into_iter().map(|(block, offset)| (block << 15 | offset).saturating_sub(1));
        let mut cuts: Vec<_> = cuts.chain([0, tar.len()]).collect();
        cuts.sort_unstable();
        let parts = cuts.windows(2).map(|ends| &tar[ends[0]..ends[1]]);
        let blob: Vec<_> = parts.flat_map(|part| member(&compress_to_vec(part, level), part)).collect();
        prop_assert!(index(&blob) == index(&tar));
        prop_assert!(matches!(try_index(&blob[..blob.len() - 1]), Err(Error::Damaged(_))));
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    /// The trailer matches what `miniz_oxide` decodes, so that a checksum error cannot hide a
    /// difference.
    #[test]
    fn a_damaged_stream_is_refused_or_read_as_miniz_oxide_reads_it(
        seed: u64, at: prop::sample::Index, bit in 0..8_u8,
    ) {
        let tar = LayerBuilder::default().file("wanted", compressible(seed, 20_000)).tar();
        let mut deflated = compress_to_vec(&tar, 6);
        // Damage to the last block's end could leave spare bytes, which miniz_oxide ignores.
        let at = at.index(deflated.len() - 64);
        deflated[at] ^= 1 << bit;
        let theirs = decompress_to_vec(&deflated).ok();
        let ours = try_index(&member(&deflated, theirs.as_ref().unwrap_or(&tar)));
        prop_assert!(matches!(ours, Ok(_) | Err(Error::Damaged(_))));
        let theirs = theirs.and_then(|tar| try_index(&tar).ok());
        prop_assert!(ours.ok() == theirs);
    }
}

#[test]
fn metadata_that_is_stored_as_a_sparse_file_makes_the_inventory_incomplete() {
    for path in ["var/lib/dpkg/status", "site-packages/a-1.dist-info/METADATA"] {
        let mut tar = tar::Builder::new(Vec::new());
        tar.append_pax_extensions([("GNU.sparse.name", path.as_bytes())]).unwrap();
        let mut header = tar::Header::new_ustar();
        header.set_size(0);
        tar.append_data(&mut header, "GNUSparseFile.0/file", std::io::empty()).unwrap();
        let image = crate::support::TestImage::from_blobs([tar.into_inner().unwrap()]);
        let problems = crate::support::scan(&image.reference(), &[]).problems;
        assert!(problems[0].path[1..] == *path && problems[0].cause.contains("sparse"));
    }
}
