//! Conditions on a version, such as `<2`, in each ecosystem's own order.

use std::cmp::Ordering;

use itertools::Itertools;
use layerprint_scanner::inventory::{Ecosystem, VersionRange};

use super::BadQuestion;

/// The first match wins, so `<=` must come before `<`, and likewise for the other prefixes.
const SIGNS: [(&str, &[Ordering]); 8] = {
    use Ordering::{Equal, Greater, Less};
    [
        ("<=", &[Less, Equal]),
        (">=", &[Greater, Equal]),
        ("==", &[Equal]),
        ("!=", &[Less, Greater]),
        ("<", &[Less]),
        (">", &[Greater]),
        ("=", &[Equal]),
        ("@", &[Equal]),
    ]
};

#[derive(Debug, Clone)]
pub struct Constraint {
    accepted: &'static [Ordering],
    bound: String,
    /// This is true if the bound was written like `1.26.*`.
    is_series: bool,
}

impl Constraint {
    pub fn parse(text: &str) -> Result<Self, BadQuestion> {
        let bad = || BadQuestion::Constraint(text.trim().to_owned());
        let signed = |&(sign, accepted)| Some((accepted, text.trim().strip_prefix::<&str>(sign)?));
        let (accepted, bound) = SIGNS.iter().find_map(signed).ok_or_else(bad)?;
        let series = bound.strip_suffix(".*").or_else(|| bound.strip_suffix(".x"));
        let bound = series.unwrap_or(bound).trim();
        let is_version = unprefixed(bound).starts_with(|first: char| first.is_ascii_digit())
            && bound.chars().all(|it| it.is_ascii_alphanumeric() || ".-_+~:!^".contains(it));
        let is_series = series.is_some();
        is_version.then(|| Self { accepted, bound: bound.to_owned(), is_series }).ok_or_else(bad)
    }

    /// Returns `None` if the version cannot be compared with the bound.
    pub fn accepts(&self, ecosystem: Ecosystem, version: &str) -> Option<bool> {
        Some(self.accepted.contains(&self.order_of(ecosystem, version)?))
    }

    /// Returns `None` unless the answer is the same for every version in the range.
    pub fn accepts_range(&self, ecosystem: Ecosystem, range: &VersionRange) -> Option<bool> {
        let lowest = self.order_of(ecosystem, range.start())?;
        let highest = match range.below.as_ref().map(|end| self.order_of(ecosystem, end)) {
            None => Ordering::Greater,
            Some(Some(Ordering::Equal)) if !self.is_series => Ordering::Less,
            Some(order) => order?,
        };
        let orders = [Ordering::Less, Ordering::Equal, Ordering::Greater].into_iter();
        let possible = orders.filter(|order| (lowest..=highest).contains(order));
        possible.map(|order| self.accepted.contains(&order)).all_equal_value().ok()
    }

    fn order_of(&self, ecosystem: Ecosystem, version: &str) -> Option<Ordering> {
        let version = self.as_precise_as_the_bound(ecosystem, version);
        let rest = unprefixed(version).strip_prefix(unprefixed(&self.bound));
        match rest {
            Some(rest) if self.is_series && !rest.starts_with(|it: char| it.is_ascii_digit()) => {
                Some(Ordering::Equal)
            }
            _ => ecosystem.compare_versions(version, &self.bound),
        }
    }

    /// People ask for `openssh<9.8` and mean Debian's `1:9.2p1-2` too, so an epoch, a
    /// distribution's revision and a local suffix count only if the bound has one.
    fn as_precise_as_the_bound<'a>(&self, ecosystem: Ecosystem, mut version: &'a str) -> &'a str {
        let omits = |marks: &[char]| !self.bound.contains(marks);
        if ecosystem.is_os() && omits(&[':']) {
            version = version.split_once(':').map_or(version, |(_, rest)| rest);
        }
        if ecosystem.is_os() && omits(&['-']) {
            version = version.rsplit_once('-').map_or(version, |(upstream, _)| upstream);
        }
        if omits(&['+', '-']) {
            version = version.split_once('+').map_or(version, |(public, _)| public);
        }
        version
    }
}

/// Go writes `v1.2.3` for a module and `go1.22` for itself.
fn unprefixed(version: &str) -> &str {
    version.strip_prefix("go").or_else(|| version.strip_prefix('v')).unwrap_or(version)
}
