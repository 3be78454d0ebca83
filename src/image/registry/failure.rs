//! oci-client's errors in our own words. Its messages hold response bodies and signed URLs.

use std::error::Error as StdError;
use std::io;
use std::time::Duration;

use oci_client::errors::{DigestError, OciDistributionError as Oci, OciErrorCode as Code};

use crate::image::Error;
use crate::image::error::excerpt;

/// The request that failed.
pub(super) struct Failed<'a> {
    pub host: &'a str,
    /// What was asked for.
    pub subject: &'a str,
    pub anonymous: bool,
}

impl Failed<'_> {
    /// A rate limit comes back without its pause, which is for the caller to set.
    pub fn explain(&self, error: Oci) -> Error {
        match error {
            Oci::UnauthorizedError { .. } | Oci::AuthenticationFailure(_) => self.status(401),
            Oci::ServerError { code, .. } => self.status(code),
            Oci::RegistryError { envelope, .. } => {
                self.status(envelope.errors.first().map_or(400, |error| status_of(&error.code)))
            }
            Oci::RequestError(error) => match error.status() {
                Some(status) => self.status(status.as_u16()),
                None if error.is_redirect() => self.unavailable("it redirects too often"),
                None => self.transport(&error),
            },
            Oci::DigestError(DigestError::VerificationError { expected, actual }) => {
                Error::DigestMismatch { expected: excerpt(&expected), actual: excerpt(&actual) }
            }
            Oci::RegistryTokenDecodeError(_) => self.unavailable("its token is malformed"),
            _ => self.unavailable("its answer breaks the registry protocol"),
        }
    }

    pub fn unavailable(&self, cause: &str) -> Error {
        Error::Unavailable { host: self.host.into(), cause: cause.into() }
    }

    fn status(&self, status: u16) -> Error {
        let host = self.host.into();
        match status {
            401 | 403 => Error::Unauthorized { host, anonymous: self.anonymous },
            404 => Error::NotFound(self.subject.into()),
            429 => Error::RateLimited { host, pause: Duration::ZERO },
            _ => self.unavailable(&format!("it answered HTTP {status}")),
        }
    }

    fn transport(&self, error: &(dyn StdError + 'static)) -> Error {
        let mut causes = std::iter::successors(Some(error), |&error| inner(error));
        let cause = match causes.find_map(|cause| cause.downcast_ref()) {
            None => return self.unavailable("the connection was dropped"),
            Some(rustls::Error::InvalidMessage(_)) => {
                "it does not speak TLS; if that is intended, list it with --plain-http".into()
            }
            Some(rustls::Error::InvalidCertificate(rustls::CertificateError::UnknownIssuer)) => {
                "its certificate is from an unknown authority; name that with --ca-bundle".into()
            }
            Some(other) => other.to_string().chars().take(200).collect(),
        };
        Error::Tls { host: self.host.into(), cause }
    }
}

/// `io::Error::source` skips the error that it wraps.
fn inner<'a>(error: &'a (dyn StdError + 'static)) -> Option<&'a (dyn StdError + 'static)> {
    match error.downcast_ref::<io::Error>() {
        Some(error) => error.get_ref().map(|inner| inner as _),
        None => error.source(),
    }
}

/// oci-client keeps the body's error code and drops the status that came with it.
fn status_of(code: &Code) -> u16 {
    match code {
        Code::Unauthorized | Code::Denied => 401,
        Code::BlobUnknown | Code::ManifestUnknown | Code::NameUnknown | Code::NotFound => 404,
        Code::Toomanyrequests => 429,
        Code::Other(code) => match code.replace('_', "").to_ascii_uppercase().as_str() {
            "TOOMANYREQUESTS" => 429,
            "FORBIDDEN" => 403,
            _ => 400,
        },
        _ => 400,
    }
}
