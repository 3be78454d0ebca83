//! A real registry on loopback, optionally with TLS and authentication.

use std::fs::{self, File};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::thread::sleep;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use layerprint_scanner::http::Http;
use reqwest::Method;
use reqwest::blocking::{Client, RequestBuilder};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{TestImage, sha256};

/// The one login of a private registry.
pub const USER: &str = "tenant";
pub const PASSWORD: &str = "wonderland";
const PASSWORD_BCRYPT: &str = "$2b$04$LDs5IZYYu/LfcyFxaB0I3.Orf8imjS8aI1/rPAta7H6HD5h8WBO6O";

// The arguments of openssl for each certificate.
const AUTHORITY: &str = "-subj /CN=authority -keyout ca.key -out ca.pem";
const ISSUED: &str = "-subj /CN=registry -keyout server.key -out server.pem -CA ca.pem \
    -CAkey ca.key -addext subjectAltName=IP:127.0.0.1,DNS:localhost -addext basicConstraints=CA:FALSE";
const SELF_SIGNED: &str = "-subj /CN=registry -keyout server.key -out ca.pem \
    -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:TRUE";

pub struct Registry {
    /// The registry's address, such as `127.0.0.1:40123`.
    pub host: String,
    server: Child,
    folder: TempDir,
    origin: String,
    client: Client,
}

impl Registry {
    /// Starts a plain HTTP registry that is open to all.
    pub fn start() -> Self {
        Self::launch(&[], false)
    }

    /// Starts a plain HTTP registry that admits only [`USER`].
    pub fn private() -> Self {
        Self::launch(&[], true)
    }

    /// Starts a TLS registry that admits only [`USER`]. Its authority is in
    /// [`ca_file`](Self::ca_file).
    pub fn secure() -> Self {
        Self::launch(&[AUTHORITY, ISSUED], true)
    }

    /// Starts a TLS registry that is open to all. Its certificate, in [`ca_file`](Self::ca_file),
    /// is what `openssl req -x509` makes by default.
    pub fn self_signed() -> Self {
        Self::launch(&[SELF_SIGNED], false)
    }

    /// crane's registry, which takes liberties with the protocol. It has no files and no log.
    pub fn crane() -> Self {
        Self::from_command(TempDir::new().expect("a temporary folder"), None, |host| {
            let mut command = Command::new("crane");
            command.args(["registry", "serve", "--address", host]);
            command
        })
    }

    pub fn ca_file(&self) -> PathBuf {
        self.folder.path().join("ca.pem")
    }

    /// Pushes to `name`, such as `team/app:1`, and returns the reference by digest.
    pub fn push(&self, image: &TestImage, name: &str) -> String {
        let repository = repository(name);
        let manifest = fs::read(image.blob_path(&image.digest)).expect("the layout is whole");
        let parsed: Value = serde_json::from_slice(&manifest).expect("the manifest is JSON");
        for blob in parsed["layers"].as_array().into_iter().flatten().chain([&parsed["config"]]) {
            let path = image.blob_path(blob["digest"].as_str().expect("a digest"));
            self.push_blob(repository, fs::read(path).expect("the layout is whole"));
        }
        self.push_manifest(name, manifest);
        format!("{}/{repository}@{}", self.host, image.digest)
    }

    /// Pushes each image and an index of them by `OS/ARCH`, and returns its reference by digest.
    pub fn push_index(&self, images: &[(&str, &TestImage)], name: &str) -> String {
        let entry = |&(platform, image): &(&str, &TestImage)| {
            self.push(image, name);
            let (os, architecture) = platform.split_once('/').expect("OS/ARCH");
            json!({
                "mediaType": "application/vnd.oci.image.manifest.v1+json",
                "digest": image.digest,
                "size": image.blob_path(&image.digest).metadata().expect("a manifest").len(),
                "platform": {"os": os, "architecture": architecture},
            })
        };
        let index = json!({
            "schemaVersion": 2,
            "mediaType": "application/vnd.oci.image.index.v1+json",
            "manifests": images.iter().map(entry).collect::<Vec<_>>(),
        });
        let pushed = self.push_manifest(name, index.to_string());
        format!("{}/{}@{}", self.host, repository(name), pushed["digest"].as_str().unwrap_or(""))
    }

    /// Pushes a blob, and returns its descriptor without a media type.
    pub fn push_blob(&self, repository: &str, bytes: impl Into<Vec<u8>>) -> Value {
        let bytes = bytes.into();
        let (digest, size) = (sha256(&bytes), bytes.len());
        let uploads = format!("{}/v2/{repository}/blobs/uploads/", self.origin);
        let started = send(self.request(Method::POST, &uploads));
        let location = started.headers()["location"].to_str().expect("a URL");
        send(self.request(Method::PUT, location).query(&[("digest", &digest)]).body(bytes));
        json!({"digest": digest, "size": size})
    }

