//! Results, warnings and tables, the same for every command.

pub mod destination;
mod progress;
pub mod reach;
pub mod spreadsheet;

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use anyhow::Context;
use itertools::Itertools;
use serde::Serialize;
use tabwriter::TabWriter;

pub use self::progress::{progress_bar, spin};
use layerprint_scanner::advisory::triage::Exception;
use layerprint_scanner::export::write_json;
use layerprint_scanner::inventory::Package;
use layerprint_scanner::text::printable;

/// Longer cells are cut, because one long cell would widen every row.
const MAX_CELL_CHARS: usize = 100;
/// A cell lists this many values, and only counts the rest.
const MAX_LISTED_VALUES: usize = 3;

/// Writes a result. A reader that has gone away, such as `head`, is no error.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("could not write the result"),
    }
}

pub fn print_json(value: &impl Serialize) -> anyhow::Result<()> {
    print(|out| write_json(out, value))
}

/// Writes a line to standard error. The text is made printable, since it may come from an image.
pub fn remark(text: &str) {
    writeln!(io::stderr(), "{}", printable(text)).ok();
}

pub fn warn(warnings: impl IntoIterator<Item = String>) {
    for warning in warnings {
        remark(&format!("warning: {warning}"));
    }
}

/// Writes aligned columns as kubectl does. Cells are made printable, since they may come from an
/// image.
pub fn table<const COLUMNS: usize>(
    out: &mut dyn Write,
    header: [&str; COLUMNS],
    rows: impl IntoIterator<Item = [String; COLUMNS]>,
) -> io::Result<()> {
    align(out, header.iter(), rows.into_iter().map(IntoIterator::into_iter))
}

/// Writes a [`table`] without its empty columns. Without rows, it writes nothing.
pub fn sparse_table<'a>(
    out: &mut dyn Write,
    header: impl AsRef<[&'a str]>,
    rows: impl IntoIterator<Item: AsRef<[String]>>,
) -> io::Result<()> {
    let (header, rows) = (header.as_ref(), rows.into_iter().collect_vec());
    if rows.is_empty() {
        return Ok(());
    }
    let is_used = |&column: &usize| rows.iter().any(|row| !row.as_ref()[column].is_empty());
    let used = (0..header.len()).filter(is_used).collect_vec();
    let rows = rows.iter().map(|row| used.iter().map(|&column| &row.as_ref()[column]));
    align(out, used.iter().map(|&column| header[column]), rows)
}

fn align(
    out: &mut dyn Write,
    mut header: impl Iterator<Item: Display>,
    rows: impl Iterator<Item: Iterator<Item: AsRef<str>>>,
) -> io::Result<()> {
    let mut aligned = TabWriter::new(Vec::new()).padding(3);
    writeln!(aligned, "{}", header.join("\t"))?;
    for row in rows {
        writeln!(aligned, "{}", row.map(|cell| printable(cell.as_ref()).into_owned()).join("\t"))?;
    }
    let text = aligned.into_inner().map_err(|error| io::Error::other(error.to_string()))?;
    String::from_utf8_lossy(&text).lines().try_for_each(|line| writeln!(out, "{}", line.trim_end()))
}

/// Writes `Name:  value` lines, as `kubectl describe` does.
pub fn facts(out: &mut dyn Write, facts: &[(&str, String)]) -> io::Result<()> {
    let width = facts.iter().map(|(name, _)| name.len()).max().unwrap_or_default() + 2;
    facts.iter().try_for_each(|(name, value)| {
        writeln!(out, "{:width$} {}", format!("{name}:"), printable(value))
    })
}

/// Formats a number with its noun, such as `1 release` or `2 releases`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn shortened(text: String) -> String {
    match text.char_indices().nth(MAX_CELL_CHARS) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}

/// Lists the first few values and counts the rest, as in `a, b, c and 4 more`.
pub fn first_few(values: impl IntoIterator<Item: Display>) -> String {
    let mut values = values.into_iter().fuse();
    let first = values.by_ref().take(MAX_LISTED_VALUES).join(", ");
    match values.count() {
        0 => first,
        others => format!("{first} and {others} more"),
    }
}

pub fn version(package: &Package) -> String {
    package.version.as_deref().unwrap_or("unknown").to_owned()
}

pub fn accepted(exception: &Exception) -> String {
    let until = exception.expires.map(|time| time.strftime(" until %F").to_string());
    format!("accepted{}: {}", until.unwrap_or_default(), exception.reason)
}
