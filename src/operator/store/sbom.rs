//! Writes a ContainerSBOM, with its chunks and Events.

use kube::api::{DeleteParams, ListParams, PostParams};
use tokio::task::block_in_place;

use super::{Store, conditions, events, set_usage};
use crate::api::packed::unpack;
use crate::api::{self, ContainerSBOM, ContainerSBOMChunk, Contents, Report, label, read_contents};
use crate::image::Class;
use crate::inventory::Sbom;
use crate::operator::failure::Failure;
use crate::operator::index::Update;
use crate::operator::{Error, RELEASE, assess};

impl Store<'_> {
    /// Results that cannot be stored become a failure in `update`.
    pub(super) async fn write_sbom(&self, update: &mut Update) -> Result<(), Error> {
        let Some(old) = self.read_or_create::<ContainerSBOM>().await? else { return Ok(()) };
        let mut new = old.clone();
        set_usage(&mut new, &update.usage);

        let may_change = update.reassess || matches!(update.outcome, Some(Ok(_)));
        let is_large = overflow_checksum(&old).is_some()
            || matches!(&update.outcome, Some(Ok(scanned)) if scanned.is_large);
        let _turn =
            if may_change && is_large { Some(self.context.large_write.lock().await) } else { None };
        let before = if may_change { self.contents(old.clone()).await? } else { None };
        let mut after = block_in_place(|| self.new_contents(&old, before.as_ref(), update))?;
        let mut chunks = Vec::new();
        match after.as_ref().map(|contents| block_in_place(|| new.set_contents(contents))) {
            Some(Ok(parts)) => chunks = parts,
            Some(Err(error)) => {
                let failure = Failure::new("TooLarge", Class::Final, &error.to_string());
                (update.outcome, after) = (Some(Err(failure)), None);
            }
            None => {}
        }
        match &update.outcome {
            Some(Ok(scanned)) => {
                new.set_made_by(RELEASE, &scanned.model);
                let contents = after.as_ref().or(before.as_ref());
                conditions::scanned(
                    &mut new,
                    contents.map_or(&[], |contents| &contents.sbom.problems),
                );
            }
            Some(Err(failure)) => {
                conditions::failed(&mut new, failure, &self.context.models.current().id());
            }
            None => conditions::pending(&mut new),
        }

        new.status.get_or_insert_default().workload = new.usage().and_then(api::Usage::headline);
        for chunk in &chunks {
            self.create_chunk(chunk).await?;
        }
        self.replace(&old, &new).await?;
        if after.is_some() && overflow_checksum(&old).or(overflow_checksum(&new)).is_some() {
            self.remove_chunks(overflow_checksum(&new)).await?;
        }
        let news = after.map(|after| events::discoveries(before.as_ref(), &after));
        let all = news.into_iter().flatten().chain(events::failure(&old, &new));
        events::publish(self.context, &new, all.collect()).await;
        Ok(())
    }

    /// `None` if the report has no results, or none that can be read.
    pub async fn contents(&self, report: ContainerSBOM) -> Result<Option<Contents>, Error> {
        match read_contents(&self.context.client, report).await {
            Ok(contents) => Ok(Some(contents)),
            Err(api::Error::Kubernetes(error)) => Err(error.into()),
            Err(api::Error::NotScanned(_)) => Ok(None),
            Err(error) => {
                tracing::warn!(namespace = &*self.key.namespace, report = self.name, %error, "unreadable");
                Ok(None)
            }
        }
    }

    /// `None` if what is stored can stay.
    fn new_contents(
        &self,
        report: &ContainerSBOM,
        before: Option<&Contents>,
        update: &Update,
    ) -> Result<Option<Contents>, Error> {
        if let Some(Ok(scanned)) = &update.outcome {
            let mut sbom: Sbom = unpack(&scanned.packed_sbom)?;
            // The scan may have been made for another namespace, under that one's tag.
            sbom.image.name.clone_from(&report.image().image);
            if before.is_none_or(|before| before.sbom != sbom) {
                return Ok(Some(Contents {
                    assessment: assess::assess(self.context, &sbom),
                    sbom,
                }));
            }
        }
        let Some(before) = before.filter(|_| update.reassess) else { return Ok(None) };
        let assessment = assess::reassess(self.context, before);
        Ok(assessment.map(|assessment| Contents { sbom: before.sbom.clone(), assessment }))
    }

    /// Chunks are named by their contents, so one that exists is right.
    async fn create_chunk(&self, chunk: &ContainerSBOMChunk) -> Result<(), Error> {
        match self.context.api(&self.key.namespace).create(&PostParams::default(), chunk).await {
            Err(kube::Error::Api(status)) if status.is_already_exists() => Ok(()),
            result => Ok(result.map(|_| self.context.metrics.wrote::<ContainerSBOMChunk>())?),
        }
    }

    /// Removes the report's chunks, except those of the contents with this checksum.
    pub(super) async fn remove_chunks(&self, except: Option<&str>) -> Result<(), Error> {
        let selector = format!(
            "{}={},{}!={}",
            label::REPORT,
            self.name,
            label::CONTENTS,
            except.unwrap_or("none")
        );
        let api = self.context.api::<ContainerSBOMChunk>(&self.key.namespace);
        api.delete_collection(&DeleteParams::default(), &ListParams::default().labels(&selector))
            .await?;
        Ok(())
    }
}

fn overflow_checksum(report: &ContainerSBOM) -> Option<&str> {
    Some(&report.status.as_ref()?.overflow.as_ref()?.checksum)
}
