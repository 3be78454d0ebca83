//! Reading metadata that is text.

use std::io::Read;

use super::error::{ParseError, ParseResult};
use crate::text::without_bom;

/// Reads all of `content`, or fails if it is over `limit` bytes, which must be a whole number of
/// MiB.
pub fn read_bytes(content: impl Read, limit: u64) -> ParseResult<Vec<u8>> {
    let mut bytes = Vec::new();
    if content.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(ParseError::TooLarge(limit >> 20, "MiB"));
    }
    Ok(bytes)
}

pub fn read_text(content: impl Read, limit: u64) -> ParseResult<String> {
    Ok(decode(&read_bytes(content, limit)?))
}

pub fn decode(bytes: &[u8]) -> String {
    // Checking valid text is several times as fast as the lossy conversion.
    let bytes = without_bom(bytes);
    str::from_utf8(bytes)
        .map_or_else(|_| String::from_utf8_lossy(bytes).into_owned(), str::to_owned)
}

/// A paragraph of `Name: value` fields, as dpkg and Python write them.
#[derive(Debug, Clone, Copy)]
pub struct Stanza<'a>(pub &'a str);

/// Splits `text` at its empty lines.
pub fn stanzas(text: &str) -> impl Iterator<Item = Stanza<'_>> {
    let is_empty = |line: &&str| line.trim_matches(['\r', '\n']).is_empty();
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(['\r', '\n']);
        let lines = rest.split_inclusive('\n').take_while(|line| !is_empty(line));
        let (stanza, later) = rest.split_at(lines.map(str::len).sum());
        rest = later;
        (!stanza.is_empty()).then_some(Stanza(stanza))
    })
}

impl<'a> Stanza<'a> {
    /// Returns the value of each field called `name`, with its continuation lines.
    pub fn all(self, name: &str) -> impl Iterator<Item = &'a str> {
        let mut rest = self.0;
        let fields = std::iter::from_fn(move || {
            let mut line_ends = memchr::memchr_iter(b'\n', rest.as_bytes());
            let end = line_ends.find(|&end| !rest[end + 1..].starts_with([' ', '\t']));
            let (field, later) = rest.split_at(end.map_or(rest.len(), |end| end + 1));
            rest = later;
            (!field.is_empty()).then_some(field)
        });
        fields.filter_map(move |field| {
            let (key, value) = field.split_at_checked(name.len())?;
            key.eq_ignore_ascii_case(name).then_some(value.strip_prefix(':')?.trim())
        })
    }

    pub fn get(self, name: &str) -> Option<&'a str> {
        self.all(name).next().filter(|value| !value.is_empty())
    }
}

/// Returns the value of the first `key=value` line for `key`, without quotes.
pub fn assignment<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let mut pairs = text.lines().filter_map(|line| line.split_once('='));
    let (_, value) = pairs.find(|(name, _)| name.trim() == key)?;
    Some(value.trim().trim_matches(['"', '\''])).filter(|value| !value.is_empty())
}
