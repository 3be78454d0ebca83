//! Bitnami's dump. Its advisories name upstream releases, so they serve for anyone's build.

use crate::advisory::osv;
use crate::advisory::range::Event;
use crate::advisory::rules::{Dump, Entry, Lookup, Order};
use crate::inventory::Ecosystem;

const ORDER: &dyn Order = &Ecosystem::Bitnami;
/// The names under which it lists Java.
const JAVA: [&str; 3] = ["java", "java-min", "jre"];
/// How near to "before" a description names its product, as in "SQLite 3.49.0 before 3.49.1".
const NEAR_WORDS: usize = 2;

pub struct Bitnami;

pub fn lookup(name: &str, version: &str) -> Lookup {
    let modern = JAVA.contains(&name).then(|| modern_java(version)).flatten();
    Lookup::new(&Bitnami, ORDER, name, modern.as_deref().unwrap_or(version))
}

impl Dump for Bitnami {
    fn name(&self) -> &'static str {
        "Bitnami"
    }

    /// Some ranges were written before the fix was out, and only the description has it.
    fn entries(&self, record: &osv::Record<'_>, item: &osv::Item<'_>) -> Vec<Entry> {
        let Some((name, _)) = item.package_in(self.name()) else { return Vec::new() };
        let mut versions = item.affected_versions();
        for events in &mut versions.ranges {
            if let Some(Event::Introduced(start)) = events.last()
                && let Some(fix) =
                    record.details.as_ref().and_then(|text| described_fix(name, text))
                && ORDER.is_below(start, fix)
            {
                events.push(Event::Fixed(fix.to_owned()));
            }
        }
        vec![Entry::new(name, versions)]
    }
}

/// The highest version that follows "before", if the text says so of this product.
fn described_fix<'a>(product: &str, text: &'a str) -> Option<&'a str> {
    let words: Vec<_> = text.split_whitespace().map(|it| it.trim_end_matches([',', '.'])).collect();
    let is_version = |word: &str| word.contains('.') && ORDER.is_below("0", word);
    let places =
        || (1..words.len()).filter(|&it| words[it - 1] == "before" && is_version(words[it]));
    let is_near = |place: usize| {
        let preceding = &words[place.saturating_sub(NEAR_WORDS + 1)..place];
        preceding.iter().any(|word| word.eq_ignore_ascii_case(product))
    };
    let fixes = places().map(|place| words[place]);
    fixes.reduce(|a, b| if ORDER.is_below(a, b) { b } else { a }).filter(|_| places().any(is_near))
}

/// `8.0.392` for `1.8.0_392-b08`, `1.8.392` and `8u392`.
fn modern_java(version: &str) -> Option<String> {
    let version = version.split(['-', '+']).next()?;
    let (major, update) =
        version.split_once('u').or_else(|| version.strip_prefix("1.")?.split_once('.'))?;
    Some(format!("{major}.0.{}", update.rsplit(['_', '.']).next()?))
}
