//! Parses a wheel's file name and zip directory.

use std::io::{Read, Seek};

use layerprint_scanner::fingerprint::ListedFile;
use pep440_rs::Version;
use percent_encoding::percent_decode_str;
use rawzip::ZipArchive;
use url::Url;

#[derive(Debug, Clone)]
pub struct Wheel {
    pub url: Url,
    pub file_name: String,
    pub version: Version,
    /// The minor version of the one Python that it is built for.
    python: Option<u8>,
}

impl Wheel {
    /// Returns `None` unless `url` is a wheel that an amd64 or arm64 image could hold.
    pub fn for_linux(url: Url) -> Option<Self> {
        let file_name =
            percent_decode_str(url.path_segments()?.next_back()?).decode_utf8().ok()?.into_owned();
        let tags: Vec<_> = file_name.strip_suffix(".whl")?.split('-').collect();
        let [_, version, .., python, abi, platform] = tags[..] else { return None };
        let is_usual = platform.contains("linux")
            && (platform.ends_with("x86_64") || platform.ends_with("aarch64"));
        let is_wanted = platform == "any"
            || (is_usual && (python.starts_with("cp") || python.starts_with("py")));
        let version = version.parse().ok().filter(|_| is_wanted)?;
        let python =
            abi.strip_prefix("cp3").and_then(|it| it.trim_end_matches(['m', 't']).parse().ok());
        Some(Self { url, file_name, version, python })
    }

    pub fn runs_on(&self, python: u8) -> bool {
        self.python.is_none_or(|own| own == python)
    }
}

/// Lists the files that installing the wheel puts into `site-packages`.
pub fn installed_files(wheel: impl Read + Seek) -> Result<Vec<ListedFile>, rawzip::Error> {
    let mut buffer = vec![0; rawzip::RECOMMENDED_BUFFER_SIZE];
    let archive = ZipArchive::from_seekable(wheel, &mut buffer)?;
    let (mut entries, mut files) = (archive.entries(&mut buffer), Vec::new());
    while let Some(entry) = entries.next_entry()? {
        let name = String::from_utf8_lossy(entry.file_path().as_bytes());
        if let Some(path) = installed_path(&name) {
            files.push(ListedFile {
                path: path.to_owned(),
                size: Some(entry.uncompressed_size_hint()),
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
