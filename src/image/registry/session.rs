//! One repository, reached with one credential.

use std::fmt;
use std::ops::Range;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use bytes::Bytes;
use futures::FutureExt;
use oci_client::client::BlobResponse;
use oci_client::errors::OciDistributionError;
use oci_client::manifest::{
    IMAGE_MANIFEST_LIST_MEDIA_TYPE, IMAGE_MANIFEST_MEDIA_TYPE, OCI_IMAGE_INDEX_MEDIA_TYPE,
    OCI_IMAGE_MEDIA_TYPE,
};
use oci_client::secrets::RegistryAuth;
use oci_client::{Reference, RegistryOperation};
use tokio_util::sync::CancellationToken;

use super::Registries;
use super::blob::{Blob, PACE_BYTES};
use super::client::{Client, RUNTIME};
use super::failure::Failed;
use super::meter::Meter;
use crate::image::credentials::Credential;
use crate::image::manifest::DOCUMENT_BYTES;
use crate::image::{Error, Store, Stream, digest};

const MANIFEST_TYPES: &[&str] = &[
    OCI_IMAGE_INDEX_MEDIA_TYPE,
    OCI_IMAGE_MEDIA_TYPE,
    IMAGE_MANIFEST_LIST_MEDIA_TYPE,
    IMAGE_MANIFEST_MEDIA_TYPE,
];
/// Servers refuse longer headers anyway.
const TOKEN_BYTES: usize = 64 << 10;

#[derive(Clone)]
pub(in crate::image) struct Session(Arc<Inner>);

struct Inner {
    registries: Registries,
    reference: Reference,
    auth: RegistryAuth,
    cancel: CancellationToken,
    /// Taken only by `drop`.
    client: Option<Client>,
}

impl Drop for Inner {
    fn drop(&mut self) {
        if let Some(client) = self.client.take() {
            self.registries.0.clients.put_back(client);
        }
    }
}

/// The waits between a request's attempts. Longer outages are for the caller to retry.
pub(super) fn backoff() -> impl Iterator<Item = Duration> + Send {
    let builder = ExponentialBuilder::new().with_min_delay(Duration::from_millis(100));
    builder.with_max_times(3).with_jitter().build()
}

impl Session {
    pub(super) fn start(
        registries: &Registries,
        reference: &Reference,
        credential: Option<Credential>,
        operation: RegistryOperation,
        cancel: &CancellationToken,
    ) -> Result<Self, Error> {
        let auth = credential.as_ref().map_or(RegistryAuth::Anonymous, Credential::to_auth);
        let shared = &registries.0;
        let session = Self(Arc::new(Inner {
            client: Some(shared.clients.take(reference.registry(), credential, &shared.routes)?),
            registries: registries.clone(),
            reference: reference.clone(),
            auth,
            cancel: cancel.clone(),
        }));
        // Left to itself, oci-client swallows a failure to log in, and panics on a malformed token.
        let token = session.request(|oci| oci.auth(reference, &session.0.auth, operation))?;
        let is_usable =
            |token: &str| token.len() <= TOKEN_BYTES && http::HeaderValue::from_str(token).is_ok();
        if token.is_some_and(|token| !is_usable(&token)) {
            return Err(session.failed("").unavailable("its token is malformed"));
        }
        Ok(session)
    }

    /// The manifest or index that the reference names, and its digest.
    pub fn root_manifest(&self) -> Result<(Vec<u8>, String), Error> {
        self.fetch_manifest(&self.0.reference)
    }

    pub fn root_digest(&self) -> Result<String, Error> {
        let Inner { reference, auth, .. } = &*self.0;
        let digest = self.request(|oci| oci.fetch_manifest_digest(reference, auth))?;
        self.well_formed(digest)
    }

    pub fn push_blob(&self, bytes: &Bytes, digest: &str) -> Result<(), Error> {
        let reference = &self.0.reference;
        let pieces = u32::try_from(bytes.len() / PACE_BYTES + 1).unwrap_or(u32::MAX);
        let patience = self.timeout().saturating_mul(pieces);
        self.request_within(patience, &reference.whole(), |oci| async move {
            match oci.push_blob(reference, bytes.clone(), digest).await {
                // Some registries store a blob without saying where.
                Err(OciDistributionError::RegistryNoLocationError)
                    if oci.blob_exists(reference, digest).await? =>
                {
                    Ok(())
                }
                answer => answer.map(drop),
            }
        })
    }

    pub fn push_manifest(&self, bytes: &Bytes) -> Result<(), Error> {
        let media_type = http::HeaderValue::from_static(OCI_IMAGE_MEDIA_TYPE);
        self.request(|oci| {
            oci.push_manifest_raw(&self.0.reference, bytes.clone(), media_type.clone())
        })
        .map(drop)
    }

    /// Asks for a range even from the start, since oci-client then does not hash what we hash
    /// again. Not every registry takes one, or takes one without an end.
    pub(super) fn blob_part(&self, digest: &str, part: Range<u64>) -> Result<BlobResponse, Error> {
        let (reference, name) = (&self.0.reference, self.blob_name(digest));
        // A bare digest, unlike a descriptor, gives oci-client no foreign URLs to follow.
        let ranged = self.request_within(self.timeout(), &name, |oci| {
            oci.pull_blob_stream_partial(reference, digest, part.start, Some(part.end - part.start))
        });
        match ranged {
            Err(Error::NotFound(_) | Error::Unavailable { .. }) => self
                .request_within(self.timeout(), &name, |oci| {
                    oci.pull_blob_stream(reference, digest)
                })
                .map(BlobResponse::Full),
            answer => answer,
        }
    }

