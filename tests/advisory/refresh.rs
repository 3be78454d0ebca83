//! Downloads, refreshes, and feeds that are missing, old or broken.

use std::io::{Cursor, Write};
use std::sync::{Arc, Mutex};

use axum::response::IntoResponse;
use http::StatusCode;
use layerprint_scanner::advisory::{Feed, State};
use layerprint_scanner::inventory::{Package, Sbom};
use serde_json::{Value, json};
use tempfile::TempDir;
use zip::CompressionMethod::{Deflated, Stored};
use zip::write::SimpleFileOptions;

use crate::support::feed_server::Server;
use crate::support::feeds::{
    Folder, advisory, archive, feed_from, ids, inventory, os, package, with,
};
use crate::support::sha256;

fn record(id: &str) -> Value {
    advisory(id, "PyPI", "demo", "introduced=0")
}

fn demo() -> [Package; 1] {
    [package("pkg:pypi/demo@1.0")]
}

fn image() -> Sbom {
    inventory(None, &demo())
}

fn feed_at(url: &str, cache: &TempDir) -> Feed {
    feed_from(url.parse().unwrap(), cache.path())
}

#[test]
fn a_dump_is_downloaded_only_if_needed_and_again_only_if_it_changed() {
    let published = Arc::new(Mutex::new(archive(&[record("A-1")])));
    let current = Arc::clone(&published);
    let server = Server::of_archives(move |request, _| {
        let body = current.lock().unwrap().clone();
        let tag = format!("\"{}\"", sha256(&body));
        if request.headers().get("if-none-match").is_some_and(|held| *held == tag) {
            return StatusCode::NOT_MODIFIED.into_response();
        }
        ([("etag", tag)], body).into_response()
    });
    let (cache, url) = (TempDir::new().unwrap(), format!("{}osv/", server.url));
    let feed = feed_at(&url, &cache);
    assert_eq!(feed.assess(&image()).summary.state, State::Unknown);
    feed.fetch_for(&image());
    feed.fetch_for(&image());
    let first = feed.id();

    feed.refresh();
    assert_eq!(feed.id(), first);
    let requests = server.requests();
    assert_eq!(
        requests.iter().map(|it| it.uri().path()).collect::<Vec<_>>(),
        ["/osv/PyPI/all.zip"; 2]
    );
    assert!(requests[1].headers().contains_key("if-none-match"));

    *published.lock().unwrap() = archive(&[record("A-1"), record("A-2")]);
    feed.refresh();
    assert_ne!(feed.id(), first);
    assert_eq!(ids(&feed.assess(&image())), ["A-1", "A-2"]);
    assert_eq!(feed.status()[0].advisories, Some(2));

    drop(server);
    let restarted = feed_at(&url, &cache);
    restarted.fetch_for(&image());
    let assessment = restarted.assess(&image());
    assert_eq!(ids(&assessment), ["A-1", "A-2"]);
    assert!(assessment.summary.message.unwrap().contains("could not reach the feed"));
}

#[test]
fn a_server_without_tags_is_asked_by_date_and_a_space_in_a_name_is_escaped() {
    const DATE: &str = "Wed, 01 Jan 2025 08:05:09 GMT";
    let body = archive(&[advisory("A-1", "Rocky Linux:9", "bash", "introduced=0")]);
    let server =
        Server::of_archives(move |_, _| ([("last-modified", DATE)], body.clone()).into_response());
    let cache = TempDir::new().unwrap();
    let feed = feed_at(server.url.as_str(), &cache);
    feed.fetch_for(&inventory(Some(&os("rocky", "9")), &[package("pkg:rpm/rocky/bash@5-1")]));
    feed.refresh();
    let requests = server.requests();
    let request = requests.iter().rfind(|it| it.uri().path() == "/Rocky%20Linux/all.zip").unwrap();
    assert_eq!(request.headers()["if-modified-since"], DATE);
}

#[test]
fn a_refusal_is_reported_without_the_feeds_password() {
    let server = Server::of_archives(|_, _| StatusCode::FORBIDDEN.into_response());
    let cache = TempDir::new().unwrap();
    let feed = feed_at(&server.url.as_str().replace("//", "//reader:secret@"), &cache);
    feed.fetch_for(&image());
    let message = feed.assess(&image()).summary.message.unwrap();
    assert_eq!(message, "pypi was not checked: the feed answered 403 Forbidden");
    assert!(server.requests()[0].headers().contains_key("authorization"));
}

