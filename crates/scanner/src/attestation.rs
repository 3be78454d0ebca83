//! Unwraps the documents in DSSE envelopes, Sigstore bundles and in-toto statements, which may
//! follow one another as `cosign` prints them. No signature is checked.

use std::borrow::Cow;
use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_PAD_INDIFFERENT, URL_SAFE_PAD_INDIFFERENT};
use serde::Deserialize;
use serde::de::{Error as _, IgnoredAny};
use serde_json::value::RawValue;

/// Real documents are at most four wrappers deep, and each wrapper costs a pass over the text.
const MAX_DEPTH: usize = 6;
/// An image has a few attestations for each time that it was signed.
const MAX_DOCUMENTS: usize = 1000;

/// The image that an in-toto statement is about.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Subject {
    pub name: String,
    digest: BTreeMap<String, String>,
}

impl Subject {
    pub fn digest(&self) -> Option<String> {
        self.digest.get("sha256").map(|hex| format!("sha256:{hex}"))
    }
}

/// The fields through which an envelope, a bundle or a statement holds another document.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Wrapper<'a> {
    payload_type: Option<IgnoredAny>,
    #[serde(borrow)]
    payload: Option<BorrowedText<'a>>,
    #[serde(borrow)]
    subject: Option<&'a RawValue>,
    /// Older releases of cosign put a predicate under `Data`.
    #[serde(borrow, alias = "dsseEnvelope", alias = "Data")]
    predicate: Option<&'a RawValue>,
}

/// A borrowed string. Serde would copy a bare `Cow` inside an `Option`.
#[derive(Deserialize)]
struct BorrowedText<'a>(#[serde(borrow)] Cow<'a, str>);

/// Gives `visit` each JSON object in `text` that wraps no other, with its subject if it has one.
pub fn for_each_document<E: From<serde_json::Error>>(
    text: &str,
    mut visit: impl FnMut(&str, Option<&Subject>) -> Result<(), E>,
) -> Result<(), E> {
    for (number, value) in serde_json::Deserializer::from_str(text).into_iter().enumerate() {
        let value: &RawValue = value?;
        if number == MAX_DOCUMENTS {
            return Err(malformed(format!("it is over the limit of {MAX_DOCUMENTS} documents")));
        }
        unwrap(value.get(), None, 0, &mut visit)?;
    }
    Ok(())
}

fn unwrap<E: From<serde_json::Error>>(
    text: &str,
    subject: Option<&Subject>,
    depth: usize,
    visit: &mut impl FnMut(&str, Option<&Subject>) -> Result<(), E>,
) -> Result<(), E> {
    if depth > MAX_DEPTH {
        return Err(malformed(format!("it is wrapped more than {MAX_DEPTH} times")));
    }
    if text.starts_with('"') {
        return unwrap(serde_json::from_str::<String>(text)?.trim(), subject, depth + 1, visit);
    }
    if !text.starts_with('{') {
        return Ok(());
    }
    match serde_json::from_str(text)? {
        Wrapper { payload_type: Some(_), payload: Some(BorrowedText(payload)), .. } => {
            let bytes = STANDARD_PAD_INDIFFERENT.decode(&*payload);
            let bytes = bytes.or_else(|_| URL_SAFE_PAD_INDIFFERENT.decode(&*payload)).ok();
            let inner = bytes.and_then(|bytes| String::from_utf8(bytes).ok());
            let inner = inner.ok_or_else(|| malformed::<E>("a payload is not text in base64"))?;
            unwrap(inner.trim(), subject, depth + 1, visit)
        }
        Wrapper { predicate: Some(inner), subject: own, .. } => {
            unwrap(inner.get(), own.and_then(first_subject).as_ref().or(subject), depth + 1, visit)
        }
        _ => visit(text, subject),
    }
}

/// Parses only the first subject, because the others are further names of the same image.
fn first_subject(list: &RawValue) -> Option<Subject> {
    let items = list.get().strip_prefix('[')?;
    serde_json::Deserializer::from_str(items).into_iter().next()?.ok()
}

fn malformed<E: From<serde_json::Error>>(cause: impl std::fmt::Display) -> E {
    serde_json::Error::custom(cause).into()
}
