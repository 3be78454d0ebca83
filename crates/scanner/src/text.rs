//! Decodes untrusted text for parsing, and makes it safe to print.

use std::borrow::Cow;
use std::path::Path;
use std::{fs, io};

use encoding_rs::{Encoding, UTF_8};
use itertools::Itertools;

#[derive(Debug, thiserror::Error)]
#[error("it is not UTF-8 text, nor UTF-16 with a byte order mark")]
pub struct NotText;

/// Decodes a user's file as UTF-8, or as UTF-16 if a byte order mark says so. PowerShell writes
/// such files.
pub fn decode(mut bytes: Vec<u8>) -> Result<String, NotText> {
    let (encoding, mark) = Encoding::for_bom(&bytes).unwrap_or((UTF_8, 0));
    bytes.drain(..mark);
    let text = if encoding == UTF_8 {
        // An SBOM can be large, so it is not copied.
        String::from_utf8(bytes).ok()
    } else {
        encoding.decode_without_bom_handling_and_without_replacement(&bytes).map(Cow::into_owned)
    };
    text.filter(|text| !text.contains('\0')).ok_or(NotText)
}

/// Reads and [decodes](decode) a file that a user wrote.
pub fn read_file(path: &Path) -> io::Result<String> {
    decode(fs::read(path)?).map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))
}

/// Escapes whatever could move a terminal's cursor, split a line or reverse its direction.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_unsafe) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::new();
    for character in text.chars() {
        if is_unsafe(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    Cow::Owned(escaped)
}

/// Formats an error and its chain of causes on one line.
pub fn with_causes(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

/// Strips the byte order mark that some editors write, because parsers refuse it.
pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

pub fn shortened(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}...", text[..end].trim_end()),
        None => text.to_owned(),
    }
}

/// Names the first few of a list for a message, or gives `None` if the list is empty.
pub fn examples(all: impl ExactSizeIterator<Item = impl AsRef<str>>) -> Option<String> {
    const MAX_EXAMPLES: usize = 3;
    /// Longer names are cut, because an image can make them any length.
    const MAX_NAME_CHARS: usize = 200;

    let count = all.len();
    let named = all.take(MAX_EXAMPLES).map(|it| shortened(it.as_ref(), MAX_NAME_CHARS)).join(", ");
    (count > 0).then(|| if count > MAX_EXAMPLES { format!("{named} and others") } else { named })
}

#[cfg(test)]
mod tests {
    use super::printable;

    #[test]
    fn control_characters_become_visible_and_letters_stay() {
        assert_eq!(printable("ré\x1b[2J\n\u{202e}"), r"ré\u{1b}[2J\n\u{202e}");
    }
}
