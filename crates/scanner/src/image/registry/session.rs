//! The requests of a pull to one repository with one credential, and their timeouts and retries.

use std::fmt;
use std::ops::Range;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures::FutureExt;
use oci_client::errors::{DigestError, OciDistributionError as OciError};
use oci_client::manifest::{
    IMAGE_MANIFEST_LIST_MEDIA_TYPE, IMAGE_MANIFEST_MEDIA_TYPE, OCI_IMAGE_INDEX_MEDIA_TYPE,
    OCI_IMAGE_MEDIA_TYPE,
};
use oci_client::secrets::RegistryAuth::Anonymous;
use oci_client::{Client, Reference};
use reqwest::Response;
use reqwest::header::HeaderValue;
use tokio_util::sync::CancellationToken;

use super::blob::{Blob, MIN_BYTES_PER_TIMEOUT};
use super::failure::Failure;
use super::pause::Login;
use super::remote::Remote;
use super::{RUNTIME, Registries, Settings};
use crate::http::{Resuming, backoff};
use crate::image::error::excerpt;
use crate::image::{Error, Store, Stream, digest};

const MANIFEST_TYPES: &[&str] = &[
    OCI_IMAGE_INDEX_MEDIA_TYPE,
    OCI_IMAGE_MEDIA_TYPE,
    IMAGE_MANIFEST_LIST_MEDIA_TYPE,
    IMAGE_MANIFEST_MEDIA_TYPE,
];

#[derive(Clone)]
pub(in crate::image) struct Session {
    registries: Registries,
    remote: Arc<Remote>,
    login: Login,
    cancel: CancellationToken,
}

impl Session {
    pub(super) fn start(
        registries: &Registries,
        remote: Remote,
        tenant: Option<&str>,
        cancel: &CancellationToken,
    ) -> Result<Self, Error> {
        let login = Login {
            host: remote.reference.registry().to_owned(),
            credential: remote.credential.clone(),
            tenant: tenant.map(str::to_owned),
        };
        let (registries, cancel) = (registries.clone(), cancel.clone());
        let session = Self { registries, remote: remote.into(), login, cancel };
        session.with_retries(|| session.wait(session.timeout(), session.remote.log_in())?)?;
        Ok(session)
    }

    /// The manifest or index that the reference names, and its digest.
    pub fn root_manifest(&self) -> Result<(Vec<u8>, String), Error> {
        self.fetch_manifest(&self.remote.reference)
    }

    pub fn root_digest(&self) -> Result<String, Error> {
        let digest = self.call(&self.remote.reference, self.timeout(), async |oci, name| {
            oci.fetch_manifest_digest(name, &Anonymous).await
        })?;
        self.well_formed(digest)
    }

    pub fn push_blob(&self, bytes: &Bytes, digest: &str) -> Result<(), Error> {
        let pieces = u32::try_from(bytes.len() / MIN_BYTES_PER_TIMEOUT + 1).unwrap_or(u32::MAX);
        self.call(
            &self.remote.reference,
            self.timeout().saturating_mul(pieces),
            async |oci, name| {
                match oci.push_blob(name, bytes.clone(), digest).await {
                    // Some registries store a blob without saying where.
                    Err(OciError::RegistryNoLocationError)
                        if oci.blob_exists(name, digest).await? =>
                    {
                        Ok(())
                    }
                    answer => answer.map(drop),
                }
            },
        )
    }

    pub fn push_manifest(&self, bytes: &Bytes) -> Result<(), Error> {
        self.call(&self.remote.reference, self.timeout(), async |oci, name| {
            let media_type = HeaderValue::from_static(OCI_IMAGE_MEDIA_TYPE);
            oci.push_manifest_raw(name, bytes.clone(), media_type).await.map(drop)
        })
    }

    /// Some registries refuse ranges, so the whole blob is the fallback. Some refuse a range without
    /// an end, so the end is always given.
    pub(super) fn blob_part(&self, digest: &str, part: Range<u64>) -> Result<Response, Error> {
        let blob = self.remote.reference.clone_with_digest(digest.into());
        // A bare digest, unlike a descriptor, gives oci-client no foreign URLs to follow.
        let ranged = self.exchange(&blob, self.timeout(), async |oci, name| {
            oci.pull_blob_stream_partial(name, digest, part.start, Some(part.end - part.start))
                .await
                .map(drop)
        });
        let ((), response) = match ranged {
            Err(Error::NotFound(_) | Error::Unavailable { .. }) => {
                self.exchange(&blob, self.timeout(), async |oci, name| {
                    oci.pull_blob_stream(name, digest).await.map(drop)
                })
            }
            answer => answer,
        }?;
        response.ok_or_else(|| self.remote.protocol_error().error)
    }

    pub(super) fn timeout(&self) -> Duration {
        self.settings().timeout
    }

