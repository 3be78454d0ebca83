//! The operator's own errors. An error that concerns one image is a [`Failure`].

use layerprint_scanner::image::Class;
use tokio::task::JoinError;

use super::failure::{Failure, QUOTA_EXCEEDED, STORAGE_BUDGET, WRITE_REFUSED};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("could not find a cluster: set KUBECONFIG, or run in a Pod")]
    NoCluster(#[from] kube::config::InferConfigError),
    #[error("could not listen on {0}")]
    Listen(std::net::SocketAddr, #[source] std::io::Error),
    #[error("another image's report has the name {0}")]
    NameTaken(String),
    #[error("it made way for a waiting namespace")]
    Yielded,
    #[error("scans hold the memory that it needs")]
    NoMemory,
    #[error("the reports have used up their storage budget; raise reports.storageBudget")]
    NoStorage,
    #[error(transparent)]
    Kubernetes(#[from] kube::Error),
    #[error(transparent)]
    Report(crate::api::Error),
    #[error(transparent)]
    Upload(#[from] layerprint_scanner::dependency_track::Error),
    #[error(transparent)]
    Vex(#[from] layerprint_scanner::advisory::triage::Error),
    #[error("could not call the webhook: {0}")]
    Webhook(String),
    #[error(transparent)]
    Hub(#[from] layerprint_popularity::hub::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("a task failed")]
    Task(#[from] JoinError),
}

impl From<crate::api::Error> for Error {
    fn from(error: crate::api::Error) -> Self {
        match error {
            crate::api::Error::Kubernetes(error) => Self::Kubernetes(error),
            other => Self::Report(other),
        }
    }
}

impl Error {
    /// Returns why a write was forbidden, so that the namespace can be told.
    pub(super) fn refusal(&self) -> Option<Failure> {
        if matches!(self, Self::NoStorage) {
            return Some(Failure::new(STORAGE_BUDGET, Class::Retry, &self.to_string()));
        }
        let Self::Kubernetes(kube::Error::Api(status)) = self else { return None };
        let reason = if status.message.contains("quota") { QUOTA_EXCEEDED } else { WRITE_REFUSED };
        let is_refusal = status.is_forbidden() && !self.is_namespace_terminating();
        is_refusal.then(|| Failure::new(reason, Class::Retry, &status.message))
    }

    /// Returns whether the object was changed or deleted after it was read, which is no fault.
    pub(super) fn is_changed_or_deleted(&self) -> bool {
        let Self::Kubernetes(kube::Error::Api(status)) = self else { return false };
        status.is_conflict() || crate::api::is_object_missing(status)
    }

    /// Returns whether a write failed because its namespace is being deleted, which is no fault.
    pub(super) fn is_namespace_terminating(&self) -> bool {
        let Self::Kubernetes(kube::Error::Api(status)) = self else { return false };
        status.details.as_ref().is_some_and(|details| {
            details.kind == "namespaces"
                || details.causes.iter().any(|cause| cause.reason == "NamespaceTerminating")
        })
    }
}

/// Treats the deletion of an object that is already gone as a success.
pub fn ignore_not_found<T>(result: kube::Result<T>) -> kube::Result<()> {
    match result {
        Err(kube::Error::Api(status)) if status.is_not_found() => Ok(()),
        other => other.map(drop),
    }
}
