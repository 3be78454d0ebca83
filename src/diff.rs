//! `layerprint diff`.

mod table;

use layerprint_kubernetes::query::Diff;
use layerprint_scanner::advisory::{Assessment, State};
use layerprint_scanner::export::write_json;
use layerprint_scanner::inventory::ImageSummary;
use layerprint_scanner::policy::Need;
use serde::Serialize;

use super::cluster_options::ClusterOptions;
use super::names::object_name;
use super::scan::inspect::InspectOptions;
use super::scan::operand::Operands;
use super::{Leniency, Outcome, output};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  layerprint diff registry.example/shop:1.4 registry.example/shop:1.5 --advisories osv
  layerprint diff shop-3f2a9c1b07de shop-91c04e5a77b2 -n shop
  layerprint diff yesterday.json today.json

Exit codes: 0 done, 1 error, 2 bad arguments, 4 printed but incomplete")]
pub struct Args {
    /// An image as `scan` takes it, a .json file, or a report: NAME or csbom/[NAMESPACE/]NAME
    old: String,
    /// What to compare it with
    new: String,
    /// The reports' namespace [default: that of the kubeconfig's context]
    #[arg(short, long, value_name = "NAME", value_parser = object_name)]
    namespace: Option<String>,
    /// How to print the result
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: Output,
    #[command(flatten)]
    leniency: Leniency,
    #[command(flatten)]
    inspect: InspectOptions,
    #[command(flatten)]
    cluster: ClusterOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Output {
    /// For people
    Table,
    /// Every field of what changed
    Json,
}

/// The document that `-o json` prints.
#[derive(Serialize)]
struct Json<'a> {
    old: &'a ImageSummary,
    new: &'a ImageSummary,
    #[serde(flatten)]
    diff: &'a Diff<'a>,
    gaps: &'a [String],
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let inspector = &self.inspect.open()?;
        let operands =
            Operands { inspector, cluster: &self.cluster, namespace: self.namespace.as_deref() };
        let read = |operand| operands.read(operand).map(|it| (it.sbom, it.assessment));
        let (old, new) = (read(&self.old)?, read(&self.new)?);
        let assessments = old.1.as_ref().zip(new.1.as_ref()).map(<[_; 2]>::from);
        let is_checked = |it: &Assessment| it.summary.state != State::Unknown;
        let assessments = assessments.filter(|both| both.iter().all(|it| is_checked(it)));
        let diff = Diff::between([&old.0, &new.0], assessments);

        // What was not looked at in one image seems added or removed in the other.
        let sides = [(&self.old, &old), (&self.new, &new)];
        let gaps = sides.into_iter().flat_map(|(name, (sbom, assessment))| {
            let assessment = assessment.as_ref();
            Need::highest_for(assessment)
                .reasons(sbom, assessment)
                .into_iter()
                .map(move |gap| format!("{name}: {gap}"))
        });
        let gaps: Vec<_> = gaps.collect();
        output::print(|out| match self.output {
            Output::Table => table::write(out, &diff),
            Output::Json => {
                let (old, new) = (&old.0.image, &new.0.image);
                write_json(out, &Json { old, new, diff: &diff, gaps: &gaps })
            }
        })?;
        output::warn(gaps);
        let unread =
            [&old, &new].into_iter().filter_map(|(sbom, _)| Need::Metadata.gap(sbom, None));
        Ok(self.leniency.outcome_of_gaps(unread.map(|gap| gap.blame)))
    }
}
