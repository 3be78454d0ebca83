//! Reads reports from a cluster, a page at a time.

use futures::{Stream, TryStreamExt, stream};
use k8s_openapi::NamespaceResourceScope;
use kube::api::ListParams;
use kube::{Api, Client, Resource, ResourceExt};

use super::{ContainerSBOM, ContainerSBOMChunk, Contents, Error};
use crate::inventory::Package;

/// At most 25 MiB of reports.
const PAGE_SIZE: u32 = 50;

/// The report's whole contents, with its chunks if it has any.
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

/// The objects in `namespace`, or in the whole cluster.
pub fn within<K>(client: &Client, namespace: Option<&str>) -> Api<K>
where
    K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>,
{
    match namespace {
        Some(namespace) => Api::namespaced(client.clone(), namespace),
        None => Api::all(client.clone()),
    }
}

/// Every ContainerSBOM in `namespace`, or in the whole cluster.
fn reports(
    client: &Client,
    namespace: Option<&str>,
) -> impl Stream<Item = Result<ContainerSBOM, Error>> + use<> {
    let api: Api<ContainerSBOM> = within(client, namespace);
    let first = ListParams::default().limit(PAGE_SIZE);
    let pages = stream::try_unfold((api, Some(first)), async |(api, request)| {
        let Some(request) = request else { return Ok::<_, Error>(None) };
        let page = api.list(&request).await?;
        let token = page.metadata.continue_.filter(|token| !token.is_empty());
        let next = token.map(|token| request.continue_token(&token));
        Ok(Some((stream::iter(page.items.into_iter().map(Ok)), (api, next))))
    });
    pages.try_flatten()
}

/// Shows `visit` every package of every report in `namespace`, or in the whole cluster.
pub async fn for_each_package(
    client: &Client,
    namespace: Option<&str>,
    mut visit: impl FnMut(Package),
) -> Result<(), Error> {
    let mut reports = std::pin::pin!(reports(client, namespace));
    while let Some(report) = reports.try_next().await? {
        let name = format!("{}/{}", report.namespace().unwrap_or_default(), report.name_any());
        match read_contents(client, report).await {
            Ok(contents) => contents.sbom.packages.into_iter().for_each(&mut visit),
            Err(Error::NotScanned(_)) => {}
            Err(error @ (Error::MissingChunk(_) | Error::DamagedChunks(_))) => {
                tracing::warn!("skipping {name}: {error}");
            }
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
