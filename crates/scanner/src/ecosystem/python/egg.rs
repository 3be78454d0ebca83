//! Zipped Python distributions: the eggs that `easy_install` left, and archives under other names.

use super::frozen::zipapp;
pub use super::frozen::zipapp::recognizes as is_zipapp;
use super::reader;
use super::recognition::Python;
use crate::declared::{
    Claim, ParseError, ParseResult, ParsedFile, Reader, SourceFile, Spool, Unzipper, extension,
};
use crate::fingerprint::RecognitionRules;
use crate::layer::{Members, split_path};

pub struct Egg;

impl Reader for Egg {
    /// Anywhere else, an egg is a build's output or a download.
    fn wants(&self, path: &str) -> bool {
        extension(path) == "egg" && is_in_site_packages(path)
    }

    fn parse(&self, source: &mut SourceFile<'_>, parsed: &mut ParsedFile) -> ParseResult {
        parsed.claim(claim(&source.spool()?)?).map(drop)
    }
}

pub fn is_in_site_packages(path: &str) -> bool {
    Python.is_install_folder(split_path(split_path(path).0).1)
}

/// Reads a zip archive of any name, if Python imports from it. Returns `true` if all its members
/// were examined.
pub fn read_renamed(
    path: &str,
    spool: &Spool,
    members: &mut Members<'_>,
    parsed: &mut ParsedFile,
) -> ParseResult<bool> {
    if zipapp::is_importable(spool) {
        return zipapp::read(spool, members).map(|()| true);
    }
    if !Egg.wants(path)
        && let Ok(egg) = claim(spool)
    {
        parsed.claim(egg)?;
    }
    Ok(false)
}

fn claim(spool: &Spool) -> ParseResult<Claim> {
    let mut unzipper = Unzipper::new(spool);
    let (archive, members) = unzipper.list(spool, |path, _, _| path == "EGG-INFO/PKG-INFO")?;
    let metadata = members.first().ok_or(ParseError::Malformed("it has no EGG-INFO/PKG-INFO"))?;
    reader::claim(&unzipper.text(&archive, metadata)?)
}
