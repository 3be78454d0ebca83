//! Layers made to cost too much, given to the binary with its memory capped at 512 MiB.

use std::process::Command;

use tar::{EntryType, Header};

use crate::support::{LayerBuilder, Run, TestImage, gzip, run};

const MIB: usize = 1 << 20;
const GIB: u64 = 1 << 30;

fn scan_capped(blobs: impl IntoIterator<Item = Vec<u8>>) -> Run {
    let image = TestImage::from_blobs(blobs);
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"ulimit -d 524288 && exec "$0" scan --no-cache -o json "$1""#]);
    run(shell.arg(env!("CARGO_BIN_EXE_layerprint")).arg(image.reference()))
}

fn header(name: &str, kind: EntryType, size: u64) -> Vec<u8> {
    let mut header = Header::new_gnu();
    header.set_path(name).expect("a short name");
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_cksum();
    header.as_bytes().to_vec()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).expect("memory is writable")
}

/// Builds an entry of `mebibytes` of zeros. It repeats one compressed mebibyte, to save time.
fn zeros(name: &str, kind: EntryType, mebibytes: usize, pack: fn(&[u8]) -> Vec<u8>) -> Vec<u8> {
    let header = header(name, kind, (mebibytes * MIB) as u64);
    [pack(&header), pack(&vec![0; MIB]).repeat(mebibytes)].concat()
}

/// Builds `thousands` of empty files, with enough noise not to count as a decompression bomb.
fn empty_files(name: &str, thousands: usize) -> Vec<u8> {
    let mut noise = [0; 4096];
    fastrand::Rng::with_seed(1).fill(&mut noise);
    let files = header(name, EntryType::Regular, 0).repeat(999);
    zstd(&[files, header("noise", EntryType::Regular, 4096), noise.to_vec()].concat())
        .repeat(thousands)
}

#[test]
fn a_compression_bomb_is_refused() {
    scan_capped([zeros("bomb", EntryType::Regular, 20 << 10, gzip)]).fails_with("compression bomb");
    scan_capped([zeros("bomb", EntryType::Regular, 100 << 10, zstd)])
        .fails_with("compression bomb");
}

#[test]
fn a_bomb_after_the_archives_end_or_spread_over_layers_is_refused() {
    scan_capped([zstd(&vec![0; MIB]).repeat(100 << 10)]).fails_with("compression bomb");
    let layers = (0..100).map(|name| zeros(&name.to_string(), EntryType::Regular, 1 << 10, zstd));
    scan_capped(layers).fails_with("compression bomb");
}

#[test]
fn a_preallocated_file_larger_than_the_cap_is_read() {
    scan_capped([zeros("swap", EntryType::Regular, 1 << 10, zstd)]).success();
}

#[test]
fn a_huge_pax_header_or_long_name_is_refused() {
    for kind in [EntryType::XHeader, EntryType::GNULongName, EntryType::GNULongLink] {
        scan_capped([zeros("header", kind, 2 << 10, gzip)])
            .fails_with("headers are over the limit");
    }
}

#[test]
fn a_huge_header_after_a_large_file_is_refused() {
    let file = zeros("large", EntryType::Regular, 1 << 10, zstd);
    let blob = [file, zeros("header", EntryType::XHeader, 1 << 10, zstd)].concat();
    scan_capped([blob]).fails_with("headers are over the limit");
}

#[test]
fn a_file_that_claims_more_than_a_layer_may_hold_is_refused() {
    let refused = scan_capped([header("huge", EntryType::Regular, 200 * GIB)]);
    refused.fails_with("the image is too large");
    assert_eq!(refused.stderr.matches("limit of 128 GiB").count(), 1, "{}", refused.stderr);
}

#[test]
fn a_path_that_linux_could_not_hold_is_refused_and_one_that_it_could_is_read() {
    let layer = |path: String| [LayerBuilder::default().file(&path, "").tar()];
    let name = format!("{}/", "n".repeat(199));
    scan_capped(layer(name.repeat(20) + "file")).success();
    scan_capped(layer(name.repeat(21) + "file")).fails_with("a path is over the limit");
    scan_capped(layer("n/".repeat(300) + "file")).fails_with("a path is over the limit");
}

#[test]
fn too_many_entries_are_refused_however_they_are_spread_over_layers() {
    let layers = (0..200).map(|name| empty_files(&name.to_string(), 100));
    scan_capped(layers).fails_with("limit of 4000000 entries");
}

#[test]
fn names_that_would_fill_the_memory_are_refused() {
    let entry = LayerBuilder::default().file(&"n".repeat(4000), "").tar();
    let entries = zstd(&entry[..entry.len() - 1024].repeat(1000));
    let layers = (0..20).map(|extra| entries.repeat(50 + extra));
    scan_capped(layers).fails_with("names and package metadata are over the limit");
}

#[test]
fn a_zstd_window_that_would_fill_the_memory_is_refused() {
    let frame_with_a_2_gib_window = b"\x28\xb5\x2f\xfd\x00\xa8\x01\x00\x00".to_vec();
    scan_capped([frame_with_a_2_gib_window]).fails_with("128 MiB of memory");
}

#[test]
fn metadata_that_is_costly_to_parse_does_not_add_up_over_layers() {
    let padding = format!("\"{}\",", "a".repeat(34)).repeat(790_000);
    let costly = format!("[{}{padding}1]", r#"{"a":1},"#.repeat(199_000));
    let layer = |app| {
        let manifest = format!(r#"{{"name": "a", "version": "1", "license": {costly}}}"#);
        let list = format!(r#"{{"x": {costly}, "packages": [{{"name": "b/{app}"}}]}}"#);
        let layer =
            LayerBuilder::default().file(&format!("{app}/node_modules/a/package.json"), manifest);
        zstd(&layer.file(&format!("{app}/composer/installed.json"), list).tar())
    };
    let Run { code, stdout, stderr } = scan_capped(["x", "y", "z"].map(layer));
    assert_eq!(code, Some(4), "{stderr}");
    assert_eq!(stderr.matches("over the limit of 256 KiB").count(), 3);
    assert_eq!(stdout.matches("pkg:composer/b/").count(), 3);
}
