//! The errors from parsing package metadata.

use std::io;

use super::limits;
use crate::layer::limits::Exceeded;

/// Why a file, or a part of it, could not be read.
#[derive(Debug, thiserror::Error)]
pub enum ParseError {
    #[error("{0}")]
    Malformed(&'static str),
    #[error("it is over the limit of {0} {1}")]
    TooLarge(u64, &'static str),
    #[error(
        "it expands more than {} times, like a compression bomb",
        limits::MAX_ARCHIVE_EXPANSION
    )]
    Bomb,
    #[error("it is over the limit of {} MiB of paths and licences", limits::MAX_PARSED_FILE_BYTES >> 20)]
    TooManyPaths,
    #[error("it holds packages of {0}, which layerprint does not read")]
    Unread(&'static str),
    /// The file is not at fault, but the error has to leave the parser in the same way.
    #[error(transparent)]
    NoScratchSpace(io::Error),
    /// The scan ran out of memory budget. That fails the scan even if the parser ignores the error.
    #[error(transparent)]
    OverBudget(#[from] Exceeded),
    #[error("in {0}: {1}")]
    In(String, Box<Self>),
    #[error("invalid archive: {0}")]
    Zip(#[from] rawzip::Error),
    #[error("invalid database: {0}")]
    Sqlite(#[from] rusqlite::Error),
    #[error("invalid JSON: {0}")]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}

pub type ParseResult<T = ()> = Result<T, ParseError>;

impl ParseError {
    /// Whether reading stopped at a resource limit, rather than at something malformed.
    pub fn is_limit(&self) -> bool {
        use ParseError::{Bomb, NoScratchSpace, OverBudget, TooLarge, TooManyPaths};
        matches!(self, TooLarge(..) | Bomb | TooManyPaths | NoScratchSpace(_) | OverBudget(_))
    }

    pub fn check_entry_size(bytes: u64) -> Result<(), Self> {
        if bytes > limits::MAX_METADATA_BYTES {
            return Err(Self::TooLarge(limits::MAX_METADATA_BYTES >> 20, "MiB"));
        }
        Ok(())
    }

    pub fn check_parsed_size(bytes: usize) -> Result<(), Self> {
        if bytes as u64 > limits::MAX_PARSED_FILE_BYTES {
            return Err(Self::TooManyPaths);
        }
        Ok(())
    }
}
