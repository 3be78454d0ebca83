//! The published forms of what scans find. Their comments are what `kubectl explain` prints.
//!
//! They mirror the types of `inventory`, `advisory` and `popularity` on purpose. A rename there
//! stops the build here, where it would otherwise change the API and strand stored reports.

/// Converts between a published type and an internal one: both ways with `<=>`, and only into the
/// published one with `<=`. Fields in the first braces have the same type on both sides.
macro_rules! convert {
    (enum $published:ident <=> $internal:ty { $($variant:ident),* }) => {
        convert!(@enum $published, $internal, $($variant),*);
        convert!(@enum $internal, $published, $($variant),*);
    };
    (enum $published:ident <= $internal:ty { $($variant:ident),* }) => {
        convert!(@enum $internal, $published, $($variant),*);
    };
    (struct $published:ident <=> $internal:ty { $($same:tt)* } $($rest:tt)*) => {
        convert!(struct $published <= $internal { $($same)* } $($rest)*);
        convert!(@struct $published, $internal, { $($same)* } $($rest)*);
    };
    (
        struct $published:ident <= $internal:ty { $($same:tt)* }
        $(converted $converted:tt)? $(optional $optional:tt)? $(lists $lists:tt)?
        $(unpublished $unpublished:tt)?
    ) => {
        convert!(
            @struct $internal, $published, { $($same)* }
            $(converted $converted)? $(optional $optional)? $(lists $lists)?
        );
    };
    (@enum $from:ty, $to:ty, $($variant:ident),*) => {
        impl From<$from> for $to {
            fn from(from: $from) -> Self {
                type Source = $from;
                match from { $(Source::$variant => Self::$variant),* }
            }
        }
    };
    (
        @struct $from:ty, $to:ty, { $($same:ident),* }
        $(converted { $($converted:ident),* })?
        $(optional { $($optional:ident),* })?
        $(lists { $($list:ident),* })?
        $(unpublished { $($unpublished:ident: $value:expr),* })?
    ) => {
        impl From<$from> for $to {
            fn from(from: $from) -> Self {
                Self {
                    $($same: from.$same,)*
                    $($($converted: from.$converted.into(),)*)?
                    $($($optional: from.$optional.map(Into::into),)*)?
                    $($($list: super::all(from.$list),)*)?
                    $($($unpublished: $value,)*)?
                }
            }
        }
    };
}

mod estimate;
mod finding;
mod image;
mod package;
mod waste;

pub use estimate::Popularity;
pub use finding::{Exception, Finding, Severity, State, Summary};
pub use image::{Coverage, ImageSummary, Os, Problem};
pub use package::{Evidence, Package, SourcePackage};

/// Converts each item.
pub(super) fn all<From: Into<To>, To>(items: impl IntoIterator<Item = From>) -> Vec<To> {
    items.into_iter().map(Into::into).collect()
}
