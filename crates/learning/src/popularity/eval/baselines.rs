//! The models that DARTER is compared with, using scikit-learn's default settings on raw counts.

use layerprint_popularity::Features;
use layerprint_popularity::matrix::{Matrix, OsDetail};
use layerprint_popularity::sample::Sample;
use layerprint_popularity::stats::Spread;
use smartcore::algorithm::neighbour::KNNAlgorithmName;
use smartcore::error::Failed;
use smartcore::linalg::basic::matrix::DenseMatrix;
use smartcore::linear::lasso::{Lasso, LassoParameters};
use smartcore::linear::linear_regression::{LinearRegression, LinearRegressionParameters};
use smartcore::linear::ridge_regression::{RidgeRegression, RidgeRegressionParameters};
use smartcore::neighbors::knn_regressor::{KNNRegressor, KNNRegressorParameters};
use smartcore::tree::decision_tree_regressor::{
    DecisionTreeRegressor, DecisionTreeRegressorParameters,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Baseline {
    Tree,
    Neighbors,
    Linear,
    Lasso,
    Ridge,
}

impl Baseline {
    /// Estimates a count for each of `images`. The linear models fail with more columns than rows.
    pub fn estimate(self, train: &Sample<'_>, images: &[&Features]) -> Result<Vec<f64>, Failed> {
        let (x, unseen) = standardized(train, images)?;
        let y = &train.counts;
        let estimates = match self {
            Self::Tree => {
                let parameters = DecisionTreeRegressorParameters::default();
                DecisionTreeRegressor::fit(&x, y, parameters)?.predict(&unseen)
            }
            Self::Neighbors => {
                let parameters = KNNRegressorParameters::default().with_k(5);
                let parameters = parameters.with_algorithm(KNNAlgorithmName::LinearSearch);
                KNNRegressor::fit(&x, y, parameters)?.predict(&unseen)
            }
            Self::Linear => LinearRegression::fit(&x, y, LinearRegressionParameters::default())?
                .predict(&unseen),
            Self::Lasso => {
                // The solver fails on billions. Scaling the penalty too leaves the same problem.
                let scale = Spread::of(y.iter().copied()).deviation.max(1.0);
                let y: Vec<_> = y.iter().map(|count| count / scale).collect();
                let lasso = Lasso::fit(&x, &y, LassoParameters::default().with_alpha(1.0 / scale))?;
                Ok(lasso.predict(&unseen)?.into_iter().map(|it| it * scale).collect())
            }
            Self::Ridge => {
                RidgeRegression::fit(&x, y, RidgeRegressionParameters::default())?.predict(&unseen)
            }
        }?;
        // A negative count has no logarithm.
        Ok(estimates.into_iter().map(|estimate| estimate.max(0.0)).collect())
    }
}

/// Puts both sets of images on the training set's scale, so that sizes in bytes do not outweigh
/// every flag.
fn standardized(
    train: &Sample<'_>,
    images: &[&Features],
) -> Result<(DenseMatrix<f64>, DenseMatrix<f64>), Failed> {
    let Matrix { columns, .. } = Matrix::new(train.images.clone(), OsDetail::Release);
    if columns.is_empty() {
        return Err(Failed::fit("all images are alike"));
    }
    let spreads: Vec<_> =
        columns.iter().map(|it| Spread::of(it.values.iter().map(|&value| value as f64))).collect();
    let row = |image: &&Features| {
        let scaled = columns.iter().zip(&spreads);
        scaled.map(|(column, it)| (column.value(image) as f64 - it.mean) / it.deviation).collect()
    };
    let matrix = |images: &[&Features]| DenseMatrix::from_2d_vec(&images.iter().map(row).collect());
    Ok((matrix(&train.images)?, matrix(images)?))
}
