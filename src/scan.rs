//! `layerprint scan`.

mod gate;
pub mod inspect;
mod summary;
mod table;

use std::io::{self, Write};

use layerprint_kubernetes::query::{Backlog, Filter, Gap, Place, Subject};
use layerprint_scanner::advisory::Assessment;
use layerprint_scanner::export::{Document, Format, creation_time};
use layerprint_scanner::policy::Need;

use self::gate::{Condition, Gate};
use self::inspect::InspectOptions;
use super::output::destination::{self, Destination};
use super::{Leniency, Outcome, usage_error};
use crate::output::spreadsheet;
use crate::page::Page;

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
    /// How to write the result, and where if not to standard output; may be repeated
    #[arg(short, long, value_name = "FORMAT[=FILE]", default_value = "table")]
    output: Vec<Destination<Output>>,
    /// Exit with 3 if any of these is found; separate several with commas
    #[arg(long, value_name = "WHAT", value_delimiter = ',', ignore_case = true)]
    fail_on: Vec<Condition>,
    /// List, and fail on, only findings that have a fix
    #[arg(long, requires = "advisories")]
    fixable: bool,
    /// Who supplies the image, for CycloneDX and SPDX [default: whom its labels name]
    #[arg(long, value_name = "NAME")]
    supplier: Option<String>,
    #[command(flatten)]
    leniency: Leniency,
    #[command(flatten)]
    inspect: InspectOptions,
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
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        self.check()?;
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
        if let Some(assessment) = assessment.as_mut().filter(|_| self.fixable) {
            keep_fixable(assessment);
        }

        let document = Document { sbom: &sbom, assessment: assessment.as_ref(), created };
        destination::write_all(&self.output, |format, out| self.write(format, document, out))?;
        let gate = Gate {
            conditions: &self.fail_on,
            leniency: self.leniency,
            lacks_current_kev: !inspector.triage.has_current_kev(),
        };
        Ok(gate.outcome(&sbom, assessment.as_ref()))
    }

    /// Refuses flags that could only give an empty answer, which would look like a clean one.
    fn check(&self) -> anyhow::Result<()> {
        let is_of_findings = |it: &Destination<_>| {
            matches!(it.format, Output::Findings | Output::Csv | Output::Openvex)
        };
        if self.inspect.advisories.is_none() {
            if self.fail_on.iter().any(|condition| condition.forbidden().need() == Need::Advisories)
            {
                return Err(usage_error(
                    "--fail-on needs --advisories to look for vulnerabilities",
                ));
            }
            if self.output.iter().any(is_of_findings) {
                return Err(usage_error("a format that has only findings needs --advisories"));
            }
        }
        destination::check(&self.output)
    }

    fn write(&self, format: Output, document: Document<'_>, out: &mut dyn Write) -> io::Result<()> {
        let Document { sbom, assessment, created } = document;
        let place = &Place::outside_a_cluster(sbom);
        let subjects = &[Subject { place, sbom, assessment }];
        let filter = Filter { fixable: self.fixable, ..Filter::default() };
        let backlog = || Backlog::of(subjects, filter);
        match format {
            Output::Table => {
                table::packages(out, sbom)?;
                table::findings_and_summary(out, &subjects[0], &backlog())
            }
            Output::Findings => table::findings_and_summary(out, &subjects[0], &backlog()),
            Output::Json => document.write(Format::Json, out),
            Output::CyclonedxJson => document.write(Format::CyclonedxJson, out),
            Output::SpdxJson => document.write(Format::SpdxJson, out),
            Output::Sarif => document.write(Format::Sarif, out),
            Output::Openvex => document.write(Format::Openvex, out),
            Output::Csv => spreadsheet::write(out, &backlog()),
            Output::Html => {
                let reasons = Need::Advisories.reasons(sbom, assessment);
                let gap = |reason| Gap::new(place.origin.clone(), reason);
                let gaps: &Vec<_> = &reasons.into_iter().map(gap).collect();
                let facts = &summary::identity(sbom, assessment);
                Page { title: &sbom.image.name, facts, subjects, filter, gaps, created }.write(out)
            }
        }
    }
}

/// Drops the findings without a fix. The counts still include them, and the message says so.
fn keep_fixable(Assessment { summary, findings }: &mut Assessment) {
    let all = findings.len();
    findings.retain(|finding| finding.fixed_version.is_some());
    if let left_out @ 1.. = all - findings.len() {
        let note = format!("findings without a fix, which are counted but not listed: {left_out}");
        let earlier = summary.message.take().map(|it| it + "; ").unwrap_or_default();
        summary.message = Some(earlier + &note);
    }
}
