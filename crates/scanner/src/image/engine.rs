//! Images that Docker or Podman holds on this machine.
//!
//! The engine's own command is tried first, since it knows the user's contexts and needs no daemon
//! for Podman. If it is not installed, as in a container, the engine's socket is used.

use std::env;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::Error;
use super::files::Files;
use crate::http::{self, Http, describe};

const MAX_MESSAGE_BYTES: u64 = 400;

/// How to reach a container engine: Docker or Podman.
pub(super) struct Engine {
    program: &'static str,
    /// This environment variable holds the engine's address.
    variable: &'static str,
    /// The path is relative to the user's runtime folder if the engine is rootless, else to `/run`.
    socket: &'static str,
    /// Returns the folder of certificates, if the environment asks for TLS.
    certificates: fn() -> Option<PathBuf>,
}

pub(super) const DOCKER: Engine = Engine {
    program: "docker",
    variable: "DOCKER_HOST",
    socket: "docker.sock",
    certificates: docker_certificates,
};
pub(super) const PODMAN: Engine = Engine {
    program: "podman",
    variable: "CONTAINER_HOST",
    socket: "podman/podman.sock",
    certificates: || None,
};

impl Engine {
    /// Fetches the image as the archive that `docker save` writes.
    pub fn save(&self, name: &str) -> Result<Files, Error> {
        let name = with_tag(name);
        let mut command = Command::new(self.program);
        command.args(["image", "save", "--", &name]).stdin(Stdio::null()).stdout(Stdio::piped());
        let mut error_output = tempfile::tempfile()?;
        let mut child = match command.stderr(error_output.try_clone()?).spawn() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return self.download(&name),
            spawned => spawned.map_err(|error| self.failed(&error.to_string()))?,
        };
        let files = Files::streamed_archive(child.stdout.take().ok_or(Error::Cancelled)?);
        // If our own read failed, the engine reports only a closed pipe, so our error is kept.
        if !child.wait()?.success() && !matches!(files, Err(Error::Io(_))) {
            io::Seek::rewind(&mut error_output)?;
            return Err(self.failed(&read_message(error_output)));
        }
        files
    }

    fn download(&self, name: &str) -> Result<Files, Error> {
        let address = env::var(self.variable).ok().filter(|address| !address.is_empty());
        let address =
            address.unwrap_or_else(|| format!("unix://{}", self.default_socket().display()));
        let unreachable = |why: &str| {
            self.failed(&format!("its command is not installed, and {address} failed: {why}"))
        };
        let client = |http: Http| http.blocking_client().no_proxy().timeout(None);
        let (client, origin) = match (address.split_once("://"), (self.certificates)()) {
            (Some(("unix", path)), _) => {
                (client(Http::default()).unix_socket(path), "http://localhost".into())
            }
            (Some(("tcp", host)), None) => (client(Http::default()), format!("http://{host}")),
            (Some(("tcp", host)), Some(folder)) => {
                let http = with_certificates(&folder).map_err(|it| unreachable(&it.to_string()))?;
                (client(http), format!("https://{host}"))
            }
            _ => return Err(unreachable("only unix:// and tcp:// work without the command")),
        };
        let url = format!("{}/images/get", origin.trim_end_matches('/'));
        let response =
            client.build().and_then(|client| client.get(url).query(&[("names", name)]).send());
        match response.map_err(|error| unreachable(&describe(&error)))? {
            response if response.status().is_success() => Files::streamed_archive(response),
            response => Err(self.failed(&read_message(response))),
        }
    }

    fn default_socket(&self) -> PathBuf {
        let rootless = dirs::runtime_dir().map(|folder| folder.join(self.socket));
        rootless
            .filter(|path| path.exists())
            .unwrap_or_else(|| ["/run", self.socket].iter().collect())
    }

    fn failed(&self, cause: &str) -> Error {
        Error::Configuration(format!("{} did not give the image: {cause}", self.program))
    }
}

/// As with Docker's own client library, `DOCKER_CERT_PATH` alone also turns TLS on.
fn docker_certificates() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let at_home = || dirs::home_dir().unwrap_or_default().join(".docker");
    let usual = || variable("DOCKER_CONFIG").unwrap_or_else(at_home);
    variable("DOCKER_CERT_PATH").or_else(|| variable("DOCKER_TLS_VERIFY").map(|_| usual()))
}

/// The engine's certificate is always verified. A client certificate is optional.
fn with_certificates(folder: &Path) -> Result<Http, http::Error> {
    let [authority, certificate, key] = ["ca.pem", "cert.pem", "key.pem"].map(|it| folder.join(it));
    if certificate.exists() {
        Http::mutual(&[authority], &certificate, &key)
    } else {
        Http::new(&[authority])
    }
}

/// Without a tag, Docker saves every tag of a repository.
fn with_tag(name: &str) -> String {
    let is_id = name.len() >= 12 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    let has_tag = name.rsplit('/').next().is_some_and(|last| last.contains(':'));
    if is_id || has_tag { name.into() } else { format!("{name}:latest") }
}

fn read_message(message: impl Read) -> String {
    let mut bytes = Vec::new();
    message.take(MAX_MESSAGE_BYTES).read_to_end(&mut bytes).ok();
    String::from_utf8_lossy(&bytes).trim().into()
}
