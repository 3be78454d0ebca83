//! `layerprint scan`, and `layerprint check`, which is the same with other defaults.

mod conclusion;
mod gate;
pub mod inspect;
mod junit;
mod markdown;
pub mod operand;
mod summary;
mod table;

use std::io;
use std::path::PathBuf;

use anyhow::Context;
use itertools::Itertools;
use layerprint_kubernetes::query::{Backlog, Filter, Gap, Grouping, Place, Subject};
use layerprint_scanner::advisory::{Assessment, Counterparts, Finding, Severity, Source};
use layerprint_scanner::export::{Document, Format, creation_time};
use layerprint_scanner::import::Imported;
use layerprint_scanner::inventory::Sbom;
use layerprint_scanner::policy::{LicensePattern, Need, Policy};

use self::gate::{Condition, Judgement};
use self::inspect::{InspectOptions, Inspector};
use self::operand::Operands;
use super::cluster_options::ClusterOptions;
use super::output::destination::{self, Destination};
use super::{Leniency, Outcome, usage_error};
use crate::output::{self, Screen, spreadsheet};
use crate::page::Page;
use crate::rating::Rating;

pub const CHECK_HELP: &str = "Examples:
  layerprint check registry.example/shop:1.4
  layerprint check docker:shop --baseline registry.example/shop:main -o markdown=comment.md

Settings are read from layerprint.yaml in the working folder, if it exists.

Exit codes: 0 passed, 1 error, 2 bad arguments, 3 failed, 4 not everything was checked";

#[derive(clap::Args)]
#[command(after_help = "Examples:
  layerprint scan registry.example/shop:1.4
  layerprint scan oci:layout --advisories osv --fail-on high -o findings -o sarif=shop.sarif

Exit codes: 0 done, 1 error, 2 bad arguments, 3 a --fail-on condition holds, \
4 written but incomplete")]
pub struct Args {
    /// A registry reference, oci:DIR, oci-archive:FILE, docker-archive:FILE, docker:NAME,
    /// podman:NAME, dir:PATH or sbom:FILE
    image: String,
    /// Read settings from this YAML file, whose keys are the long names of flags
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// How to write the result, and where if not to standard output; may be repeated
    #[arg(short, long, value_name = "FORMAT[=FILE]", default_value = "table")]
    output: Vec<Destination<Output>>,
    /// Exit with 3 if any of these is found; separate several with commas
    #[arg(long, value_name = "WHAT", value_delimiter = ',', ignore_case = true)]
    fail_on: Vec<Condition>,
    /// Exit with 3 if a package is under this licence, such as 'AGPL*'; repeatable
    #[arg(long, value_name = "PATTERN", value_delimiter = ',')]
    deny_license: Vec<LicensePattern>,
    /// Fail only on what this lacks: an image, a .json result, or a report as csbom/NAMESPACE/NAME
    #[arg(long, value_name = "OLD")]
    baseline: Option<String>,
    /// List only findings rated so or above, and any that fail the gate
    #[arg(long, value_name = "RATING", value_delimiter = ',', ignore_case = true)]
    severity: Vec<Rating>,
    /// List, and fail on, only findings that have a fix
    #[arg(long)]
    fixable: bool,
    /// Who supplies the image, for CycloneDX and SPDX [default: whom its labels name]
    #[arg(long, value_name = "NAME")]
    supplier: Option<String>,
    #[command(flatten)]
    leniency: Leniency,
    #[command(flatten)]
    inspect: InspectOptions,
    #[command(flatten)]
    cluster: ClusterOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Output {
    /// For people: packages, findings and a summary
    Table,
    /// The same without the packages
    Findings,
    /// layerprint's own JSON, with every field
    Json,
    /// CycloneDX 1.6
    CyclonedxJson,
    /// SPDX 2.3
    SpdxJson,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// OpenVEX 0.2, with a statement for each finding
    Openvex,
    /// The findings, for a spreadsheet
    Csv,
    /// One page with charts, findings and packages
    Html,
    /// For a comment on a merge request, or a job's summary
    Markdown,
    /// JUnit XML, with a failure for each finding that fails the gate
    Junit,
    /// GitLab's container scanning report
    Gitlab,
}

impl Args {
    /// Has KEV and EPSS come from their publishers too, if the advisories do.
    pub fn with_public_catalogues(mut self) -> Self {
        let is_public = self.inspect.advisories.as_ref().is_some_and(Source::is_public);
        self.inspect.triage.catalogues.are_public_by_default = is_public;
        self
    }

