//! Pulls from registries with oci-client, and supplies the guards that it lacks.
//!
//! A pull tries each [mirror](Mirrors) and then the registry itself, and at each of them every
//! credential that matches. The first to serve the manifest serves the layers too.

mod address;
mod blob;
mod challenge;
mod failure;
mod mirror;
mod pause;
mod reference;
mod relay;
mod remote;
mod route;
mod session;
mod settings;

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};

use oci_client::RegistryOperation;
use tokio::runtime::{Builder, Runtime};
use tokio_util::sync::CancellationToken;

use super::credentials::{Credential, Credentials};
use super::manifest::Document;
use super::resolve::{Choice, resolve};
use super::{Class, Error, Image, Platform};
pub use challenge::Challenge;
pub use mirror::{MirrorRule, Mirrors};
use pause::Pauses;
pub use reference::{names_a_registry, parse_reference};
use relay::Relay;
use remote::Remote;
use route::Routes;
pub(super) use session::Session;
pub use settings::Settings;

/// Bounds the requests that one Secret with many matching keys can cause.
const MAX_CREDENTIALS: usize = 32;

/// Drives the sockets. It is separate from any caller's runtime, so that pulls can block on it.
pub(super) static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let mut builder = Builder::new_multi_thread();
    builder.worker_threads(2).thread_name("registry").enable_all();
    builder.build().expect("the system can start two threads")
});

/// A client for registries. Its pulls share settings, idle connections and rate-limit pauses. It is
/// cheap to clone.
#[derive(Clone)]
pub struct Registries(Arc<Shared>);

struct Shared {
    routes: Arc<Routes>,
    relay: Relay,
    pauses: Pauses,
}

/// One request for an image.
#[derive(Clone, Copy)]
pub struct Pull<'a> {
    /// It is written as in a Pod: `nginx`, `host/app:1.2` or `host/app@sha256:…`. A digest wins
    /// over a tag.
    pub reference: &'a str,
    /// Selects the image from an index. With `None`, the index must offer only one platform, except
    /// that this machine's is tried first if [`Settings::guard`] is off.
    pub platform: Option<&'a Platform>,
    pub credentials: &'a dyn Credentials,
    /// The pull is made for this tenant. A rate limit that it meets pauses no other tenant's pulls.
    pub tenant: Option<&'a str>,
    /// Ends the pull, and later reads of its layers, with [`Error::Cancelled`].
    pub cancel: Option<&'a CancellationToken>,
}

impl<'a> Pull<'a> {
    pub fn new(reference: &'a str, credentials: &'a dyn Credentials) -> Self {
        Self { reference, platform: None, credentials, tenant: None, cancel: None }
    }
}

impl Registries {
    /// Reads the CA bundles, and the proxy variables of the environment.
    pub fn new(settings: Settings) -> Result<Self, Error> {
        Ok(Self(Arc::new(Shared {
            pauses: Pauses::new(settings.first_pause),
            routes: Arc::new(Routes::new(settings)?),
            relay: Relay::start()?,
        })))
    }

    /// Replaces the mirrors that serve only pulls by digest.
    pub fn set_mirrors(&self, mirrors: Mirrors) {
        self.0.routes.mirrors.write().by_digest = mirrors;
    }

    /// Replaces the mirrors that serve pulls by tag too.
    pub fn set_tag_mirrors(&self, mirrors: Mirrors) {
        self.0.routes.mirrors.write().by_tag = mirrors;
    }

    /// Fetches the manifest and the config. Blocks.
    pub fn open(&self, pull: Pull<'_>) -> Result<Image, Error> {
        let otherwise =
            if self.0.routes.settings.guard { Choice::Only } else { Choice::HostOrOnly };
        let choice = pull.platform.map_or(otherwise, Choice::For);
        self.first_to_serve(pull, RegistryOperation::Pull, |session| {
            let (bytes, digest) = session.root_manifest()?;
            resolve(&session, &digest, Document::parse(&bytes)?, choice)?
                .into_image(pull.reference, session)
        })
    }

    /// Returns the digest that the reference names now, if these credentials may pull it. Blocks
    /// for a HEAD request, which Docker Hub does not count against its quota.
    ///
    /// The answer holds for this registry only: it says nothing of the same digest in another.
    pub fn check(&self, pull: Pull<'_>) -> Result<String, Error> {
        self.first_to_serve(pull, RegistryOperation::Pull, |session| session.root_digest())
    }

    pub(super) fn first_to_serve<T>(
        &self,
        pull: Pull<'_>,
        operation: RegistryOperation,
        attempt: impl Fn(Session) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let reference = parse_reference(pull.reference)?;
        let endpoints = match operation {
            RegistryOperation::Pull => self.0.routes.mirrors.read().endpoints(&reference),
            RegistryOperation::Push => vec![reference],
        };
        let cancel = pull.cancel.cloned().unwrap_or_default();
        let mut failures = Vec::new();
        for endpoint in endpoints {
            let repository = format!("{}/{}", endpoint.registry(), endpoint.repository());
            let served = try_each_credential(pull.credentials.lookup(&repository), |credential| {
                let remote = Remote::new(&self.0.routes, &endpoint, credential, operation)?;
                attempt(Session::start(self, remote, pull.tenant, &cancel)?)
            });
            match served {
                Err(error) if error.class() != Class::Final && !cancel.is_cancelled() => {
                    failures.push(error);
                }
                result => return result,
            }
        }
        // Mirrors come first, and in a disconnected cluster only their failures mean anything.
        let most_relevant = failures.into_iter().min_by_key(|error| match error {
            Error::RateLimited { .. } => 0,
            Error::NotFound(_) => 2,
            _ => 1,
        });
        Err(most_relevant.unwrap_or_else(|| Error::SourceBlocked(pull.reference.to_owned())))
    }
}

/// Tries each credential once, and then none, since a stale login should not hide a public image.
fn try_each_credential<T>(
    credentials: Vec<Credential>,
    attempt: impl Fn(Option<Credential>) -> Result<T, Error>,
) -> Result<T, Error> {
    let mut seen = HashSet::new();
    let distinct = credentials.into_iter().filter(|credential| seen.insert(credential.clone()));
    let mut refusals = Vec::new();
    for credential in distinct.take(MAX_CREDENTIALS).map(Some).chain([None]) {
        match attempt(credential) {
            Err(error @ (Error::Unauthorized { .. } | Error::NotFound(_))) => refusals.push(error),
            result => return result,
        }
    }
    // A credential that got "not found" was accepted, so that error explains more than a refusal.
    let most_relevant = refusals.iter().position(|error| matches!(error, Error::NotFound(_)));
    Err(refusals.swap_remove(most_relevant.unwrap_or(0)))
}
