//! Follows the administrator's model, in a folder or a registry, and keeps the last good one.

use std::io::ErrorKind;
use std::sync::{Arc, Mutex};

use super::scans::own_keyring;
use super::{Context, locked};
use crate::fingerprint::{self, MODEL_FILE, Model, ModelFile, ModelPlace};
use crate::image::credentials::Keyring;
use crate::image::{self, Pull};

pub struct Models(Mutex<State>);

struct State {
    current: Arc<Model>,
    /// Whether `current` is what the administrator wants, or was when it could last be read.
    is_settled: bool,
    is_healthy: bool,
    /// What tells the loaded model from the next without reading it.
    edition: Option<String>,
}

impl Models {
    pub fn new() -> Self {
        let current = Arc::new(Model::built_in());
        Self(Mutex::new(State { current, is_settled: false, is_healthy: true, edition: None }))
    }

    pub fn current(&self) -> Arc<Model> {
        Arc::clone(&locked(&self.0).current)
    }

    /// The id that reports must have, unless the right model has yet to be read.
    pub fn required_id(&self) -> Option<String> {
        let state = locked(&self.0);
        state.is_settled.then(|| state.current.id())
    }

    pub fn is_healthy(&self) -> bool {
        locked(&self.0).is_healthy
    }
}

/// Holds back all work, from the call until the first attempt to load is over.
pub fn follow(context: &Arc<Context>) -> impl Future<Output = ()> + use<> {
    let (context, gate) = (Arc::clone(context), ("model".to_owned(), None));
    context.change(|index| index.begin_listing(gate.clone()));
    async move {
        let Some(place) = &context.config.model else {
            locked(&context.models.0).is_settled = true;
            return context.change(|index| index.end_listing(&gate));
        };
        loop {
            match own_keyring(&context).await {
                Ok(keyring) => tokio::task::block_in_place(|| renew(&context, place, &keyring)),
                Err(error) => context.note_error("reading of the model's pull secrets", &error),
            }
            context.change(|index| index.end_listing(&gate));
            tokio::time::sleep(context.config.model_interval).await;
        }
    }
}

fn renew(context: &Context, place: &ModelPlace, keyring: &Keyring) {
    let (before, edition) =
        (context.models.required_id(), locked(&context.models.0).edition.clone());
    let newer = load_if_changed(context, place, keyring, edition.as_deref());
    let mut state = locked(&context.models.0);
    state.is_healthy = match newer {
        Ok(None) => true,
        Ok(Some((model, edition))) => {
            tracing::info!(%place, id = model.id(), "loaded the model");
            context.metrics.model_load("loaded");
            (state.current, state.edition) = (Arc::new(model), Some(edition));
            true
        }
        Err(error) if edition.is_none() && is_absent(&error) => {
            if !state.is_settled {
                tracing::warn!(%place, "there is no model yet, so the built-in one is used alone");
            }
            true
        }
        Err(error) => {
            tracing::warn!(%place, %error, "keeping the model in use");
            context.metrics.model_load("failed");
            false
        }
    };
    state.is_settled |= state.is_healthy;
    drop(state);
    if context.models.required_id() != before {
        context.change(|index| index.update_all(None, |_, entry| entry.forget_attempts()));
    }
}

/// The model and its edition, unless that is still `known`.
fn load_if_changed(
    context: &Context,
    place: &ModelPlace,
    keyring: &Keyring,
    known: Option<&str>,
) -> Result<Option<(Model, String)>, fingerprint::Error> {
    let (file, edition) = match place {
        ModelPlace::Folder(folder) => {
            let metadata = folder.join(MODEL_FILE).metadata();
            let edition = format!("{:?}", metadata.map(|file| (file.len(), file.modified().ok())));
            if known == Some(&edition) {
                return Ok(None);
            }
            (ModelFile::read(folder)?, edition)
        }
        ModelPlace::Registry(reference) => {
            let (registries, credentials) =
                (&context.config.registries, (keyring, &context.config.providers));
            let pull =
                Pull { cancel: Some(&context.stopping), ..Pull::new(reference, &credentials) };
            if known == Some(&registries.check(pull)?) {
                return Ok(None);
            }
            ModelFile::pull(registries, pull)?
        }
    };
    Ok(Some((Model::new([ModelFile::built_in(), file]), edition)))
}

fn is_absent(error: &fingerprint::Error) -> bool {
    match error {
        fingerprint::Error::Read { cause, .. } => cause.kind() == ErrorKind::NotFound,
        fingerprint::Error::Registry(error) => matches!(error, image::Error::NotFound(_)),
        _ => false,
    }
}
