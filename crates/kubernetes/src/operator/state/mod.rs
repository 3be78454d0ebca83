//! What the tasks share beside the index. Nothing here knows the tasks, or the context that holds it.

mod crashes;
mod downloads;
mod exceptions;
mod hub_answers;
mod mirror_sets;
mod model;
mod results;

pub use crashes::{Admission, CRASH_PAUSE, CRASHES_ALLOWED, Crashes};
pub use downloads::Downloads;
pub use exceptions::Exceptions;
pub use hub_answers::{HubAnswers, is_fresh};
pub use mirror_sets::{MirrorSet, MirrorSets, Sets};
pub use model::Models;
pub use results::Results;
