//! Writes an image's reports. Each is read, changed and compared, and written only if it differs.

mod conditions;
mod events;
mod sbom;

use std::time::Instant;

use kube::ResourceExt;
use kube::api::{DeleteParams, PostParams};

use super::error::unless_gone;
use super::index::{Indexed, Update, key_of};
use super::{Context, Error, Key, RELEASE};
use crate::api::{ContainerSBOM, PopularityReport, Report, Usage};

/// The reports of one image in one namespace.
pub struct Store<'a> {
    context: &'a Context,
    key: &'a Key,
    pub name: String,
    /// What a new report calls the image. `None` once its Pods are gone and reported.
    image: Option<String>,
}

impl<'a> Store<'a> {
    /// `None` if the image is forgotten, or another replica's.
    pub fn open(context: &'a Context, key: &'a Key) -> Option<Self> {
        let index = context.index();
        let image = index.mine(key)?.uses().next().map(|first| first.image.clone());
        Some(Self { context, key, name: index.report_name(key)?, image })
    }

    pub async fn write(&self, update: &Update) -> Result<(), Error> {
        let start = Instant::now();
        let mut update = update.clone();
        if !update.popularity_only {
            self.write_sbom(&mut update).await?;
        }
        self.write_popularity(&update).await?;
        self.context.metrics.observe("write", start.elapsed());
        Ok(())
    }

    /// The ContainerSBOM goes last, so that its expiry still stands if this is interrupted.
    pub async fn delete(&self) -> Result<(), Error> {
        self.remove::<PopularityReport>().await?;
        self.remove_chunks(None).await?;
        self.remove::<ContainerSBOM>().await?;
        tracing::info!(namespace = &*self.key.namespace, report = self.name, "collected");
        Ok(())
    }

    /// The stored report, which the index learns of on the way.
    pub async fn read<R: Indexed>(&self) -> Result<Option<R>, Error> {
        let stored = self.context.api::<R>(&self.key.namespace).get_opt(&self.name).await?;
        self.context.change(|index| match &stored {
            Some(report) => index.apply_report(report),
            None => index.remove_report::<R>(self.key, &self.name),
        });
        match stored {
            Some(report) if key_of(&report) != *self.key => {
                Err(Error::NameTaken(self.name.clone()))
            }
            stored => Ok(stored),
        }
    }

    async fn write_popularity(&self, update: &Update) -> Result<(), Error> {
        let Some(old) = self.read_or_create::<PopularityReport>().await? else { return Ok(()) };
        let (estimators, mut new) = (&self.context.config.estimators, old.clone());
        set_usage(&mut new, &update.usage);
        let status = new.status.get_or_insert_default();
        status.pods = update.pods;
        status.hub.take_if(|_| self.context.config.hub.is_none());
        match &update.outcome {
            Some(Ok(scanned)) => {
                status.estimate =
                    Some(estimators.report(&old.image().image, &scanned.features).into());
                new.set_made_by(RELEASE, estimators.id());
                conditions::estimated(&mut new);
            }
            Some(Err(failure)) => conditions::failed(&mut new, failure, estimators.id()),
            None => conditions::pending(&mut new),
        }
        self.replace(&old, &new).await
    }

    async fn read_or_create<R: Indexed>(&self) -> Result<Option<R>, Error> {
        let stored = self.read().await?;
        let (None, Some(image)) = (&stored, &self.image) else { return Ok(stored) };
        let blank = R::blank(&self.name, self.key.spec(image));
        let created =
            self.context.api(&self.key.namespace).create(&PostParams::default(), &blank).await?;
        self.stored(&created);
        Ok(Some(created))
    }

    /// Fails with a conflict if the report has changed since `old` was read.
    async fn replace<R: Indexed>(&self, old: &R, new: &R) -> Result<(), Error> {
        if new != old {
            let api = self.context.api::<R>(&self.key.namespace);
            self.stored(&api.replace_status(&new.name_any(), &PostParams::default(), new).await?);
        }
        Ok(())
    }

    async fn remove<R: Indexed>(&self) -> Result<(), Error> {
        let api = self.context.api::<R>(&self.key.namespace);
        unless_gone(api.delete(&self.name, &DeleteParams::default()).await)?;
        self.context.metrics.wrote::<R>();
        self.context.change(|index| index.remove_report::<R>(self.key, &self.name));
        Ok(())
    }

    /// Tells the index of a write, since the watch may lag.
    pub fn stored<R: Indexed>(&self, report: &R) {
        self.context.metrics.wrote::<R>();
        self.context.change(|index| index.apply_report(report));
    }
}

/// An image that no longer runs keeps the workloads that ran it last.
fn set_usage(report: &mut impl Report, usage: &Usage) {
    let stored = report.usage_mut();
    if usage.workloads.is_empty() {
        (stored.running, stored.last_seen) = (usage.running, usage.last_seen.clone());
    } else {
        stored.clone_from(usage);
    }
}
