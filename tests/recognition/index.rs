//! `learn pypi` and `scan --index-url`, against an index on loopback.

use std::io::{Cursor, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::extract::{Path, State};
use axum::http::header::{CONTENT_RANGE, CONTENT_TYPE, RANGE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use layerprint_scanner::inventory::{Evidence, Sbom};
use serde_json::json;
use zip::write::SimpleFileOptions;

use super::fixture::{Workshop, recognised_version, sources};
use crate::support::{LayerBuilder, Run, TestImage, layerprint, package, run};

const VERSIONS: [&str; 4] = ["1.0", "1.1", "2.0", "2.1rc1"];
const PADDING_BYTES: usize = 2 << 20;

struct Index {
    /// A modern index serves JSON pages and ranges. Any other serves HTML pages and whole files.
    is_modern: bool,
    wheel_bytes_sent: AtomicUsize,
}

struct Server {
    url: String,
    index: Arc<Index>,
    _runtime: tokio::runtime::Runtime,
}

impl Server {
    fn start(is_modern: bool) -> Self {
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let index = Arc::new(Index { is_modern, wheel_bytes_sent: AtomicUsize::new(0) });
        let routes = axum::Router::new()
            .route("/simple/billing/", get(page))
            .route("/files/{name}", get(file));
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}/simple", listener.local_addr().unwrap());
        runtime.spawn(axum::serve(listener, routes.with_state(index.clone())).into_future());
        Self { url, index, _runtime: runtime }
    }

    fn learn(&self, workshop: &Workshop, arguments: &[&str]) -> Run {
        run(workshop.command(&["learn", "pypi", "--index-url", &self.url]).args(arguments))
    }

    fn take_bytes_sent(&self) -> usize {
        self.index.wheel_bytes_sent.swap(0, Ordering::SeqCst)
    }
}

async fn page(State(index): State<Arc<Index>>) -> Response {
    let urls =
        VERSIONS.map(|version| format!("../../files/billing-{version}-py3-none-any.whl#sha256=0"));
    if index.is_modern {
        let page = json!({"files": urls.map(|url| json!({"url": url}))});
        ([(CONTENT_TYPE, "application/vnd.pypi.simple.v1+json")], page.to_string()).into_response()
    } else {
        urls.map(|url| format!("<a href=\"{url}\">wheel</a>")).concat().into_response()
    }
}

async fn file(
    State(index): State<Arc<Index>>,
    Path(name): Path<String>,
    headers: HeaderMap,
) -> Response {
    let wheel = wheel(name.split('-').nth(1).unwrap());
    let range =
        headers[RANGE].to_str().unwrap().trim_start_matches("bytes=").split_once('-').unwrap();
    let (start, end) = match range {
        _ if !index.is_modern => (0, wheel.len()),
        ("", length) => (wheel.len() - length.parse::<usize>().unwrap(), wheel.len()),
        (start, last) => (start.parse().unwrap(), last.parse::<usize>().unwrap() + 1),
    };
    index.wheel_bytes_sent.fetch_add(end - start, Ordering::SeqCst);
    if !index.is_modern {
        return wheel.into_response();
    }
    let range = format!("bytes {start}-{}/{}", end - 1, wheel.len());
    (StatusCode::PARTIAL_CONTENT, [(CONTENT_RANGE, range)], wheel[start..end].to_vec())
        .into_response()
}

fn wheel(version: &str) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let padding = (format!("billing-{version}.data/data/padding"), " ".repeat(PADDING_BYTES));
    for (path, text) in sources("billing", version).into_iter().chain([padding]) {
        zip.start_file(
            path,
            SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored),
        )
        .unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn a_range_of_versions_is_learned_from_the_ends_of_its_wheels() {
    let (server, workshop) = (Server::start(true), Workshop::new());
    server.learn(&workshop, &["Billing<2"]).success();
    assert_eq!(workshop.packages()["billing"][1..], ["1.0", "1.1"]);
    assert!(server.take_bytes_sent() < PADDING_BYTES / 4);
    assert_eq!(
        recognised_version(&[workshop.model().to_str().unwrap()], "billing", "1.1").as_deref(),
        Some("1.1")
    );
}

#[test]
fn an_index_with_html_and_no_ranges_gives_the_same_model() {
    let models = [true, false].map(|is_modern| {
        let workshop = Workshop::new();
        Server::start(is_modern).learn(&workshop, &["billing"]).success();
        assert_eq!(workshop.packages()["billing"][1..], ["1.0", "1.1", "2.0"]);
        workshop.model_bytes()
    });
    assert_eq!(models[0], models[1]);
}

#[test]
fn known_releases_are_not_fetched_again() {
    let (server, workshop) = (Server::start(true), Workshop::new());
    let requirements = workshop.write("billing==2.0\n");
    server.learn(&workshop, &["-r", requirements.to_str().unwrap()]).success();
    server.take_bytes_sent();
    assert!(
        server
            .learn(&workshop, &["billing", "--max-releases", "1"])
            .success()
            .contains("1 already known")
    );
    assert_eq!(server.take_bytes_sent(), 0);
}

#[test]
fn what_the_index_lacks_is_named_and_the_rest_is_learned() {
    let (server, workshop) = (Server::start(true), Workshop::new());
    let result = server.learn(&workshop, &["ledger", "billing==9", "billing==1.0"]);
    assert_eq!(result.code, Some(4));
    assert!(
        result.stderr.contains("no project ledger")
            && result.stderr.contains("no Linux wheel for billing==9"),
        "{}",
        result.stderr
    );
    assert_eq!(workshop.packages()["billing"][1..], ["1.0"]);
}

/// An install of billing 1.1, with `metadata` beside it.
fn billing(metadata: &[(&str, &str)]) -> TestImage {
    let metadata = metadata.iter().map(|&(path, text)| (path.to_owned(), text.to_owned()));
    let files = sources("billing", "1.1").into_iter().chain(metadata);
    let add =
        |layer: LayerBuilder, (path, text)| layer.file(&format!("site-packages/{path}"), text);
    TestImage::new([files.fold(LayerBuilder::default(), add)])
}

fn scan(image: &TestImage, cache: &Workshop, flags: &[&str]) -> (Evidence, Option<String>) {
    let mut command = layerprint();
    command.args(["scan", "-o", "json", &image.reference(), "--cache-dir"]).arg(cache.0.path());
    let sbom: Sbom = serde_json::from_str(&run(command.args(flags)).success()).unwrap();
    (package(&sbom, "billing").evidence, package(&sbom, "billing").version.clone())
}

#[test]
fn a_scan_asks_only_when_told_to_and_keeps_what_it_learned() {
    let (server, cache, image) = (Server::start(true), Workshop::new(), billing(&[]));
    assert_eq!(scan(&image, &cache, &[]), (Evidence::Inferred, None));
    let exact = (Evidence::Fingerprint, Some("1.1".to_owned()));
    assert_eq!(scan(&image, &cache, &["--index-url", &server.url]), exact);
    assert!(server.take_bytes_sent() > 0);
    assert_eq!(scan(&image, &cache, &["--index-url", &server.url]), exact);
    assert_eq!(scan(&image, &cache, &[]), exact);
    assert_eq!(server.take_bytes_sent(), 0);
}

#[test]
fn asking_the_index_unmasks_forged_metadata() {
    let image = billing(&[
        ("billing-2.0.dist-info/METADATA", "Name: billing\nVersion: 2.0\n"),
        ("billing-2.0.dist-info/RECORD", "billing/__init__.py,,\nbilling/core.py,,1\n"),
    ]);
    let (server, cache) = (Server::start(false), Workshop::new());
    assert_eq!(scan(&image, &cache, &[]), (Evidence::Modified, Some("2.0".to_owned())));
    let found = scan(&image, &cache, &["--no-cache", "--index-url", &server.url]);
    assert_eq!(found, (Evidence::Conflict, Some("1.1".to_owned())));
}
