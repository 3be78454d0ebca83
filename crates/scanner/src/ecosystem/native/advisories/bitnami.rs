//! Bitnami's dump. Its advisories name upstream releases, so they serve for anyone's build.

use crate::advisory::osv;
use crate::advisory::range::Event;
use crate::advisory::rules::{Dump, Entry, Lookup, Order};
use crate::inventory::Ecosystem;

const ORDER: &dyn Order = &Ecosystem::Bitnami;
/// The names under which it lists Java.
const JAVA: [&str; 3] = ["java", "java-min", "jre"];
/// How near to "before" a description names its subject, as in "SQLite 3.49.0 before 3.49.1".
const NEAR_WORDS: usize = 2;
/// Left out of a description, so that "fixed in versions 1.2 and 2.1" reads "fixed in 1.2 2.1".
const FILLERS: [&str; 4] = ["version", "versions", "and", "or"];
/// The fixes that a record has neither in its range nor in its description.
const UNSTATED_FIXES: [(&str, &str); 3] = [
    ("BIT-jupyter-base-notebook-2024-22420", "7.0.7"),
    ("BIT-jupyter-base-notebook-2024-43805", "7.2.2"),
    ("BIT-sqlite-2024-0232", "3.43.2"),
];

pub struct Bitnami;

pub fn lookup(name: &str, version: &str) -> Lookup {
    let modern = JAVA.contains(&name).then(|| modern_java(version)).flatten();
    Lookup::new(&Bitnami, ORDER, name, modern.as_deref().unwrap_or(version))
}

impl Dump for Bitnami {
    fn name(&self) -> &'static str {
        "Bitnami"
    }

    fn loses_ends(&self) -> bool {
        true
    }

    fn entries(&self, record: &osv::Record<'_>, item: &osv::Item<'_>) -> Vec<Entry> {
        let Some((name, _)) = item.package_in(self.name()) else { return Vec::new() };
        let mut versions = item.affected_versions();
        for events in &mut versions.ranges {
            // A fix below the start ends nothing.
            if let [.., Event::Introduced(start), Event::Fixed(fix)] = &events[..]
                && ORDER.is_below(fix, start)
            {
                events.pop();
            }
            let Some(Event::Introduced(start)) = events.last() else { continue };
            let known = UNSTATED_FIXES.iter().find(|it| it.0 == record.id).map(|it| it.1);
            let fix = known.or_else(|| described_fix(name, start, record.details.as_ref()?));
            let fix = fix.filter(|fix| ORDER.is_below(start, fix));
            events.extend(fix.map(|fix| Event::Fixed(fix.to_owned())));
        }
        vec![Entry::new(name, versions)]
    }
}

/// The highest version that `text` gives as a fix, if it speaks of this product's own versions
/// and not of a library inside it. `start` is where the range begins.
fn described_fix<'a>(product: &str, start: &str, text: &'a str) -> Option<&'a str> {
    let words = text.split_whitespace().map(|word| word.trim_end_matches([',', '.']));
    let words: Vec<_> = words.filter(|word| !FILLERS.contains(word)).collect();
    let is_version = |word: &str| word.contains('.') && ORDER.is_below("0", word);
    let is_subject = |word: &&str| {
        word.eq_ignore_ascii_case(product) || (is_version(word) && ORDER.is_same(word, start))
    };
    let (mut fixes, mut is_own) = (Vec::new(), false);
    for at in 0..words.len() {
        let near = &words[at.saturating_sub(NEAR_WORDS)..at];
        let (subjects, rest) = match &words[at..] {
            ["before", rest @ ..] | ["prior", "to", rest @ ..] => (near, rest),
            // What is fixed is what the description began with.
            ["fixed" | "patched", "in", rest @ ..] => (&words[..1], rest),
            _ => continue,
        };
        for &fix in rest.iter().take_while(|word| is_version(word)) {
            fixes.push(fix);
            is_own |= subjects.iter().any(is_subject);
        }
    }
    fixes.into_iter().reduce(|a, b| if ORDER.is_below(a, b) { b } else { a }).filter(|_| is_own)
}

/// `8.0.392` for `1.8.0_392-b08`, `1.8.392` and `8u392`.
fn modern_java(version: &str) -> Option<String> {
    let version = version.split(['-', '+']).next()?;
    let (major, update) =
        version.split_once('u').or_else(|| version.strip_prefix("1.")?.split_once('.'))?;
    Some(format!("{major}.0.{}", update.rsplit(['_', '.']).next()?))
}