    pub fn run(self) -> anyhow::Result<Outcome> {
        self.refuse_empty_answers()?;
        let created = creation_time()?;
        let inspector = self.inspect.open()?;
        if self.fail_on.contains(&Condition::Exploited) && inspector.lacks_kev() {
            return Err(usage_error(
                "--fail-on exploited needs CISA's catalogue; give it with --kev, or in a built feed",
            ));
        }
        let mut sbom = inspector.inventory(&self.image)?.sbom;
        sbom.image.supplier = self.supplier.clone().or(sbom.image.supplier);
        let mut assessment = inspector.assess(&sbom);
        let mut policy = Policy {
            forbidden: self.conditions().into_iter().map(Condition::forbidden).collect(),
            denied_licenses: self.deny_license.clone(),
            lacks_current_kev: !inspector.triage.has_current_kev(),
            ..self.leniency.policy()
        };
        if let Some(baseline) = self.read_baseline(&inspector)? {
            mark_baseline(&baseline, &sbom, assessment.as_mut());
            policy.baseline = baseline.sbom.packages;
        }
        if let Some(assessment) = &mut assessment {
            self.narrow(assessment, &policy);
        }

        let assessment = assessment.as_ref();
        let (document, judgement) = (
            Document { sbom: &sbom, assessment, created },
            Judgement::of(&policy, &sbom, assessment),
        );
        destination::write_all(&self.output, |format, out| {
            self.write(format, document, &judgement, out)
        })?;
        if !self.output.iter().any(says_it_all) {
            output::warn(Need::highest_for(assessment).reasons(&sbom, assessment));
            output::warn(judgement.caveats(&sbom, assessment));
            judgement.remark(&self.conditions());
        }
        Ok(self.leniency.outcome(judgement.verdict))
    }

    fn conditions(&self) -> Vec<Condition> {
        let implied = (!self.deny_license.is_empty()).then_some(Condition::License);
        self.fail_on.iter().copied().chain(implied).unique().collect()
    }

    /// Refuses flags that could only give an empty answer, which would look like a clean one.
    fn refuse_empty_answers(&self) -> anyhow::Result<()> {
        let is_of_findings = |it: &Destination<_>| {
            matches!(
                it.format,
                Output::Findings | Output::Csv | Output::Openvex | Output::Junit | Output::Gitlab
            )
        };
        let need_advisories = [
            (
                self.fail_on.iter().any(|it| it.forbidden().need() == Need::Advisories),
                "--fail-on needs --advisories to look for vulnerabilities",
            ),
            (
                self.output.iter().any(is_of_findings),
                "a format that has only findings needs --advisories",
            ),
            (
                self.fixable || !self.severity.is_empty(),
                "--fixable and --severity need --advisories",
            ),
        ];
        let unmet =
            need_advisories.iter().find(|(holds, _)| *holds && self.inspect.advisories.is_none());
        if let Some((_, message)) = unmet {
            return Err(usage_error(message));
        }
        if self.fail_on.contains(&Condition::License) && self.deny_license.is_empty() {
            return Err(usage_error("--fail-on license needs --deny-license to say which"));
        }
        destination::check(&self.output)
    }

    fn read_baseline(&self, inspector: &Inspector<'_>) -> anyhow::Result<Option<Imported>> {
        let operands = Operands { inspector, cluster: &self.cluster, namespace: None };
        let baseline = self.baseline.as_ref().map(|operand| operands.read(operand));
        baseline.transpose().context("could not read the baseline")
    }

    /// Trivy's users list the severities that they want, so the lowest of several counts.
    fn lowest_listed(&self) -> Option<Severity> {
        self.severity.iter().map(|&it| Severity::from(it)).min()
    }

