//! The strings of a file that hold something like a version.

use serde::{Deserialize, Serialize};

use super::token;

const BYTES_BEFORE: usize = 32;
const BYTES_AFTER: usize = 24;
const MAX_MENTIONS: usize = 4096;
/// A string with more dotted numbers than this is an object identifier, not a version.
const MAX_VERSION_NUMBERS: usize = 4;
const MAX_VERSION_BYTES: usize = 24;
/// A version without dots has this many digits, as in `20914` for 2.9.14.
const PACKED_DIGITS: usize = 5;
const PRERELEASES: [&[u8]; 7] = [b"alpha", b"beta", b"canary", b"dev", b"pre", b"rc", b"next"];

/// Something that looks like a version, with the text around it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mention {
    pub before: String,
    pub version: String,
    pub after: String,
    /// If the version is a string of its own, these are hashes of the strings on either side.
    pub(super) neighbours: [u32; 2],
}

impl Mention {
    /// Returns the part of the string that was kept.
    pub fn text(&self) -> String {
        [&*self.before, &self.version, &self.after].concat()
    }

    /// Whether the version is the whole string, apart from a distributor's suffix.
    pub fn is_bare(&self) -> bool {
        self.before.is_empty() && (self.after.is_empty() || self.after.starts_with(['-', '+']))
    }
}

/// Collects the mentions in a file's strings, each with its place in the file.
#[derive(Default)]
pub(super) struct Mentions {
    kept: Vec<(Mention, u32)>,
    /// These are the first and last four bytes of the previous string.
    previous: [u8; 8],
    awaits_neighbour: bool,
}

impl Mentions {
    pub fn add(&mut self, text: &[u8], has_dot: bool, place: u32) {
        let (Some(first), Some(last)) = (text.first_chunk::<4>(), text.last_chunk::<4>()) else {
            return;
        };
        let mut ends = [0; 8];
        ends[..4].copy_from_slice(first);
        ends[4..].copy_from_slice(last);
        if std::mem::take(&mut self.awaits_neighbour)
            && let Some((mention, _)) = self.kept.last_mut()
        {
            mention.neighbours[1] = token(0, &ends);
        }
        if first[0].is_ascii_digit() && is_packed(text) {
            self.keep(text, 0, PACKED_DIGITS, place);
        } else if has_dot {
            self.search(text, place);
        }
        self.previous = ends;
    }

    /// Returns no mentions if there were too many, as a dropped one might contradict the rest.
    pub fn finish(self, set_aside: impl Fn(u32) -> bool) -> Vec<Mention> {
        if self.kept.len() > MAX_MENTIONS {
            return Vec::new();
        }
        let kept = self.kept.into_iter().filter(|&(_, place)| !set_aside(place));
        kept.map(|(mention, _)| mention).collect()
    }

    fn search(&mut self, text: &[u8], place: u32) {
        let is_digit = |at: usize| text.get(at).is_some_and(u8::is_ascii_digit);
        let (mut searched, mut in_path) = (0, None);
        for dot in memchr::memchr_iter(b'.', text) {
            if dot <= searched || !is_digit(dot - 1) || !is_digit(dot + 1) {
                continue;
            }
            let start = dot - text[..dot].iter().rev().take_while(|b| b.is_ascii_digit()).count();
            let (length, numbers) = version_at(&text[start..]);
            searched = start + length;
            let is_format = text[..start].ends_with(b"%") || text[..start].ends_with(b"%-");
            let is_listed_number = numbers == 2
                && (matches!(text[..start], [.., b',' | b'['] | [.., b',' | b'[', b'-'])
                    || text[searched..].starts_with(b"]"));
            // A linker stores a bare version as the end of any string that ends in it.
            let is_folder = searched < text.len() && *in_path.get_or_insert_with(|| is_path(text));
            if numbers <= MAX_VERSION_NUMBERS
                && length <= MAX_VERSION_BYTES
                && !(is_format || is_listed_number || is_folder)
            {
                self.keep(text, start, searched, place);
            }
        }
    }

    fn keep(&mut self, text: &[u8], start: usize, end: usize, place: u32) {
        if self.kept.len() > MAX_MENTIONS {
            return;
        }
        let string = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let mut mention = Mention {
            before: string(&text[start.saturating_sub(BYTES_BEFORE)..start]),
            version: string(&text[start..end]),
            after: string(&text[end..text.len().min(end + BYTES_AFTER)]),
            neighbours: [0; 2],
        };
        self.awaits_neighbour = mention.is_bare();
        if self.awaits_neighbour {
            mention.neighbours[0] = token(0, &self.previous);
        }
        self.kept.push((mention, place));
    }
}

fn is_packed(text: &[u8]) -> bool {
    text.split_at_checked(PACKED_DIGITS).is_some_and(|(digits, rest)| {
        digits.iter().all(u8::is_ascii_digit) && (rest.is_empty() || rest.starts_with(b"-GIT"))
    })
}

fn is_path(text: &[u8]) -> bool {
    memchr::memchr_iter(b'/', text).nth(1).is_some() && memchr::memchr(b' ', text).is_none()
}

/// Returns the length of the version that `text` starts with, and how many numbers it has. A suffix
/// as in `1.1.1w` or `2.0.0-rc1` is included, since without it that is another release.
fn version_at(text: &[u8]) -> (usize, usize) {
    let run = |from: usize, class: fn(&u8) -> bool| {
        from + text[from..].iter().take_while(|byte| class(byte)).count()
    };
    let dotted = |end: usize| matches!(text[end..], [b'.', digit, ..] if digit.is_ascii_digit());
    let (mut end, mut numbers) = (run(0, u8::is_ascii_digit), 1);
    while dotted(end) {
        (end, numbers) = (run(end + 1, u8::is_ascii_digit), numbers + 1);
    }
    let starts_with = |rest: &[u8], word: &[u8]| {
        rest.get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word))
    };
    if matches!(&text[end..], [b'-' | b'_', rest @ ..] if PRERELEASES.iter().any(|word| starts_with(rest, word)))
    {
        end = run(end + 1, u8::is_ascii_alphanumeric);
        if dotted(end) {
            end = run(end + 1, u8::is_ascii_digit);
        }
    }
    (run(end, u8::is_ascii_alphanumeric), numbers)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn versions(text: &str) -> Vec<String> {
        let mut mentions = Mentions::default();
        mentions.add(text.as_bytes(), text.contains('.'), 0);
        mentions.finish(|_| false).into_iter().map(|mention| mention.version).collect()
    }

    #[test]
    fn a_version_keeps_its_own_suffix_and_not_its_distributors() {
        assert_eq!(versions("OpenSSL 1.1.1w  11 Sep 2023"), ["1.1.1w"]);
        assert_eq!(versions("version 2.6.12-1+deb12u3, not 3.0.0-rc.2"), ["2.6.12", "3.0.0-rc.2"]);
        assert_eq!(versions("libssh2_1.11.1_DEV"), ["1.11.1_DEV"]);
        assert_eq!(versions("3.13.0rc2"), ["3.13.0rc2"]);
        assert_eq!(versions("21406-GITv2.14.6"), ["21406"]);
    }

    #[test]
    fn formats_paths_lists_and_object_identifiers_are_no_versions() {
        for text in [
            "took %5.2f s",
            "/build/zlib-1.2.13/inflate.c",
            "1.3.6.1.5.5.7",
            ".5 and 5.",
            "A[6378137.0,-0.5]",
        ] {
            assert_eq!(versions(text), [""; 0], "{text}");
        }
    }
}
