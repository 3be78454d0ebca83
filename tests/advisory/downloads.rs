//! Large feeds over an unreliable network: incremental updates, retries and resumed downloads.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, stream};
use http::StatusCode;
use itertools::Itertools;
use layerprint_scanner::advisory::{Feed, State};
use layerprint_scanner::inventory::Sbom;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::feed_server::{Request, Server};
use crate::support::feeds::{
    Folder, advisory, archive, days_ago, feed_from, ids, inventory, package, with,
};
use crate::support::sha256;

fn record(id: &str) -> Value {
    advisory(id, "PyPI", "demo", "introduced=0")
}

fn image() -> Sbom {
    inventory(None, &[package("pkg:pypi/demo@1.0")])
}

fn fetched(server: &Server) -> (Feed, TempDir) {
    let cache = TempDir::new().unwrap();
    let feed = feed_from(server.url.as_str().parse().unwrap(), cache.path());
    feed.fetch_for(&image());
    (feed, cache)
}

fn header<'a>(request: &'a Request, name: &str) -> Option<&'a str> {
    request.headers().get(name).map(|value| value.to_str().unwrap())
}

/// One ecosystem's files as OSV exports them.
struct Bucket {
    records: BTreeMap<String, Value>,
    files: Arc<Mutex<BTreeMap<String, Vec<u8>>>>,
    server: Server,
}

impl Bucket {
    /// Starts a server with a hundred records on other packages, which are `age` days old.
    fn start(age: i64) -> Self {
        let files = Arc::<Mutex<BTreeMap<String, Vec<u8>>>>::default();
        let shared = Arc::clone(&files);
        let server = Server::of_archives(move |request, _| {
            let file =
                shared.lock().get(request.uri().path().trim_start_matches("/PyPI/")).cloned();
            file.map_or(StatusCode::NOT_FOUND.into_response(), |body| {
                ([("etag", sha256(&body))], body).into_response()
            })
        });
        let mut bucket = Self { records: BTreeMap::new(), files, server };
        let other = |it| {
            with(
                advisory(&format!("B-{it}"), "PyPI", "other", "introduced=0"),
                "modified",
                days_ago(age),
            )
        };
        bucket.publish((0..100).map(other));
        bucket
    }

