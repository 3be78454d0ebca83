//! Tables of images and their counts, as CSV the way that spreadsheets save it.

use std::io::{self, Write};
use std::path::Path;

use csv::{ReaderBuilder, StringRecord, Trim};

use super::sample::{Sample, Target};
use super::{Features, number, words};

pub const COLUMNS: [&str; 8] =
    ["name", "os", "layers", "download_bytes", "actual_bytes", "software", "pulls", "stars"];
/// An estimate needs only the columns before `pulls`.
const FEATURE_COLUMNS: usize = 6;
const SEPARATORS: [u8; 4] = *b",;\t|";
const TOTALS: [&str; 4] = ["total", "totals", "grand total", "sum"];
/// The header is looked for in this many rows, since titles and notes may come before it.
const MAX_TITLE_ROWS: usize = 50;
/// Fewer images are too few to cross-validate.
pub const MIN_IMAGES: usize = 20;

#[derive(Debug, Clone, PartialEq)]
pub struct Row {
    pub name: String,
    pub features: Features,
    pub pulls: Option<f64>,
    pub stars: Option<f64>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Table {
    pub rows: Vec<Row>,
}

/// Whether the columns `pulls` and `stars` must be there.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Counts {
    Required,
    Ignored,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Csv(#[from] csv::Error),
    #[error("it is not UTF-8 text; save it as \"CSV UTF-8\"")]
    Encoding,
    #[error("no row is a header with the columns {}", COLUMNS.join(", "))]
    NoHeader,
    #[error("row {row}: the header has no column {column:?}")]
    MissingColumn { row: usize, column: &'static str },
    #[error("row {row}: the header has the column {column:?} twice")]
    RepeatedColumn { row: usize, column: &'static str },
    #[error("row {row} has {found} cells, but the header has {expected}")]
    Width { row: usize, found: usize, expected: usize },
    #[error("row {row}, column {column}: {cell:?} {problem}")]
    Cell { row: usize, column: &'static str, cell: String, problem: &'static str },
    #[error("only {found} rows have {target}, and at least {MIN_IMAGES} must")]
    TooFew { found: usize, target: &'static str },
}

impl Table {
    pub fn open(path: &Path, counts: Counts) -> Result<Self, Error> {
        let text =
            layerprint_scanner::text::decode(std::fs::read(path)?).map_err(|_| Error::Encoding)?;
        Self::parse(&text, counts)
    }

    pub fn parse(text: &str, counts: Counts) -> Result<Self, Error> {
        let header = Header::find(text, counts)?;
        let mut rows = Vec::new();
        for record in records(text, header.separator) {
            let (row, cells) = record?;
            if row > header.row && header.is_image(&cells) {
                rows.push(header.read(row, &cells)?);
            }
        }
        Ok(Self { rows })
    }

    /// Returns the rows whose count of `target` is known.
    pub fn sample(&self, target: Target) -> Result<Sample<'_>, Error> {
        let known = self.rows.iter().filter_map(|row| match target {
            Target::Pulls => Some((&row.features, row.pulls?)),
            Target::Stars => Some((&row.features, row.stars?)),
        });
        let (images, counts): (Vec<_>, _) = known.unzip();
        if images.len() < MIN_IMAGES {
            return Err(Error::TooFew { found: images.len(), target: target.name() });
        }
        Ok(Sample { images, counts })
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{}", COLUMNS.join(","))?;
        self.rows.iter().try_for_each(|row| out.write_all(&row.to_csv()))
    }
}

impl Row {
    /// Returns one CSV line, with its line ending.
    pub fn to_csv(&self) -> Vec<u8> {
        fn cell(value: Option<impl ToString>) -> String {
            value.map(|value| value.to_string()).unwrap_or_default()
        }
        let Features { os, layers, download_bytes, actual_bytes, software, .. } = &self.features;
        let cells = [
            self.name.clone(),
            cell(os.as_ref()),
            cell(*layers),
            cell(*download_bytes),
            cell(*actual_bytes),
            software.join(";"),
            cell(self.pulls),
            cell(self.stars),
        ];
        let mut writer = csv::WriterBuilder::new().buffer_capacity(256).from_writer(Vec::new());
        writer.write_record(cells).expect("memory is writable");
        writer.into_inner().expect("memory is writable")
    }
}

/// Returns each record with its row number as an editor or a spreadsheet shows it.
fn records(text: &str, separator: u8) -> impl Iterator<Item = csv::Result<(usize, StringRecord)>> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).trim(Trim::All);
    // The reader's own count takes no notice of empty lines, nor of a lone CR.
    let (mut row, mut counted) = (1, 0);
    builder.from_reader(text.as_bytes()).into_records().map(move |record| {
        let record = record?;
        let start = record.position().and_then(|it| it.byte().try_into().ok()).unwrap_or(counted);
        let start = text.len() - text[start..].trim_start_matches(['\r', '\n']).len();
        let passed = &text[counted..start];
        row += passed.matches(['\r', '\n']).count() - passed.matches("\r\n").count();
        counted = start;
        Ok((row, record))
    })
}

struct Header {
    row: usize,
    separator: u8,
    width: usize,
    /// The positions of the columns that are read, in the order of [`COLUMNS`].
    positions: Vec<usize>,
}

impl Header {
    /// The header is the first of the top rows to name the most columns, under any separator.
    fn find(text: &str, counts: Counts) -> Result<Self, Error> {
        let candidates = SEPARATORS.into_iter().flat_map(|separator| {
            records(text, separator).take(MAX_TITLE_ROWS).flatten().map(move |(row, cells)| {
                let spelling = |cell: &str| cell.to_lowercase().replace([' ', '-', '_'], "");
                let cells: Vec<_> = cells.iter().map(spelling).collect();
                let places = COLUMNS.map(|column| -> Vec<_> {
                    (0..cells.len()).filter(|&at| cells[at] == spelling(column)).collect()
                });
                let width = cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |at| at + 1);
                (Self { row, separator, width, positions: Vec::new() }, places)
            })
        });
        let missing = |places: &[Vec<usize>]| places.iter().filter(|it| it.is_empty()).count();
        let best = candidates.min_by_key(|(_, places)| missing(places));
        let (mut header, places) =
            best.filter(|(_, places)| missing(places) < COLUMNS.len()).ok_or(Error::NoHeader)?;
        let wanted = if counts == Counts::Required { COLUMNS.len() } else { FEATURE_COLUMNS };
        for (column, places) in COLUMNS.into_iter().zip(places).take(wanted) {
            match places[..] {
                [position] => header.positions.push(position),
                [] => return Err(Error::MissingColumn { row: header.row, column }),
                _ => return Err(Error::RepeatedColumn { row: header.row, column }),
            }
        }
        Ok(header)
    }

