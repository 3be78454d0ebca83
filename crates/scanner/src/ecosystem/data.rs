//! Facts about the world are kept in `.tsv` files, each of which names its source at the top.

/// Splits a data file into its rows, without its comments and its line of headings.
///
/// The files are part of the program, and a test reads each, so a malformed row is a bug.
pub fn rows<const COLUMNS: usize>(text: &'static str) -> Vec<[&'static str; COLUMNS]> {
    let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).skip(1);
    let row = |line: &'static str| {
        let cells = line.split('\t').map(|cell| if cell == "-" { "" } else { cell });
        cells.collect::<Vec<_>>().try_into().unwrap_or_else(|_| panic!("malformed row: {line}"))
    };
    lines.map(row).collect()
}
