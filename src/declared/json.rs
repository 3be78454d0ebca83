//! Reading metadata that is JSON.

use std::io::Read;

use memchr::{memchr_iter, memchr2_iter};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::damage::Damage;
use super::limits::{JSON_OBJECTS, JSON_VALUES};
use super::text::read_text;

pub fn read_json<T: DeserializeOwned>(content: impl Read) -> Result<T, Damage> {
    Ok(serde_json::from_str(&read_json_text(content)?)?)
}

/// Text that will fit in memory once it is parsed.
pub fn read_json_text(content: impl Read) -> Result<String, Damage> {
    let text = read_text(content)?;
    if memchr2_iter(b',', b'[', text.as_bytes()).nth(JSON_VALUES).is_some() {
        return Err(Damage::TooLarge(JSON_VALUES as u64, "JSON values"));
    }
    if memchr_iter(b'{', text.as_bytes()).nth(JSON_OBJECTS).is_some() {
        return Err(Damage::TooLarge(JSON_OBJECTS as u64, "JSON objects"));
    }
    Ok(text)
}

/// The items of a JSON field that may hold one value or a list.
pub fn one_or_many(field: &Value) -> &[Value] {
    field.as_array().map_or(std::slice::from_ref(field), Vec::as_slice)
}