    fn narrow(&self, assessment: &mut Assessment, policy: &Policy) {
        leave_out(assessment, "without a fix", |it| self.fixable && it.fixed_version.is_none());
        leave_out(assessment, "below --severity", |finding| {
            Some(finding.severity) < self.lowest_listed()
                && !policy.forbidden.iter().any(|it| it.covers(finding))
        });
    }

    fn write(
        &self,
        format: Output,
        document: Document<'_>,
        judgement: &Judgement<'_>,
        out: &mut Screen<'_>,
    ) -> io::Result<()> {
        let Document { sbom, assessment, created } = document;
        let place = &Place::outside_a_cluster(sbom);
        let subjects = &[Subject { place, sbom, assessment }];
        // The findings are narrowed already, and those that fail the gate must stay.
        let filter = Filter { not_in_baseline: self.baseline.is_some(), ..Filter::default() };
        let for_people = || {
            let backlog = Backlog::of(subjects, filter, Grouping::BySource);
            let mut lines = summary::lines(&subjects[0], &backlog);
            lines.extend(conclusion::lines(&subjects[0], judgement, self.baseline.is_some()));
            (backlog, lines)
        };
        match format {
            Output::Table | Output::Findings => {
                if matches!(format, Output::Table) {
                    table::packages(out, sbom)?;
                }
                let (backlog, lines) = for_people();
                table::findings_and_summary(out, &backlog, &lines)
            }
            Output::Markdown => {
                let (backlog, lines) = for_people();
                markdown::write(out, &backlog, &lines)
            }
            Output::Junit => junit::write(out, document, judgement),
            Output::Json => document.write(Format::Json, out),
            Output::CyclonedxJson => document.write(Format::CyclonedxJson, out),
            Output::SpdxJson => document.write(Format::SpdxJson, out),
            Output::Sarif => document.write(Format::Sarif, out),
            Output::Openvex => document.write(Format::Openvex, out),
            Output::Gitlab => document.write(Format::Gitlab, out),
            Output::Csv => {
                spreadsheet::write(out, &Backlog::of(subjects, filter, Grouping::ByPackage))
            }
            Output::Html => {
                let reasons = Need::Advisories.reasons(sbom, assessment);
                let causes = reasons.iter().flat_map(|it| it.split("; "));
                let gap = |cause: &str| Gap::new(place.origin.clone(), cause.into());
                let gaps =
                    &causes.filter(|it| !it.contains(summary::UNLISTED)).map(gap).collect_vec();
                let kept = assessment.into_iter().flat_map(|it| &it.findings).map(|it| it.severity);
                let at_least = self.lowest_listed().map(|lowest| kept.fold(lowest, Severity::min));
                let filter = Filter { at_least, fixable: self.fixable, ..filter };
                let facts = &summary::identity(sbom);
                Page { title: &sbom.image.name, facts, subjects, filter, gaps, created }.write(out)
            }
        }
    }
}

/// Whether warnings would only repeat what this output shows their reader.
fn says_it_all(destination: &Destination<Output>) -> bool {
    destination.is_standard_output()
        && match destination.format {
            Output::Findings => true,
            // A list of packages is often sent elsewhere, and its gaps must not go unseen.
            Output::Table => output::shares_standard_error(),
            _ => false,
        }
}

/// A finding that was only possible in the baseline, and is certain now, is new.
fn mark_baseline(baseline: &Imported, sbom: &Sbom, assessment: Option<&mut Assessment>) {
    let mut known = Counterparts::default();
    known.add(&baseline.sbom, baseline.assessment.as_ref());
    let findings = assessment.map(|it| &mut it.findings[..]).unwrap_or_default();
    known.for_each(sbom, findings, |new, old| new.in_baseline = old.is_certain || new.possible);
}

/// Drops findings from the list. The counts still include them, and the message says so.
fn leave_out(assessment: &mut Assessment, which: &str, is_left_out: impl Fn(&Finding) -> bool) {
    let Assessment { summary, findings } = assessment;
    if let count @ 1.. = findings.extract_if(.., |it| is_left_out(it)).count() {
        let note = format!("findings {which}, which are {}: {count}", summary::UNLISTED);
        summary.message = Some(summary.message.take().into_iter().chain([note]).join("; "));
    }
}
