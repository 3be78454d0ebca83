//! Carries oci-client's requests, through a server on loopback, to a [`Remote`].
//!
//! oci-client cannot be given our HTTP client. Its own follows redirects to any address, buffers
//! bodies of any size, refuses self-signed certificates, and drops statuses and `Retry-After`. So
//! it talks only to this relay, under a random repository name (a [`Ticket`]) that is valid for one
//! call. A blob's body is handed to the caller in memory, which spares two copies of every layer.

use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use axum::body::to_bytes;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use oci_client::Reference;
use oci_client::client::{ClientConfig, ClientProtocol};
use parking_lot::Mutex;
use reqwest::header::{HeaderMap, LOCATION};
use reqwest::{Method, StatusCode};
use rustls::crypto::CryptoProvider;
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use super::RUNTIME;
use super::failure::Failure;
use super::mirror::renamed;
use super::remote::{Remote, read_within};
use crate::image::Error;
use crate::image::manifest::MAX_DOCUMENT_BYTES;

/// Starts a path that spells out, in hexadecimal, where the registry wants an upload.
const UPLOAD: &str = "upload/";

pub(super) struct Relay {
    pub oci: oci_client::Client,
    address: String,
    calls: Calls,
    _server: AbortOnDropHandle<io::Result<()>>,
}

type Calls = Arc<Mutex<HashMap<String, Call>>>;

/// One call of oci-client that is in progress.
struct Call {
    remote: Arc<Remote>,
    /// The cause of a failed request is kept here, because oci-client sees only a bad gateway.
    failure: Option<Failure>,
    blob: Option<reqwest::Response>,
}

/// A random name under which the relay forwards requests, until this is dropped. Other users of the
/// machine cannot guess it.
pub(super) struct Ticket<'a> {
    relay: &'a Relay,
    name: String,
}

impl Relay {
    pub fn start() -> Result<Self, Error> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?.to_string();
        let config = ClientConfig {
            protocol: ClientProtocol::Http,
            // Naming a proxy keeps oci-client from the one in the environment.
            http_proxy: Some(format!("http://{address}")),
            use_monolithic_push: true,
            ..ClientConfig::default()
        };
        let oci = oci_client::Client::try_from(config).map_err(|_| {
            let advice = "install the system's CA certificates, or name a bundle in SSL_CERT_FILE";
            Error::Configuration(format!("TLS could not be set up: {advice}"))
        })?;
        let calls = Calls::default();
        let router = axum::Router::new().fallback(answer).with_state(Arc::clone(&calls));
        let server = RUNTIME.spawn(async {
            let listener = tokio::net::TcpListener::from_std(listener)?;
            axum::serve(listener.tap_io(|socket| drop(socket.set_nodelay(true))), router).await
        });
        Ok(Self { oci, address, calls, _server: AbortOnDropHandle::new(server) })
    }

    pub fn ticket(&self, remote: &Arc<Remote>) -> Result<Ticket<'_>, Error> {
        let mut random = [0; 16];
        CryptoProvider::get_default()
            .and_then(|provider| provider.secure_random.fill(&mut random).ok())
            .ok_or_else(|| io::Error::other("there is no source of randomness"))?;
        let name = hex::encode(random);
        let call = Call { remote: Arc::clone(remote), failure: None, blob: None };
        self.calls.lock().insert(name.clone(), call);
        Ok(Ticket { relay: self, name })
    }
}

impl Ticket<'_> {
    /// Returns the reference that oci-client must ask the relay for in order to get `reference`.
    pub fn relay_reference(&self, reference: &Reference) -> Option<Reference> {
        renamed(reference, &format!("{}/{}", self.relay.address, self.name))
    }

    pub fn take_failure(&self) -> Option<Failure> {
        self.relay.calls.lock().get_mut(&self.name)?.failure.take()
    }

    /// Returns the registry's answer if oci-client has asked for a blob, with its body still unread.
    pub fn take_blob(&self) -> Option<reqwest::Response> {
        self.relay.calls.lock().get_mut(&self.name)?.blob.take()
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        self.relay.calls.lock().remove(&self.name);
    }
}

async fn answer(State(calls): State<Calls>, request: Request) -> Response {
    let uri = request.uri().clone();
    let path = uri.path().strip_prefix("/v2/").and_then(|path| path.split_once('/'));
    let (ticket, path) = path.unwrap_or_default();
    let Some(remote) = calls.lock().get(ticket).map(|call| Arc::clone(&call.remote)) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let (response, blob, failure) = match forward(&remote, ticket, path, request).await {
        Ok((response, blob)) => (response, blob, None),
        Err(failure) => (StatusCode::BAD_GATEWAY.into_response(), None, Some(failure)),
    };
    if let Some(call) = calls.lock().get_mut(ticket) {
        (call.blob, call.failure) = (blob, failure.or(call.failure.take()));
    }
    response
}

/// Returns the answer for oci-client, and the registry's own if that has a blob.
async fn forward(
    remote: &Remote,
    ticket: &str,
    path: &str,
    request: Request,
) -> Result<(Response, Option<reqwest::Response>), Failure> {
    let (head, body) = request.into_parts();
    let url = match path.strip_prefix(UPLOAD) {
        Some(encoded) => upload_url(encoded, head.uri.query()),
        None => remote.url(path),
    };
    let mut request =
        reqwest::Request::new(head.method.clone(), url.ok_or_else(|| remote.protocol_error())?);
    *request.headers_mut() =
        only(&head.headers, &["accept", "range", "content-type", "content-length"]);
    let body = to_bytes(body, usize::MAX).await.map_err(|_| Error::Cancelled)?;
    *request.body_mut() = (!body.is_empty()).then(|| body.into());

    let response = remote.send(request).await?;
    let (status, mut headers) =
        (response.status(), only(response.headers(), &["docker-content-digest"]));
    let location = response.headers().get(LOCATION).and_then(|value| value.to_str().ok());
    if let Some(Ok(url)) = location.map(|location| response.url().join(location)) {
        let path = format!("/v2/{ticket}/{UPLOAD}{}", hex::encode(url.as_str()));
        headers.insert(LOCATION, path.parse().map_err(|_| remote.protocol_error())?);
    }
    let is_blob = head.method == Method::GET && path.starts_with("blobs/");
    if is_blob && matches!(status, StatusCode::OK | StatusCode::PARTIAL_CONTENT) {
        return Ok((status.into_response(), Some(response)));
    }
    // oci-client buffers the response, so its size is limited.
    let body = read_within(response, "the manifest", MAX_DOCUMENT_BYTES).await?;
    Ok(((status, headers, body).into_response(), None))
}

fn upload_url(encoded: &str, query: Option<&str>) -> Option<Url> {
    let mut url = Url::parse(str::from_utf8(&hex::decode(encoded).ok()?).ok()?).ok()?;
    url.query_pairs_mut().extend_pairs(url::form_urlencoded::parse(query?.as_bytes()));
    Some(url)
}

fn only(headers: &HeaderMap, names: &[&str]) -> HeaderMap {
    let kept = headers.iter().filter(|(name, _)| names.contains(&name.as_str()));
    kept.map(|(name, value)| (name.clone(), value.clone())).collect()
}
