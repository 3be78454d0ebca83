//! Writes and removes a ContainerSBOM's chunks.

use kube::api::{DeleteParams, ListParams, Patch, PatchParams, PostParams};
use kube::{Resource, ResourceExt};

use super::Store;
use crate::api::{ContainerSBOM, ContainerSBOMChunk, label};
use crate::operator::Error;

impl Store<'_> {
    /// Writes the chunks. An existing one is overwritten, because it may be damaged, or belong to a
    /// deleted report of the same name and be about to be garbage-collected.
    pub(super) async fn write_chunks(
        &self,
        owner: &ContainerSBOM,
        chunks: Vec<ContainerSBOMChunk>,
    ) -> Result<(), Error> {
        let api = self.context.api::<ContainerSBOMChunk>(&self.key.namespace);
        for mut chunk in chunks {
            *chunk.owner_references_mut() = owner.owner_ref(&()).into_iter().collect();
            // A quota refuses a create even of what exists, so the patch is tried first.
            let (name, patch) = (chunk.name_any(), Patch::Merge(&chunk));
            match api.patch_metadata(&name, &PatchParams::default(), &patch).await {
                Err(kube::Error::Api(status)) if status.is_not_found() => {
                    api.create(&PostParams::default(), &chunk).await?;
                }
                result => drop(result?),
            }
            self.context.metrics.wrote::<ContainerSBOMChunk>();
        }
        Ok(())
    }

    /// Removes the report's chunks, except those of the contents with this checksum.
    pub(super) async fn remove_chunks(&self, except: Option<&str>) -> Result<(), Error> {
        let except = except.unwrap_or("none");
        let selector = format!("{}={},{}!={except}", label::REPORT, self.name, label::CONTENTS);
        let api = self.context.api::<ContainerSBOMChunk>(&self.key.namespace);
        api.delete_collection(&DeleteParams::default(), &ListParams::default().labels(&selector))
            .await?;
        Ok(())
    }
}
