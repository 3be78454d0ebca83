//! Counts and sizes as spreadsheets write them.

/// This is far above any count or size, and still exact in a float.
const MAX_VALUE: f64 = 1e15;

/// Returns `None` for an empty cell. The error completes a sentence that starts with the cell.
///
/// Spreadsheets separate cells with semicolons where the decimal mark is a comma, so `separator`
/// tells which mark groups thousands. The other mark is ambiguous before exactly three digits, and
/// is refused there.
pub fn parse(cell: &str, separator: u8) -> Result<Option<f64>, &'static str> {
    const NOT_A_NUMBER: &str = "is not a number of zero or more; leave it empty if it is unknown";
    if cell.is_empty() {
        return Ok(None);
    }
    let (integer, fraction) = match cell.rfind(['.', ',']) {
        Some(at) if !is_grouped(cell) => (&cell[..at], &cell[at + 1..]),
        Some(at) if at <= 3 && cell.len() == at + 4 => {
            let usual = if separator == b';' { b'.' } else { b',' };
            if cell.as_bytes()[at] != usual {
                return Err("could be thousands or a fraction; write it without the mark");
            }
            (cell, "")
        }
        _ => (cell, ""),
    };
    let mut digits = integer.to_owned();
    if is_grouped(integer) {
        digits.retain(|c| c.is_ascii_digit());
    }
    if !fraction.is_empty() {
        digits = format!("{digits}.{fraction}");
    }
    let value = digits.parse().ok().filter(|value: &f64| (0.0..=MAX_VALUE).contains(value));
    value.map(|value| Some(value.abs())).ok_or(NOT_A_NUMBER)
}

/// Whether one mark separates the digits into groups of three.
fn is_grouped(text: &str) -> bool {
    [',', '.', '\'', '’', ' ', '\u{a0}', '\u{202f}'].into_iter().any(|mark| {
        let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
        text.split_once(mark).is_some_and(|(first, rest)| {
            (1..=3).contains(&first.len())
                && is_digits(first)
                && !first.starts_with('0')
                && rest.split(mark).all(|group| group.len() == 3 && is_digits(group))
        })
    })
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn every_usual_spelling_gives_the_same_number() {
        let spellings = [
            "1234000",
            "1,234,000",
            "1.234.000",
            "1 234 000",
            "1'234'000",
            "1234000.0",
            "1,234,000.00",
            "1.234.000,00",
            "1.234E+06",
            "1,234E+06",
        ];
        for cell in spellings {
            assert_eq!(
                [b',', b';'].map(|it| parse(cell, it)),
                [Ok(Some(1_234_000.0)); 2],
                "{cell}"
            );
        }
        assert_eq!([parse("1,234", b','), parse("1.234", b';')], [Ok(Some(1234.0)); 2]);
    }

    #[test]
    fn doubtful_cells_are_refused() {
        for cell in ["1.234", "-1", "many", "NaN", "inf", "1,23,4", "12 MB", "1e99", "."] {
            assert!(parse(cell, b',').is_err(), "{cell}");
        }
    }
}
