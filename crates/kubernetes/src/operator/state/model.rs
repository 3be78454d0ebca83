//! The model in use.

use std::sync::Arc;

use layerprint_scanner::fingerprint::Model;
use parking_lot::Mutex;

pub struct Models(pub Mutex<State>);

pub struct State {
    pub current: Arc<Model>,
    /// Whether `current` is what the administrator wants, or was when it could last be read.
    pub is_as_configured: bool,
    pub is_healthy: bool,
    /// What tells the loaded model from the next without reading it.
    pub edition: Option<String>,
}

impl Models {
    pub fn new() -> Self {
        let current = Arc::new(Model::built_in());
        Self(Mutex::new(State {
            current,
            is_as_configured: false,
            is_healthy: true,
            edition: None,
        }))
    }

    pub fn current(&self) -> Arc<Model> {
        Arc::clone(&self.0.lock().current)
    }

    /// The id that reports must have, unless the right model has yet to be read.
    pub fn required_id(&self) -> Option<String> {
        let state = self.0.lock();
        state.is_as_configured.then(|| state.current.id())
    }

    pub fn is_healthy(&self) -> bool {
        self.0.lock().is_healthy
    }
}
