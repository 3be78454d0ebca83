//! The popularity report on one image.
//!
//! Comments on the types that derive `JsonSchema` are what `kubectl explain` prints.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Features;

/// How popular images like this one were on Docker Hub, and how little that says.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// What the estimates are made from.
    pub features: Features,
    /// The images that this one is compared with.
    pub context: Context,
    /// The estimated number of pulls.
    pub pulls: Estimate,
    /// The estimated number of stars.
    pub stars: Estimate,
    /// What removing the waste would do. Absent if the waste is not known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub saving: Option<Saving>,
}

/// The image without its waste.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Saving {
    /// The waste for people, such as `48 MB (31%)`.
    pub size: String,
    /// The estimated number of pulls without it, which may be no higher.
    pub pulls: u64,
    /// The estimated number of stars without it.
    pub stars: u64,
}

/// The images that an estimator learned from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Context {
    /// `official` or `community` for a built-in estimator, else the name that it was trained with.
    pub name: String,
    /// What kind of images they are.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The year in which their pulls and stars were counted. Absent if it is not known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub year: Option<u32>,
    /// How many they are.
    pub images: u32,
}

/// An estimate of pulls or of stars.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Estimate {
    /// The typical count of similar images in the context. It is no measurement of this image.
    pub estimate: u64,
    /// The lower end of an interval that held 80% of the real counts in cross-validation.
    pub low: u64,
    /// The upper end of that interval.
    pub high: u64,
    /// Whether the decision tree classes the image with the context's popular ones.
    pub popular: bool,
    /// The facts about the image that led to the estimate, from the first decision to the last.
    pub path: Vec<String>,
    /// The number of the context's images behind the estimate.
    pub images: u32,
    /// How well the estimator does on images that it has not seen.
    pub error: Accuracy,
    /// That error in words.
    pub reliability: String,
    /// The fewest changes that raise the estimate. Absent if nothing is worth changing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recommendation: Option<Recommendation>,
    /// The recommendation in one line, or "nothing worth changing". It is marked as unproven
    /// where the estimator does no better than a constant.
    pub advice: String,
}

/// Mean squared logarithmic errors in cross-validation. Lower is better.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Accuracy {
    /// The estimator's error.
    pub estimator: f64,
    /// The error of giving every image the same, best count.
    pub constant: f64,
}

/// Changes that would put the image among more popular ones. That is a correlation, not a cause.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Recommendation {
    /// What to do. The gain needs all of them.
    pub changes: Vec<String>,
    /// The estimate for the changed image.
    pub estimate: u64,
    /// How much higher that is than the present estimate.
    pub gain: u64,
    /// The number of the context's images behind the new estimate.
    pub images: u32,
}

impl Accuracy {
    /// Smaller differences are noise from the choice of folds.
    const NOISE: f64 = 0.02;

    pub fn beats_constant(self) -> bool {
        self.saved() >= Self::NOISE
    }

    fn saved(self) -> f64 {
        1.0 - self.estimator / self.constant
    }

    pub fn verdict(self) -> String {
        let saved = self.saved();
        let constant = "giving every image the same count";
        if self.beats_constant() {
            format!("{:.0}% less error than {constant}", 100.0 * saved)
        } else if saved <= -Self::NOISE {
            format!("worse than {constant}")
        } else {
            format!("no better than {constant}")
        }
    }
}
