//! The path to an estimate, drawn as a tree.

use layerprint_popularity::darter::{Darter, is_popular};
use layerprint_popularity::tree::{Step, Tree};
use layerprint_popularity::{Features, words};

/// An image whose path is drawn, and its label.
type Mark<'a> = (&'a Features, &'a str);

/// The lines drawn so far. Branches that no marked image takes are left folded.
struct Drawing<'a> {
    darter: &'a Darter,
    unit: &'static str,
    lines: Vec<String>,
}

/// Which of DARTER's two levels of trees is being drawn.
#[derive(Clone, Copy)]
enum Stage {
    Classifier,
    Regressor,
}

pub fn draw(darter: &Darter, unit: &'static str, marks: &[Mark<'_>]) -> Vec<String> {
    let mut drawing = Drawing { darter, unit, lines: Vec::new() };
    drawing.node("  all images", "  ", &darter.classifier, Stage::Classifier, marks, &[]);
    drawing.lines
}

impl Drawing<'_> {
    /// `known` holds the steps above, so that no question is drawn twice.
    fn node(
        &mut self,
        head: &str,
        indent: &str,
        tree: &Tree,
        stage: Stage,
        marks: &[Mark<'_>],
        known: &[Step<'_>],
    ) {
        match (tree, stage) {
            (Tree::Leaf(class), Stage::Classifier) => {
                let head =
                    format!("{head} [{}]", if is_popular(*class) { "popular" } else { "uncommon" });
                self.node(
                    &head,
                    indent,
                    self.darter.regressor(*class),
                    Stage::Regressor,
                    marks,
                    known,
                );
            }
            (Tree::Leaf(leaf), Stage::Regressor) => {
                let count = words::count(leaf.value);
                let pointer =
                    marks.first().map(|(_, name)| format!("   ◀ {name}")).unwrap_or_default();
                self.lines.push(format!(
                    "{head}: {count} {} ({} images){pointer}",
                    self.unit, leaf.images
                ));
            }
            (Tree::Split { question, yes, no }, _) => {
                if let Some(step) = known.iter().find(|step| step.question == question) {
                    return self.node(
                        head,
                        indent,
                        if step.answer { yes } else { no },
                        stage,
                        marks,
                        known,
                    );
                }
                let Some((first, _)) = marks.first() else {
                    return self.lines.push(format!("{head}: ..."));
                };
                self.lines.push(head.to_owned());
                for (answer, branch, corner, edge) in
                    [(true, yes, "├─", "│ "), (false, no, "└─", "  ")]
                {
                    let step = Step { question, answer };
                    let marks: Vec<_> =
                        marks.iter().copied().filter(|(it, _)| step.fits(it)).collect();
                    let head = format!("{indent}{corner} {}", step.describe(first));
                    self.node(
                        &head,
                        &format!("{indent}{edge} "),
                        branch,
                        stage,
                        &marks,
                        &[known, &[step]].concat(),
                    );
                }
            }
        }
    }
}
