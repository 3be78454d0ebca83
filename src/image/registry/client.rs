//! oci-client's clients: one for each registry and credential, used by one pull at a time.
//!
//! A client keeps the first credential that it is given for a registry, so sharing one more widely
//! would pull one tenant's image with another's secret. Making one loads the system's
//! certificates, which is slow, so a few idle ones are kept.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use oci_client::client::{Certificate, CertificateEncoding, ClientConfig, ClientProtocol};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tokio::runtime::{Builder, Runtime};

use super::Settings;
use super::gate::Gate;
use super::route::Routes;
use crate::image::Error;
use crate::image::credentials::Credential;
use crate::text::without_bom;

const MAX_IDLE: usize = 16;
const MAX_AGE: Duration = Duration::from_mins(10);

/// Drives the sockets. It is separate from any caller's runtime, so that pulls can block on it.
pub(in crate::image) static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let mut builder = Builder::new_multi_thread();
    builder.worker_threads(2).thread_name("registry").enable_all();
    builder.build().expect("the system can start two threads")
});

pub(super) struct Client {
    pub oci: oci_client::Client,
    pub gate: Gate,
    pub credential: Option<Credential>,
    host: String,
    created: Instant,
}

pub(super) struct Clients {
    plain_http: Vec<String>,
    authorities: Vec<Certificate>,
    idle: Mutex<VecDeque<Client>>,
}

impl Clients {
    pub fn new(settings: &Settings) -> Result<Self, Error> {
        crate::tls::install_provider();
        let mut authorities = Vec::new();
        for path in &settings.ca_bundles {
            authorities.extend(read_authorities(path)?);
        }
        // With extra authorities but none from the system, oci-client would panic.
        if !authorities.is_empty() {
            reqwest::Client::builder().build().map_err(|_| no_authorities())?;
        }
        Ok(Self { plain_http: settings.plain_http.clone(), authorities, idle: Mutex::default() })
    }

    pub fn take(
        &self,
        host: &str,
        credential: Option<Credential>,
        routes: &Arc<Routes>,
    ) -> Result<Client, Error> {
        let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        idle.retain(|client| client.created.elapsed() < MAX_AGE);
        let same = idle.iter().rposition(|idle| idle.host == host && idle.credential == credential);
        if let Some(client) = same.and_then(|position| idle.remove(position)) {
            client.gate.take_refusal();
            return Ok(client);
        }
        drop(idle);

        let gate = RUNTIME.block_on(Gate::open(Arc::clone(routes)))?;
        let is_plain = self.plain_http.iter().any(|plain| plain.eq_ignore_ascii_case(host));
        let config = ClientConfig {
            protocol: if is_plain { ClientProtocol::Http } else { ClientProtocol::Https },
            extra_root_certificates: self.authorities.clone(),
            http_proxy: Some(gate.url.clone()),
            https_proxy: Some(gate.url.clone()),
            use_monolithic_push: true,
            user_agent: concat!("layerprint/", env!("CARGO_PKG_VERSION")),
            ..ClientConfig::default()
        };
        // Not `Client::new`, which on failure falls back to a client without the gate.
        let oci = oci_client::Client::try_from(config).map_err(|_| no_authorities())?;
        Ok(Client { oci, gate, credential, host: host.to_owned(), created: Instant::now() })
    }

    pub fn put_back(&self, client: Client) {
        if client.gate.meter().is_nearly_unused() {
            let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
            idle.push_back(client);
            if idle.len() > MAX_IDLE {
                idle.pop_front();
            }
        }
    }
}

fn no_authorities() -> Error {
    let advice = "install the system's CA certificates, or name a bundle in SSL_CERT_FILE";
    Error::Configuration(format!("TLS could not be set up: {advice}"))
}

/// From a PEM file, or from the files of a folder such as a mounted `ConfigMap`.
fn read_authorities(path: &Path) -> Result<Vec<Certificate>, Error> {
    let files: Vec<PathBuf> = match fs::read_dir(path) {
        Ok(entries) => {
            entries.flatten().map(|entry| entry.path()).filter(|p| p.is_file()).collect()
        }
        Err(_) => vec![path.to_owned()],
    };
    let unusable = |why| Error::Configuration(format!("{} holds {why}", path.display()));
    let mut authorities = Vec::new();
    for file in files {
        let bytes = fs::read(&file).map_err(Error::file(&file))?;
        for der in CertificateDer::pem_slice_iter(without_bom(&bytes)) {
            let der =
                der.ok().filter(|der| rustls::RootCertStore::empty().add(der.clone()).is_ok());
            let data = der.ok_or_else(|| unusable("a damaged certificate"))?.to_vec();
            authorities.push(Certificate { encoding: CertificateEncoding::Der, data });
        }
    }
    if authorities.is_empty() { Err(unusable("no PEM certificate")) } else { Ok(authorities) }
}
