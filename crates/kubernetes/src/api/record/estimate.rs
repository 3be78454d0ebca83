//! An estimate of popularity, as a report gives it.

use layerprint_popularity as popularity;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::waste::{Saving, Waste};

/// How popular images like this one were on Docker Hub, and how little that says.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Popularity {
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

/// What an image's popularity is estimated from.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Features {
    /// The distribution and its release, such as `debian:12`. Absent if the image names none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub os: Option<String>,
    /// The number of layers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub layers: Option<u64>,
    /// The size of the layers as stored in the registry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub download_bytes: Option<u64>,
    /// The size of the layers when unpacked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub actual_bytes: Option<u64>,
    /// Which of 28 common programs, such as `curl` and `python`, were found.
    #[serde(default)]
    pub software: Vec<String>,
    /// The bytes in its layers that can go without changing what it runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waste: Option<Waste>,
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
#[expect(clippy::struct_field_names, reason = "the field is published")]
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

convert! {
    struct Popularity <= popularity::Report {}
    converted { features, context, pulls, stars }
    optional { saving }
}
convert! {
    struct Features <= popularity::Features { os, layers, download_bytes, actual_bytes, software }
    optional { waste }
}
convert! { struct Context <= popularity::Context { name, description, year, images } }
convert! {
    struct Estimate <= popularity::Estimate {
        estimate, low, high, popular, path, images, reliability, advice
    }
    converted { error }
    optional { recommendation }
}
convert! { struct Accuracy <= popularity::Accuracy { estimator, constant } }
convert! { struct Recommendation <= popularity::Recommendation { changes, estimate, gain, images } }