#[test]
fn a_broken_dump_leaves_the_last_good_one_in_use_and_says_why() {
    let folder = Folder::of("PyPI", &[record("GOOD")]);
    let feed = folder.feed();
    feed.fetch_for(&image());
    let next = archive(&[record("NEXT-1"), record("NEXT-2")]);
    let mut flipped = zipped(SimpleFileOptions::default().compression_method(Stored), "");
    flipped[60] ^= 1;

    let truncated = (0..next.len()).step_by(7).map(|length| (next[..length].to_vec(), "truncated"));
    for (broken, cause) in truncated.chain([
        (b"<html>Please sign in</html>".to_vec(), "not a zip archive"),
        (flipped, "does not match its checksum"),
        (archive(&[json!({"affected": 3})]), "0.json is malformed"),
        (archive(&[with(record("NEXT-1"), "schema_version", json!("2.0.0"))]), "version 2.0.0"),
        (archive(&[]), "no advisory"),
        (archive(&[advisory("NEXT-1", "npm", "demo", "introduced=0")]), "no advisory"),
    ]) {
        folder.put("PyPI", &broken);
        feed.refresh();
        let assessment = feed.assess(&image());
        assert_eq!(ids(&assessment), ["GOOD"]);
        let message = assessment.summary.message.unwrap();
        assert!(message.contains("stay in use") && message.contains(cause), "{cause}: {message}");
    }

    folder.put("PyPI", &next);
    feed.refresh();
    let assessment = feed.assess(&image());
    assert_eq!((ids(&assessment), &assessment.summary.message), (vec!["NEXT-1", "NEXT-2"], &None));
}

fn zipped(options: SimpleFileOptions, prefix: &str) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("osv/A-1.JSON", options).unwrap();
    write!(zip, "{prefix}{:#}", record("A-1")).unwrap();
    zip.add_directory("osv/empty", options).unwrap();
    for name in ["LICENSE", "__MACOSX/osv/._A-1.json"] {
        zip.start_file(name, options).unwrap();
        zip.write_all(b"no record").unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn archives_as_other_tools_write_them_give_the_same_findings() {
    for (method, large, prefix) in [
        (Deflated, false, "\u{feff}"),
        (Stored, false, "\r\n"),
        (Stored, true, ""),
        (Deflated, true, ""),
    ] {
        let folder = Folder::of("PyPI", &[]);
        folder.put(
            "PyPI",
            &zipped(
                SimpleFileOptions::default().compression_method(method).large_file(large),
                prefix,
            ),
        );
        let assessment = folder.assess(None, &demo());
        assert_eq!(ids(&assessment), ["A-1"], "{:?}", assessment.summary.message);
    }
}

#[test]
fn an_ecosystem_that_the_feed_lacks_makes_zeros_unknown() {
    let folder = Folder::of("PyPI", &[record("A-1")]);
    assert_eq!(folder.assess(None, &demo()).summary.critical, Some(0));

    let purls = ["pkg:pypi/demo@1.0", "pkg:npm/pad@1.0.0", "pkg:conda/numpy@2.0"];
    let summary = folder.assess(None, &purls.map(package)).summary;
    assert_eq!((summary.state, summary.critical, summary.unrated), (State::Partial, None, Some(1)));
    assert_eq!(summary.not_covered, ["conda", "npm"]);
    assert!(summary.message.unwrap().contains("npm/all.zip"));
}

#[test]
fn a_few_malformed_records_are_skipped_and_counted_and_many_fail_the_dump() {
    let newer = with(record("NEWER"), "schema_version", json!("2.0.0"));
    let folder = Folder::of("PyPI", &[json!({"affected": 3}), record("A-1"), newer]);
    let feed = folder.feed();
    feed.fetch_for(&image());
    let assessment = feed.assess(&image());
    assert_eq!((ids(&assessment), assessment.summary.state), (vec!["A-1"], State::Current));
    let message = assessment.summary.message.unwrap();
    assert!(message.starts_with("skipped 2 of the PyPI records: 0.json is malformed"), "{message}");
    assert_eq!(feed.status()[0].skipped, 2);

    folder.put("PyPI", &archive(&[vec![json!([]); 11], vec![record("A-2")]].concat()));
    feed.refresh();
    assert_eq!(ids(&feed.assess(&image())), ["A-1"]);
    assert!(feed.status()[0].error.as_ref().unwrap().contains("too many records"));
}

#[test]
fn a_fresh_copy_of_an_old_dump_is_stale_and_shows_its_age_and_no_zeros() {
    let dated = |id, time| with(record(id), "modified", json!(time));
    let records = [dated("A-1", "2024-10-08T12:00:00.5Z"), dated("A-2", "9000-01-01T00:00:00Z")];
    let summary = Folder::of("PyPI", &records).assess(None, &demo()).summary;
    assert_eq!((summary.state, summary.critical, summary.unrated), (State::Stale, None, Some(2)));
    assert_eq!(summary.feed_updated.unwrap().to_string(), "2024-10-08T12:00:00Z");
}

#[test]
fn a_dump_whose_records_have_no_dates_is_as_old_as_its_file() {
    let undated = with(record("A-1"), "modified", json!("0001-01-01T00:00:00Z"));
    assert_eq!(Folder::of("PyPI", &[undated]).assess(None, &demo()).summary.state, State::Current);
}

#[test]
fn a_damaged_index_is_built_again() {
    let folder = Folder::of("PyPI", &[record("A-1")]);
    folder.assess(None, &demo());
    for entry in walkdir::WalkDir::new(folder.cache()).min_depth(2) {
        std::fs::write(entry.unwrap().path(), "not a database").unwrap();
    }
    assert_eq!(ids(&folder.assess(None, &demo())), ["A-1"]);
}
