//! Visits a document's lists one item at a time, so that no parsed list is ever held whole.

use std::fmt;

use serde::de::{self, Deserialize, Deserializer, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::Error;

/// A field that is parsed only when it is needed. It may be absent or `null`.
pub type Lazy<'a> = Option<&'a RawValue>;

struct ListVisitor<'v, F> {
    visit: F,
    failure: &'v mut Option<Error>,
}

/// Calls `visit` for each item. Fails if `list` is not a list, or as soon as `visit` fails.
pub fn for_each<'a>(
    list: Lazy<'a>,
    visit: impl FnMut(&'a RawValue) -> Result<(), Error>,
) -> Result<(), Error> {
    let (Some(list), mut failure) = (list, None) else { return Ok(()) };
    let result = list.deserialize_seq(ListVisitor { visit, failure: &mut failure });
    failure.map_or(result.map_err(Error::from), Err)
}

/// Returns the first `limit` values that `pick` gives. Items that do not parse as `T` are skipped,
/// so this is only for details that no finding depends on.
pub fn details<'a, T: Deserialize<'a>, U>(
    list: Lazy<'a>,
    limit: usize,
    mut pick: impl FnMut(T) -> Option<U>,
) -> Vec<U> {
    let mut picked = Vec::new();
    let visit = |item| {
        if picked.len() < limit {
            picked.extend(detail(Some(item)).and_then(&mut pick));
        }
        Ok(())
    };
    for_each(list, visit).ok();
    picked.shrink_to_fit();
    picked
}

pub fn first<'a, T: Deserialize<'a>>(list: Lazy<'a>) -> Option<T> {
    details(list, 1, Some).pop()
}

pub fn detail<'a, T: Deserialize<'a>>(value: Lazy<'a>) -> Option<T> {
    parse(value?).ok()
}

pub fn parse<'a, T: Deserialize<'a>>(value: &'a RawValue) -> serde_json::Result<T> {
    serde_json::from_str(value.get())
}

impl<'a, F: FnMut(&'a RawValue) -> Result<(), Error>> Visitor<'a> for ListVisitor<'_, F> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element()? {
            if let Err(error) = (self.visit)(item) {
                *self.failure = Some(error);
                return Err(de::Error::custom("the caller stopped"));
            }
        }
        Ok(())
    }
}
