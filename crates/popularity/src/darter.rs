//! DARTER (Guidotti et al., 2018, Algorithm 1).
//!
//! A decision tree classes an image as popular or uncommon, and that class's regression tree
//! estimates its count.

use serde::{Deserialize, Serialize};

use super::Features;
use super::cart::{Cart, Criterion};
use super::matrix::{Matrix, OsDetail};
use super::stats::mean;
use super::tree::{Leaf, Step, Tree};

/// A class with no more rows than this shares one tree with the other, as in the authors' code.
const MAX_ROWS_WITHOUT_TREE: usize = 3;

/// The variant of DARTER to fit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Form {
    /// Small trees are fitted on a log scale and shrunk towards the mean.
    Regularized,
    /// Trees are fitted to raw counts, with medians at the leaves, as in the paper.
    Published,
}

impl Form {
    pub fn os_detail(self) -> OsDetail {
        match self {
            Self::Regularized => OsDetail::Family,
            Self::Published => OsDetail::Release,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    pub form: Form,
    pub depth: usize,
    pub min_leaf: usize,
    /// Missing a popular image costs this, and missing an uncommon one costs 1 minus this.
    pub popular_weight: f64,
    /// The share that a leaf keeps of its distance from the mean, on the log scale.
    pub trust: f64,
}

/// A fitted model: the classifier, and a regression tree for each of its two classes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Darter {
    pub settings: Settings,
    /// The count from which a training image was labelled popular.
    pub threshold: f64,
    /// Leaves hold 1 for popular and 0 for uncommon.
    pub classifier: Tree,
    /// Leaves hold counts, here and in `uncommon`.
    pub popular: Tree,
    pub uncommon: Tree,
}

/// A path through the classifier and then one regression tree.
#[derive(Debug, Clone)]
pub struct Path<'a> {
    pub steps: Vec<Step<'a>>,
    pub popular: bool,
    pub leaf: Leaf,
}

impl Darter {
    /// `counts` has one for each image of `matrix`, and `rows` says which to learn from.
    pub fn fit(matrix: &Matrix<'_>, counts: &[f64], rows: &[usize], settings: Settings) -> Self {
        let Settings { form, depth, min_leaf, popular_weight: weight, trust } = settings;
        let logs: Vec<_> = counts.iter().map(|count| count.ln_1p()).collect();
        let (targets, criterion) = match form {
            Form::Regularized => (logs.as_slice(), Criterion::Squared),
            Form::Published => (counts, Criterion::Absolute),
        };
        let regression = Cart { matrix, targets, criterion, depth, min_leaf };

        // Where most images have no star the knee is at zero, which would make all of them popular.
        let least = rows.iter().map(|&row| counts[row]).fold(f64::INFINITY, f64::min);
        let threshold = counts[knee(targets, rows)].max(least + 1.0);
        let labels: Vec<_> = counts.iter().map(|&count| f64::from(count >= threshold)).collect();
        let decision =
            Cart { targets: &labels, criterion: Criterion::Gini { weight }, ..regression };
        let classifier = decision.fit(rows).map(&|share| f64::from(share > 0.5));

        let center = mean(rows.iter().map(|&row| logs[row]));
        let regress = |rows: &[usize]| match form {
            Form::Published => regression.fit(rows),
            Form::Regularized => {
                regression.fit(rows).map(&|log| (center + trust * (log - center)).exp_m1())
            }
        };
        let (popular, uncommon): (Vec<_>, Vec<_>) =
            rows.iter().partition(|&&row| is_popular(classifier.leaf(matrix.images[row])));
        let (popular, uncommon) = if popular.len().min(uncommon.len()) <= MAX_ROWS_WITHOUT_TREE {
            let shared = regress(rows);
            (shared.clone(), shared)
        } else {
            (regress(&popular), regress(&uncommon))
        };
        Self { settings, threshold, classifier, popular, uncommon }
    }

    pub fn estimate(&self, image: &Features) -> f64 {
        self.regressor(self.classifier.leaf(image)).leaf(image).value
    }

    pub fn path(&self, image: &Features) -> Path<'_> {
        let mut steps = Vec::new();
        let class = self.classifier.descend(image, |step| steps.push(step));
        let leaf = self.regressor(class).descend(image, |step| steps.push(step));
        Path { steps, popular: is_popular(class), leaf }
    }

    /// Returns every pair of a class leaf and a regression leaf, even those that no image can
    /// reach.
    pub fn paths(&self) -> impl Iterator<Item = Path<'_>> {
        self.classifier.paths().into_iter().flat_map(|(first, class)| {
            self.regressor(class).paths().into_iter().map(move |(second, leaf)| Path {
                steps: [first.as_slice(), &second].concat(),
                popular: is_popular(class),
                leaf,
            })
        })
    }

    /// Returns the regression tree that follows a leaf of the classifier.
    pub fn regressor(&self, class: Leaf) -> &Tree {
        if is_popular(class) { &self.popular } else { &self.uncommon }
    }
}

pub fn is_popular(class: Leaf) -> bool {
    class.value > 0.5
}

/// Returns the row whose value lies farthest from the chord of the sorted values.
fn knee(values: &[f64], rows: &[usize]) -> usize {
    let mut sorted = rows.to_vec();
    sorted.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    let last = sorted.len() - 1;
    let (low, high) = (values[sorted[0]], values[sorted[last]]);
    let slope = (high - low) / last.max(1) as f64;
    let distance = |rank: usize| (low + slope * rank as f64 - values[sorted[rank]]).abs();
    sorted[(0..=last).max_by(|&a, &b| distance(a).total_cmp(&distance(b))).unwrap_or(last)]
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_knee_is_where_the_long_tail_starts() {
        let counts = [900.0, 1.0, 3.0, 20.0, 2.0, 400.0, 4.0];
        assert_eq!(super::knee(&counts, &[0, 1, 2, 3, 4, 5, 6]), 3);
    }
}
