//! Boosted trees, as LightGBM trained them.
//!
//! They are evaluated here and not by LightGBM, whose boosters take half a millisecond each to
//! load, cannot be shared between threads, and come from a parser that trusts its input.

use serde::{Deserialize, Serialize};

use crate::fingerprint::token::Token;

/// A token-frequency encoder, and a forest for each label that reads its output.
#[derive(Debug, Default)]
pub struct Classifier {
    /// These are the features. Only tokens of non-zero importance are kept.
    pub tokens: Vec<Token>,
    pub forests: Vec<Forest>,
}

/// The decision trees for one label, stored one after another, each in preorder.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Forest {
    pub roots: Vec<usize>,
    pub nodes: Vec<TreeNode>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub enum TreeNode {
    /// A count above `threshold` skips the `left_nodes` that follow.
    Split {
        feature: u32,
        threshold: u16,
        left_nodes: u16,
    },
    Leaf(f32),
}

impl Forest {
    /// Builds a forest that predicts its label if any of `features` is present.
    pub fn any_of(features: impl IntoIterator<Item = u32>) -> Self {
        let stump = |feature| {
            [
                TreeNode::Split { feature, threshold: 0, left_nodes: 1 },
                TreeNode::Leaf(0.0),
                TreeNode::Leaf(1.0),
            ]
        };
        let nodes: Vec<_> = features.into_iter().flat_map(stump).collect();
        Self { roots: (0..nodes.len()).step_by(3).collect(), nodes }
    }

    pub fn predicts(&self, counts: &[u16]) -> bool {
        self.log_odds(counts) > 0.0
    }

    pub fn log_odds(&self, counts: &[u16]) -> f32 {
        self.roots.iter().filter_map(|&root| self.leaf(root, counts)).sum()
    }

    /// Every step goes forward, so even a forged tree ends.
    fn leaf(&self, mut position: usize, counts: &[u16]) -> Option<f32> {
        loop {
            match *self.nodes.get(position)? {
                TreeNode::Leaf(value) => return Some(value),
                TreeNode::Split { feature, threshold, left_nodes } => {
                    let goes_right = *counts.get(feature as usize)? > threshold;
                    position += 1 + usize::from(goes_right) * usize::from(left_nodes);
                }
            }
        }
    }
}

impl Classifier {
    /// Adds the forest for the next label. Tokens that `forest` never reads have no importance and
    /// are left out, so that they never cause the submodel to run.
    pub fn push(&mut self, mut forest: Forest, tokens: &[Token]) {
        for node in &mut forest.nodes {
            if let TreeNode::Split { feature, .. } = node {
                let token = tokens[*feature as usize];
                if !self.tokens.contains(&token) {
                    self.tokens.push(token);
                }
                *feature = (0..)
                    .zip(&self.tokens)
                    .find(|(_, known)| **known == token)
                    .map_or(0, |(at, _)| at);
            }
        }
        self.forests.push(forest);
    }
}
