//! A cluster as one caller sees it.

use std::collections::BTreeSet;
use std::io;

use kube::api::{ApiResource, DynamicObject, GroupVersionKind, ListParams};
use kube::{Api, Client, ResourceExt};

use super::expiry::without_expired_exceptions;
use crate::api::{self, ContainerSBOM, Contents};

/// A caller may be allowed to list one of these kinds. OpenShift shows each user their projects.
const NAMESPACE_KINDS: [(&str, &str); 2] = [("", "Namespace"), ("project.openshift.io", "Project")];

pub struct Cluster {
    pub client: Client,
    /// This is the name of the kubeconfig's context.
    pub context: Option<String>,
    /// The caller's kubeconfig names these namespaces for this cluster.
    pub known_namespaces: BTreeSet<String>,
    /// This asks for compressed lists, which helps if the network is slower than compressing.
    pub compress: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("this cluster has no ContainerSBOMs; is layerprint installed in it?")]
    NotInstalled,
    #[error("namespace {0} has no ContainerSBOM {1}; `kubectl get csbom -A` lists them")]
    NoSuchReport(String, String),
    #[error("you may read ContainerSBOMs in none of the namespaces tried; name yours with -n")]
    NoNamespace,
    #[error("{0}")]
    Forbidden(String),
    #[error("the API server answered {0}: {1}")]
    Refused(u16, String),
    #[error("could not reach the API server")]
    Connection(#[source] Box<dyn std::error::Error + Send + Sync>),
    #[error("could not read the ContainerSBOMs of namespace {0}")]
    Listing(String, #[source] io::Error),
    #[error(transparent)]
    Client(kube::Error),
    #[error(transparent)]
    Report(api::Error),
}

impl From<kube::Error> for Error {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => match status.code {
                403 => Self::Forbidden(status.message),
                404 => Self::NotInstalled,
                code => Self::Refused(code, status.message),
            },
            kube::Error::Service(cause) => Self::Connection(cause),
            other => Self::Client(other),
        }
    }
}

impl From<api::Error> for Error {
    fn from(error: api::Error) -> Self {
        match error {
            api::Error::Kubernetes(error) => error.into(),
            other => Self::Report(other),
        }
    }
}

impl Cluster {
    /// Reads the full contents of one report.
    pub async fn contents(&self, namespace: &str, name: &str) -> Result<Contents, Error> {
        self.contents_of(self.report(namespace, name).await?).await.map(without_expired_exceptions)
    }

    pub(super) async fn contents_of(&self, report: ContainerSBOM) -> Result<Contents, Error> {
        let (namespace, name) = (report.namespace().unwrap_or_default(), report.name_any());
        match api::read_contents(&self.client, report).await {
            // The operator has replaced the contents since the report was read.
            Err(api::Error::MissingChunk(_)) => {
                Ok(api::read_contents(&self.client, self.report(&namespace, &name).await?).await?)
            }
            result => Ok(result?),
        }
    }

    pub(super) async fn report(&self, namespace: &str, name: &str) -> Result<ContainerSBOM, Error> {
        match Api::namespaced(self.client.clone(), namespace).get(name).await {
            Err(kube::Error::Api(status)) if crate::api::is_object_missing(&status) => {
                Err(Error::NoSuchReport(namespace.to_owned(), name.to_owned()))
            }
            report => Ok(report?),
        }
    }

    /// Returns every namespace that the caller knows of. These are the candidates for a caller who
    /// may not read them all, because Kubernetes cannot say in which ones they may read.
    pub(super) async fn known_namespaces(&self) -> Result<BTreeSet<String>, Error> {
        let mut namespaces = self.known_namespaces.clone();
        for (group, kind) in NAMESPACE_KINDS {
            let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(group, "v1", kind));
            let all = Api::<DynamicObject>::all_with(self.client.clone(), &resource);
            match all.list(&ListParams::default()).await.map_err(Error::from) {
                Ok(list) => namespaces.extend(list.iter().map(ResourceExt::name_any)),
                Err(Error::Forbidden(_) | Error::NotInstalled) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(namespaces)
    }
}
