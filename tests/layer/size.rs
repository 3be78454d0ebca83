//! Large legitimate images, which must fit in memory and must not delay other scans.

use std::fmt::Write;
use std::io::{self, Read};
use std::process::Command;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use layerprint_scanner::ecosystem::EXTRACTORS;
use layerprint_scanner::fingerprint::Model;
use layerprint_scanner::image::open_local;
use layerprint_scanner::layer::{Budget, MemoryPool, read_layer};
use layerprint_scanner::scan::{Scanner, Silent};
use tokio_util::sync::CancellationToken;

use crate::support::{LayerBuilder, TestImage, gzip, run};

/// Scans share this much memory under the chart's limit of 1 GiB.
const DEFAULT_POOL: usize = 640 << 20;

/// Adds a library of a hundred files, which its `RECORD` and conda both list.
fn with_library(mut layer: LayerBuilder, number: usize) -> LayerBuilder {
    let (site, name) = ("lib/python3.11/site-packages", format!("library_{number}"));
    let (mut record, mut listed) = (String::new(), Vec::new());
    for file in 0..100 {
        let path = format!("{name}/part_{}/module_{file}.py", file / 24);
        layer = layer.file(&format!("conda/{site}/{path}"), "");
        writeln!(record, "{path},sha256={:A<43},0", "").expect("memory is writable");
        listed.push(format!("{site}/{path}"));
    }
    let conda = serde_json::json!({"name": name, "version": "1.0", "files": listed});
    let info = format!("conda/{site}/{name}-1.0.dist-info");
    layer
        .file(&format!("{info}/METADATA"), format!("Name: {name}\nVersion: 1.0\n"))
        .file(&format!("{info}/RECORD"), record)
        .file(&format!("conda/conda-meta/{name}-1.0-0.json"), conda.to_string())
}

#[test]
fn a_million_files_fit_the_default_limit_and_are_estimated_within_a_factor_of_two() {
    let layer = |n: usize| (n * 1000..(n + 1) * 1000).fold(LayerBuilder::default(), with_library);
    let layout = TestImage::from_blobs((0..10).map(|n| gzip(&layer(n).tar())));
    let mut timed = Command::new("time");
    timed.args(["-f%M", env!("CARGO_BIN_EXE_layerprint"), "scan", "--no-cache"]);
    let kibibytes = run(timed.arg(layout.reference())).stderr;
    let peak = kibibytes.lines().last().unwrap().parse::<usize>().unwrap() << 10;

    let (image, model) =
        (open_local(&layout.reference(), None).unwrap().unwrap(), Model::built_in());
    let scan = |bytes| {
        let (pool, cancel) = (MemoryPool::new(bytes), &CancellationToken::new());
        let scanner =
            Scanner { model: &model, cache: None, progress: &Silent, pool: Some(&pool), cancel };
        scanner.scan(&image).map(|it| it.sbom.packages.len()).map_err(|error| error.reason())
    };
    assert_eq!(scan(DEFAULT_POOL.min(2 * peak)), Ok(20_000), "{peak}");
    assert_eq!(scan(peak / 2), Err("MemoryLimit"), "{peak}");
}

/// A reader that signals when it is reached, and then blocks until it is told to end.
struct Stall(Sender<()>, Receiver<()>);

impl Read for Stall {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.send(()).ok();
        self.1.recv().ok();
        Ok(0)
    }
}

#[test]
fn a_layer_that_stalls_inside_a_jar_holds_up_no_other_layers_jar() {
    let mut jar = b"PK\x03\x04".to_vec();
    jar.resize(32 << 20, 0);
    let tar = LayerBuilder::default().file("lib/a.jar", jar).tar();
    let read = |blob: &mut (dyn Read + Send)| read_layer(blob, &EXTRACTORS, &Budget::default());
    let ((reached, is_reached), (go_on, may_go_on)) = (channel(), channel());
    let (start, rest) = tar.split_at(24 << 20);
    thread::scope(|scope| {
        let mut blob = start.chain(Stall(reached, may_go_on)).chain(rest);
        let stalled = scope.spawn(move || read(&mut blob));
        is_reached.recv().unwrap();
        let other = read(&mut &tar[..]).unwrap();
        drop::<Sender<()>>(go_on);
        assert_eq!(stalled.join().unwrap().unwrap(), other);
    });
}
