//! The body of one call of the webhook: fields for programs, and a `text` for Slack.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;
use jiff::Timestamp;
use kube::ResourceExt;
use layerprint_scanner::advisory::{Finding, Rank, Severity, link, sort_by_urgency};
use layerprint_scanner::export::wording::code_span;
use layerprint_scanner::text::shortened;
use serde::Serialize;
use serde_json::{Value, json};

use crate::api::{ContainerSBOM, Report, checksum};

/// A batch takes no further report once it has this many findings.
const FULL_BATCH: usize = 1000;
/// The summary lists this many vulnerabilities, each in one image, and only counts the rest.
const MAX_IN_SUMMARY: usize = 20;
const MAX_TEXT_LINES: usize = 10;
const MAX_WORKLOADS: usize = 10;
/// Longer names are cut, because an image can make them any length.
const MAX_NAME_CHARS: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum Kind {
    /// The message sums up what the first scan of the cluster found.
    Summary,
    NewFindings,
}

pub struct Message {
    kind: Kind,
    entries: Vec<Entry>,
    counts: BTreeMap<Severity, usize>,
    /// This counts the images for each vulnerability's id and package's name.
    images: HashMap<(String, String), usize>,
    /// These are the namespaces and names of the reports that have such findings.
    reports: HashSet<(String, String)>,
}

/// One finding in one image.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    id: String,
    link: String,
    severity: Severity,
    exploited: Option<bool>,
    package: String,
    version: String,
    fixed_version: Option<String>,
    first_seen: Option<Timestamp>,
    namespace: String,
    report: String,
    image: String,
    workloads: Vec<String>,
    #[serde(skip)]
    rank: Rank,
}

impl Entry {
    fn subject(&self) -> (String, String) {
        (self.id.clone(), self.package.clone())
    }
}

impl Message {
    pub fn new(kind: Kind) -> Self {
        let (entries, counts, images, reports) = Default::default();
        Self { kind, entries, counts, images, reports }
    }

    pub fn is_full(&self) -> bool {
        self.kind == Kind::NewFindings && self.entries.len() >= FULL_BATCH
    }

    pub fn add(&mut self, report: &ContainerSBOM, finding: &Finding) {
        let short = |text: &str| shortened(text, MAX_NAME_CHARS);
        let workloads = report.usage().into_iter().flat_map(|usage| &usage.workloads);
        let entry = Entry {
            id: short(&finding.id),
            link: link(&short(&finding.id)),
            severity: finding.severity,
            exploited: finding.exploited,
            package: short(&finding.package),
            version: short(&finding.version),
            fixed_version: finding.fixed_version.as_deref().map(short),
            first_seen: finding.first_seen,
            namespace: report.namespace().unwrap_or_default(),
            report: report.name_any(),
            image: short(&report.image().image),
            workloads: workloads.take(MAX_WORKLOADS).map(ToString::to_string).collect(),
            rank: finding.rank(),
        };
        *self.counts.entry(entry.severity).or_default() += 1;
        *self.images.entry(entry.subject()).or_default() += 1;
        self.reports.insert((entry.namespace.clone(), entry.report.clone()));
        self.entries.push(entry);
        if self.entries.len().is_multiple_of(FULL_BATCH) {
            self.sort_and_cut();
        }
    }

    /// Returns `None` if there is nothing to tell. `lowest` is the lowest severity that is announced.
    pub fn into_body(mut self, lowest: Severity) -> Option<Value> {
        if self.kind == Kind::NewFindings && self.entries.is_empty() {
            return None;
        }
        self.sort_and_cut();
        let counts: BTreeMap<_, _> =
            self.counts.iter().map(|(it, count)| (it.label(), count)).collect();
        let mut body = json!({
            "kind": self.kind,
            "text": self.text(lowest),
            "counts": counts,
            "images": self.reports.len(),
            "findings": self.entries,
            // These keep Slack from making links of names, and from fetching what links lead to.
            "parse": "none",
            "unfurl_links": false,
        });
        body["id"] = checksum(body.to_string().as_bytes()).into();
        Some(body)
    }

    fn sort_and_cut(&mut self) {
        sort_by_urgency(&mut self.entries, |it| it.rank, |left, right| left.id.cmp(&right.id));
        if self.kind == Kind::Summary {
            let distinct = self.entries.drain(..).unique_by(Entry::subject);
            self.entries = distinct.take(MAX_IN_SUMMARY).collect();
        }
    }

    fn text(&self, lowest: Severity) -> String {
        let counts = self
            .counts
            .iter()
            .rev()
            .map(|(it, count)| format!("{count} {}", it.label()))
            .join(", ");
        let images = match self.reports.len() {
            1 => "1 image".to_owned(),
            count => format!("{count} images"),
        };
        let mut lines = vec![match self.kind {
            Kind::Summary if self.counts.is_empty() => {
                format!(
                    "layerprint has scanned the cluster, and will tell of findings rated {} or above. It knows of none so far.",
                    lowest.label()
                )
            }
            Kind::Summary => {
                format!(
                    "layerprint has scanned the cluster, and will tell only of what is new. Open findings in {images}: {counts}."
                )
            }
            Kind::NewFindings => format!("layerprint has new findings in {images}: {counts}."),
        }];
        let distinct = self.entries.iter().unique_by(|it| it.subject());
        lines.extend(distinct.take(MAX_TEXT_LINES).map(|it| self.line(it)));
        if let others @ 1.. = self.images.len().saturating_sub(MAX_TEXT_LINES) {
            lines.push(format!("`layerprint findings` lists {others} more."));
        }
        lines.join("\n")
    }

    fn line(&self, entry: &Entry) -> String {
        let Entry { id, severity, package, version, namespace, .. } = entry;
        let exploited = if entry.exploited == Some(true) { ", exploited" } else { "" };
        let fix = entry.fixed_version.as_ref().map(|it| format!("fixed in {}", quoted(it)));
        let workload = entry.workloads.first().unwrap_or(&entry.image);
        let others = match self.images[&entry.subject()] - 1 {
            0 => String::new(),
            count => format!(" and {count} more"),
        };
        format!(
            "• {} ({severity}{exploited}) in {}, {}: {}{others}",
            quoted(id),
            quoted(&format!("{package} {version}")),
            fix.as_deref().unwrap_or("no fix"),
            quoted(&format!("{namespace}/{workload}")),
        )
    }
}

/// Slack reads `<`, `>` and `&` as the start of a link or a mention, even in a code span.
fn quoted(text: &str) -> String {
    code_span(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
