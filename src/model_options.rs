//! The flags that choose a model.

use anyhow::Context;
use layerprint_scanner::fingerprint::{ModelFile, ModelLocation};

use super::image_options::{RegistryOptions, as_user};

#[derive(clap::Args)]
pub struct ModelOptions {
    /// Use this model too, beside the built-in one: a folder or a registry reference
    #[arg(long, value_name = "DIR|REF", env = "LAYERPRINT_MODEL")]
    model: Option<ModelLocation>,
    /// Use only the model that --model names
    #[arg(long, requires = "model")]
    no_built_in_model: bool,
}

impl ModelOptions {
    pub fn is_exclusive(&self) -> bool {
        self.no_built_in_model
    }

    pub fn files(&self, registry: &RegistryOptions) -> anyhow::Result<Vec<ModelFile>> {
        let own = self.model.as_ref().map(|place| read_model(place, registry)).transpose()?;
        let built_in = (!self.no_built_in_model).then(ModelFile::built_in);
        Ok(built_in.into_iter().chain(own).collect())
    }
}

pub fn read_model(place: &ModelLocation, registry: &RegistryOptions) -> anyhow::Result<ModelFile> {
    match place {
        ModelLocation::Folder(folder) => Ok(ModelFile::read(folder)?),
        ModelLocation::Registry(reference) => {
            let pulled = ModelFile::pull(&registry.registries()?, as_user(reference));
            Ok(pulled.with_context(|| format!("could not pull the model {reference}"))?.0)
        }
    }
}
