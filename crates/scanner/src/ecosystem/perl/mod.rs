//! Perl's distributions, as CPAN's installers leave them. No feed covers them.

mod reader;

use std::cmp::Ordering;

use super::Descriptor;
use super::version::pieces::{Number, trim_end};
use crate::declared::{Level, RegisteredReader};

pub static DESCRIPTOR: Descriptor = Descriptor {
    compare_versions,
    readers: &[RegisteredReader::new("perl", 1, Level::Library, &reader::Distributions)],
    ..Descriptor::DEFAULT
};

fn compare_versions(left: &str, right: &str) -> Option<Ordering> {
    Some(components(left)?.cmp(&components(right)?))
}

/// Perl reads a version with one dot as a decimal fraction, so 1.9 is v1.900 and comes after 1.10.
fn components(version: &str) -> Option<Vec<Number>> {
    let version = version.trim_end_matches("-TRIAL").replace('_', "");
    let mut numbers: Vec<_> = match version.split_once('.') {
        Some((whole, fraction)) if !whole.starts_with('v') && !fraction.contains('.') => {
            let groups = fraction.as_bytes().chunks(3).map(String::from_utf8_lossy);
            let groups = groups.map(|digits| Number::parse(&format!("{digits:0<3}")));
            std::iter::once(Number::parse(whole)).chain(groups).collect::<Option<_>>()?
        }
        _ => {
            version.trim_start_matches('v').split('.').map(Number::parse).collect::<Option<_>>()?
        }
    };
    trim_end(&mut numbers, Number::is_zero);
    Some(numbers)
}
