//! The text output of `popularity estimate` and `popularity improve`.

use std::io::{self, Write};

use layerprint_popularity::dim::{self, Constraints};
use layerprint_popularity::sample::Target;
use layerprint_popularity::{Context, Estimate, Estimator, Features, Report, WastedPlace, words};
use layerprint_scanner::text::printable;

use super::tree;

/// How much is printed about each estimate.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum View {
    Estimate,
    /// The recommendation and its path through the trees are printed too.
    Improve,
}

pub fn write(
    out: &mut dyn Write,
    name: &str,
    image: &Features,
    estimator: &Estimator,
    constraints: &Constraints,
    view: View,
) -> io::Result<()> {
    let report = estimator.report(image, constraints);
    let mut lines = vec![format!("Image:     {name}")];
    lines.extend(features(image));
    lines.extend(waste(&report));
    lines.push(format!("Context:   {}", context(&report.context)));
    for (target, estimate) in Target::ALL.into_iter().zip([&report.pulls, &report.stars]) {
        let darter = &estimator.fitted(target).darter;
        let label = if target == Target::Pulls { "Pulls:" } else { "Stars:" };
        let (count, range) = (words::count(estimate.estimate as f64), range(estimate));
        lines.push(String::new());
        lines.push(format!("{label:<11}about {count} (80% range: {range})"));
        lines.push(format!(
            "Accuracy:  {} (MSLE {:.2} against {:.2})",
            estimate.reliability, estimate.error.estimator, estimate.error.constant
        ));
        let mut marks = vec![(image, "this image")];
        let plan =
            dim::improve(darter, image, constraints, target).filter(|_| view == View::Improve);
        marks.extend(plan.as_ref().map(|plan| (&plan.image, "after the changes")));
        if view == View::Improve {
            lines.extend(advice(estimate));
        }
        lines.extend(tree::draw(darter, target.name(), &marks));
    }
    lines.push(String::new());
    lines.push("Estimates describe similar images of the past. Contents say little about".into());
    lines.push("popularity, and a change that goes with more pulls need not cause them.".into());
    lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line)))
}

pub fn range(estimate: &Estimate) -> String {
    let [low, high] = [estimate.low, estimate.high].map(|count| words::count(count as f64));
    format!("{low} to {high}")
}

fn features(image: &Features) -> [String; 3] {
    let size = |bytes: Option<u64>| bytes.map_or_else(|| "unknown".to_owned(), words::size);
    let layers = image.layers.map_or_else(|| "unknown".to_owned(), |layers| layers.to_string());
    let [download, unpacked] = [image.download_bytes, image.actual_bytes].map(size);
    let programs = image.software.join(", ");
    [
        format!("OS:        {}", image.os.as_deref().unwrap_or("none found")),
        format!("Size:      {download} to download, {unpacked} unpacked; layers: {layers}"),
        format!("Programs:  {}", if programs.is_empty() { "none found" } else { &programs }),
    ]
}

fn waste(report: &Report) -> Vec<String> {
    let (Some(waste), Some(saving)) = (&report.features.waste, &report.saving) else {
        return Vec::new();
    };
    if waste.bytes == 0 {
        return vec!["Waste:     none found".into()];
    }
    let [pulls, stars] = [saving.pulls, saving.stars].map(|it| words::count(it as f64));
    let effect = if [saving.pulls, saving.stars] == [report.pulls.estimate, report.stars.estimate] {
        "which leaves the estimates as they are".into()
    } else {
        format!("which makes the estimates {pulls} pulls and {stars} stars")
    };
    let places = waste.places.iter().map(|WastedPlace { path, kind, layer, bytes }| {
        format!("{:>18}  {path} in layer {layer}: {kind}", words::size(*bytes))
    });
    std::iter::once(format!("Waste:     {} can go, {effect}", saving.size)).chain(places).collect()
}

fn context(Context { name, description, year, images }: &Context) -> String {
    let what = description.as_deref().unwrap_or("images");
    let year = year.map(|year| format!(", counted in {year}")).unwrap_or_default();
    format!("{name} ({images} {what}{year})")
}

fn advice(estimate: &Estimate) -> Vec<String> {
    let Some(recommendation) = &estimate.recommendation else {
        return vec![format!("Advice:    {}", estimate.advice)];
    };
    let labels = std::iter::once("Advice:").chain(std::iter::repeat("   and"));
    let changes = labels.zip(&recommendation.changes).map(|(label, it)| format!("{label:<11}{it}"));
    let [gain, new] =
        [recommendation.gain, recommendation.estimate].map(|it| words::count(it as f64));
    let gain =
        format!("Gain:      about {gain}, to {new}, going by {} images", recommendation.images);
    changes.chain([gain]).collect()
}