    /// Returns false for an empty row, and for a row of totals, which would pass for a huge image.
    fn is_image(&self, cells: &StringRecord) -> bool {
        let text = |column: usize| cells.get(self.positions[column]).unwrap_or_default();
        let is_total = TOTALS.contains(&text(0).trim_end_matches(':').to_lowercase().as_str());
        cells.iter().any(|cell| !cell.is_empty()) && !(is_total && text(1).is_empty())
    }

    fn read(&self, row: usize, cells: &StringRecord) -> Result<Row, Error> {
        let is_short = self.positions.iter().any(|&position| position >= cells.len());
        if is_short || cells.iter().skip(self.width).any(|cell| !cell.is_empty()) {
            return Err(Error::Width { row, found: cells.len(), expected: self.width });
        }
        let text = |column: usize| self.positions.get(column).map_or("", |&at| &cells[at]);
        let bad = |column: usize, problem| Error::Cell {
            row,
            column: COLUMNS[column],
            cell: text(column).to_owned(),
            problem,
        };
        let count =
            |column| number::parse(text(column), self.separator).map_err(|it| bad(column, it));
        let whole = |column| match count(column)? {
            Some(value) if value.fract() > 0.0 => Err(bad(column, "is not a whole number")),
            value => Ok(value.map(words::whole)),
        };
        let programs = text(5).split([';', ',', ' ', '\r', '\n']).filter(|name| !name.is_empty());
        let mut software: Vec<_> = programs.map(str::to_lowercase).collect();
        software.sort_unstable();
        software.dedup();
        let features = Features {
            waste: None,
            os: Some(text(1).to_lowercase()).filter(|os| !os.is_empty()),
            layers: whole(2)?,
            download_bytes: whole(3)?,
            actual_bytes: whole(4)?,
            software,
        };
        Ok(Row { name: text(0).to_owned(), features, pulls: count(6)?, stars: count(7)? })
    }
}
