//! Reads a report from a cluster.

use k8s_openapi::NamespaceResourceScope;
use kube::{Api, Client, Resource, ResourceExt};

use super::{ContainerSBOM, ContainerSBOMChunk, Contents, Error};

/// Reads the report's full contents, fetching its chunks if it has any.
pub async fn read_contents(client: &Client, report: ContainerSBOM) -> Result<Contents, Error> {
    let namespace = report.namespace().unwrap_or_default();
    let api = Api::<ContainerSBOMChunk>::namespaced(client.clone(), &namespace);
    let overflow = report.status.as_ref().and_then(|status| status.overflow.as_ref());
    let mut chunks = Vec::new();
    for name in overflow.iter().flat_map(|overflow| &overflow.chunks) {
        chunks.extend(api.get_opt(name).await?);
    }
    report.into_contents(&chunks)
}

/// Returns the API for the objects in `namespace`, or in the whole cluster if that is `None`.
pub fn within<K>(client: &Client, namespace: Option<&str>) -> Api<K>
where
    K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>,
{
    match namespace {
        Some(namespace) => Api::namespaced(client.clone(), namespace),
        None => Api::all(client.clone()),
    }
}

/// Returns whether one object is missing, rather than its whole kind.
pub fn is_object_missing(status: &kube::core::Status) -> bool {
    status.is_not_found() && status.details.as_ref().is_some_and(|it| !it.name.is_empty())
}
