//! Trains one label's trees with LightGBM, and converts them to the form that is stored.

use std::str::FromStr;

use layerprint_scanner::fingerprint::model::{Forest, TreeNode};
use layerprint_scanner::fingerprint::token::Token;
use lightgbm3::{Booster, Dataset};
use serde_json::json;

use super::Error;

/// lightgbm3 builds datasets with LightGBM's defaults, which silently drop a feature unless it
/// splits the rows with this many on each side.
const MIN_ROWS_PER_LEAF: usize = 20;
/// Rows of a small class are repeated up to this number, so that its features are not dropped.
const MIN_CLASS_ROWS: usize = 3 * MIN_ROWS_PER_LEAF;

/// Token counts of installs that have a label, and of ones that do not.
#[derive(Debug, Default)]
pub struct Samples {
    pub tokens: Vec<Token>,
    pub positives: Vec<Vec<u16>>,
    pub negatives: Vec<Vec<u16>>,
    /// Whether a higher count of a token may never lower the label's score.
    pub monotone: bool,
}

impl Samples {
    pub fn are_separated_by(&self, forest: &Forest) -> bool {
        self.positives.iter().all(|row| forest.predicts(row))
            && !self.negatives.iter().any(|row| forest.predicts(row))
    }
}

/// The forest's features are positions in `samples.tokens`.
pub fn grow_forest(samples: &Samples, rounds: usize) -> Result<Forest, Error> {
    let Some(booster) = boost(samples, rounds)? else { return Ok(Forest::default()) };
    let mut forest = Forest::default();
    for tree in booster.save_string()?.split("\nTree=").skip(1) {
        forest.roots.push(forest.nodes.len());
        let tree = TextTree::parse(tree).ok_or(Error::UnreadableTrees)?;
        let root = if tree.features.is_empty() { !0 } else { 0 };
        tree.write(root, &mut forest.nodes).ok_or(Error::UnreadableTrees)?;
    }
    Ok(forest)
}

/// Returns `None` if no feature can split the rows, because LightGBM would complain of that on
/// standard output.
fn boost(samples: &Samples, rounds: usize) -> Result<Option<Booster>, Error> {
    let (rows, width) = (padded_rows(samples), samples.tokens.len());
    let splits = |feature: usize| {
        let present = rows.iter().filter(|(row, _)| row[feature] > 0).count();
        present.min(rows.len() - present) >= MIN_ROWS_PER_LEAF
    };
    if !(0..width).any(splits) {
        return Ok(None);
    }

    let matrix: Vec<_> =
        rows.iter().flat_map(|&(row, _)| row).map(|&count| f32::from(count)).collect();
    let labels: Vec<_> = rows.iter().map(|&(_, label)| label).collect();
    let dataset =
        Dataset::from_slice(&matrix, &labels, i32::try_from(width).unwrap_or(i32::MAX), true)?;
    let constraint = if samples.monotone { "1" } else { "0" };
    let parameters = json!({
        "objective": "binary",
        "num_iterations": rounds,
        "num_leaves": 4,
        "learning_rate": 0.8,
        "lambda_l2": 1.0,
        "min_data_in_leaf": 1,
        "boost_from_average": false,
        "monotone_constraints": vec![constraint; width].join(","),
        "metric": "none",
        "deterministic": true,
        "force_col_wise": true,
        "num_threads": 1,
        "verbosity": -1,
    });
    Ok(Some(Booster::train(dataset, &parameters)?))
}

/// Returns the labelled rows, repeated until no class and no token is too rare for LightGBM.
fn padded_rows(samples: &Samples) -> Vec<(&[u16], f32)> {
    let mut rows = Vec::new();
    for (class, label) in [(&samples.positives, 1.0), (&samples.negatives, 0.0)] {
        let count = class.len() * MIN_CLASS_ROWS.div_ceil(class.len().max(1));
        rows.extend(class.iter().cycle().take(count).map(|row| (row.as_slice(), label)));
    }
    for feature in 0..samples.tokens.len() {
        let holders: Vec<_> = rows
            .iter()
            .filter(|(row, _)| row[feature] > 0)
            .take(MIN_ROWS_PER_LEAF)
            .copied()
            .collect();
        rows.extend(holders.iter().cycle().take(MIN_ROWS_PER_LEAF - holders.len()));
    }
    rows
}

/// A tree of LightGBM's text format, in which a negative child is the complement of a leaf.
struct TextTree {
    features: Vec<u32>,
    thresholds: Vec<f64>,
    left: Vec<isize>,
    right: Vec<isize>,
    leaves: Vec<f32>,
}

impl TextTree {
    fn parse(text: &str) -> Option<Self> {
        fn field<T: FromStr>(text: &str, key: &str) -> Option<Vec<T>> {
            let values = text.lines().find_map(|line| line.strip_prefix(key))?;
            values.split_whitespace().map(|value| value.parse().ok()).collect()
        }
        Some(Self {
            features: field(text, "split_feature=")?,
            thresholds: field(text, "threshold=")?,
            left: field(text, "left_child=")?,
            right: field(text, "right_child=")?,
            leaves: field(text, "leaf_value=")?,
        })
    }

    fn write(&self, node: isize, nodes: &mut Vec<TreeNode>) -> Option<()> {
        let Ok(split) = usize::try_from(node) else {
            nodes.push(TreeNode::Leaf(*self.leaves.get((!node).unsigned_abs())?));
            return Some(());
        };
        let position = nodes.len();
        self.write(*self.left.get(split)?, nodes)?;
        let left_nodes = u16::try_from(nodes.len() - position).ok()?;
        #[expect(
            clippy::cast_possible_truncation,
            clippy::cast_sign_loss,
            reason = "between counts"
        )]
        let threshold = *self.thresholds.get(split)? as u16;
        nodes.insert(
            position,
            TreeNode::Split { feature: *self.features.get(split)?, threshold, left_nodes },
        );
        self.write(*self.right.get(split)?, nodes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn converted_trees_answer_as_lightgbm_does() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut row = || (0..6).map(|_| random.u16(0..4)).collect::<Vec<_>>();
        let rows: Vec<_> = (0..300).map(|_| row()).collect();
        let (positives, negatives) = rows.into_iter().partition(|row| row[0] + row[1] > row[2] + 2);
        let tokens = (0..6).map(|hash| Token { hash, depth: 1 }).collect();
        let samples = Samples { tokens, positives, negatives, monotone: false };

        let (booster, forest) =
            (boost(&samples, 20).unwrap().unwrap(), grow_forest(&samples, 20).unwrap());
        assert_eq!(forest.roots.len(), 20);
        for counts in (0..200).map(|_| row()) {
            let features: Vec<_> = counts.iter().map(|&count| f32::from(count)).collect();
            let expected = booster.raw_scores(&features, 6, true).unwrap()[0];
            assert!((f64::from(forest.log_odds(&counts)) - expected).abs() < 1e-4, "{counts:?}");
        }
    }
}
