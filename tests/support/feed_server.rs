//! A web server on loopback that answers as a test tells it to, and remembers the requests.

use std::path::Path;
use std::sync::{Arc, Mutex};

use axum::extract::DefaultBodyLimit;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use bytes::Bytes;
use http::request::Parts;
use itertools::Itertools;
use layerprint_scanner::advisory::built::MANIFEST_FILE;
use tokio::runtime::Runtime;
use url::Url;

pub type Request = http::Request<Bytes>;

pub struct Server {
    pub url: Url,
    pub runtime: Runtime,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    /// Starts the server. `answer` gets each request and the number of earlier requests.
    pub fn start(
        answer: impl Fn(&Request, usize) -> Response + Clone + Send + Sync + 'static,
    ) -> Self {
        Self::with_routes(axum::Router::new(), answer)
    }

    /// Starts a mirror that has only archives. It answers 404 when asked for a manifest or for the
    /// dates of end of life, and does not count those requests.
    pub fn of_archives(
        answer: impl Fn(&Request, usize) -> Response + Clone + Send + Sync + 'static,
    ) -> Self {
        let mut routes = axum::Router::new();
        for (root, file) in ["", "/osv"]
            .into_iter()
            .cartesian_product([MANIFEST_FILE, "End%20of%20life/products.json"])
        {
            routes = routes.route(&format!("{root}/{file}"), get(http::StatusCode::NOT_FOUND));
        }
        Self::with_routes(routes, answer)
    }

    fn with_routes(
        routes: axum::Router,
        answer: impl Fn(&Request, usize) -> Response + Clone + Send + Sync + 'static,
    ) -> Self {
        let requests = Arc::<Mutex<Vec<Request>>>::default();
        let log = Arc::clone(&requests);
        let handler = move |parts: Parts, body: Bytes| async move {
            let request = Request::from_parts(parts, body);
            let mut log = log.lock().unwrap();
            let response = answer(&request, log.len());
            log.push(request);
            response
        };
        let service = routes.fallback(handler).layer(DefaultBodyLimit::disable());
        let runtime = Runtime::new().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap()).parse().unwrap();
        runtime.spawn(async { axum::serve(listener, service).await });
        Self { url, runtime, requests }
    }

    /// Serves the files of a folder whose names need no escaping.
    pub fn of(folder: &Path) -> Self {
        let folder = folder.to_owned();
        Self::start(move |request, _| {
            match std::fs::read(folder.join(&request.uri().path()[1..])) {
                Ok(contents) => contents.into_response(),
                Err(_) => http::StatusCode::NOT_FOUND.into_response(),
            }
        })
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}
