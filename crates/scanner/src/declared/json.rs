//! Reading metadata that is JSON.

use memchr::{memchr_iter, memchr2_iter};
use serde::de::{Deserialize, Deserializer, Error};
use serde_json::Value;
use serde_json::value::RawValue;

use super::error::{ParseError, ParseResult};
use super::limits::{MAX_JSON_FIELD_BYTES, MAX_JSON_OBJECTS, MAX_JSON_VALUES};

/// Even a small object allocates this much, for the first node of its map.
const OBJECT_BYTES: usize = 640;

pub fn parse_json<'a, T: Deserialize<'a>>(text: &'a str) -> ParseResult<T> {
    check_json_size(text)?;
    Ok(serde_json::from_str(text)?)
}

/// Refuses text that would not fit in memory once it is parsed.
pub fn check_json_size(text: &str) -> ParseResult {
    if memchr2_iter(b',', b'[', text.as_bytes()).nth(MAX_JSON_VALUES).is_some() {
        return Err(ParseError::TooLarge(MAX_JSON_VALUES as u64, "JSON values"));
    }
    if memchr_iter(b'{', text.as_bytes()).nth(MAX_JSON_OBJECTS).is_some() {
        return Err(ParseError::TooLarge(MAX_JSON_OBJECTS as u64, "JSON objects"));
    }
    Ok(())
}

/// Estimates the most memory that `text` takes as a tree of values, within the limits.
pub fn parsed_bytes(text: &str) -> usize {
    let values = memchr2_iter(b',', b'[', text.as_bytes()).count().min(MAX_JSON_VALUES);
    let objects = memchr_iter(b'{', text.as_bytes()).count().min(MAX_JSON_OBJECTS);
    values * 2 * size_of::<Value>() + objects * OBJECT_BYTES
}

/// Deserialises a field of any type, unless it is too long to hold as a tree of values. It is meant
/// for `deserialize_with`.
pub fn any_value<'de, D: Deserializer<'de>>(json: D) -> Result<Value, D::Error> {
    let text = <&RawValue>::deserialize(json)?.get();
    if text.len() > MAX_JSON_FIELD_BYTES {
        let limit = MAX_JSON_FIELD_BYTES >> 10;
        return Err(Error::custom(format_args!("a field is over the limit of {limit} KiB")));
    }
    serde_json::from_str(text).map_err(Error::custom)
}

/// Returns the items of a JSON field that may hold one value or a list.
pub fn one_or_many(field: &Value) -> &[Value] {
    field.as_array().map_or(std::slice::from_ref(field), Vec::as_slice)
}

/// Returns the keys of a field, or nothing if it is not an object.
pub fn keys(field: &Value) -> impl Iterator<Item = &str> {
    field.as_object().into_iter().flatten().map(|(key, _)| key.as_str())
}

/// Returns the first person in a field as `Name <address>`. A person is written either as an object
/// or as `Name <address> (site)`.
pub fn person(field: &Value) -> Option<String> {
    let first = one_or_many(field).first()?;
    match (first["name"].as_str(), first["email"].as_str()) {
        (Some(name), Some(address)) => Some(format!("{name} <{address}>")),
        (name, _) => name.or_else(|| first.as_str()?.split('(').next()).map(str::to_owned),
    }
}
