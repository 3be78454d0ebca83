//! The table that a crawl collects, which grows by a row at a time.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use layerprint_popularity::Features;
use layerprint_popularity::hub::{Counts, Repository};
use layerprint_popularity::table::{self, COLUMNS, Row, Table};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("rows can only be added to a table that starts with {}", COLUMNS.join(","))]
    ForeignTable,
    #[error(transparent)]
    Table(#[from] table::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// A crawl's CSV table, open for appending, and the repositories that it already has.
pub struct Journal {
    file: File,
    names: HashSet<String>,
}

impl Journal {
    /// Creates the table, or continues it.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let mut file = File::options().read(true).append(true).create(true).open(path)?;
        let mut text = String::new();
        file.read_to_string(&mut text)?;
        let header = COLUMNS.join(",");
        if text.is_empty() {
            text = header + "\n";
            file.write_all(text.as_bytes())?;
        } else if text.trim_start_matches('\u{feff}').lines().next() != Some(&header) {
            return Err(Error::ForeignTable);
        }
        let rows = Table::parse(&text, table::Counts::Required)?.rows;
        if !text.ends_with('\n') {
            file.write_all(b"\n")?;
        }
        Ok(Self { file, names: rows.into_iter().map(|row| row.name).collect() })
    }

    pub fn has(&self, repository: &Repository) -> bool {
        self.names.contains(&repository.to_string())
    }

    /// Appends the row in one write, so that an interruption leaves no half row.
    pub fn add(
        &mut self,
        repository: &Repository,
        features: Features,
        counts: Counts,
    ) -> io::Result<()> {
        let [pulls, stars] = [counts.pulls, counts.stars].map(|it| it.map(|count| count as f64));
        let row = Row { name: repository.to_string(), features, pulls, stars };
        self.file.write_all(&row.to_csv())?;
        self.names.insert(row.name);
        Ok(())
    }
}
