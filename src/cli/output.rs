//! Standard output, tables and progress bars, the same for every command.

use std::io::{self, BufWriter, Write};
use std::time::Duration;

use anyhow::Context;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tabwriter::TabWriter;

use crate::text::printable;

/// Writes a result. A reader that has gone away, such as `head`, is no error.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("could not write the result"),
    }
}

/// Writes aligned columns as kubectl does. Cells may come from an image.
pub fn table<const COLUMNS: usize>(
    out: &mut dyn Write,
    header: [&str; COLUMNS],
    rows: impl IntoIterator<Item = [String; COLUMNS]>,
) -> io::Result<()> {
    let mut aligned = TabWriter::new(Vec::new()).padding(3);
    writeln!(aligned, "{}", header.join("\t"))?;
    for row in rows {
        writeln!(aligned, "{}", row.each_ref().map(|cell| printable(cell)).join("\t"))?;
    }
    let text = aligned.into_inner().map_err(|error| io::Error::other(error.to_string()))?;
    String::from_utf8_lossy(&text).lines().try_for_each(|line| writeln!(out, "{}", line.trim_end()))
}

/// A bar on standard error that shows only on a terminal, and clears itself when dropped.
/// `counter` is an indicatif template, such as `{pos}/{len}`.
pub fn progress_bar(label: &str, length: u64, counter: &str) -> ProgressBar {
    let template = format!("{{prefix}} [{{bar:30}}] {counter} {{wide_msg}}");
    let style = ProgressStyle::with_template(&template).expect("the template is well formed");
    ProgressBar::new(length)
        .with_style(style.progress_chars("=> "))
        .with_prefix(label.to_owned())
        .with_finish(ProgressFinish::AndClear)
}

/// Shows the time that `work` has taken so far, on a terminal.
pub fn spin<T>(label: &str, work: impl FnOnce() -> T) -> T {
    let style = ProgressStyle::with_template("{spinner} {prefix} {elapsed}");
    let spinner = ProgressBar::new_spinner()
        .with_style(style.expect("the template is well formed"))
        .with_prefix(label.to_owned())
        .with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(120));
    work()
}

/// Writes `Name:  value` lines, as `kubectl describe` does.
pub fn facts(out: &mut dyn Write, facts: &[(&str, String)]) -> io::Result<()> {
    let width = facts.iter().map(|(name, _)| name.len()).max().unwrap_or_default() + 2;
    facts.iter().try_for_each(|(name, value)| {
        writeln!(out, "{:width$} {}", format!("{name}:"), printable(value))
    })
}

/// `1 release`, `2 releases`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