    fn publish(&mut self, records: impl IntoIterator<Item = Value>) {
        self.records
            .extend(records.into_iter().map(|it| (it["id"].as_str().unwrap().to_owned(), it)));
        let time = |record: &Value| {
            record["modified"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap()
        };
        let newest_first = self.records.iter().map(|(id, it)| (time(it), id)).sorted().rev();
        let list = newest_first.map(|(time, id)| format!("{time},{id}")).join("\n");
        let mut files = self.files.lock();
        files.extend(
            self.records.iter().map(|(id, it)| (format!("{id}.json"), it.to_string().into())),
        );
        files.insert("all.zip".into(), archive(&self.records.values().cloned().collect_vec()));
        files.insert("modified_id.csv".into(), list.into());
    }

    /// The files that a refresh asks for.
    fn refresh(&self, feed: &Feed) -> Vec<String> {
        let seen = self.server.requests().len();
        feed.refresh();
        let requests = self.server.requests().into_iter().skip(seen);
        requests.map(|it| it.uri().path().trim_start_matches("/PyPI/").to_owned()).collect()
    }
}

#[test]
fn a_few_changes_are_fetched_one_by_one_and_many_as_the_archive() {
    let mut bucket = Bucket::start(0);
    let (feed, _cache) = fetched(&bucket.server);
    let first = feed.id();
    assert_eq!(
        (bucket.refresh(&feed), feed.id()),
        (vec!["modified_id.csv".to_owned()], first.clone())
    );

    bucket.publish([record("A-1")]);
    assert_eq!(bucket.refresh(&feed), ["modified_id.csv", "A-1.json"]);
    assert_eq!(ids(&feed.assess(&image())), ["A-1"]);
    assert_ne!(feed.id(), first);
    assert_eq!(bucket.refresh(&feed), ["modified_id.csv"]);

    bucket.publish((0..20).map(|it| record(&format!("C-{it}"))));
    assert_eq!(bucket.refresh(&feed), ["modified_id.csv", "all.zip"]);
    assert_eq!(feed.assess(&image()).findings.len(), 21);
}

#[test]
fn the_whole_list_is_asked_for_only_if_its_head_does_not_reach_back_far_enough() {
    let mut bucket = Bucket::start(0);
    bucket.publish(
        (0..600).map(|it| advisory(&format!("C-{it:0200}"), "PyPI", "other", "introduced=0")),
    );
    let (feed, _cache) = fetched(&bucket.server);
    bucket.publish([record("A-1")]);
    assert_eq!(bucket.refresh(&feed), ["modified_id.csv", "modified_id.csv", "A-1.json"]);
    let requests = bucket.server.requests();
    assert_eq!([1, 2].map(|it| header(&requests[it], "range").is_some()), [true, false]);
}

#[test]
fn an_amended_index_answers_as_one_that_is_built_anew() {
    let (mut random, mut bucket) = (fastrand::Rng::with_seed(7), Bucket::start(0));
    let (feed, _cache) = fetched(&bucket.server);
    for _ in 0..12 {
        let change = |_| {
            let (name, events) = (
                ["demo", "other"][random.usize(..2)],
                format!("introduced=0 fixed={}", random.u8(1..4)),
            );
            let record = advisory(&format!("B-{}", random.u8(95..105)), "PyPI", name, &events);
            with(record, "withdrawn", if random.u8(..4) == 0 { days_ago(0) } else { Value::Null })
        };
        bucket.publish((0..4).map(change).collect_vec());
        assert!(!bucket.refresh(&feed).contains(&"all.zip".into()));
        let (anew, _cache) = fetched(&bucket.server);
        assert_eq!(feed.assess(&image()), anew.assess(&image()));
        assert_eq!(feed.status(), anew.status());
    }
}

#[test]
fn the_archive_decides_if_the_list_is_missing_broken_or_frozen() {
    for (file, contents) in [
        ("modified_id.csv", None),
        ("modified_id.csv", Some("<html>Please sign in</html>".to_owned())),
        ("modified_id.csv", Some("2020-01-01T00:00:00Z,B-1".to_owned())),
        ("A-1.json", None),
    ] {
        let mut bucket = Bucket::start(0);
        let (feed, _cache) = fetched(&bucket.server);
        bucket.publish([record("A-1")]);
        bucket.files.lock().remove(file);
        bucket.files.lock().extend(contents.map(|text| (file.into(), text.into())));
        assert_eq!(bucket.refresh(&feed).last().unwrap(), "all.zip");
        assert_eq!(ids(&feed.assess(&image())), ["A-1"]);
    }
    let quiet = Bucket::start(2);
    let (feed, _cache) = fetched(&quiet.server);
    assert_eq!(quiet.refresh(&feed), ["modified_id.csv", "all.zip"]);
}

#[test]
fn a_malformed_change_is_counted_once_and_leaves_the_earlier_record() {
    let mut bucket = Bucket::start(0);
    bucket.publish([record("A-1")]);
    let (feed, _cache) = fetched(&bucket.server);
    bucket.publish([with(record("A-1"), "affected", json!(3))]);
    bucket.refresh(&feed);
    assert_eq!(bucket.refresh(&feed), ["modified_id.csv"]);
    assert_eq!((ids(&feed.assess(&image())), feed.status()[0].skipped), (vec!["A-1"], 1));
}

#[test]
fn a_busy_server_is_asked_again_unless_it_wants_a_long_rest() {
    let database = archive(&[record("A-1")]);
    let server = Server::of_archives(move |_, earlier| match earlier {
        0 => StatusCode::SERVICE_UNAVAILABLE.into_response(),
        1 => (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "0")]).into_response(),
        2 => database.clone().into_response(),
        _ => (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "3600")]).into_response(),
    });
    let (feed, _cache) = fetched(&server);
    assert_eq!(feed.assess(&image()).summary.state, State::Current);
    feed.refresh();
    assert_eq!(server.requests().len(), 4);
    assert!(feed.status()[0].error.as_ref().unwrap().contains("429"));
}

