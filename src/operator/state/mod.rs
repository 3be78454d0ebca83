//! What the tasks share beside the index. Nothing here knows the tasks, or the context that holds it.

mod hub_answers;
mod mirror_sets;
mod model;
mod results;

pub use hub_answers::{HubAnswers, is_fresh};
pub use mirror_sets::{MirrorSets, Sets};
pub use model::Models;
pub use results::Results;
