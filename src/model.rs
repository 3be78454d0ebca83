//! `layerprint model`.

mod eval;

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;
use indicatif::DecimalBytes;
use itertools::Itertools;
use layerprint_scanner::fingerprint::{Model, ModelFile, ModelFolder, ModelLocation, Submodel};

use super::image_options::{RegistryOptions, as_user};
use super::model_options::read_model;
use super::{Outcome, output};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Describe a model
    Info {
        /// A folder or a registry reference [default: the built-in model]
        #[arg(long, value_name = "DIR|REF")]
        model: Option<ModelLocation>,
        /// List every package, with its releases and its submodel's checksum
        #[arg(long)]
        packages: bool,
        #[command(flatten)]
        registry: RegistryOptions,
    },
    /// Train and test on some releases, by the protocol of the PraxiPaaS paper
    Eval(eval::EvalArgs),
    /// Search for the routing that meets a training time and a precision
    Tune(eval::TuneArgs),
    /// Upload a model to a registry as an OCI artifact
    Push {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        #[arg(value_name = "REF")]
        reference: String,
        #[command(flatten)]
        registry: RegistryOptions,
    },
    /// Download a model from a registry, replacing the one in the folder
    Pull {
        #[arg(value_name = "REF")]
        reference: String,
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        #[command(flatten)]
        registry: RegistryOptions,
    },
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        match self.action {
            Action::Info { model, packages, registry } => {
                let model = model.map_or_else(
                    || Ok(ModelFile::built_in()),
                    |place| read_model(&place, &registry),
                )?;
                if packages { list_packages(&model)? } else { summarize(model)? }
            }
            Action::Eval(args) => args.run()?,
            Action::Tune(args) => return args.run(),
            Action::Push { folder, reference, registry } => {
                let digest =
                    ModelFile::read(&folder)?.push(&registry.registries()?, as_user(&reference));
                let digest = digest.with_context(|| format!("could not push {reference}"))?;
                output::print(|out| writeln!(out, "{digest}"))?;
            }
            Action::Pull { reference, folder, registry } => {
                let pulled = ModelFile::pull(&registry.registries()?, as_user(&reference));
                let (model, digest) =
                    pulled.with_context(|| format!("could not pull {reference}"))?;
                ModelFolder::lock(&folder)?.write(&model)?;
                output::print(|out| writeln!(out, "{digest}"))?;
            }
        }
        Ok(Outcome::Success)
    }
}

fn summarize(model: ModelFile) -> anyhow::Result<()> {
    let packages: Vec<_> = model.submodels.iter().flat_map(Submodel::packages).collect();
    let ecosystems: BTreeSet<_> = packages.iter().map(|(ecosystem, _)| *ecosystem).collect();
    let share = |ecosystem| {
        format!("{} {ecosystem}", packages.iter().filter(|(own, _)| *own == ecosystem).count())
    };
    let shares: Vec<_> = ecosystems.into_iter().map(share).collect();
    let builds: usize = model.profiles.iter().map(|profile| profile.builds().len()).sum();
    let facts = [
        ("Format", ModelFile::FORMAT_VERSION.to_string()),
        ("Size", DecimalBytes(model.encode().len() as u64).to_string()),
        ("Packages", format!("{} ({})", packages.len(), shares.join(", "))),
        (
            "Releases",
            model.submodels.iter().map(Submodel::release_count).sum::<usize>().to_string(),
        ),
        ("Submodels", model.submodels.len().to_string()),
        ("By strings", format!("{} projects, {builds} builds", model.profiles.len())),
        ("Settings", model.settings.to_string()),
        ("Id", Model::new([model]).id()),
    ];
    output::print(|out| output::facts(out, &facts))
}

fn list_packages(model: &ModelFile) -> anyhow::Result<()> {
    let rows = model.submodels.iter().flat_map(|submodel| {
        submodel.listings().map(|((ecosystem, name), listings)| {
            let mut versions: Vec<_> =
                listings.into_iter().filter_map(|listing| listing.release.version).collect();
            versions.dedup();
            [
                ecosystem.to_string(),
                name.clone(),
                format!("{:08x}", submodel.checksum()),
                versions.join(" "),
            ]
        })
    });
    let by_strings = model.profiles.iter().map(|profile| {
        let (ecosystem, name) = profile.key();
        let versions = profile.builds().iter().filter_map(|build| build.release.version.as_ref());
        let checksum = format!("{:08x}", profile.checksum());
        [format!("{ecosystem} (strings)"), name.clone(), checksum, versions.unique().join(" ")]
    });
    let rows = rows.chain(by_strings);
    output::print(|out| output::table(out, ["TYPE", "NAME", "SUBMODEL", "RELEASES"], rows))
}
