//! `layerprint learn pypi`.

use std::path::PathBuf;

use anyhow::Context;
use url::Url;

use super::unverified::unverified_releases;
use crate::cli::cluster_options::{ClusterOptions, object_name};
use crate::cli::{Outcome, output};
use crate::ecosystem::python::index::{Error, Index, Requirement};
use crate::fingerprint::Model;
use crate::fingerprint::learn::Learner;
use crate::text::printable;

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
    pub fn learn(self, learner: &mut Learner) -> anyhow::Result<Outcome> {
        let mut named = self.requirements;
        for file in &self.files {
            named.extend(Requirement::read_file(file)?);
        }
        let mut requirements = named.clone();
        if self.from_cluster {
            requirements.extend(self.cluster.run(async |cluster| {
                let model = Model::built_in();
                let unverified =
                    unverified_releases(&cluster.client, &self.namespace, &model).await;
                unverified.context("could not read the cluster's reports")
            })?);
        }

        let index = Index::new(self.index_url)?;
        let bar = output::progress_bar("Learning", 0, "{pos}/{len}");
        let failures = learner.learn_from_index(
            &index,
            &requirements,
            self.max_releases.into(),
            |done, total| {
                bar.set_length(total as u64);
                bar.set_position(done as u64);
            },
        )?;
        drop(bar);

        let mut outcome = Outcome::Success;
        for (requirement, error) in failures {
            // A cluster also runs in-house software, which no index has.
            let is_absent = matches!(error, Error::NoProject(_) | Error::NoWheel(_));
            if !is_absent || named.contains(requirement) {
                outcome = Outcome::Incomplete;
            }
            tracing::warn!("{}", printable(&error.to_string()));
        }
        Ok(outcome)
    }
}