    pub(super) fn timeout(&self) -> Duration {
        self.0.registries.0.settings.timeout
    }

    pub(super) fn meter(&self) -> &Meter {
        self.client().gate.meter()
    }

    /// Blocks on `future`, unless the time runs out or the pull is cancelled.
    pub(super) fn wait<T>(
        &self,
        limit: Duration,
        future: impl Future<Output = T>,
    ) -> Result<T, Error> {
        let bounded = async { tokio::time::timeout(limit, future).await };
        match RUNTIME.block_on(self.0.cancel.run_until_cancelled(bounded)) {
            None => Err(Error::Cancelled),
            Some(result) => result.map_err(|_| Error::TimedOut(self.host().into())),
        }
    }

    pub(super) fn sleep(&self, length: Duration) -> Result<(), Error> {
        match self.wait(length, std::future::pending::<()>()) {
            Err(Error::Cancelled) => Err(Error::Cancelled),
            _ => Ok(()),
        }
    }

    pub(super) fn failed<'a>(&'a self, subject: &'a str) -> Failed<'a> {
        Failed { host: self.host(), subject, anonymous: self.client().credential.is_none() }
    }

    fn fetch_manifest(&self, reference: &Reference) -> Result<(Vec<u8>, String), Error> {
        let (bytes, digest) = self.request_within(self.timeout(), &reference.whole(), |oci| {
            oci.pull_manifest_raw(reference, &self.0.auth, MANIFEST_TYPES)
        })?;
        if bytes.len() as u64 > DOCUMENT_BYTES {
            return Err(Error::over_bytes("the manifest", DOCUMENT_BYTES));
        }
        Ok((bytes.into(), self.well_formed(digest)?))
    }

    fn request<'a, T, F>(&'a self, send: impl Fn(&'a oci_client::Client) -> F) -> Result<T, Error>
    where
        F: Future<Output = Result<T, OciDistributionError>>,
    {
        self.request_within(self.timeout(), &self.0.reference.whole(), send)
    }

    fn request_within<'a, T, F>(
        &'a self,
        limit: Duration,
        subject: &str,
        send: impl Fn(&'a oci_client::Client) -> F,
    ) -> Result<T, Error>
    where
        F: Future<Output = Result<T, OciDistributionError>>,
    {
        let (client, pauses) = (self.client(), &self.0.registries.0.pauses);
        let mut waits = backoff();
        loop {
            if let Some(pause) = pauses.left(self.host()) {
                return Err(Error::RateLimited { host: self.host().into(), pause });
            }
            // oci-client unwraps what registries send, such as a token that it renews itself.
            let error =
                match self.wait(limit, AssertUnwindSafe(send(&client.oci)).catch_unwind())? {
                    Ok(Ok(answer)) => return Ok(answer),
                    Ok(Err(error)) => self.failed(subject).explain(error),
                    Err(_) => self.failed(subject).unavailable("its answer is malformed"),
                };
            match (client.gate.take_refusal().unwrap_or(error), waits.next()) {
                (Error::Unavailable { .. }, Some(wait)) => self.sleep(wait)?,
                (Error::RateLimited { host, .. }, _) => {
                    return Err(Error::RateLimited { pause: pauses.start(&host), host });
                }
                (error, _) => return Err(error),
            }
        }
    }

    fn well_formed(&self, digest: String) -> Result<String, Error> {
        let malformed = || self.failed("").unavailable("it states a malformed digest");
        Some(digest).filter(|digest| digest::is_valid(digest)).ok_or_else(malformed)
    }

    fn blob_name(&self, digest: &str) -> String {
        format!("blob {digest} of {}/{}", self.host(), self.0.reference.repository())
    }

    fn host(&self) -> &str {
        self.0.reference.registry()
    }

    fn client(&self) -> &Client {
        self.0.client.as_ref().expect("the client stays until the session is dropped")
    }
}

impl Store for Session {
    fn blob(&self, digest: &str, size: u64) -> Result<Stream, Error> {
        Ok(digest::verified(Blob::new(self.clone(), digest, size), digest, size))
    }

    fn manifest(&self, digest: &str, _size: u64) -> Result<Vec<u8>, Error> {
        Ok(self.fetch_manifest(&self.0.reference.clone_with_digest(digest.to_owned()))?.0)
    }

    /// Anyone can name a private layer in a manifest of their own. The registry's word on this
    /// repository, with the cache's scope, keeps that from yielding the layer's index.
    fn confirm_access(&self, digest: &str, _size: u64) -> Result<(), Error> {
        if self.cache_scope().is_none() {
            return Ok(());
        }
        let name = self.blob_name(digest);
        let exists = self.request_within(self.timeout(), &name, |oci| {
            oci.blob_exists(&self.0.reference, digest)
        })?;
        if exists { Ok(()) } else { Err(Error::NotFound(name)) }
    }

    fn cache_scope(&self) -> Option<&str> {
        self.0.registries.0.settings.guard.then(|| self.host())
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.0.reference)
    }
}
