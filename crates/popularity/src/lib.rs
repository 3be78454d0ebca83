//! An image's popularity, after Guidotti et al., "Helping Your Docker Images to Spread Based on
//! Explainable Models" (2018).
//!
//! A [`table`] of images gives a [`sample`], to which [`darter`] fits three [`cart`] trees. An
//! [`Estimator`] keeps them with their measured error, and turns an image's [`Features`] into a
//! [`Report`], whose advice comes from [`dim`]. Contents say little about popularity, so every
//! estimate comes with its interval and with the error of guessing one count for every image.

pub mod cart;
mod contexts;
pub mod darter;
pub mod dim;
mod estimator;
mod features;
pub mod hub;
pub mod matrix;
mod number;
mod report;
pub mod sample;
pub mod software;
pub mod stats;
pub mod table;
pub mod tree;
mod waste;
pub mod words;

pub use contexts::{Estimators, Kind};
pub use estimator::{Error as EstimatorError, Estimator};
pub use features::Features;
pub use report::{Accuracy, Context, Estimate, Recommendation, Report, Saving};
pub use waste::{Waste, WasteKind, WastedPlace};
