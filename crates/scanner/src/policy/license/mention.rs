//! Finds the licences that a text names, however its publisher writes them.

use itertools::Itertools;

/// Each family of SPDX ids has the phrases that name it. The first phrase that fits wins.
const FAMILIES: [(&str, &[&str]); 14] = [
    (
        "AGPL",
        &["affero general public", "affero gnu general public", "affero gpl", "affero", "agpl"],
    ),
    (
        "LGPL",
        &[
            "lesser general public",
            "lesser gnu general public",
            "library general public",
            "lesser gpl",
            "library gpl",
            "lesser",
            "lgpl",
        ],
    ),
    ("GPL", &["general public", "gnu public", "gpl"]),
    ("GFDL", &["free documentation", "gfdl"]),
    ("MPL", &["mozilla public", "mpl"]),
    ("EPL", &["eclipse public", "epl"]),
    ("CDDL", &["common development", "cddl"]),
    ("EUPL", &["european union public", "eupl"]),
    ("OSL", &["open software", "osl"]),
    ("SSPL", &["server side public", "sspl"]),
    ("BUSL", &["business source", "busl"]),
    ("Elastic", &["elastic license"]),
    ("Apache", &["apache", "asl"]),
    ("Artistic", &["artistic"]),
];

/// One licence that a text names.
pub struct Mention {
    family: &'static str,
    /// This has two parts, as in SPDX ids.
    version: Option<String>,
    /// This is `only` or `or-later`, if the text says which.
    scope: Option<&'static str>,
}

pub fn mentions(text: &str) -> Vec<Mention> {
    let (words, mut all) = (words(text), Vec::<Mention>::new());
    let mut rest = &words[..];
    while let Some(word) = rest.first() {
        let mut phrases =
            FAMILIES.iter().flat_map(|(family, its)| its.iter().map(move |it| (family, it)));
        let starts_with = |phrase: &str| {
            phrase.starts_with(word)
                && phrase
                    .split(' ')
                    .enumerate()
                    .all(|(at, it)| rest.get(at).is_some_and(|word| word == it))
        };
        if let Some((family, phrase)) = phrases.find(|(_, phrase)| starts_with(phrase)) {
            all.push(Mention { family, version: None, scope: None });
            rest = &rest[phrase.split(' ').count()..];
            continue;
        }
        match (all.last_mut(), word.as_str()) {
            (Some(last), "+" | "later" | "higher" | "newer") => last.scope = Some("or-later"),
            (Some(last), "only") => last.scope = Some("only"),
            (Some(last), number) if number.starts_with(|it: char| it.is_ascii_digit()) => {
                let minor = if number.contains('.') { "" } else { ".0" };
                last.version.get_or_insert_with(|| format!("{number}{minor}"));
            }
            _ => {}
        }
        rest = &rest[1..];
    }
    all
}

impl Mention {
    /// Returns the family, the version and the whole id, such as `GPL`, `GPL-2.0` and `GPL-2.0-only`.
    pub fn names(&self) -> Vec<String> {
        let versioned = self.version.as_ref().map(|version| format!("{}-{version}", self.family));
        let scoped = versioned.as_ref().map(|it| format!("{it}-{}", self.scope.unwrap_or("only")));
        [Some(self.family.to_owned()), versioned, scoped].into_iter().flatten().collect()
    }

    /// Returns the name that says no more than the text did.
    pub fn as_pattern(&self) -> String {
        let scope = self.scope.filter(|_| self.version.is_some());
        [Some(self.family), self.version.as_deref(), scope].into_iter().flatten().join("-")
    }
}

/// Splits `AGPLv3+` into `agpl`, `3` and `+`.
fn words(text: &str) -> Vec<String> {
    let kind = |it: &char| (it.is_alphabetic(), it.is_ascii_digit() || *it == '.', *it == '+');
    let (text, mut words) = (text.to_lowercase(), Vec::new());
    for (kind, run) in &text.chars().chunk_by(kind) {
        let run: String = run.collect();
        let word = run.trim_matches('.');
        let word = word.strip_suffix("lv").map_or(word, |_| &word[..word.len() - 1]);
        if kind != (false, false, false) && !word.is_empty() {
            words.push(word.to_owned());
        }
    }
    words
}
