//! A private proxy on loopback that all of one client's traffic passes through.
//!
//! oci-client follows redirects and token realms to any address, and buffers manifests, tokens
//! and error bodies of any size. Its proxy setting is the only hook that sees all of these. TLS
//! stays end to end: the gate only picks the address and counts the bytes.

use std::fmt::Write;
use std::io;
use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex, PoisonError};

use base64::prelude::{BASE64_STANDARD, Engine};
use rustls::crypto::CryptoProvider;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;
use url::{Position, Url};

use super::download::download;
use super::meter::Meter;
use super::route::{Destination, Routes};
use crate::image::Error;

const HEAD_BYTES: u64 = 128 << 10;
const MAX_HEADERS: usize = 64;

/// Closes, with all its connections, when dropped.
pub(super) struct Gate {
    /// Holds a random password, which keeps the machine's other users from the proxy's login.
    pub url: String,
    state: Arc<State>,
    _server: AbortOnDropHandle<()>,
}

struct State {
    routes: Arc<Routes>,
    authorization: String,
    meter: Meter,
    /// Why a connection was cut, which the client sees only as a closed socket.
    refusal: Mutex<Option<Error>>,
}

impl Gate {
    pub async fn open(routes: Arc<Routes>) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let mut password = [0; 16];
        CryptoProvider::get_default()
            .and_then(|provider| provider.secure_random.fill(&mut password).ok())
            .ok_or_else(|| io::Error::other("there is no source of randomness"))?;
        let login = format!("gate:{}", hex::encode(password));
        let state = Arc::new(State {
            routes,
            authorization: format!("Basic {}", BASE64_STANDARD.encode(&login)),
            meter: Meter::default(),
            refusal: Mutex::default(),
        });
        let url = format!("http://{login}@{}", listener.local_addr()?);
        let server = tokio::spawn(serve(listener, Arc::clone(&state)));
        Ok(Self { url, state, _server: AbortOnDropHandle::new(server) })
    }

    pub fn meter(&self) -> &Meter {
        &self.state.meter
    }

    pub fn take_refusal(&self) -> Option<Error> {
        self.state.refusal.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

async fn serve(listener: TcpListener, state: Arc<State>) {
    let mut connections = JoinSet::new();
    while let Ok((mut stream, _)) = listener.accept().await {
        while connections.try_join_next().is_some() {}
        let state = Arc::clone(&state);
        connections.spawn(async move {
            // The socket outlives the note, so the client never finds the note missing.
            match state.relay(&mut stream).await {
                Ok(()) | Err(Error::Io(_)) => {}
                Err(why) => {
                    *state.refusal.lock().unwrap_or_else(PoisonError::into_inner) = Some(why);
                }
            }
        });
    }
}

impl State {
    async fn relay(&self, client: &mut TcpStream) -> Result<(), Error> {
        client.set_nodelay(true)?;
        let (from_client, mut to_client) = client.split();
        let mut from_client = BufReader::new(from_client);
        let head = read_head(&mut from_client).await?;
        let request = Request::parse(&head, &self.authorization)
            .ok_or_else(|| io::Error::from(io::ErrorKind::InvalidData))?;
        let to = &request.to;
        let (mut upstream, proxy) = self.routes.connect(to).await?;
        let (mut from_upstream, mut to_upstream) = upstream.split();

        if proxy.is_some() || !to.is_tls {
            let login = proxy.as_ref().and_then(|proxy| proxy.basic_auth()?.to_str().ok());
            let login = login.filter(|_| request.has_password);
            to_upstream.write_all(request.head(proxy.is_some(), login).as_bytes()).await?;
        }
        if to.is_tls {
            if proxy.is_some() {
                // In TLS the client speaks first, so nothing can follow this head yet.
                let answer = read_head(BufReader::new(&mut from_upstream)).await?;
                let status = answer.split(' ').nth(1).and_then(|code| code.parse().ok());
                if let status @ (..200 | 300..) = status.unwrap_or(0_u16) {
                    return Err(to.unavailable(format!("the proxy answered HTTP {status}")));
                }
            }
            to_client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
        }

        tokio::select! {
            result = download(from_upstream, to_client, &self.meter) => result,
            Ok(_) = tokio::io::copy(&mut from_client, &mut to_upstream) => Ok(()),
        }
    }
}

async fn read_head(stream: impl AsyncBufRead + Unpin) -> io::Result<String> {
    let mut head = String::new();
    let mut stream = stream.take(HEAD_BYTES);
    while !head.ends_with("\r\n\r\n") {
        if stream.read_line(&mut head).await? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(head)
}

/// A `CONNECT` for TLS, or a plain request with a whole URL as its target.
struct Request<'a> {
    to: Destination,
    method: &'a str,
    target: &'a str,
    path: String,
    headers: String,
    has_password: bool,
}

impl<'a> Request<'a> {
    fn parse(head: &'a str, authorization: &str) -> Option<Self> {
        let mut slots = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut request = httparse::Request::new(&mut slots);
        request.parse(head.as_bytes()).ok()?;
        let (method, target) = (request.method?, request.path?);

        let (mut headers, mut has_password) = (String::new(), false);
        for header in request.headers {
            if header.name.eq_ignore_ascii_case("proxy-authorization") {
                has_password = header.value == authorization.as_bytes();
            } else {
                write!(headers, "{}: {}\r\n", header.name, str::from_utf8(header.value).ok()?)
                    .ok()?;
            }
        }
        let is_tls = method == "CONNECT";
        let url =
            if is_tls { Url::parse(&format!("https://{target}")) } else { Url::parse(target) };
        // A plain request that follows a redirect has lost the password with its other secrets.
        let url = url.ok().filter(|_| has_password || method == "GET" || method == "HEAD")?;
        let (host, port) = (url.host_str()?.to_owned(), url.port_or_known_default()?);
        let path = url[Position::BeforePath..].to_owned();
        let to = Destination { is_tls, host, port };
        Some(Self { to, method, target, path, headers, has_password })
    }

    /// The head to send on. Only a connection's first head is rewritten, so it asks to be the last.
    fn head(&self, to_proxy: bool, proxy_login: Option<&str>) -> String {
        let Self { method, headers, .. } = self;
        let target = if to_proxy { self.target } else { &self.path };
        let login = proxy_login.map(|login| format!("Proxy-Authorization: {login}\r\n"));
        let close = if self.to.is_tls { "" } else { "Connection: close\r\n" };
        format!("{method} {target} HTTP/1.1\r\n{headers}{}{close}\r\n", login.unwrap_or_default())
    }
}
