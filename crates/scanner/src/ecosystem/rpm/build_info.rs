//! The repositories that Red Hat's build system installed an image's packages from.

use serde::Deserialize;

use crate::declared::{
    Collector, MetadataFile, ParseError, ParseResult, ParsedFile, Reader, SourceFile, extension,
    limits, prefix_before,
};
use crate::inventory::Os;
use crate::layer::split_path;

const FOLDERS: [&str; 3] =
    ["root/buildinfo/content_manifests", "root/buildinfo", "usr/share/buildinfo"];
/// Even the largest products name only a few dozen repositories.
pub const MAX_REPOSITORIES: usize = 256;

/// The reader of the files that Red Hat's build system leaves in `buildinfo` folders.
pub struct BuildInfo;

/// A content manifest, or the image's labels.
#[derive(Deserialize)]
struct Record {
    content_sets: Option<Vec<String>>,
    cpe: Option<String>,
}

impl Reader for BuildInfo {
    fn wants(&self, path: &str) -> bool {
        root_prefix(path).is_some()
    }

    fn parse(&self, source: &mut SourceFile<'_>, parsed: &mut ParsedFile) -> ParseResult {
        let Record { content_sets, cpe } = source.json()?;
        let repositories: Vec<_> = content_sets.into_iter().flatten().chain(cpe).collect();
        if repositories.iter().any(|name| name.len() > limits::MAX_FIELD_BYTES) {
            return Err(ParseError::TooLarge(limits::MAX_FIELD_BYTES as u64, "bytes in a name"));
        }
        parsed.os = Some(Os { repositories, ..Os::default() });
        Ok(())
    }

    fn declare<'t>(
        &self,
        file: &MetadataFile<'t>,
        parsed: ParsedFile,
        collector: &mut Collector<'t>,
    ) {
        let system = root_prefix(file.path).and_then(|prefix| collector.systems.get_mut(prefix));
        let (Some(Os { repositories, .. }), Some(named)) = (system, parsed.os) else { return };
        repositories.extend(named.repositories);
        repositories.sort();
        repositories.dedup();
        if repositories.len() > MAX_REPOSITORIES {
            repositories.truncate(MAX_REPOSITORIES);
            collector
                .report(file.path, ParseError::TooLarge(MAX_REPOSITORIES as u64, "repositories"));
        }
    }
}

fn root_prefix(path: &str) -> Option<&str> {
    let (folder, name) = split_path(path);
    let is_record = matches!(name, "content-sets.json" | "labels.json")
        || (folder.ends_with("content_manifests") && extension(name) == "json");
    FOLDERS.iter().filter(|_| is_record).find_map(|tail| prefix_before(folder, tail))
}
