//! Detects placeholders: text that stands in for a version but names no release.

/// These surround a build's variables, as in `${revision}`, `@project.version@` and `%VERSION%`.
const TEMPLATE_MARKS: [char; 8] = ['$', '{', '}', '@', '%', '<', '>', '*'];
/// Text that starts with one of these is a branch or a placeholder, even if a number follows.
const PLACEHOLDER_WORDS: [&str; 16] = [
    "dev",
    "devel",
    "develop",
    "git",
    "head",
    "latest",
    "local",
    "main",
    "master",
    "nightly",
    "sha",
    "snapshot",
    "trunk",
    "undefined",
    "unknown",
    "unspecified",
];
/// Python's versioneer and Composer write these if they find no tag.
const UNTAGGED: [&str; 3] = ["0+unknown", "0+untagged", "1.0.0+no-version-set"];
const MIN_COMMIT_CHARS: usize = 7;

/// Whether `text` may name a release. Most orders would sort any text, below every real version.
pub fn is_version(text: &str) -> bool {
    let text = text.trim();
    let word = text.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    text.contains(|c: char| c.is_ascii_digit())
        && !text.contains(TEMPLATE_MARKS)
        && !PLACEHOLDER_WORDS.iter().any(|known| known.eq_ignore_ascii_case(word))
        && !UNTAGGED.iter().any(|start| text.starts_with(start))
        && !is_commit(text)
}

/// Whether `text` is a commit hash. One letter is too few, because a date may be `20240101a`.
fn is_commit(text: &str) -> bool {
    text.len() >= MIN_COMMIT_CHARS
        && text.bytes().all(|byte| byte.is_ascii_hexdigit())
        && text.bytes().filter(u8::is_ascii_alphabetic).count() > 1
}
