//! Listings from a JSON Lines file, one release a line.

use std::io;
use std::path::{Path, PathBuf};

use layerprint_scanner::fingerprint::Rulebook;
use layerprint_scanner::fingerprint::listing::{ListedFile, Listing};
use layerprint_scanner::inventory::{PurlError, Release};
use layerprint_scanner::text::read_file;
use rayon::prelude::*;
use serde::Deserialize;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("could not read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("{}, line {line}: {cause}", path.display())]
    Line { path: PathBuf, line: usize, cause: LineError },
    #[error("{} lists no releases", .0.display())]
    Empty(PathBuf),
}

#[derive(Debug, thiserror::Error)]
pub enum LineError {
    #[error(r#"expected {{"purl": ..., "files": [{{"path": ...}}]}} on one line: {0}"#)]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Purl(#[from] PurlError),
    #[error("the purl has no version")]
    NoVersion,
    #[error("the release has no files")]
    NoFiles,
    #[error("the path {0:?} leaves the folder that the release is installed into")]
    Path(String),
}

#[derive(Deserialize)]
struct Line {
    purl: String,
    files: Vec<ListedFile>,
}

pub fn read_text(path: &Path) -> Result<String, Error> {
    read_file(path).map_err(|cause| Error::Read { path: path.to_owned(), cause })
}

pub fn read(rules: Rulebook, path: &Path) -> Result<Vec<Listing>, Error> {
    let text = read_text(path)?;
    let lines: Vec<_> =
        (1..).zip(text.lines()).filter(|(_, text)| !text.trim().is_empty()).collect();
    if lines.is_empty() {
        return Err(Error::Empty(path.to_owned()));
    }
    let parse = |&(line, text): &(usize, &str)| {
        parse(rules, text).map_err(|cause| Error::Line { path: path.to_owned(), line, cause })
    };
    // The results are collected in order first, so that the earliest error is the one reported.
    lines.par_iter().map(parse).collect::<Vec<_>>().into_iter().collect()
}

fn parse(rules: Rulebook, text: &str) -> Result<Listing, LineError> {
    let Line { purl, mut files } = serde_json::from_str(text)?;
    let release: Release = purl.trim().parse()?;
    if release.version.is_none() {
        return Err(LineError::NoVersion);
    }
    files.retain(|file| !file.path.ends_with('/'));
    for file in &mut files {
        let names: Vec<_> =
            file.path.split(['/', '\\']).filter(|name| !matches!(*name, "" | ".")).collect();
        if names.is_empty() || names.contains(&"..") {
            return Err(LineError::Path(file.path.clone()));
        }
        file.path = names.join("/");
    }
    let listing = Listing::new(rules, release, files);
    if listing.files.is_empty() { Err(LineError::NoFiles) } else { Ok(listing) }
}
