//! Why an image could not be read, and whether trying again may help.
//!
//! Messages reach logs and resource statuses, so none holds a secret or a response's body.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{reference:?} is not an image reference: {cause}")]
    InvalidReference { reference: String, cause: String },
    #[error("{0} was not found")]
    NotFound(String),
    #[error("{host} {}", if *.anonymous {
        "requires credentials, or has no such repository"
    } else {
        "refused the credentials, or has no such repository"
    })]
    Unauthorized { host: String, anonymous: bool },
    #[error("{host} is limiting requests (HTTP 429); try again in {} s", .pause.as_secs().max(1))]
    RateLimited { host: String, pause: Duration },
    #[error("{host} is unavailable: {cause}")]
    Unavailable { host: String, cause: String },
    #[error("no secure connection to {host}: {cause}")]
    Tls { host: String, cause: String },
    #[error("{0} is too slow or has stopped answering")]
    TimedOut(String),
    #[error("{0} is a loopback, link-local or otherwise reserved address, and is not allowed")]
    ForbiddenAddress(String),
    #[error("no mirror may serve {0}, and its own registry must not be contacted")]
    SourceBlocked(String),
    #[error("there is no image for {wanted}; there is: {available}")]
    NoSuchPlatform { wanted: String, available: String },
    #[error("the platform that runs it is unknown, and there is: {0}")]
    UnknownPlatform(String),
    #[error("there are several images; add one of these after a colon: {0}")]
    Ambiguous(String),
    #[error("the manifest has the obsolete schema 1; push the image again with a current tool")]
    Schema1,
    #[error("Windows images are not supported")]
    Windows,
    #[error("layer {0} is a foreign layer, kept outside the registry")]
    ForeignLayer(String),
    #[error("it is {found}, not {expected}")]
    WrongKind { found: String, expected: String },
    #[error("the {what} is invalid: {cause}")]
    Invalid { what: &'static str, cause: String },
    #[error("{what} is over the limit of {limit}")]
    TooLarge { what: String, limit: String },
    #[error("wrong digest: expected {expected}, but the content has {actual}")]
    DigestMismatch { expected: String, actual: String },
    #[error("the blob is truncated: it ends after {actual} of {expected} bytes")]
    Truncated { expected: u64, actual: u64 },
    #[error("the blob is longer than the {0} bytes that the manifest states")]
    Overlong(u64),
    #[error("{0}")]
    Configuration(String),
    #[error("the pull was cancelled")]
    Cancelled,
    #[error("{}: {cause}", .path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Io(io::Error),
}

/// What to do about an error.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// The error may be temporary, or someone may fix its cause, so retry with backoff.
    Retry,
    /// The registry is paused for this long.
    Wait(Duration),
    /// The same digest will always fail in the same way.
    Final,
}

impl Error {
    /// Returns a stable word for conditions and metric labels.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::InvalidReference { .. } | Self::Ambiguous(_) => "InvalidReference",
            Self::NotFound(_) => "ImageNotFound",
            Self::Unauthorized { .. } => "Unauthorized",
            Self::RateLimited { .. } => "RateLimited",
            Self::Unavailable { .. } => "RegistryUnavailable",
            Self::Tls { .. } => "TLSFailed",
            Self::TimedOut(_) => "TimedOut",
            Self::ForbiddenAddress(_) => "ForbiddenAddress",
            Self::SourceBlocked(_) => "SourceBlocked",
            Self::NoSuchPlatform { .. } => "PlatformNotFound",
            Self::UnknownPlatform(_) => "PlatformUnknown",
            Self::Schema1 => "UnsupportedSchema",
            Self::Windows => "UnsupportedOS",
            Self::ForeignLayer(_) => "ForeignLayer",
            Self::WrongKind { .. } => "NotAnImage",
            Self::Invalid { .. } => "InvalidManifest",
            Self::TooLarge { .. } => "TooLarge",
            Self::DigestMismatch { .. } | Self::Overlong(_) => "DigestMismatch",
            Self::Truncated { .. } => "TruncatedLayer",
            Self::Configuration(_) => "InvalidConfiguration",
            Self::Cancelled => "Cancelled",
            Self::File { .. } | Self::Io(_) => "ReadFailed",
        }
    }

    pub fn class(&self) -> Class {
        match self {
            Self::RateLimited { pause, .. } => Class::Wait(*pause),
            Self::InvalidReference { .. }
            | Self::Ambiguous(_)
            | Self::NoSuchPlatform { .. }
            | Self::Schema1
            | Self::Windows
            | Self::ForeignLayer(_)
            | Self::WrongKind { .. }
            | Self::Invalid { .. }
            | Self::TooLarge { .. } => Class::Final,
            _ => Class::Retry,
        }
    }

    pub(super) fn file(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |cause| match cause.kind() {
            io::ErrorKind::NotFound => Self::NotFound(path.display().to_string()),
            _ => Self::File { path: path.to_owned(), cause },
        }
    }

    pub(super) fn over_bytes(what: impl Into<String>, limit: u64) -> Self {
        Self::TooLarge { what: what.into(), limit: format!("{} MiB", limit.div_ceil(1 << 20)) }
    }
}

/// Wraps the error so that it can pass through the readers that a layer streams through.
impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}

/// Unwraps an error that passed through readers as an `io::Error`.
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(Self::Io)
    }
}

/// Cuts untrusted text to a length and an alphabet that are safe in any message.
pub(super) fn excerpt(text: &str) -> String {
    text.chars().take(100).map(|c| if c.is_ascii_graphic() { c } else { '?' }).collect()
}
