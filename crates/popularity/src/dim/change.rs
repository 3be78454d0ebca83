//! The changes to an image that can be advised.

use std::fmt;

use crate::{Features, words};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Change {
    /// Moves the image onto this release, such as `debian:13`.
    Rebase(&'static str),
    Merge {
        from: u64,
        to: u64,
    },
    /// Removes the image's waste, of which most lies at `place`.
    Trim {
        bytes: u64,
        place: String,
    },
    /// Cuts the download size and the unpacked size by one share, since neither can change alone.
    Cut {
        percent: u64,
        download_bytes: Option<u64>,
    },
    Add(String),
    Remove(String),
}

impl Change {
    pub fn apply(&self, mut image: Features) -> Features {
        match self {
            Self::Rebase(release) => image.os = Some((*release).to_owned()),
            Self::Merge { to, .. } => image.layers = Some(*to),
            Self::Trim { .. } => return image.without_waste(),
            Self::Cut { percent, .. } => {
                image.download_bytes = image.download_bytes.map(|bytes| cut(bytes, *percent));
                image.actual_bytes = image.actual_bytes.map(|bytes| cut(bytes, *percent));
            }
            Self::Add(program) => {
                image.software.push(program.clone());
                image.software.sort_unstable();
            }
            Self::Remove(program) => image.software.retain(|name| name != program),
        }
        image
    }
}

pub fn cut(bytes: u64, percent: u64) -> u64 {
    bytes.saturating_mul(100 - percent) / 100
}

impl fmt::Display for Change {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rebase(release) => write!(out, "rebase on {}", release.replace(':', " ")),
            Self::Merge { from, to } => write!(out, "merge the {from} layers into {to}"),
            Self::Trim { bytes, place } => {
                write!(out, "remove {} of waste, first {place}", words::size(*bytes))
            }
            Self::Cut { percent, download_bytes: Some(bytes) } => {
                let [from, to] = [*bytes, cut(*bytes, *percent)].map(words::size);
                write!(out, "cut the download size by {percent}%, from {from} to {to}")
            }
            Self::Cut { percent, .. } => write!(out, "cut the size by {percent}%"),
            Self::Add(program) => write!(out, "add {program}"),
            Self::Remove(program) => write!(out, "remove {program}"),
        }
    }
}
