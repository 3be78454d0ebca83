//! `layerprint export`.

use std::io::{self, Write};

use jiff::Timestamp;

use super::cluster_options::{ClusterOptions, object_name};
use super::{Outcome, output};
use crate::api::Contents;
use crate::export::{Document, Format, source_date_epoch};
use crate::text::printable;

#[derive(clap::Args)]
#[command(after_help = "Exit codes: 0 done, 1 error, 2 bad arguments, 4 printed but incomplete")]
pub struct Args {
    /// A ContainerSBOM, as `kubectl get csbom` and `layerprint find` name it
    #[arg(value_parser = report_name)]
    name: String,
    /// Its namespace [default: that of the kubeconfig's context]
    #[arg(short, long, value_name = "NAME", value_parser = object_name)]
    namespace: Option<String>,
    /// The document's format
    #[arg(short, long, value_name = "FORMAT", default_value = "cyclonedx-json")]
    output: Output,
    #[command(flatten)]
    cluster: ClusterOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Output {
    /// layerprint's own JSON, with every field
    Json,
    /// CycloneDX 1.6
    CyclonedxJson,
    /// SPDX 2.3
    SpdxJson,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let created = source_date_epoch()?.unwrap_or_else(Timestamp::now);
        let Contents { sbom, assessment } = self.cluster.run(async |cluster| {
            let namespace = self.namespace.as_deref().unwrap_or(cluster.client.default_namespace());
            Ok(cluster.contents(namespace, &self.name).await?)
        })?;
        let document = Document { sbom: &sbom, assessment: Some(&assessment), created };
        output::print(|out| match self.output {
            Output::Json => document.write(Format::Json, out),
            Output::CyclonedxJson => document.write(Format::CyclonedxJson, out),
            Output::SpdxJson => document.write(Format::SpdxJson, out),
        })?;

        for problem in &sbom.problems {
            let warning = format!("warning: could not read {}: {}", problem.path, problem.cause);
            writeln!(io::stderr(), "{}", printable(&warning)).ok();
        }
        Ok(if sbom.problems.is_empty() { Outcome::Success } else { Outcome::Incomplete })
    }
}

/// Also as `kubectl get -o name` prints it, with its kind in front.
fn report_name(text: &str) -> Result<String, &'static str> {
    match text.split_once('/') {
        Some((kind, name)) if kind == "csbom" || kind.starts_with("containersbom") => {
            object_name(name)
        }
        Some(_) => Err("give the report's name alone, and its namespace with -n"),
        None => object_name(text),
    }
}
