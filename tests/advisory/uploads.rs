//! Uploads to a server that follows the documentation of Dependency-Track's API.

use std::collections::HashMap;
use std::time::Duration;

use axum::response::{IntoResponse, Response};
use http::StatusCode;
use layerprint_scanner::dependency_track::{Client, Error, Project};
use layerprint_scanner::http::Http;
use serde_json::{Value, json};

use crate::support::feed_server::{Request, Server};

const KEY: &str = "odt_key";
const TOKEN: &str = "8c5e1a52-1d0c-4d55-9f5a-3a0d1f6b7c11";
const DOCUMENT: &str = "{\"bomFormat\": \"CycloneDX\",\r\n\"specVersion\": \"1.6\"}";

fn form(request: &Request) -> Option<HashMap<&str, &str>> {
    let content_type = request.headers().get("content-type")?.to_str().ok()?;
    let delimiter = format!("--{}", content_type.strip_prefix("multipart/form-data; boundary=")?);
    let body = str::from_utf8(request.body()).ok()?.strip_suffix(&format!("{delimiter}--\r\n"))?;
    let parts = body.split(delimiter.as_str()).skip(1).map(|part| {
        let part = part.strip_prefix("\r\nContent-Disposition: form-data; name=\"")?;
        part.strip_suffix("\r\n")?.split_once("\"\r\n\r\n")
    });
    parts.collect()
}

fn dependency_track(request: &Request) -> Response {
    if request.method() != "POST" || request.uri().path() != "/track/api/v1/bom" {
        return StatusCode::NOT_FOUND.into_response();
    }
    if request.headers().get("x-api-key").is_none_or(|key| key != KEY) {
        return StatusCode::UNAUTHORIZED.into_response();
    }
    let Some(form) = form(request) else {
        return StatusCode::UNSUPPORTED_MEDIA_TYPE.into_response();
    };
    if form.get("autoCreate") != Some(&"true") {
        return (StatusCode::NOT_FOUND, "The project could not be found.").into_response();
    }
    if !form["bom"].contains("CycloneDX") {
        return (StatusCode::BAD_REQUEST, "The uploaded BOM is invalid").into_response();
    }
    format!(r#"{{"token":"{TOKEN}"}}"#).into_response()
}

fn connect(server: &Server, key: &str) -> Result<Client, Error> {
    let client = Client::connect(&server.url.join("track/").unwrap(), key, &Http::default())?;
    Ok(client.with_first_wait(Duration::from_millis(1)))
}

fn upload(server: &Server, key: &str, document: &str) -> Result<String, Error> {
    let client = connect(server, key)?;
    let project = Project { name: "team/shop", version: "sha256:3f2a" };
    server.runtime.block_on(client.upload(project, document.as_bytes()))
}

#[test]
fn a_document_arrives_unchanged_under_its_project() {
    let server = Server::start(|request, _| dependency_track(request));
    assert_eq!(upload(&server, &format!("{KEY}\n"), DOCUMENT).unwrap(), TOKEN);
    let requests = server.requests();
    let form = form(&requests[0]).unwrap();
    assert_eq!(
        [form["projectName"], form["projectVersion"], form["bom"]],
        ["team/shop", "sha256:3f2a", DOCUMENT]
    );
}

#[test]
fn a_busy_server_is_asked_again() {
    let server = Server::start(|request, earlier| match earlier {
        0 => StatusCode::SERVICE_UNAVAILABLE.into_response(),
        1 => (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "0")]).into_response(),
        _ => dependency_track(request),
    });
    assert_eq!(upload(&server, KEY, DOCUMENT).unwrap(), TOKEN);
    assert_eq!(server.requests().len(), 3);
}

#[test]
fn a_server_that_stays_down_is_given_up_for_now() {
    let server = Server::start(|_, _| StatusCode::BAD_GATEWAY.into_response());
    assert!(upload(&server, KEY, DOCUMENT).unwrap_err().is_transient());
    assert_eq!(server.requests().len(), 5);
}

#[test]
fn a_refusal_names_its_cause_and_is_not_retried() {
    let server = Server::start(|request, _| dependency_track(request));
    assert!(upload(&server, "expired", DOCUMENT).unwrap_err().to_string().contains("BOM_UPLOAD"));
    assert!(upload(&server, KEY, "{}").unwrap_err().to_string().contains("BOM is invalid"));
    assert_eq!(server.requests().len(), 2);
}

#[test]
fn the_front_end_answering_in_place_of_the_api_is_no_success() {
    let server = Server::start(|_, _| "<!doctype html>".into_response());
    assert!(matches!(upload(&server, KEY, DOCUMENT), Err(Error::NotTheApi)));
}

#[test]
fn the_key_does_not_follow_a_redirect() {
    let elsewhere = Server::start(|request, _| dependency_track(request));
    let target = elsewhere.url.to_string();
    let server =
        Server::start(move |_, _| axum::response::Redirect::temporary(&target).into_response());
    assert!(upload(&server, KEY, DOCUMENT).is_err());
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn superseded_digests_become_inactive_and_one_that_runs_again_active() {
    let project = |uuid: &str, name: &str, version: &str, active: bool| json!({"uuid": uuid, "name": name, "version": version, "active": active});
    let mut projects = vec![project("retired", "team/shop", "sha256:0", false); 100];
    projects.extend([
        project("old", "team/shop", "sha256:1", true),
        project("new", "team/shop", "sha256:2", true),
        project("back", "team/shop", "sha256:3", false),
        project("by-hand", "team/shop", "1.0", true),
        project("other", "team/shop-2", "sha256:1", true),
    ]);
    let server = Server::start(move |request, _| match request.uri().query() {
        Some("name=team%2Fshop&pageNumber=1&pageSize=100") => {
            json!(projects[..100]).to_string().into_response()
        }
        Some(_) => json!(projects[100..]).to_string().into_response(),
        None => "{}".into_response(),
    });
    let client = connect(&server, KEY).unwrap();
    server.runtime.block_on(client.keep_active("team/shop", &["sha256:2", "sha256:3"])).unwrap();

    let requests = server.requests();
    let patches = requests.iter().filter(|request| request.method() == "PATCH");
    let patches: Vec<(_, Value)> =
        patches.map(|it| (it.uri().path(), serde_json::from_slice(it.body()).unwrap())).collect();
    assert_eq!(
        patches,
        [
            ("/track/api/v1/project/old", json!({"active": false})),
            ("/track/api/v1/project/back", json!({"active": true})),
        ]
    );
}

#[test]
fn a_key_that_may_only_upload_is_told_what_else_it_needs() {
    let server = Server::start(|_, _| StatusCode::FORBIDDEN.into_response());
    let client = connect(&server, KEY).unwrap();
    let error =
        server.runtime.block_on(client.keep_active("team/shop", &["sha256:2"])).unwrap_err();
    assert!(error.to_string().contains("PORTFOLIO_MANAGEMENT") && !error.is_transient());
}
