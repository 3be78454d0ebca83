//! Classification and regression trees (CART, Breiman et al., 1984), with scikit-learn's
//! conventions for thresholds and leaf sizes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::matrix::{Column, Matrix};
use super::stats::percentile;
use super::tree::{Leaf, Tree};
use super::words::whole;

/// The cost that a split minimises.
#[derive(Debug, Clone, Copy)]
pub enum Criterion {
    /// Targets are 0 or 1. A 1 weighs `weight`, and a 0 weighs `1 - weight`.
    Gini { weight: f64 },
    /// Leaves hold the mean.
    Squared,
    /// Targets are counts, and leaves hold the median.
    Absolute,
}

/// The training data and the settings for fitting a tree.
pub struct Cart<'a> {
    pub matrix: &'a Matrix<'a>,
    /// There is one target for each image of the matrix.
    pub targets: &'a [f64],
    pub criterion: Criterion,
    pub depth: usize,
    pub min_leaf: usize,
}

/// A column, and one node's rows sorted by it. Rows are sorted once and then only partitioned.
type SortedColumn<'a> = (&'a Column, Vec<usize>);

struct Split<'a> {
    column: &'a Column,
    limit: u64,
    cost: f64,
}

impl<'a> Cart<'a> {
    /// Fits a tree to `rows`, of which there is at least one.
    pub fn fit(&self, rows: &[usize]) -> Tree {
        let mut chosen = vec![false; self.targets.len()];
        for &row in rows {
            chosen[row] = true;
        }
        let sorted = |column: &'a Column| {
            (column, column.order.iter().copied().filter(|&row| chosen[row]).collect())
        };
        self.grow(rows, self.matrix.columns.iter().map(sorted).collect(), self.depth)
    }

    fn grow(&self, rows: &[usize], mut columns: Vec<SortedColumn<'a>>, depth: usize) -> Tree {
        let is_pure = rows.iter().all(|&row| self.targets[row].eq(&self.targets[rows[0]]));
        if depth == 0 || is_pure || rows.len() < 2 * self.min_leaf {
            return Tree::Leaf(self.leaf(rows));
        }
        // A column that cannot fill two leaves here cannot do so further down either.
        let (low, high) = (self.min_leaf - 1, rows.len() - self.min_leaf);
        columns.retain(|(column, order)| column.values[order[low]] < column.values[order[high]]);
        let splits = columns.iter().filter_map(|(column, order)| self.best_split(column, order));
        let Some(Split { column, limit, .. }) = splits.min_by(|a, b| a.cost.total_cmp(&b.cost))
        else {
            return Tree::Leaf(self.leaf(rows));
        };
        let branch = |answer: bool| {
            let keep = |rows: &[usize]| -> Vec<_> {
                rows.iter()
                    .copied()
                    .filter(|&row| (column.values[row] <= limit) == answer)
                    .collect()
            };
            let columns =
                columns.iter().filter(|_| depth > 1).map(|(it, order)| (*it, keep(order)));
            Box::new(self.grow(&keep(rows), columns.collect(), depth - 1))
        };
        Tree::Split { question: column.question(limit), yes: branch(true), no: branch(false) }
    }

    fn best_split(&self, column: &'a Column, order: &[usize]) -> Option<Split<'a>> {
        let below = self.running_costs(order.iter());
        let above = self.running_costs(order.iter().rev());
        let splits = (self.min_leaf..=order.len() - self.min_leaf).filter_map(|left| {
            let (last, next) = (column.values[order[left - 1]], column.values[order[left]]);
            let cost = below[left - 1] + above[order.len() - left - 1];
            (last < next).then(|| Split { column, limit: last.midpoint(next), cost })
        });
        splits.min_by(|a, b| a.cost.total_cmp(&b.cost))
    }

    /// Returns the cost of a leaf that holds the first row, the first two rows, and so on.
    fn running_costs<'r>(&self, rows: impl Iterator<Item = &'r usize>) -> Vec<f64> {
        let targets = rows.map(|&row| self.targets[row]);
        if let Criterion::Absolute = self.criterion {
            let mut running = RunningMedian::default();
            return targets.map(|target| running.add(whole(target))).collect();
        }
        // For two classes, Gini impurity is twice the variance of the labels.
        let (mut weights, mut sum, mut squares) = (0.0, 0.0, 0.0);
        let cost = |target: f64| {
            let weight = self.weight(target);
            weights += weight;
            sum += weight * target;
            squares += weight * target * target;
            squares - sum * sum / weights
        };
        targets.map(cost).collect()
    }

    fn weight(&self, target: f64) -> f64 {
        match self.criterion {
            Criterion::Gini { weight } if target > 0.0 => weight,
            Criterion::Gini { weight } => 1.0 - weight,
            Criterion::Squared | Criterion::Absolute => 1.0,
        }
    }

    fn leaf(&self, rows: &[usize]) -> Leaf {
        let targets = || rows.iter().map(|&row| self.targets[row]);
        let value = if let Criterion::Absolute = self.criterion {
            percentile(targets(), 50)
        } else {
            let weights: f64 = targets().map(|target| self.weight(target)).sum();
            targets().map(|target| self.weight(target) * target).sum::<f64>() / weights
        };
        Leaf { value, images: rows.len().try_into().unwrap_or(u32::MAX) }
    }
}

/// A growing set of counts, split at its median. With an odd number, the lower half has one more.
#[derive(Default)]
struct RunningMedian {
    lower: BinaryHeap<u64>,
    upper: BinaryHeap<Reverse<u64>>,
    /// The upper half's sum less the lower's.
    difference: f64,
}

impl RunningMedian {
    /// Adds `count`, and returns the sum of all distances from the median.
    fn add(&mut self, count: u64) -> f64 {
        let mut moved = count;
        if self.lower.len() > self.upper.len() {
            if let Some(mut top) = self.lower.peek_mut().filter(|top| **top > count) {
                moved = std::mem::replace(&mut top, count);
            }
            self.upper.push(Reverse(moved));
            self.difference += 2.0 * moved as f64 - count as f64;
            self.difference
        } else {
            if let Some(mut top) = self.upper.peek_mut().filter(|top| top.0 < count) {
                moved = std::mem::replace(&mut top.0, count);
            }
            self.lower.push(moved);
            self.difference += count as f64 - 2.0 * moved as f64;
            self.difference + self.lower.peek().map_or(0.0, |&median| median as f64)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default()
        })]
        #[test]
        fn the_running_cost_is_the_distance_from_the_median(
            counts in proptest::collection::vec(0..50u64, 1..30),
        ) {
            let mut running = RunningMedian::default();
            let cost = counts.iter().map(|&count| running.add(count)).fold(0.0, |_, cost| cost);
            let median = percentile(counts.iter().map(|&count| count as f64), 50);
            let expected: f64 = counts.iter().map(|&count| (count as f64 - median).abs()).sum();
            assert!((cost - expected).abs() < 1e-9);
        }
    }
}
