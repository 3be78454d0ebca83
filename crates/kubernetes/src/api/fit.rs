//! Cuts lists and text to what the API server may store.

use serde::Serialize;

/// The size of `value` as the API server stores it: its JSON writes `<`, `>`, `&` and two line
/// separators as six-byte escapes, which an image could exploit.
pub fn stored_bytes(value: &impl Serialize) -> usize {
    serde_json::to_string(value).map_or(0, |json| {
        json.len() + 5 * json.matches(['<', '>', '&', '\u{2028}', '\u{2029}']).count()
    })
}

/// Copies of the leading `items` that fit in `budget` bytes, which is reduced by what they take.
pub fn take_fitting<'a, T: Serialize + Clone + 'a>(
    items: impl IntoIterator<Item = &'a T>,
    budget: &mut usize,
) -> Vec<T> {
    let fits =
        |item: &&T| budget.checked_sub(stored_bytes(item) + 1).map(|rest| *budget = rest).is_some();
    items.into_iter().take_while(fits).cloned().collect()
}

/// At most `bytes` bytes of `text`, with an ellipsis if it was cut.
pub fn clip(text: &str, bytes: usize) -> String {
    const ELLIPSIS: &str = "...";
    if text.len() <= bytes {
        return text.to_owned();
    }
    let end = text.floor_char_boundary(bytes.saturating_sub(ELLIPSIS.len()));
    format!("{}{ELLIPSIS}", &text[..end])
}
