//! `layerprint learn pypi`.

use std::path::PathBuf;

use anyhow::Context;
use layerprint_learning::learn::Learner;
use layerprint_learning::pypi::{Error, Index, Requirement, UnconfirmedPackage, WantedReleases};
use layerprint_scanner::fingerprint::Model;
use layerprint_scanner::http::Http;
use layerprint_scanner::inventory::Evidence;
use layerprint_scanner::text::printable;
use url::Url;

use super::unverified;
use crate::cluster_options::ClusterOptions;
use crate::names::object_name;
use crate::{Outcome, output};

#[derive(clap::Args)]
#[group(id = "pypi")]
pub struct Args {
    /// As pip takes them: requests, requests==2.32.3 or 'requests>=2.30,<3'
    #[arg(value_name = "REQUIREMENT", required_unless_present_any = ["files", "from_cluster"])]
    requirements: Vec<Requirement>,
    /// Learn what a requirements file lists; repeatable
    #[arg(short = 'r', long = "requirement", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Learn the releases that the cluster's ContainerSBOMs could not verify
    #[arg(long)]
    from_cluster: bool,
    /// With --from-cluster, read only this namespace; repeatable
    #[arg(short, long, value_name = "NAME", requires = "from_cluster", value_parser = object_name)]
    namespace: Vec<String>,
    /// The index's simple API (PEP 503 or 691), as pip takes it
    #[arg(short, long, value_name = "URL", env = "PIP_INDEX_URL", hide_env_values = true)]
    index_url: Url,
    /// Of the releases that satisfy a requirement, learn only this many of the newest
    #[arg(long, value_name = "COUNT", default_value_t = 20, value_parser = clap::value_parser!(u16).range(1..))]
    max_releases: u16,
    #[command(flatten)]
    cluster: ClusterOptions,
}

impl Args {
    pub fn learn(self, learner: &mut Learner, http: &Http) -> anyhow::Result<Outcome> {
        let mut named = self.requirements;
        for file in &self.files {
            named.extend(Requirement::read_file(file)?);
        }
        let index = Index::new(self.index_url, http)?;
        let newest = self.max_releases.into();
        let mut is_complete = teach(&index, learner, &named, newest)?.is_empty();
        if self.from_cluster {
            let models = [Model::built_in(), learner.model()];
            let unconfirmed = self.cluster.run(async |cluster| {
                let unconfirmed = unverified::packages(cluster, &self.namespace, &models).await;
                unconfirmed.context("could not read the cluster's reports")
            })?;
            let failures = teach(&index, learner, &unconfirmed, newest)?;
            let before = models[1].id();
            // An index that gives a new model nothing at all is more likely the wrong one.
            let is_wrong_index = before == Model::new([]).id() && !unconfirmed.is_empty();
            is_complete &= failures.iter().all(|(_, error)| error.is_absence())
                && (learner.model().id() != before
                    || (!is_wrong_index
                        && failures.iter().all(|(package, _)| may_be_private(package))));
        }
        Ok(if is_complete { Outcome::Success } else { Outcome::Incomplete })
    }
}

/// Learns `wanted`, then warns of what could not be fetched and returns it.
fn teach<'a, W: WantedReleases>(
    index: &Index,
    learner: &mut Learner,
    wanted: &'a [W],
    newest: usize,
) -> anyhow::Result<Vec<(&'a W, Error)>> {
    let bar = output::progress_bar("Learning", 0, "{pos}/{len}");
    let failures = index.teach(learner, wanted, newest, |done, total| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    })?;
    drop(bar);
    for (_, error) in &failures {
        tracing::warn!("{}", printable(&error.to_string()));
    }
    Ok(failures)
}

/// Whether it is normal for the index to lack the package: its name or version is a guess, or
/// nothing casts doubt on its metadata.
fn may_be_private(package: &UnconfirmedPackage) -> bool {
    package.guessed || package.evidence == Evidence::Declared
}
