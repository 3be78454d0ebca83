//! A scan as Markdown, for a comment on a merge request or a job's summary.
//!
//! Text from an image stands in code spans, where it can become no link, picture or mention.

use std::io::{self, Write};

use layerprint_kubernetes::query::{Backlog, Item};
use layerprint_scanner::export::wording::code_span;
use layerprint_scanner::text::shortened;

use super::summary::Line;
use crate::findings::table::{fix, notes, package};
use crate::output::first_few;

/// With these limits, a document stays within the 65,536 characters of a comment on GitHub.
const MAX_ROWS: usize = 100;
const MAX_CELL_CHARS: usize = 60;
const MAX_FACTS: usize = 40;
const MAX_FACT_CHARS: usize = 300;

pub fn write(out: &mut dyn Write, backlog: &Backlog<'_>, summary: &[Line]) -> io::Result<()> {
    let verdict =
        summary.iter().find(|(label, _)| *label == "Verdict").map(|(_, it)| format!(" {it}"));
    writeln!(out, "## layerprint{}\n", verdict.unwrap_or_default())?;
    let (steps, facts): (Vec<_>, Vec<_>) =
        summary.iter().partition(|(label, _)| *label == "What to do");
    let facts = facts.into_iter().filter(|(label, _)| !matches!(*label, "Verdict" | "Most urgent"));
    for (label, text) in steps.into_iter().chain(facts).take(MAX_FACTS) {
        writeln!(out, "- **{label}:** {}", code_span(&shortened(text, MAX_FACT_CHARS)))?;
    }
    if backlog.findings.is_empty() {
        return Ok(());
    }
    writeln!(out, "\n| Vulnerability | Severity | Package | Version | Fixed in | Notes |")?;
    writeln!(out, "|---|---|---|---|---|---|")?;
    for item in backlog.findings.iter().take(MAX_ROWS) {
        writeln!(out, "| {} |", row(item).join(" | "))?;
    }
    match backlog.findings.len().saturating_sub(MAX_ROWS) {
        0 => Ok(()),
        others => writeln!(out, "\nLess urgent findings that are not listed: {others}."),
    }
}

fn row(item: &Item<'_>) -> [String; 6] {
    let cell = |text: &str| code_span(&shortened(text, MAX_CELL_CHARS));
    let exploited = if item.exploited == Some(true) { ", **exploited**" } else { "" };
    let doubt = if item.possible { ", possible" } else { "" };
    [
        format!("[{}]({})", cell(item.id), item.link),
        format!("{}{exploited}{doubt}", item.severity),
        cell(&package(item)),
        cell(&first_few(item.versions())),
        cell(&fix(item)),
        cell(&notes(item)),
    ]
}
