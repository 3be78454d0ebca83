//! conda packages, from the `conda-meta` folder of any environment.

use rustc_hash::FxHashSet;
use serde::Deserialize;

use crate::declared::{
    Claim, Collector, MetadataFile, ParseResult, ParsedFile, Reader, SourceFile, extension,
    prefix_before,
};
use crate::inventory::Ecosystem;
use crate::layer::split_path;

/// This purl qualifier marks a package that holds no code.
pub const DATA_ONLY: &str = "data_only";
const DATA_FOLDERS: [&str; 8] = [
    "etc/",
    "fonts/",
    "include/",
    "share/doc/",
    "share/licenses/",
    "share/man/",
    "share/zoneinfo/",
    "ssl/",
];

pub struct Conda;

/// One package's JSON file in `conda-meta`.
#[derive(Deserialize)]
struct Record {
    name: String,
    version: String,
    build: Option<String>,
    channel: Option<String>,
    subdir: Option<String>,
    license: Option<String>,
    sha256: Option<String>,
    depends: Option<Vec<String>>,
    files: Option<Vec<String>>,
    paths_data: Option<PathsData>,
}

#[derive(Deserialize)]
struct PathsData {
    #[serde(default)]
    paths: Vec<PathEntry>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct PathEntry {
    #[serde(rename = "_path")]
    path: String,
    path_type: String,
}

impl Record {
    /// Whether the package has only data and links, as a metapackage or a store of certificates has.
    fn has_no_code(&self) -> bool {
        let entries = self.paths_data.iter().flat_map(|data| &data.paths);
        let links: FxHashSet<_> =
            entries.filter(|it| it.path_type == "softlink").map(|it| &it.path).collect();
        let is_data = |path: &String| {
            DATA_FOLDERS.iter().any(|folder| path.starts_with(folder)) || links.contains(path)
        };
        self.files.as_ref().is_some_and(|files| files.iter().all(is_data))
    }
}

impl Reader for Conda {
    fn wants(&self, path: &str) -> bool {
        environment(path).is_some()
    }

    fn parse(&self, source: &mut SourceFile<'_>, parsed: &mut ParsedFile) -> ParseResult {
        let record: Record = source.json()?;
        let subdir = record.subdir.as_deref();
        let channel = record.channel.as_deref().and_then(|url| channel_name(url, subdir));
        // Each dependency is a name, which a version and a build may follow.
        let required = record.depends.iter().flatten();
        let required = required.filter_map(|it| it.split([' ', '<', '=', '>', '!', '[']).next());
        let mut claim = Claim::new(Ecosystem::Conda, &record.name, &record.version)
            .qualified("build", record.build.as_deref())
            .qualified("channel", channel)
            .qualified("subdir", subdir)
            .qualified(DATA_ONLY, record.has_no_code().then_some("true"))
            .licensed(record.license.as_deref())
            .supplied_by(channel)
            .published_as("sha256", record.sha256.as_deref().unwrap_or_default())
            .requiring(required);
        for path in record.files.iter().flatten() {
            claim.files.push(path, None, false)?;
        }
        parsed.claim(claim).map(drop)
    }

    fn declare<'t>(
        &self,
        file: &MetadataFile<'t>,
        parsed: ParsedFile,
        collector: &mut Collector<'t>,
    ) {
        let Some(root) = environment(file.path).and_then(|path| collector.tree.resolve(path))
        else {
            return;
        };
        for claim in parsed.claims {
            let files = collector.listed(root, &claim.files);
            collector.install(file, claim, root, files);
        }
    }
}

/// Returns the environment's path prefix if `path` is a `conda-meta/NAME-VERSION-BUILD.json`.
fn environment(path: &str) -> Option<&str> {
    let (folder, name) = split_path(path);
    prefix_before(folder, "conda-meta").filter(|_| extension(name) == "json" && name.contains('-'))
}

/// Returns only the last part of a channel's URL, because the rest may hold credentials.
fn channel_name<'a>(url: &'a str, subdir: Option<&str>) -> Option<&'a str> {
    let mut parts = url.rsplit('/').filter(|&part| !part.is_empty() && Some(part) != subdir);
    let is_plain = |name: &&str| !name.contains(['@', ':', '?', '<']);
    parts.next().filter(is_plain).filter(|_| parts.next() != Some("t"))
}
