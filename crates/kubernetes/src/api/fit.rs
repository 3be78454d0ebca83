//! Cuts lists and text to what the API server may store, and escapes terminal control characters.

use std::borrow::Cow;

use layerprint_scanner::text::printable;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Returns the size of `value` as the API server stores it. The server's JSON writes `<`, `>`, `&`
/// and two line separators as six-byte escapes, which an image could exploit.
pub fn stored_bytes(value: &impl Serialize) -> usize {
    serde_json::to_string(value).map_or(0, |json| {
        json.len() + 5 * json.matches(['<', '>', '&', '\u{2028}', '\u{2029}']).count()
    })
}

/// Copies the leading `items` that fit in `budget` bytes, and subtracts their size from it.
pub fn take_fitting<'a, T: Serialize + Clone + 'a>(
    items: impl IntoIterator<Item = &'a T>,
    budget: &mut usize,
) -> Vec<T> {
    items.into_iter().take_while(|item| reserve_bytes(item, budget)).cloned().collect()
}

/// Works like [`take_fitting`], but each item is first [`escaped`].
pub fn take_escaped<'a, T: Serialize + DeserializeOwned + Clone + 'a>(
    items: impl IntoIterator<Item = &'a T>,
    budget: &mut usize,
) -> Vec<T> {
    items.into_iter().map_while(escaped).take_while(|item| reserve_bytes(item, budget)).collect()
}

/// Returns whether `item` fits in `budget` bytes. If so, the budget is reduced by its size.
pub fn reserve_bytes(item: &impl Serialize, budget: &mut usize) -> bool {
    budget.checked_sub(stored_bytes(item) + 1).map(|rest| *budget = rest).is_some()
}

/// Returns a copy in which every string is [`printable`]. It walks the JSON, so no field is missed.
pub fn escaped<T: Serialize + DeserializeOwned + Clone>(item: &T) -> Option<T> {
    fn escape(value: &mut Value) {
        match value {
            Value::String(text) => *text = printable(text).into_owned(),
            Value::Array(items) => items.iter_mut().for_each(escape),
            Value::Object(fields) => fields.values_mut().for_each(escape),
            _ => {}
        }
    }
    // JSON writes some control characters with a backslash, and the others as they are.
    let json = serde_json::to_string(item).ok()?;
    if !json.contains('\\') && matches!(printable(&json), Cow::Borrowed(_)) {
        return Some(item.clone());
    }
    let mut value = serde_json::to_value(item).ok()?;
    escape(&mut value);
    serde_json::from_value(value).ok()
}

/// Cuts `text` to at most `bytes` bytes, ending with an ellipsis if it was cut.
pub fn clip(text: &str, bytes: usize) -> String {
    const ELLIPSIS: &str = "...";
    if text.len() <= bytes {
        return text.to_owned();
    }
    let end = text.floor_char_boundary(bytes.saturating_sub(ELLIPSIS.len()));
    format!("{}{ELLIPSIS}", &text[..end])
}