#[test]
fn a_server_that_wants_a_long_rest_from_the_list_is_not_asked_for_the_archive_instead() {
    let database = archive(&(0..20).map(|it| record(&format!("A-{it}"))).collect_vec());
    let server = Server::of_archives(move |_, earlier| match earlier {
        0 => database.clone().into_response(),
        _ => (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "3600")]).into_response(),
    });
    let (feed, _cache) = fetched(&server);
    feed.refresh();
    let [_, last] = &server.requests()[..] else { panic!("{:?}", server.requests()) };
    assert!(last.uri().path().ends_with("modified_id.csv"));
}

/// Sends `length` bytes of `body` from `start` on, and breaks the connection if more is left.
fn part(body: &[u8], start: usize, length: usize) -> Response {
    let end = body.len().min(start.saturating_add(length));
    let reset = stream::iter((end < body.len()).then_some(())).then(|()| async {
        tokio::time::sleep(Duration::from_millis(50)).await;
        Err(io::Error::other("reset"))
    });
    let bytes = stream::iter([Ok(body[start..end].to_vec())]).chain(reset);
    let status = if start > 0 { StatusCode::PARTIAL_CONTENT } else { StatusCode::OK };
    let range = format!("bytes {start}-{}/{}", body.len() - 1, body.len());
    (status, [("etag", sha256(body)), ("content-range", range)], Body::from_stream(bytes))
        .into_response()
}

#[test]
fn a_download_that_breaks_off_goes_on_from_where_it_stopped() {
    let database = archive(&(0..10).map(|it| record(&format!("A-{it}"))).collect_vec());
    let (fifth, tag) = (database.len() / 5 + 1, sha256(&database));
    let server = Server::of_archives(move |request, _| {
        let start =
            header(request, "range").map(|it| it["bytes=".len()..it.len() - 1].parse().unwrap());
        part(&database, start.unwrap_or(0), fifth)
    });
    assert_eq!(fetched(&server).0.assess(&image()).findings.len(), 10);
    let requests = server.requests();
    assert_eq!((requests.len(), header(&requests[4], "if-range")), (5, Some(&*tag)));
}

#[test]
fn a_download_starts_over_if_the_archive_changed_meanwhile() {
    let [old, new] = ["OLD", "NEW"].map(|id| archive(&[record(id)]));
    let server = Server::of_archives(move |_, earlier| {
        if earlier == 0 { part(&old, 0, 99) } else { part(&new, 0, usize::MAX) }
    });
    assert_eq!(ids(&fetched(&server).0.assess(&image())), ["NEW"]);
}

#[test]
fn a_dump_that_is_slow_holds_up_no_other() {
    let (release, released) = futures::channel::oneshot::channel::<()>();
    let released = futures::FutureExt::shared(released);
    let server = Server::of_archives(move |request, earlier| {
        let database = request.uri().path().split('/').nth(1).unwrap();
        let body =
            archive(&[advisory(&format!("A-{}", earlier / 2), database, "demo", "introduced=0")]);
        if earlier < 2 || database == "npm" {
            return body.into_response();
        }
        let late = stream::once(released.clone()).map(move |_| Ok::<_, io::Error>(body.clone()));
        Body::from_stream(late).into_response()
    });
    let ((feed, _cache), npm) =
        (fetched(&server), inventory(None, &[package("pkg:npm/demo@1.0.0")]));
    feed.fetch_for(&npm);
    let (done, first_done) = mpsc::channel();
    std::thread::scope(|scope| {
        scope.spawn(|| feed.refresh_due(Duration::ZERO, || done.send(()).unwrap()));
        first_done.recv().unwrap();
        let both = [feed.assess(&image()), feed.assess(&npm)];
        drop(release);
        assert_eq!(both.each_ref().map(ids), [["A-0"], ["A-1"]]);
    });
    assert_eq!(ids(&feed.assess(&image())), ["A-1"]);
}

#[test]
fn only_a_dump_that_failed_is_tried_again_before_its_time() {
    let folder = Folder::of("PyPI", &[record("OLD")]);
    let (feed, both) =
        (folder.feed(), inventory(None, &["pkg:pypi/demo@1", "pkg:npm/demo@1.0.0"].map(package)));
    feed.fetch_for(&both);
    let _folder = folder
        .and("PyPI", &[record("NEWER")])
        .and("npm", &[advisory("NPM", "npm", "demo", "introduced=0")]);
    feed.refresh_due(Duration::from_hours(1), || {});
    assert_eq!(ids(&feed.assess(&both)), ["NPM", "OLD"]);
}
