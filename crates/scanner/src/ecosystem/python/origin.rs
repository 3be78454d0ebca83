//! Finds the Python distributions that were installed from a repository or a source tree.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::reader::listing;
use super::recognition::Python;
use crate::declared::{Collector, Origin, ParseResult, ParsedFile, parse_json};
use crate::fingerprint::RecognitionRules;
use crate::layer::split_path;

pub const DIRECT_URL: &str = "direct_url.json";

#[derive(Deserialize)]
struct DirectUrl {
    #[serde(default)]
    url: String,
    vcs_info: Option<IgnoredAny>,
    dir_info: Option<IgnoredAny>,
}

/// Stores the origin's name as the file's only line. A malformed file hides no package, so it is
/// not an error.
pub fn parse(text: &str, parsed: &mut ParsedFile) -> ParseResult {
    let origin = parse_json::<DirectUrl>(text).ok().and_then(|direct| match direct {
        DirectUrl { vcs_info: Some(_), .. } => Some(Origin::Git),
        DirectUrl { dir_info: Some(_), .. } => Some(Origin::Folder),
        DirectUrl { url, .. } => Origin::of_address(&url).filter(|&it| it == Origin::Git),
    });
    origin.map_or(Ok(()), |origin| parsed.files.push(origin.name(), None, false))
}

/// Returns the origin of the distribution whose metadata is in the folder `info`.
pub fn of(collector: &mut Collector<'_>, info: &str) -> Option<Origin> {
    let (root, name) = split_path(info);
    if let Some(stem) = name.strip_suffix(".egg-info") {
        // An installer adds the version to this name. The one that a build leaves beside the
        // sources, which an `.egg-link` then points to, has none.
        let is_installed = stem.contains('-') || Python.is_install_folder(split_path(root).1);
        return (!is_installed).then_some(Origin::Folder);
    }
    // A later install of the same release from an index deletes this file, and keeps the folder.
    if collector.tree.resolve(info).is_some_and(|folder| folder.child(DIRECT_URL).is_none()) {
        return None;
    }
    let recorded = first_line(collector, info, DIRECT_URL)?;
    // conda builds each release from its unpacked sources, and ships the record of that.
    if first_line(collector, info, "INSTALLER").is_some_and(|installer| installer == "conda") {
        return None;
    }
    [Origin::Git, Origin::Folder].into_iter().find(|origin| origin.name() == recorded)
}

fn first_line(collector: &mut Collector<'_>, info: &str, name: &str) -> Option<String> {
    let mut first = None;
    listing(collector, info, name)?.for_each(|line, _, _| {
        first.get_or_insert_with(|| line.to_owned());
    });
    first
}
