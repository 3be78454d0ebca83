//! Finds the fixed versions in a CVE's description, which Bitnami's ranges often leave out.

use super::bitnami::ORDER;

/// The subject is at most this far ahead of "before", as in "SQLite 3.49.0 before 3.49.1".
const MAX_SUBJECT_DISTANCE_WORDS: usize = 3;
/// These words are left out, so that "fixed in versions 1.2 and 2.1" reads "fixed in 1.2 2.1".
const FILLERS: [&str; 4] = ["version", "versions", "and", "or"];
/// A version before one of these words starts a range, as 7.7 does in "7.6.3 and 7.7 before 7.7.1".
const RANGE_WORDS: [&str; 7] = ["before", "prior", "to", "through", "thru", "above", "until"];

/// Returns the versions that `text` gives as fixes. The text may be about a library inside the
/// product, so none count unless one follows the product's name or shares a release line with
/// `bounds`.
pub fn described_fixes(product: &str, bounds: &[&str], text: &str) -> Vec<String> {
    let text = text.to_lowercase();
    let words = text.split_whitespace().map(|word| word.trim_end_matches([',', '.', ';', ':']));
    let words =
        words.map(|word| word.strip_prefix('v').filter(|it| is_version(it)).unwrap_or(word));
    let words: Vec<_> = words.filter(|word| !FILLERS.contains(word)).collect();
    let is_on_own_line = |word: &str| {
        is_version(word) && bounds.iter().any(|it| release_line(it) == release_line(word))
    };
    let is_own = |word: &&str| word.eq_ignore_ascii_case(product) || is_on_own_line(word);

    let (mut fixes, mut is_about_product) = (Vec::new(), false);
    for at in 0..words.len() {
        let near = &words[at.saturating_sub(MAX_SUBJECT_DISTANCE_WORDS)..at];
        let (subjects, rest) = match &words[at..] {
            ["before", rest @ ..] | ["prior", "to", rest @ ..] => (near, rest),
            // In these phrases, the subject is taken to be the description's first word.
            ["fixed" | "patched" | "addressed" | "resolved", "in", rest @ ..]
            | ["upgrade" | "upgrading", "to", rest @ ..] => (&words[..1], rest),
            _ => continue,
        };
        let mut listed = &rest[..rest.iter().take_while(|word| is_version(word)).count()];
        if rest.get(listed.len()).is_some_and(|next| RANGE_WORDS.contains(next)) {
            listed = listed.split_last().map_or(listed, |(_, others)| others);
        }
        is_about_product |= !listed.is_empty() && subjects.iter().chain(listed).any(is_own);
        fixes.extend(listed.iter().map(|&fix| fix.to_owned()));
    }
    if is_about_product { fixes } else { Vec::new() }
}

fn is_version(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit())
        && word.contains('.')
        && !word.ends_with(['x', '*'])
        && ORDER.is_below("0", word)
}

/// Returns the first two numbers of a version.
fn release_line(version: &str) -> Vec<&str> {
    version.split('.').take(2).collect()
}
