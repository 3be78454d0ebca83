//! `layerprint learn`.

mod program;
mod pypi;
mod unverified;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use layerprint_learning::learn::{Learned, Learner, listings};
use layerprint_scanner::ecosystem::rulebook;
use layerprint_scanner::fingerprint::{
    self, Listing, ModelFile, ModelFolder, ModelLocation, TrainingSet,
};
use layerprint_scanner::text::printable;
use layerprint_scanner::{image, scan};

use super::image_options::{RegistryOptions, as_user};
use super::scan_options::{ScanOptions, layer_progress};
use super::{Outcome, output};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    material: Material,
}

#[derive(clap::Subcommand)]
enum Material {
    /// Learn the packages of images whose metadata is intact
    Image {
        /// A registry reference, oci:DIR, oci-archive:FILE, docker-archive:FILE or dir:PATH
        #[arg(required = true, value_name = "IMAGE")]
        images: Vec<String>,
        /// Do not learn the strings of its programs and libraries
        #[arg(long)]
        paths_only: bool,
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        options: ScanOptions,
    },
    /// Learn a program, a library or a script by its strings
    Program {
        #[command(flatten)]
        wanted: program::Args,
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        registry: RegistryOptions,
    },
    /// Learn releases from a Python package index
    Pypi {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        registry: RegistryOptions,
        #[command(flatten)]
        wanted: pypi::Args,
    },
    /// Learn releases from lists of their files
    Listings {
        /// JSON Lines: {"purl": "...", "files": [{"path": "...", "size": 1, "crc32": 2}]}
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        registry: RegistryOptions,
    },
}

#[derive(clap::Args)]
struct Target {
    /// The model to add to, made if it is missing: a folder or a registry reference
    #[arg(long, value_name = "DIR|REF", env = "LAYERPRINT_MODEL")]
    model: ModelLocation,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        match self.material {
            Material::Image { images, paths_only, target, options } => target
                .teach(&options.image.registry, |learner| {
                    learn_images(learner, &images, paths_only, &options)
                }),
            Material::Program { wanted, target, registry } => {
                let builds = wanted.builds()?;
                target.teach(&registry, |learner| {
                    learner.learn_builds(builds)?;
                    Ok(Outcome::Success)
                })
            }
            Material::Pypi { wanted, target, registry } => {
                target.teach(&registry, |learner| wanted.learn(learner, &registry.http.http()?))
            }
            Material::Listings { files, target, registry } => {
                let listings = files
                    .iter()
                    .map(|file| listings::read(rulebook(), file))
                    .collect::<Result<Vec<_>, _>>()?;
                target.teach(&registry, |learner| {
                    learn(learner, listings.into_iter().flatten().collect())?;
                    Ok(Outcome::Success)
                })
            }
        }
    }
}

impl Target {
    /// Runs `lesson` on the model. What was learned is saved even if `lesson` then fails.
    fn teach(
        &self,
        registry: &RegistryOptions,
        lesson: impl FnOnce(&mut Learner) -> anyhow::Result<Outcome>,
    ) -> anyhow::Result<Outcome> {
        let in_folder = |folder: &Path| {
            let mut learner = Learner::open(rulebook(), folder)?;
            let outcome = lesson(&mut learner);
            anyhow::Ok((learner.finish()?, outcome))
        };
        let (learned, outcome) = match &self.model {
            ModelLocation::Folder(folder) => in_folder(folder)?,
            ModelLocation::Registry(reference) => {
                let (registries, scratch) = (registry.registries()?, tempfile::tempdir()?);
                match ModelFile::pull(&registries, as_user(reference)) {
                    Ok((model, _)) => ModelFolder::lock(scratch.path())?.write(&model)?,
                    Err(fingerprint::Error::Registry(image::Error::NotFound(_))) => {}
                    Err(error) => {
                        return Err(error).context(format!("could not pull the model {reference}"));
                    }
                }
                let (learned, outcome) = in_folder(scratch.path())?;
                if learned.releases > 0 {
                    let pushed =
                        ModelFile::read(scratch.path())?.push(&registries, as_user(reference));
                    pushed.with_context(|| format!("could not push the model {reference}"))?;
                }
                (learned, outcome)
            }
        };
        if outcome.is_ok() || learned.releases > 0 {
            self.report(learned)?;
        }
        outcome
    }

    fn report(
        &self,
        Learned { releases, already_known, submodels_trained }: Learned,
    ) -> anyhow::Result<()> {
        output::print(|out| {
            let (releases, submodels) =
                (output::count(releases, "release"), output::count(submodels_trained, "submodel"));
            writeln!(
                out,
                "{}: learned {releases}, trained {submodels}, {already_known} already known",
                self.model
            )
        })
    }
}

fn learn(learner: &mut Learner, listings: Vec<Listing>) -> anyhow::Result<()> {
    let bar = output::progress_bar("Learning", listings.len() as u64, "{pos}/{len}");
    Ok(learner.learn(listings, |count| bar.inc(count as u64))?)
}

/// One image that cannot be read does not hold up the others.
fn learn_images(
    learner: &mut Learner,
    images: &[String],
    paths_only: bool,
    options: &ScanOptions,
) -> anyhow::Result<Outcome> {
    let mut failures = 0;
    for image in images {
        match training_set(image, options) {
            Ok(TrainingSet { listings, builds, .. }) => {
                learn(learner, listings)?;
                if !paths_only {
                    learner.learn_builds(builds)?;
                }
            }
            Err(error) if failures + 1 == images.len() => return Err(error),
            Err(error) => {
                tracing::warn!("{}", printable(&format!("{error:#}")));
                failures += 1;
            }
        }
    }
    Ok(if failures == 0 { Outcome::Success } else { Outcome::Incomplete })
}

fn training_set(reference: &str, options: &ScanOptions) -> anyhow::Result<TrainingSet> {
    let image = options.image.open(reference)?;
    let training_set =
        scan::training_set(&image, options.cache.layers().as_ref(), &layer_progress(&image));
    let training_set = training_set.with_context(|| format!("could not read {reference}"))?;
    for release in &training_set.modified {
        tracing::warn!(
            "skipped {}, whose files differ from its own record",
            printable(&release.purl())
        );
    }
    ensure!(
        !(training_set.listings.is_empty() && training_set.builds.is_empty()),
        "{reference} has no package whose metadata says which files are its own"
    );
    Ok(training_set)
}
