//! `layerprint find`.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use super::cluster_options::{ClusterOptions, object_name};
use super::{Outcome, output};
use crate::query::{Answer, Match, Question, Search};
use crate::text::printable;

/// More would push the answer off the screen. JSON has them all.
const WARNINGS_SHOWN: usize = 5;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  layerprint find 'urllib3<2'
  layerprint find 'log4j-*>=2,<2.17.1'
  layerprint find pkg:npm/lodash@4.17.20
  layerprint find CVE-2023-37920

Exit codes: 0 done, 1 error, 2 bad arguments, 4 no match, but some images could not be checked")]
pub struct Args {
    /// A package's name or purl, perhaps with conditions on its version, or an advisory's id
    #[arg(value_name = "PACKAGE|ADVISORY")]
    question: Question,
    /// Search only this namespace; may be repeated
    #[arg(short, long, value_name = "NAME", value_delimiter = ',', value_parser = object_name)]
    namespace: Vec<String>,
    /// Search every namespace that you may read, which is the default
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,
    /// Also list images that no longer run, while their reports are kept
    #[arg(long)]
    include_stopped: bool,
    /// How to print the result
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: Output,
    #[command(flatten)]
    cluster: ClusterOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Output {
    /// For people
    Table,
    /// Every field of every match, and every image that could not be checked
    Json,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let Self { question, namespace, include_stopped, output, cluster, .. } = self;
        let search = Search { question, namespaces: namespace, include_stopped };
        let answer = cluster.run(async |cluster| Ok(search.run(cluster).await?))?;
        output::print(|out| match output {
            Output::Table if answer.matches.is_empty() => Ok(()),
            Output::Table => table(out, &answer.matches),
            Output::Json => {
                serde_json::to_writer_pretty(&mut *out, &answer)?;
                writeln!(out)
            }
        })?;
        for remark in remarks(&answer) {
            writeln!(io::stderr(), "{}", printable(&remark)).ok();
        }
        let is_doubtful = answer.matches.is_empty() && !answer.gaps.is_empty();
        Ok(if is_doubtful { Outcome::Incomplete } else { Outcome::Success })
    }
}

/// A row for each workload, where copies of a package that read the same make one.
fn table(out: &mut dyn Write, matches: &[Match]) -> io::Result<()> {
    let rows = matches.iter().flat_map(|found| {
        let Match { origin, package, .. } = found;
        workloads(found).into_iter().map(move |workload| {
            [
                origin.namespace.clone(),
                workload,
                origin.image.clone(),
                package.name.clone(),
                package.version.clone().unwrap_or_else(|| "unknown".to_owned()),
                package.evidence.to_string(),
                origin.report.clone(),
                notes(found),
            ]
        })
    });
    let header =
        ["NAMESPACE", "WORKLOAD", "IMAGE", "PACKAGE", "VERSION", "EVIDENCE", "REPORT", "NOTES"];
    output::table(out, header, rows.collect::<BTreeSet<_>>())
}

fn workloads(Match { usage, .. }: &Match) -> Vec<String> {
    let named = usage.workloads.iter().map(|it| format!("{}/{}", it.kind, it.name));
    let mut workloads: Vec<_> = named.collect();
    match (usage.workload_count as usize).saturating_sub(workloads.len()) {
        0 if workloads.is_empty() => workloads.push("<none>".to_owned()),
        0 => {}
        others => workloads.push(format!("and {others} more")),
    }
    workloads
}

fn notes(Match { usage, package, inside, possible, finding, .. }: &Match) -> String {
    let closest = Some(package.closest_versions.join(", ")).filter(|list| !list.is_empty());
    let notes = [
        possible.then(|| "possible".to_owned()),
        finding.as_ref().map(|finding| match &finding.fixed_version {
            Some(version) => format!("{}, fixed in {version}", finding.severity),
            None => format!("{}, no fix", finding.severity),
        }),
        package.claimed_version.as_ref().map(|claimed| format!("metadata claims {claimed}")),
        closest.map(|closest| format!("closest to {closest}")),
        inside.as_ref().map(|parent| format!("inside {parent}")),
        (!usage.running).then(|| match &usage.last_seen {
            Some(time) => format!("last ran {:.0}", time.0),
            None => "stopped".to_owned(),
        }),
    ];
    notes.into_iter().flatten().collect::<Vec<_>>().join("; ")
}

/// What the answer leaves out, for standard error.
fn remarks(answer: &Answer) -> Vec<String> {
    let mut by_reason = BTreeMap::<_, Vec<_>>::new();
    for gap in &answer.gaps {
        by_reason.entry(&gap.reason).or_default().push(&gap.origin);
    }
    let warnings = by_reason.iter().take(WARNINGS_SHOWN).map(|(reason, origins)| {
        let first = format!("{}/{}", origins[0].namespace, origins[0].report);
        match origins.len() - 1 {
            0 => format!("warning: {first}: {reason}"),
            others => format!("warning: {first} and {others} more: {reason}"),
        }
    });
    let mut remarks: Vec<_> = warnings.collect();
    if by_reason.len() > WARNINGS_SHOWN {
        let count = output::count(answer.gaps.len(), "report");
        remarks.push(format!("warning: {count} could not be checked fully; -o json lists them"));
    }
    if answer.matches.is_empty() {
        remarks.push(format!("No match in {}.", output::count(answer.searched, "report")));
    }
    if answer.stopped > 0 {
        let count = output::count(answer.stopped, "report");
        remarks.push(format!("--include-stopped adds {count} on images that no longer run."));
    }
    remarks.extend(answer.limited_to.as_ref().map(|namespaces| {
        format!("You may not read every namespace. Searched: {}.", namespaces.join(", "))
    }));
    remarks
}