    /// Pushes a manifest or an index as its `mediaType` says, and returns its descriptor.
    pub fn push_manifest(&self, name: &str, document: impl Into<Vec<u8>>) -> Value {
        let bytes = document.into();
        let parsed: Value = serde_json::from_slice(&bytes).expect("the document is JSON");
        let media_type = parsed["mediaType"].as_str().expect("the document states its type");
        let descriptor =
            json!({"mediaType": media_type, "digest": sha256(&bytes), "size": bytes.len()});
        let (repository, tag) = name.split_once(':').unwrap_or((name, "latest"));
        let url = format!("{}/v2/{repository}/manifests/{tag}", self.origin);
        send(self.request(Method::PUT, &url).header("content-type", media_type).body(bytes));
        descriptor
    }

    /// Where the registry keeps a blob, for tests that damage it.
    pub fn blob_path(&self, digest: &str) -> PathBuf {
        let hex = digest.trim_start_matches("sha256:");
        self.folder.path().join(format!("docker/registry/v2/blobs/sha256/{}/{hex}/data", &hex[..2]))
    }

    /// How many GET requests the registry has answered whose path holds `text`, such as a digest.
    pub fn gets(&self, text: &str) -> usize {
        let log = fs::read_to_string(self.folder.path().join("access.log")).expect("a log");
        log.lines().filter(|line| line.contains("\"GET ") && line.contains(text)).count()
    }

    fn request(&self, method: Method, url: &str) -> RequestBuilder {
        self.client.request(method, url).basic_auth(USER, Some(PASSWORD))
    }

    fn launch(certificates: &[&str], authentication: bool) -> Self {
        let folder = TempDir::new().expect("a temporary folder");
        let mut config = json!({
            "version": "0.1",
            "log": {"level": "error"},
            "storage": {"filesystem": {"rootdirectory": folder.path()}},
            "validation": {"disabled": true},
        });
        for particulars in certificates {
            issue_certificate(folder.path(), particulars);
        }
        let ca_file = (!certificates.is_empty()).then(|| folder.path().join("ca.pem"));
        if ca_file.is_some() {
            let certificate = if certificates == [SELF_SIGNED] { "ca.pem" } else { "server.pem" };
            config["http"]["tls"] = json!({"certificate": certificate, "key": "server.key"});
        }
        if authentication {
            let line = format!("{USER}:{PASSWORD_BCRYPT}\n");
            fs::write(folder.path().join("htpasswd"), line).expect("the folder is writable");
            config["auth"] = json!({"htpasswd": {"realm": "test", "path": "htpasswd"}});
        }
        let config_path = folder.path().join("config.yml");
        Self::from_command(folder, ca_file.as_ref(), |host| {
            config["http"]["addr"] = host.into();
            fs::write(&config_path, config.to_string()).expect("the folder is writable");
            let mut command = Command::new("docker-registry");
            command.arg("serve").arg(&config_path).env_remove("REGISTRY_AUTH_FILE");
            command
        })
    }

    fn from_command(
        folder: TempDir,
        ca_file: Option<&PathBuf>,
        mut command: impl FnMut(&str) -> Command,
    ) -> Self {
        // Another test may take a free port before the registry binds it.
        let (host, server) =
            (0..5).find_map(|_| serve(folder.path(), &mut command)).expect("the registry starts");
        let scheme = if ca_file.is_some() { "https" } else { "http" };
        let http = Http::new(ca_file.cloned().as_slice()).expect("openssl wrote PEM");
        let client = http.blocking_client().no_proxy().timeout(None).build();
        let origin = format!("{scheme}://{host}");
        Self { host, server, folder, origin, client: client.expect("a client") }
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        self.server.kill().ok();
        self.server.wait().ok();
    }
}

/// The contents of a `.dockerconfigjson` that logs [`USER`] in to `key`.
pub fn docker_config(key: &str, password: &str) -> String {
    json!({"auths": {key: {"auth": BASE64_STANDARD.encode(format!("{USER}:{password}"))}}})
        .to_string()
}

fn repository(name: &str) -> &str {
    name.split(':').next().unwrap_or(name)
}

fn send(request: RequestBuilder) -> reqwest::blocking::Response {
    let response = request.send().expect("the registry answers");
    assert!(response.status().is_success(), "{:?}", response.text());
    response
}

fn serve(folder: &Path, command: &mut impl FnMut(&str) -> Command) -> Option<(String, Child)> {
    let free = TcpListener::bind("127.0.0.1:0").and_then(|listener| listener.local_addr());
    let host = free.expect("a free port").to_string();
    let log = |name| File::create(folder.join(name)).expect("the folder is writable");
    let mut server = command(&host)
        .current_dir(folder)
        .stdout(log("access.log"))
        .stderr(log("error.log"))
        .spawn()
        .expect("the registry is on PATH; `make test` installs it");
    let deadline = Instant::now() + Duration::from_mins(1);
    while Instant::now() < deadline && matches!(server.try_wait(), Ok(None)) {
        if TcpStream::connect(&host).is_ok() {
            return Some((host, server));
        }
        sleep(Duration::from_millis(10));
    }
    server.kill().ok();
    server.wait().ok();
    eprintln!("{}", fs::read_to_string(folder.join("error.log")).unwrap_or_default());
    None
}

fn issue_certificate(folder: &Path, particulars: &str) {
    let common = "req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256";
    let arguments = common.split(' ').chain(particulars.split_whitespace());
    crate::support::run(Command::new("openssl").args(arguments).current_dir(folder)).success();
}
