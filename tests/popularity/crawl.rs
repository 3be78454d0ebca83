//! `crawl`, with a real registry and a server that answers as Docker Hub's API is documented to.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use layerprint_popularity::table::{Counts, Row, Table};
use serde_json::{Value, json};

use super::fixture::{Folder, debian_with};
use crate::support::Run;
use crate::support::front::{Action, Front, Request};
use crate::support::registry::Registry;

fn repository(name: &str, pulls: impl Into<Value>) -> Value {
    json!({"name": name, "namespace": "team", "repository_type": "image", "status": 1,
        "is_private": false, "star_count": 3, "pull_count": pulls.into()})
}

fn hub(request: &Request) -> Action {
    let page = |next: Value, results: Value| json!({"count": 3, "next": next, "results": results});
    let reply = match request.path.strip_prefix("/v2/namespaces/").unwrap_or_default() {
        "library/repositories/web" => repository("web", 13_000_000_000_u64),
        "team/repositories/a" => repository("a", 10),
        "team/repositories?page=1&page_size=100" => {
            page("http://127.0.0.1/next".into(), json!([repository("a", 10), repository("b", ())]))
        }
        "team/repositories?page=2&page_size=100" => page(Value::Null, json!([repository("c", 30)])),
        "team/repositories/c/tags?page_size=1&ordering=last_updated" => {
            page(Value::Null, json!([{"name": "2.0", "full_size": 1}]))
        }
        _ => return Action::body(404, r#"{"message": "object not found", "errinfo": {}}"#),
    };
    Action::body(200, reply.to_string())
}

fn registry() -> Registry {
    let registry = Registry::start();
    for name in ["library/web:latest", "team/a:latest", "team/b:latest"] {
        registry.push(&debian_with(&["nginx"]), name);
    }
    registry.push(&debian_with(&["git"]), "team/c:2.0");
    registry
}

fn crawl(folder: &Folder, hub: &Front, registry: &str, input: &[&str]) -> Run {
    let url = format!("http://{}", hub.host);
    let places = ["--hub-url", &url, "--registry", registry, "--plain-http", registry];
    folder.run(&[&["crawl", "--out", "t.csv", "--no-cache"], &places[..], input].concat())
}

fn rows(folder: &Folder) -> Vec<String> {
    let rows = Table::parse(&folder.read("t.csv"), Counts::Required).unwrap().rows;
    let show = |it: Row| format!("{} {} {:?}", it.name, it.features.software.join(";"), it.pulls);
    rows.into_iter().map(show).collect()
}

#[test]
fn a_namespace_is_paged_and_a_repository_without_latest_gives_its_newest_tag() {
    let (folder, registry) = (Folder::new(), registry());
    let hub = Front::start(&registry.host, hub);
    folder.write("list.txt", "\u{feff}# ours\r\n\r\ndocker.io/library/web\r\nteam/a\r\n");

    crawl(&folder, &hub, &registry.host, &["--from", "list.txt", "--namespace", "team"]).success();

    let expected = [
        "web nginx Some(13000000000.0)",
        "team/a nginx Some(10.0)",
        "team/b nginx None",
        "team/c git Some(30.0)",
    ];
    assert_eq!(rows(&folder), expected);
}

#[test]
fn rate_limits_and_passing_failures_are_sat_out() {
    let (folder, registry) = (Folder::new(), registry());
    let (asked, pulled) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let hub = Front::start(&registry.host, move |request| match asked.fetch_add(1, Relaxed) {
        0 => Action::header(429, "X-Retry-After", &jiff::Timestamp::now().as_second().to_string()),
        1 => Action::status(503),
        _ => hub(request),
    });
    let limited = Front::start(&registry.host, move |request| {
        let is_first = request.path.contains("/manifests/") && pulled.fetch_add(1, Relaxed) == 0;
        if is_first { Action::header(429, "Retry-After", "1") } else { Action::Forward }
    });

    let result = crawl(&folder, &hub, &limited.host, &["team/a"]);

    assert!(result.stderr.contains("Docker Hub is limiting requests"), "{}", result.stderr);
    result.success();
    assert_eq!(rows(&folder), ["team/a nginx Some(10.0)"]);
}

#[test]
fn a_stopped_crawl_goes_on_where_it_was() {
    let (folder, registry) = (Folder::new(), registry());
    let failing = Front::start(&registry.host, |request| {
        if request.path.contains("/team/") { Action::status(403) } else { hub(request) }
    });
    let input = ["web", "team/a", "team/gone"];
    crawl(&folder, &failing, &registry.host, &input).fails_with("stopped at team/a");
    assert_eq!(rows(&folder).len(), 1);
    folder.write("t.csv", folder.read("t.csv").trim_end());

    let working = Front::start(&registry.host, hub);
    let result = crawl(&folder, &working, &registry.host, &input);

    assert_eq!(result.code, Some(4), "{}", result.stderr);
    assert!(result.stderr.contains("skipped team/gone"), "{}", result.stderr);
    assert_eq!(rows(&folder), ["web nginx Some(13000000000.0)", "team/a nginx Some(10.0)"]);
    assert!(working.requests("/web").is_empty());
}

#[test]
fn bad_input_is_refused_before_anything_is_asked_or_written() {
    let folder = Folder::new();
    let hub = Front::start("", hub);
    folder.write("list.txt", "web\nlocalhost:5000/app\n");
    folder.write("t.csv", "my notes\n");

    crawl(&folder, &hub, &hub.host, &["--from", "list.txt"]).fails_with("line 2");
    crawl(&folder, &hub, &hub.host, &["web"]).fails_with("could not add to t.csv");

    assert_eq!((folder.read("t.csv").as_str(), hub.requests("").len()), ("my notes\n", 0));
}

#[test]
fn a_list_that_hub_cuts_short_is_crawled_as_far_as_it_goes() {
    let (folder, registry) = (Folder::new(), registry());
    let hub = Front::start(&registry.host, |request| {
        if request.path.contains("page=2") { Action::status(403) } else { hub(request) }
    });

    let result = crawl(&folder, &hub, &registry.host, &["--namespace", "team"]);

    assert_eq!(result.code, Some(4), "{}", result.stderr);
    assert!(
        result.stderr.contains("team stops after 2: Docker Hub answered 403"),
        "{}",
        result.stderr
    );
    assert_eq!(rows(&folder), ["team/a nginx Some(10.0)", "team/b nginx None"]);
}
