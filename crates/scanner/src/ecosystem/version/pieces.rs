//! Helpers for parsing and comparing the parts of a version.

use std::cmp::Ordering;

/// A whole number of any size. Versions hold timestamps and hashes that overflow every integer.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Number {
    length: usize,
    digits: String,
}

impl Number {
    pub fn new(digits: &str) -> Self {
        let digits = digits.trim_start_matches('0');
        Self { length: digits.len(), digits: digits.to_owned() }
    }

    /// Returns `None` unless `text` is all digits.
    pub fn parse(text: &str) -> Option<Self> {
        let (digits, rest) = split_digits(text);
        (!digits.is_empty() && rest.is_empty()).then(|| Self::new(digits))
    }

    pub fn digits(&self) -> &str {
        if self.is_zero() { "0" } else { &self.digits }
    }

    pub fn is_zero(&self) -> bool {
        self.length == 0
    }
}

/// Splits `text` into its leading digits and the rest.
pub fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// Splits wherever digits begin or end.
pub fn runs(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let numeric = text.chars().next()?.is_ascii_digit();
        let end = text.find(|c: char| c.is_ascii_digit() != numeric).unwrap_or(text.len());
        let run;
        (run, text) = text.split_at(end);
        Some(run)
    })
}

/// Compares item by item. The longer side's extra items are judged by `with_nothing`.
pub fn compare_padded<T>(
    left: &[T],
    right: &[T],
    with_item: impl Fn(&T, &T) -> Ordering,
    with_nothing: impl Fn(&T) -> Ordering,
) -> Ordering {
    let shared = left.len().min(right.len());
    std::iter::zip(left, right)
        .map(|(left, right)| with_item(left, right))
        .chain(left[shared..].iter().map(&with_nothing))
        .chain(right[shared..].iter().map(|item| with_nothing(item).reverse()))
        .find(|order| order.is_ne())
        .unwrap_or(Ordering::Equal)
}

/// Removes trailing items that do not affect the order, such as the zeros of `1.0.0`.
pub fn trim_end<T>(items: &mut Vec<T>, is_redundant: impl Fn(&T) -> bool) {
    while items.pop_if(|item| is_redundant(item)).is_some() {}
}
