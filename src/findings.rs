//! `layerprint findings`.

pub mod table;

use layerprint_kubernetes::query::{
    Backlog, Filter, Gap, Inventories, Item, Origin, Purpose, SearchCoverage, When,
};
use layerprint_scanner::advisory::Severity;
use layerprint_scanner::export::{creation_time, write_json};
use layerprint_scanner::policy;
use serde::Serialize;

use super::cluster_options::{ClusterOptions, SelectionOptions};
use super::output::destination::{self, Destination};
use super::{Leniency, Outcome, output};
use crate::output::spreadsheet;
use crate::page::Page;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  layerprint findings --severity high --fixable
  layerprint findings -l team=shop -o html=findings.html

Exit codes: 0 done, 1 error, 2 bad arguments, 4 no open finding, but not everything was checked")]
pub struct Args {
    /// List only findings rated so or above
    #[arg(long, value_name = "RATING", ignore_case = true)]
    severity: Option<Rating>,
    /// List only findings that have a fix
    #[arg(long)]
    fixable: bool,
    /// List only findings that CISA knows to be exploited
    #[arg(long)]
    exploited: bool,
    /// How to write the result, and where if not to standard output; may be repeated
    #[arg(short, long, value_name = "FORMAT[=FILE]", default_value = "table")]
    output: Vec<Destination<Output>>,
    #[command(flatten)]
    leniency: Leniency,
    #[command(flatten)]
    selection: SelectionOptions,
    #[command(flatten)]
    cluster: ClusterOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Rating {
    Critical,
    High,
    Medium,
    Low,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Output {
    /// For people
    Table,
    /// Every affected image and workload, and all that could not be checked
    Json,
    /// For a spreadsheet
    Csv,
    /// One page with charts, findings and packages
    Html,
}

/// The document that `-o json` prints.
#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    backlog: &'a Backlog<'a>,
    #[serde(flatten)]
    reach: &'a SearchCoverage,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        destination::check(&self.output)?;
        let (created, filter) = (creation_time()?, self.filter());
        let (inventories, context) = self.cluster.run(async |cluster| {
            let inventories =
                Inventories::take(cluster, self.selection.at(When::Now), self.purpose()).await?;
            Ok((self.with_kev_gap(inventories), cluster.context.clone()))
        })?;
        let (subjects, reach) = (inventories.subjects(), &inventories.reach);
        let backlog = Backlog::of(&subjects, filter);
        destination::write_all(&self.output, |format, out| match format {
            Output::Table => table::write(out, &backlog),
            Output::Json => write_json(out, &Json { backlog: &backlog, reach }),
            Output::Csv => spreadsheet::write(out, &backlog),
            Output::Html => {
                let title = format!("Cluster {}", context.as_deref().unwrap_or("report"));
                let (facts, gaps) = (&self.facts(reach), &reach.gaps);
                Page { title: &title, facts, subjects: &subjects, filter, gaps, created }.write(out)
            }
        })?;

        output::reach::explain(reach, backlog.findings.is_empty().then_some("No findings"));
        self.warn_of_unrated(&inventories);
        let has_open = backlog.findings.iter().any(Item::is_open);
        // An open finding is a definite answer, even if other reports could not be checked.
        Ok(self.leniency.outcome_of_gaps(reach.causes().filter(|_| !has_open)))
    }

    fn filter(&self) -> Filter {
        let at_least = self.severity.map(|rating| match rating {
            Rating::Critical => Severity::Critical,
            Rating::High => Severity::High,
            Rating::Medium => Severity::Medium,
            Rating::Low => Severity::Low,
        });
        Filter { at_least, fixable: self.fixable, exploited: self.exploited }
    }

    fn purpose(&self) -> Purpose {
        let purposes = self.output.iter().map(|destination| match destination.format {
            Output::Table => Purpose::Findings,
            Output::Json | Output::Csv => Purpose::FindingsWithTitles,
            Output::Html => Purpose::Everything,
        });
        purposes.fold(Purpose::Findings, Purpose::max)
    }

    /// Adds a gap if `--exploited` is given and the operator lacks a current KEV catalogue, because
    /// an empty list would then look clean.
    fn with_kev_gap(&self, mut inventories: Inventories) -> Inventories {
        if self.exploited && inventories.findings().any(|finding| finding.exploited.is_none()) {
            let reason = "the operator has not consulted a current KEV for every image".into();
            inventories
                .reach
                .gaps
                .insert(0, Gap::at(Origin::default(), policy::Gap::in_feed(reason)));
        }
        inventories
    }

    fn warn_of_unrated(&self, inventories: &Inventories) {
        if self.severity.is_some()
            && inventories.findings().any(|it| it.severity == Severity::Unrated)
        {
            output::remark("warning: --severity leaves out findings that have no rating");
        }
    }

    fn facts(&self, reach: &SearchCoverage) -> Vec<(&'static str, String)> {
        let mut facts = vec![
            ("Images", reach.searched.to_string()),
            ("Watched namespaces", reach.namespaces.to_string()),
        ];
        facts.extend(self.selection.describe().map(|selection| ("Selection", selection)));
        facts.extend(reach.limited_to.as_ref().map(|it| ("Limited to", it.join(", "))));
        facts
    }
}
