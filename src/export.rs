//! `layerprint export`.

mod all;

use std::path::PathBuf;

use layerprint_kubernetes::api::Contents;
use layerprint_kubernetes::query::When;
use layerprint_scanner::export::{Document, Format, creation_time};
use layerprint_scanner::policy::Need;

use super::cluster_options::{ClusterOptions, SelectionOptions};
use super::names::report_name;
use super::{Leniency, Outcome, output, usage_error};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  layerprint export shop-3f2a9c1b07de -n shop -o spdx-json
  layerprint export --all --out sboms

A single report is looked for in the namespace of the kubeconfig's context, unless -n names one.

Exit codes: 0 done, 1 error, 2 bad arguments, 4 written but incomplete")]
pub struct Args {
    /// A ContainerSBOM, as `kubectl get csbom` and `layerprint find` name it
    #[arg(value_parser = report_name, required_unless_present = "all")]
    #[arg(conflicts_with_all = ["all", "out", "include_stopped", "selector", "all_namespaces"])]
    name: Option<String>,
    /// Write a document for every running image, and an index of them
    #[arg(long, requires = "out")]
    all: bool,
    /// The folder for --all
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// With --all, also images that no longer run, while their reports are kept
    #[arg(long)]
    include_stopped: bool,
    /// The documents' format
    #[arg(short, long, value_name = "FORMAT", default_value = "cyclonedx-json")]
    output: Output,
    #[command(flatten)]
    leniency: Leniency,
    #[command(flatten)]
    selection: SelectionOptions,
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
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// OpenVEX 0.2, with a statement for each finding
    Openvex,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let created = creation_time()?;
        let format = match self.output {
            Output::Json => Format::Json,
            Output::CyclonedxJson => Format::CyclonedxJson,
            Output::SpdxJson => Format::SpdxJson,
            Output::Sarif => Format::Sarif,
            Output::Openvex => Format::Openvex,
        };
        let selection =
            self.selection.at(if self.include_stopped { When::Ever } else { When::Now });
        if let Some(folder) = self.out {
            let archive = all::Archive { folder, format, created };
            let causes = self.cluster.run(async |it| archive.write(it, selection).await)?;
            return Ok(self.leniency.outcome_of_gaps(causes));
        }
        if selection.namespaces.len() > 1 {
            return Err(usage_error("one report is in one namespace; give -n once"));
        }

        let Contents { sbom, assessment } = self.cluster.run(async |cluster| {
            let namespace = selection.namespaces.first().map(String::as_str);
            let namespace = namespace.unwrap_or(cluster.client.default_namespace());
            Ok(cluster.contents(namespace, self.name.as_deref().unwrap_or_default()).await?)
        })?;
        let document = Document { sbom: &sbom, assessment: Some(&assessment), created };
        output::print(|out| document.write(format, out))?;
        output::warn(Need::Packages.reasons(&sbom, None));
        Ok(self.leniency.outcome(self.leniency.policy().verdict(&sbom, None)))
    }
}
