//! The state that tasks share beside the index. Nothing here knows the tasks or their context.

mod crashes;
mod downloads;
mod exceptions;
mod hub_answers;
mod mirror_sets;
mod model;
mod results;

pub use crashes::{Admission, CRASH_PAUSE, Crashes, MAX_CRASHES};
pub use downloads::Downloads;
pub use exceptions::Exceptions;
pub use hub_answers::{HubAnswers, is_fresh};
pub use mirror_sets::{MirrorSet, MirrorSets, Sets};
pub use model::Models;
pub use results::Results;
