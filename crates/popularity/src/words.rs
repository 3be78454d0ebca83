//! Formats and parses counts and sizes with units, such as `1.2k` and `60 MB`.

/// Formats a count with at most three significant digits: `0.4`, `57`, `1.2k`, `340M`.
pub fn count(value: f64) -> String {
    let (number, unit) = scaled(value, ["", "k", "M", "B", "T"]);
    format!("{number}{unit}")
}

/// Formats a size in the decimal units that registries show.
pub fn size(bytes: u64) -> String {
    let (number, unit) = scaled(bytes as f64, ["B", "kB", "MB", "GB", "TB"]);
    format!("{number} {unit}")
}

/// Parses a count or a size with an optional unit.
pub fn parse(text: &str) -> Result<u64, &'static str> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let factor = match unit.to_lowercase().as_str() {
        _ if unit == "B" => return Err("write bytes without a unit, and billions as G"),
        "" => Some(1.0),
        "k" | "kb" => Some(1e3),
        "m" | "mb" => Some(1e6),
        "g" | "gb" => Some(1e9),
        "ki" | "kib" => Some(1024.0),
        "mi" | "mib" => Some(1024f64.powi(2)),
        "gi" | "gib" => Some(1024f64.powi(3)),
        _ => None,
    };
    let number = number.trim().parse().ok().filter(|&number: &f64| number >= 0.0);
    let value = number.zip(factor).map(|(number, factor)| whole(number * factor));
    value.ok_or("expected a number such as 500, 50k, 1.5M or 60MB")
}

/// Rounds to the nearest whole count.
#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "the cast saturates")]
pub fn whole(value: f64) -> u64 {
    value.round() as u64
}

fn scaled(mut value: f64, units: [&'static str; 5]) -> (f64, &'static str) {
    let mut unit = 0;
    while value.abs() >= 999.5 && unit + 1 < units.len() {
        value /= 1000.0;
        unit += 1;
    }
    let precision = if value.abs() < 100.0 { 10.0 } else { 1.0 };
    ((value * precision).round() / precision + 0.0, units[unit])
}

#[cfg(test)]
mod tests {
    #[test]
    fn rounding_up_moves_to_the_next_unit() {
        assert_eq!([0.04, 57.0, 1234.0, 999_999.0].map(super::count), ["0", "57", "1.2k", "1M"]);
        assert_eq!(super::size(59_940_000), "59.9 MB");
    }
}
