//! Finds the fewest programs to add and remove, leaving no program without its runtime.

use super::{Change, Constraints};
use crate::Features;
use crate::software::prerequisite;
use crate::tree::{Question, Step};

/// Adds and removes programs in a copy of an image's features, and records each change.
struct ProgramEditor<'a> {
    steps: &'a [Step<'a>],
    allowed: &'a Constraints,
    image: Features,
    changes: Vec<Change>,
}

/// Each of `steps` must ask whether a program is present, or how many programs there are.
pub fn changes(steps: &[Step<'_>], image: &Features, allowed: &Constraints) -> Option<Vec<Change>> {
    let mut editor = ProgramEditor { steps, allowed, image: image.clone(), changes: Vec::new() };
    for step in steps {
        match (step.question, step.answer) {
            (Question::Has(program), true) => editor.add(program)?,
            (Question::Has(program), false) => editor.remove(program)?,
            _ => {}
        }
    }
    // Only questions about the number are left, and each further change moves it by one.
    for step in steps {
        while !step.fits(&editor.image) {
            if step.answer { editor.remove_any()? } else { editor.add_any()? }
        }
    }
    steps.iter().all(|step| step.fits(&editor.image)).then_some(editor.changes)
}

impl ProgramEditor<'_> {
    fn add(&mut self, program: &str) -> Option<()> {
        if !self.image.has(program) {
            self.may_add(program).then_some(())?;
            prerequisite(program).map_or(Some(()), |needed| self.add(needed))?;
            self.make(Change::Add(program.to_owned()));
        }
        Some(())
    }

    fn remove(&mut self, program: &str) -> Option<()> {
        if self.image.has(program) {
            self.may_remove(program).then_some(())?;
            for dependent in self.dependents(program) {
                self.remove(&dependent)?;
            }
            self.make(Change::Remove(program.to_owned()));
        }
        Some(())
    }

    fn add_any(&mut self) -> Option<()> {
        let can_run = |program: &str| prerequisite(program).is_none_or(|it| self.image.has(it));
        let is_free = |it: &&String| !self.image.has(it) && self.may_add(it) && can_run(it);
        self.add(self.allowed.may_add.iter().find(is_free)?)
    }

    fn remove_any(&mut self) -> Option<()> {
        let is_free = |it: &&String| self.may_remove(it) && self.dependents(it).is_empty();
        self.remove(&self.image.software.iter().find(is_free)?.clone())
    }

    fn may_add(&self, program: &str) -> bool {
        self.allowed.may_add.iter().any(|name| name == program) && !self.demands(program, false)
    }

    fn may_remove(&self, program: &str) -> bool {
        self.allowed.allows_removing(program) && !self.demands(program, true)
    }

    fn demands(&self, program: &str, present: bool) -> bool {
        let asks =
            |step: &Step<'_>| matches!(step.question, Question::Has(name) if name == program);
        self.steps.iter().any(|step| asks(step) && step.answer == present)
    }

    fn dependents(&self, program: &str) -> Vec<String> {
        let software = self.image.software.iter();
        software.filter(|name| prerequisite(name) == Some(program)).cloned().collect()
    }

    fn make(&mut self, change: Change) {
        self.image = change.apply(std::mem::take(&mut self.image));
        self.changes.push(change);
    }
}
