//! What a wheel's name and zip directory say.

use std::io::{BufReader, Read, Seek};

use pep440_rs::Version;
use percent_encoding::percent_decode_str;
use url::Url;
use zip::ZipArchive;
use zip::result::ZipResult;

use crate::fingerprint::ListedFile;

#[derive(Debug, Clone)]
pub struct Wheel {
    pub url: Url,
    pub file_name: String,
    pub version: Version,
}

impl Wheel {
    /// `None` unless `url` is a wheel that an amd64 or arm64 image could hold.
    pub fn for_linux(url: Url) -> Option<Self> {
        let file_name =
            percent_decode_str(url.path_segments()?.next_back()?).decode_utf8().ok()?.into_owned();
        let tags: Vec<_> = file_name.strip_suffix(".whl")?.split('-').collect();
        let [_, version, .., python, _, platform] = tags[..] else { return None };
        let is_usual = platform.contains("linux")
            && (platform.ends_with("x86_64") || platform.ends_with("aarch64"));
        let is_wanted = platform == "any"
            || (is_usual && (python.starts_with("cp") || python.starts_with("py")));
        let version = version.parse().ok().filter(|_| is_wanted)?;
        Some(Self { url, file_name, version })
    }
}

/// The files that installing the wheel puts into `site-packages`.
pub fn installed_files(wheel: impl Read + Seek) -> ZipResult<Vec<ListedFile>> {
    let archive = ZipArchive::new(BufReader::new(wheel))?;
    let mut files = Vec::new();
    for number in 0..archive.len() {
        let entry = archive.by_index_data(number)?;
        let name = entry.name()?;
        if let Some(path) = installed_path(&name) {
            files.push(ListedFile {
                path: path.to_owned(),
                size: Some(entry.size()),
                crc32: Some(entry.crc32()),
            });
        }
    }
    Ok(files)
}

fn installed_path(name: &str) -> Option<&str> {
    match name.split_once('/') {
        _ if name.ends_with('/') || name.ends_with(".dist-info/RECORD") => None,
        Some((top, rest)) if top.strip_suffix(".data").is_some() => {
            rest.strip_prefix("purelib/").or_else(|| rest.strip_prefix("platlib/"))
        }
        _ => Some(name),
    }
}
