//! Tables that fit the screen. Cells are made printable, since they may come from an image.

use std::io::{self, Write};

use comfy_table::presets::NOTHING;
use comfy_table::{Attribute, Cell, Color, ColumnConstraint, ContentArrangement, Table};
use console::{measure_text_width, truncate_str};
use itertools::Itertools;
use layerprint_scanner::text::printable;

use super::Screen;

/// Columns stand this far apart, as kubectl's do, unless room is short.
const GAP: u16 = 3;
const NARROW_GAP: u16 = 2;
/// A last column that may be left out is cut instead, if this much of it fits.
const MIN_CUT_WIDTH: usize = 24;
/// A first column up to this width is never wrapped, since it holds the ids that people copy.
const MAX_ID_WIDTH: usize = 24;

struct Column {
    heading: String,
    cells: Vec<String>,
    width: usize,
}

/// Writes every column, and wraps the cells that do not fit.
pub fn table<const COLUMNS: usize>(
    out: &mut Screen<'_>,
    header: [&str; COLUMNS],
    rows: impl IntoIterator<Item = [String; COLUMNS]>,
) -> io::Result<()> {
    write(out, &columns(&header, rows))
}

/// Writes a [`table`] without its empty columns. While it is too wide, the `optional` ones are left
/// out too, in their order. Without rows, it writes nothing.
pub fn sparse_table<'a>(
    out: &mut Screen<'_>,
    header: impl AsRef<[&'a str]>,
    optional: &[&str],
    rows: impl IntoIterator<Item: AsRef<[String]>>,
) -> io::Result<()> {
    let mut columns = columns(header.as_ref(), rows);
    columns.retain(|column| column.cells.iter().any(|cell| !cell.is_empty()));
    for name in optional {
        let excess = width(&columns, NARROW_GAP).saturating_sub(out.width.into());
        match columns.last_mut() {
            _ if excess == 0 => break,
            Some(last) if last.heading == *name && last.width >= excess + MIN_CUT_WIDTH => {
                last.width -= excess;
                for cell in &mut last.cells {
                    *cell = truncate_str(cell, last.width, "...").into_owned();
                }
            }
            _ => columns.retain(|column| column.heading != *name),
        }
    }
    if columns.is_empty() { Ok(()) } else { write(out, &columns) }
}

/// Writes `Name:  value` lines, as `kubectl describe` does. A repeated name is written once.
pub fn facts(out: &mut Screen<'_>, facts: &[(&str, String)]) -> io::Result<()> {
    let mut table = blank(out);
    for (name, lines) in &facts.iter().chunk_by(|(name, _)| *name) {
        let labels = std::iter::once(format!("{name}:")).chain(std::iter::repeat(String::new()));
        for (label, (_, value)) in labels.zip(lines) {
            table.add_row([Cell::new(label), coloured(name, &printable(value))]);
        }
    }
    table.set_constraints([ColumnConstraint::ContentWidth]);
    finish(out, table, NARROW_GAP)
}

fn columns(header: &[&str], rows: impl IntoIterator<Item: AsRef<[String]>>) -> Vec<Column> {
    let blank = |&heading: &&str| Column {
        heading: heading.into(),
        cells: Vec::new(),
        width: heading.len(),
    };
    let mut columns = header.iter().map(blank).collect_vec();
    for row in rows {
        for (column, cell) in columns.iter_mut().zip(row.as_ref()) {
            let cell = printable(cell).into_owned();
            let width = if cell.is_ascii() { cell.len() } else { measure_text_width(&cell) };
            column.width = column.width.max(width);
            column.cells.push(cell);
        }
    }
    columns
}

fn width(columns: &[Column], gap: u16) -> usize {
    let gaps = usize::from(gap) * columns.len().saturating_sub(1);
    gaps + columns.iter().map(|column| column.width).sum::<usize>()
}

fn write(out: &mut Screen<'_>, columns: &[Column]) -> io::Result<()> {
    let mut table = blank(out);
    table
        .set_header(columns.iter().map(|it| Cell::new(&it.heading).add_attribute(Attribute::Bold)));
    for row in 0..columns[0].cells.len() {
        table.add_row(columns.iter().map(|it| coloured(&it.heading, &it.cells[row])));
    }
    table.set_constraints(
        (columns[0].width <= MAX_ID_WIDTH).then_some(ColumnConstraint::ContentWidth),
    );
    let has_room = width(columns, GAP) <= out.width.into();
    finish(out, table, if has_room { GAP } else { NARROW_GAP })
}

fn blank(out: &Screen<'_>) -> Table {
    let mut table = Table::new();
    table.load_style(NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
    table.force_no_tty().set_width(out.width).style_text_only();
    if out.has_colour {
        table.enforce_styling();
    }
    table
}

fn finish(out: &mut Screen<'_>, mut table: Table, gap: u16) -> io::Result<()> {
    for (position, column) in table.column_iter_mut().enumerate() {
        column.set_padding((if position == 0 { 0 } else { gap }, 0));
    }
    table.lines().try_for_each(|line| writeln!(out, "{}", line.trim_end()))
}

/// The colour follows the column too, so that no text from an image can choose one.
fn coloured(heading: &str, text: &str) -> Cell {
    let (cell, word) = (Cell::new(text), text.split([' ', ',', ':']).next().unwrap_or_default());
    match (heading, word) {
        ("SEVERITY" | "WORST", "Critical") | ("EXPLOITED", "yes") | ("Verdict", "FAILED") => {
            cell.fg(Color::Red).add_attribute(Attribute::Bold)
        }
        ("SEVERITY" | "WORST", "High") | ("EVIDENCE", "Conflict") => cell.fg(Color::Red),
        ("SEVERITY" | "WORST", "Medium") | ("EVIDENCE", "Modified") | ("Verdict", "INCOMPLETE") => {
            cell.fg(Color::Yellow)
        }
        ("Verdict", "PASSED") => cell.fg(Color::Green),
        _ => cell,
    }
}
