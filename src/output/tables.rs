//! Tables that fit the screen. Cells are made printable, since they may come from an image.

use std::io::{self, Write};

use comfy_table::presets::NOTHING;
use comfy_table::{Attribute, Cell, Color, ColumnConstraint, ContentArrangement, Table, Width};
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
/// Text still reads well when it is wrapped at this width.
const WRAPPED_WIDTH: usize = 20;

struct Column {
    heading: String,
    cells: Vec<String>,
    width: usize,
}

impl Column {
    fn longest_word(&self) -> usize {
        let words = self.cells.iter().chain([&self.heading]).flat_map(|cell| cell.split(' '));
        words.map(text_width).max().unwrap_or_default()
    }

    fn wrapped_width(&self) -> usize {
        self.width.min(WRAPPED_WIDTH).max(self.longest_word())
    }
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
        let excess = width(&columns, NARROW_GAP, |it| it.width).saturating_sub(out.width.into());
        let fits_wrapped =
            || width(&columns, NARROW_GAP, Column::wrapped_width) <= out.width.into();
        if excess == 0 || (columns.last().is_some_and(|it| it.heading != *name) && fits_wrapped()) {
            break;
        }
        match columns.last_mut() {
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
            column.width = column.width.max(text_width(&cell));
            column.cells.push(cell);
        }
    }
    columns
}

fn text_width(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { measure_text_width(text) }
}

fn width(columns: &[Column], gap: u16, of_column: impl Fn(&Column) -> usize) -> usize {
    let gaps = usize::from(gap) * columns.len().saturating_sub(1);
    gaps + columns.iter().map(of_column).sum::<usize>()
}

fn write(out: &mut Screen<'_>, columns: &[Column]) -> io::Result<()> {
    let mut table = blank(out);
    table
        .set_header(columns.iter().map(|it| Cell::new(&it.heading).add_attribute(Attribute::Bold)));
    for row in 0..columns[0].cells.len() {
        table.add_row(columns.iter().map(|it| coloured(&it.heading, &it.cells[row])));
    }
    if width(columns, GAP, |it| it.width) <= out.width.into() {
        table.set_content_arrangement(ContentArrangement::Disabled);
        return finish(out, table, GAP);
    }
    if width(columns, NARROW_GAP, Column::longest_word) <= out.width.into() {
        table.set_constraints(without_broken_words(columns, out.width.into()));
    } else if columns[0].width <= MAX_ID_WIDTH {
        table.set_constraints([ColumnConstraint::ContentWidth]);
    }
    finish(out, table, NARROW_GAP)
}

/// Gives each column room for its longest word, and what remains first to those that need least.
fn without_broken_words(columns: &[Column], screen: usize) -> Vec<ColumnConstraint> {
    let mut widths = columns.iter().map(Column::longest_word).collect_vec();
    let mut spare = screen - width(columns, NARROW_GAP, Column::longest_word);
    let by_need =
        (0..columns.len()).sorted_by_key(|&it| columns[it].width - widths[it]).collect_vec();
    for (served, position) in by_need.into_iter().enumerate() {
        let more =
            (columns[position].width - widths[position]).min(spare / (columns.len() - served));
        (widths[position], spare) = (widths[position] + more, spare - more);
    }
    let gaps = std::iter::once(0).chain(std::iter::repeat(NARROW_GAP));
    let fixed =
        |(width, gap): (usize, u16)| Width::Fixed(gap + u16::try_from(width).unwrap_or_default());
    widths.into_iter().zip(gaps).map(fixed).map(ColumnConstraint::Absolute).collect()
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
