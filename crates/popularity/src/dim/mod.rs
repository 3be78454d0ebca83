//! DIM (Guidotti et al., 2018, Algorithm 2): the fewest changes that reach a better leaf.
//!
//! The authors' version edits whichever features a path asks about, and so can describe an image
//! that cannot exist. Here a path is only reached through [`Change`]s that someone could make.
//! Each question concerns one of the base, the size, the layers and the programs, so those four
//! are solved apart and the sum of their changes is still the least.

mod change;
mod constraints;
mod programs;

use std::cmp::Reverse;

pub use change::Change;
pub use constraints::Constraints;

use super::Features;
use super::darter::{Darter, Path};
use super::sample::Target;
use super::tree::{Measure, Question, Step};
use super::words::whole;

/// An estimate must rise by this factor to be worth advice. Its own error is far larger.
const MIN_GAIN: f64 = 1.1;

/// Changes that raise an image's estimate, and their result.
#[derive(Debug, Clone)]
pub struct Plan<'a> {
    pub changes: Vec<Change>,
    /// The image with the changes made.
    pub image: Features,
    /// The path that the changed image takes through the trees.
    pub path: Path<'a>,
}

/// Finds the fewest changes that raise the estimate. Among equally few, it prefers the path that
/// shares most with the present one, and then the highest estimate.
pub fn improve<'a>(
    darter: &'a Darter,
    image: &Features,
    constraints: &Constraints,
    target: Target,
) -> Option<Plan<'a>> {
    let present = darter.path(image);
    let goal = constraints.goal(target);
    let better = darter.paths().filter(|it| is_better(it.leaf.value, present.leaf.value, goal));
    let plans = better.filter_map(|path| {
        let changes = changes_for(&path.steps, image, constraints)?;
        let image = changes.iter().fold(image.clone(), |image, change| change.apply(image));
        Some(Plan { changes, image, path })
    });
    plans.min_by_key(|Plan { changes, path, .. }| {
        let shared = path.steps.iter().filter(|step| present.steps.contains(step)).count();
        (changes.len(), Reverse(shared), Reverse(whole(path.leaf.value)))
    })
}

fn is_better(estimate: f64, present: f64, goal: Option<u64>) -> bool {
    match goal {
        Some(goal) => whole(present) < goal && whole(estimate) >= goal,
        None => whole(estimate) > whole(present) && estimate >= MIN_GAIN * present,
    }
}

/// Returns the fewest allowed changes after which `image` takes all of `steps`.
fn changes_for(steps: &[Step<'_>], image: &Features, allowed: &Constraints) -> Option<Vec<Change>> {
    let (mut base, mut size, mut layers, mut software) = (vec![], vec![], vec![], vec![]);
    for &step in steps {
        match step.question {
            Question::Family(_) | Question::Release(_) => &mut base,
            Question::Has(_) | Question::AtMost { measure: Measure::Programs, .. } => &mut software,
            Question::AtMost { measure: Measure::Layers, .. } => &mut layers,
            Question::AtMost { .. } => &mut size,
        }
        .push(step);
    }
    let takes = |steps: &[Step<'_>], image: &Features| steps.iter().all(|step| step.fits(image));
    let mut changes = programs::changes(&software, image, allowed)?;
    let mut change_until = |is_met: &dyn Fn(&Features) -> bool, options: Vec<Change>| {
        if !is_met(image) {
            changes.push(options.into_iter().find(|it| is_met(&it.apply(image.clone())))?);
        }
        Some(())
    };
    change_until(&|it| takes(&base, it), allowed.rebases(image))?;
    change_until(&|it| takes(&layers, it), merges(&layers, image))?;
    change_until(&|it| takes(&size, it) && allowed.admits_size(it), allowed.cuts(image))?;
    Some(changes)
}

/// Layers are only ever merged, since adding one just to satisfy a tree would be useless.
fn merges(steps: &[Step<'_>], image: &Features) -> Vec<Change> {
    let merge = |step: &Step<'_>| match (step.question, image.layers) {
        (&Question::AtMost { limit: to, .. }, Some(from)) if (1..from).contains(&to) => {
            Some(Change::Merge { from, to })
        }
        _ => None,
    };
    steps.iter().filter_map(merge).collect()
}