    /// Blocks on `future`, unless the time runs out or the pull is cancelled.
    pub(super) fn wait<T>(
        &self,
        limit: Duration,
        future: impl Future<Output = T>,
    ) -> Result<T, Error> {
        let bounded = async { tokio::time::timeout(limit, future).await };
        match RUNTIME.block_on(self.cancel.run_until_cancelled(bounded)) {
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

    pub(super) fn unavailable(&self, cause: &str) -> Error {
        Failure::unavailable(self.host(), cause).error
    }

    fn fetch_manifest(&self, reference: &Reference) -> Result<(Vec<u8>, String), Error> {
        let (bytes, digest) = self.call(reference, self.timeout(), async |oci, name| {
            oci.pull_manifest_raw(name, &Anonymous, MANIFEST_TYPES).await
        })?;
        Ok((bytes.into(), self.well_formed(digest)?))
    }

    fn call<T>(
        &self,
        subject: &Reference,
        limit: Duration,
        ask: impl AsyncFn(&Client, &Reference) -> Result<T, OciError> + Copy,
    ) -> Result<T, Error> {
        Ok(self.exchange(subject, limit, ask)?.0)
    }

    /// Has oci-client ask for `subject`, by the name under which the relay serves it. Returns its
    /// answer, and the blob if it asked for one.
    fn exchange<T>(
        &self,
        subject: &Reference,
        limit: Duration,
        ask: impl AsyncFn(&Client, &Reference) -> Result<T, OciError> + Copy,
    ) -> Result<(T, Option<Response>), Error> {
        let relay = &self.registries.0.relay;
        let result = self.with_retries(|| {
            let ticket = relay.ticket(&self.remote)?;
            let name =
                ticket.relay_reference(subject).ok_or_else(|| self.remote.protocol_error())?;
            // oci-client panics on some responses, so the panic is caught.
            match self.wait(limit, AssertUnwindSafe(ask(&relay.oci, &name)).catch_unwind())? {
                Ok(Ok(answer)) => Ok((answer, ticket.take_blob())),
                Ok(Err(OciError::DigestError(DigestError::VerificationError {
                    expected,
                    actual,
                }))) => {
                    let (expected, actual) = (excerpt(&expected), excerpt(&actual));
                    Err(Error::DigestMismatch { expected, actual }.into())
                }
                _ => Err(ticket.take_failure().unwrap_or_else(|| self.remote.protocol_error())),
            }
        });
        result.map_err(|error| match error {
            Error::NotFound(_) => Error::NotFound(subject.whole()),
            other => other,
        })
    }

    /// Retries while the waits fit in [`Settings::max_retry_wait`]. A longer rate limit pauses this
    /// login.
    fn with_retries<T>(&self, attempt: impl Fn() -> Result<T, Failure>) -> Result<T, Error> {
        let pauses = &self.registries.0.pauses;
        let (mut waits, mut max_retry_wait) = (backoff(), self.settings().max_retry_wait);
        loop {
            if let Some(pause) = pauses.left(&self.login) {
                return Err(Error::RateLimited { host: self.host().into(), pause });
            }
            let Failure { error, min_retry_delay } = match attempt() {
                Ok(answer) => return Ok(answer),
                Err(failure) => failure,
            };
            let wait = min_retry_delay.zip(waits.next()).map(|(asked, planned)| asked.max(planned));
            match (wait.filter(|wait| *wait <= max_retry_wait), error) {
                (Some(wait), _) => {
                    max_retry_wait = max_retry_wait.saturating_sub(wait);
                    self.sleep(wait)?;
                }
                (None, Error::RateLimited { host, .. }) => {
                    let pause =
                        pauses.start(self.login.clone(), min_retry_delay.unwrap_or_default());
                    return Err(Error::RateLimited { host, pause });
                }
                (None, error) => return Err(error),
            }
        }
    }

    fn well_formed(&self, digest: String) -> Result<String, Error> {
        let malformed = || self.unavailable("it states a malformed digest");
        Some(digest).filter(|digest| digest::is_valid(digest)).ok_or_else(malformed)
    }

    fn host(&self) -> &str {
        self.remote.reference.registry()
    }

    fn settings(&self) -> &Settings {
        &self.registries.0.routes.settings
    }
}

impl Store for Session {
    fn blob(&self, digest: &str, size: u64) -> Result<Stream, Error> {
        Ok(digest::verified(Resuming::new(Blob::new(self.clone(), digest, size)), digest, size))
    }

    fn manifest(&self, digest: &str, _size: u64) -> Result<Vec<u8>, Error> {
        Ok(self.fetch_manifest(&self.remote.reference.clone_with_digest(digest.into()))?.0)
    }

    /// Anyone can name a private layer in a manifest of their own. To keep that from yielding the
    /// cached index, the registry must confirm that this repository has the layer, and the cache is
    /// scoped to the registry.
    fn confirm_access(&self, digest: &str, _size: u64) -> Result<(), Error> {
        if self.cache_scope().is_none() {
            return Ok(());
        }
        let blob = self.remote.reference.clone_with_digest(digest.into());
        match self
            .call(&blob, self.timeout(), async |oci, name| oci.blob_exists(name, digest).await)
        {
            // ECR Public refuses every HEAD of a blob, and so does storage that signs for GET.
            Err(Error::Unauthorized { .. } | Error::Unavailable { .. }) => {
                self.blob_part(digest, 0..1).map(drop)
            }
            Ok(false) => Err(Error::NotFound(blob.whole())),
            answer => answer.map(drop),
        }
    }

    fn cache_scope(&self) -> Option<&str> {
        self.settings().guard.then(|| self.host())
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.remote.reference)
    }
}
