//! Results, warnings and tables, the same for every command.

pub mod destination;
mod progress;
pub mod reach;
mod screen;
pub mod spreadsheet;
mod tables;

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::MetadataExt;

use anyhow::Context;
use itertools::Itertools;
use serde::Serialize;

pub use self::progress::{progress_bar, spin};
pub use self::screen::Screen;
pub use self::tables::{facts, sparse_table, table};
use layerprint_scanner::advisory::triage::Exception;
use layerprint_scanner::export::write_json;
use layerprint_scanner::inventory::Package;
use layerprint_scanner::text::printable;

/// Longer cells are cut, because one long cell would widen every row.
const MAX_CELL_CHARS: usize = 100;
/// A cell lists this many values, and only counts the rest.
const MAX_LISTED_VALUES: usize = 3;

/// Writes a result. A reader that has gone away, such as `head`, is no error.
pub fn print(write: impl FnOnce(&mut Screen<'_>) -> io::Result<()>) -> anyhow::Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    match write(&mut Screen::standard_output(&mut out)).and_then(|()| out.flush()) {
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

/// Whether standard output and standard error lead to the same terminal, pipe or file.
pub fn shares_standard_error() -> bool {
    let identity = |stream: BorrowedFd<'_>| {
        let metadata = File::from(stream.try_clone_to_owned().ok()?).metadata().ok()?;
        Some((metadata.dev(), metadata.ino()))
    };
    identity(io::stdout().as_fd()) == identity(io::stderr().as_fd())
}

pub fn warn(warnings: impl IntoIterator<Item = String>) {
    for warning in warnings {
        remark(&format!("warning: {warning}"));
    }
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
    package.version_or_range().unwrap_or("unknown".into()).into_owned()
}

pub fn accepted(exception: &Exception) -> String {
    let until = exception.expires.map(|time| time.strftime(" until %F").to_string());
    format!("accepted{}: {}", until.unwrap_or_default(), exception.reason)
}
