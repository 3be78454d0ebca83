//! A loopback server in front of a plain-HTTP registry, which misbehaves as a test tells it to.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

#[derive(Debug, Clone)]
pub struct Request {
    pub method: String,
    pub path: String,
    headers: Vec<(String, String)>,
}

impl Request {
    /// Returns a header's value. `name` must be in lower case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }
}

pub enum Action {
    Forward,
    /// Forwards, as a server that knows no ranges.
    ForwardWhole,
    /// Forwards, and closes the connection though its answer does not say so.
    ForwardAndCloseSilently,
    /// Forwards, and drops the connection after this many bytes of the answer.
    DropAfter(u64),
    /// Forwards this many bytes of the answer, and then one every 20 ms.
    TrickleAfter(u64),
    /// Never answers.
    Stall,
    /// A status, header lines that each end in CRLF, and a body.
    Answer(u16, String, Vec<u8>),
    /// A status and a body without end.
    Flood(u16),
    /// As a proxy, joins the connection to the registry.
    Tunnel,
}

impl Action {
    pub fn status(status: u16) -> Self {
        Self::Answer(status, String::new(), Vec::new())
    }

    pub fn body(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self::Answer(status, String::new(), body.into())
    }

    pub fn header(status: u16, name: &str, value: &str) -> Self {
        Self::Answer(status, format!("{name}: {value}\r\n"), Vec::new())
    }
}

pub struct Front {
    /// The server's address, such as `127.0.0.1:40123`.
    pub host: String,
    requests: Arc<Mutex<Vec<Request>>>,
    closed: Arc<AtomicBool>,
}

impl Front {
    /// Starts a server that forwards requests, without their bodies, to the host `registry`.
    pub fn start(
        registry: &str,
        script: impl Fn(&Request) -> Action + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
        let host = listener.local_addr().expect("a bound socket").to_string();
        let front = Self { host, requests: Arc::default(), closed: Arc::default() };
        let shared = Arc::new((registry.to_owned(), script, Arc::clone(&front.requests)));
        let closed = Arc::clone(&front.closed);
        thread::spawn(move || {
            for client in listener.incoming().flatten().take_while(|_| !closed.load(Relaxed)) {
                let shared = Arc::clone(&shared);
                thread::spawn(move || {
                    let (registry, script, requests) = &*shared;
                    let request = read_request(&client)?;
                    requests.lock().expect("no holder panics").push(request.clone());
                    perform(script(&request), request, &client, registry)
                });
            }
        });
        front
    }

    /// The requests so far whose path holds `text`.
    pub fn requests(&self, text: &str) -> Vec<Request> {
        let requests = self.requests.lock().expect("no holder panics");
        requests.iter().filter(|request| request.path.contains(text)).cloned().collect()
    }
}

impl Drop for Front {
    fn drop(&mut self) {
        self.closed.store(true, Relaxed);
        TcpStream::connect(&self.host).ok();
    }
}

fn read_request(client: &TcpStream) -> io::Result<Request> {
    let mut lines = BufReader::new(client).lines().map_while(Result::ok);
    let first = lines.next().ok_or(io::ErrorKind::UnexpectedEof)?;
    let mut words = first.split(' ').map(str::to_owned);
    let header = |line: String| line.split_once(": ").map(|(k, v)| (k.to_lowercase(), v.into()));
    Ok(Request {
        method: words.next().unwrap_or_default(),
        path: words.next().unwrap_or_default(),
        headers: lines.map_while(header).collect(),
    })
}

fn perform(
    action: Action,
    mut request: Request,
    mut client: &TcpStream,
    registry: &str,
) -> io::Result<u64> {
    match action {
        Action::Forward => io::copy(&mut forward(&request, registry)?, &mut client),
        Action::ForwardWhole => {
            request.headers.retain(|(name, _)| name != "range");
            io::copy(&mut forward(&request, registry)?, &mut client)
        }
        Action::ForwardAndCloseSilently => {
            let mut answer = BufReader::new(forward(&request, registry)?);
            for line in (&mut answer).lines().map_while(Result::ok).take_while(|it| !it.is_empty())
            {
                if !line.starts_with("Connection:") {
                    write!(client, "{line}\r\n")?;
                }
            }
            io::copy(&mut b"\r\n".chain(answer), &mut client)
        }
        Action::DropAfter(bytes) => {
            io::copy(&mut forward(&request, registry)?.take(bytes), &mut client)
        }
        Action::TrickleAfter(bytes) => {
            let answer = forward(&request, registry)?;
            io::copy(&mut (&answer).take(bytes), &mut client)?;
            while io::copy(&mut (&answer).take(1), &mut client)? > 0 {
                thread::sleep(Duration::from_millis(20));
            }
            Ok(0)
        }
        Action::Stall => io::copy(&mut client, &mut io::sink()),
        Action::Answer(status, headers, body) => {
            let length = body.len();
            write!(client, "HTTP/1.1 {status} X\r\nConnection: close\r\n{headers}")?;
            write!(client, "Content-Length: {length}\r\n\r\n")?;
            io::copy(&mut body.as_slice(), &mut client)
        }
        Action::Flood(status) => {
            write!(client, "HTTP/1.1 {status} X\r\nConnection: close\r\n\r\n")?;
            io::copy(&mut io::repeat(0), &mut client)
        }
        Action::Tunnel => {
            let upstream = TcpStream::connect(registry)?;
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
            thread::scope(|scope| {
                scope.spawn(|| {
                    io::copy(&mut { client }, &mut &upstream).ok();
                    upstream.shutdown(std::net::Shutdown::Both)
                });
                io::copy(&mut &upstream, &mut { client })
            })
        }
    }
}

fn forward(request: &Request, registry: &str) -> io::Result<TcpStream> {
    let mut lines = vec![format!("{} {} HTTP/1.1", request.method, request.path)];
    lines.extend(request.headers.iter().map(|(name, value)| format!("{name}: {value}")));
    let mut upstream = TcpStream::connect(registry)?;
    upstream
        .write_all(format!("{}\r\nconnection: close\r\n\r\n", lines.join("\r\n")).as_bytes())?;
    Ok(upstream)
}
