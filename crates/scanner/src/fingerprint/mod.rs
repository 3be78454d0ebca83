//! Recognises packages by their files.
//!
//! A [`Model`] is a set of small submodels, usually one a package. A scan looks every file's
//! path token up in one routing table, and runs only the submodels whose important tokens turn
//! up, once for each folder that those tokens point to as an install root. A submodel proposes a
//! name; the package's catalog of learned files then confirms it and, if it can, the version.
//!
//! - `rules`: what each ecosystem contributes
//! - `model`: what is stored, and how it is routed and evaluated
//! - `recognize`: from proposals to packages in one image
//! - [`strings`]: the same for compiled and bundled code, by its string constants
//! - [`bounds`]: the range of versions that files prove, where they give no version
//! - `training_set`: what an intact image can teach a model

pub mod bounds;
pub mod listing;
pub mod model;
mod names;
pub mod recognize;
mod record;
mod rules;
pub mod strings;
pub mod token;
mod training_set;

pub use listing::{ListedFile, Listing, PackageKey, package_key};
pub use model::{
    ARTIFACT_TYPE, Error, MODEL_FILE, Model, ModelFile, ModelFolder, ModelLocation, Routing,
    Settings, Submodel,
};
pub use names::{Role, split_library};
pub use recognize::{Fit, Recognition, Routed};
pub use record::{builds_unlike_record, files_unlike_record, is_copy};
pub use rules::{Bytecode, DefaultRules, RecognitionRules, RootLikelihood, Rulebook};
pub use training_set::TrainingSet;
