//! References to images on disk.

use std::path::Path;

use super::files::Files;
use super::{Error, Image, Platform, docker_archive, folder, layout};

/// Opens `oci:DIR[:TAG]`, `oci-archive:FILE[:TAG]`, `docker-archive:FILE[:TAG]` or `dir:PATH`.
/// Anything else is `None`, being a registry's reference.
pub fn open_local(reference: &str, platform: Option<&Platform>) -> Option<Result<Image, Error>> {
    let (scheme, location) = reference.split_once(':')?;
    let (path, tag) = split_tag(location);
    let layout = |files| layout::open(reference, files, tag, platform);
    Some(match scheme {
        "oci" if path.is_file() => Files::archive(path).and_then(layout),
        "oci" => layout(Files::Folder(path.to_owned())),
        "oci-archive" => Files::archive(path).and_then(layout),
        "docker-archive" => Files::archive(path)
            .and_then(|files| docker_archive::open(reference, &files, tag, platform)),
        "dir" => folder::open(reference, Path::new(location)),
        _ => return None,
    })
}

/// Paths and tags may both hold colons, so the longest path that exists wins.
fn split_tag(location: &str) -> (&Path, Option<&str>) {
    let whole = (Path::new(location), None);
    let at_colons = location.rmatch_indices(':');
    let splits = at_colons.map(|(at, _)| (Path::new(&location[..at]), Some(&location[at + 1..])));
    std::iter::once(whole).chain(splits).find(|(path, _)| path.exists()).unwrap_or(whole)
}
