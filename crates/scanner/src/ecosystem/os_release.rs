//! Reads the distribution's name and version from `os-release`.

use crate::declared::{
    Collector, MetadataFile, ParseError, ParseResult, ParsedFile, Reader, SourceFile, assignment,
    limits, prefix_before,
};
use crate::inventory::Os;
use crate::inventory::codename::release_of;

/// The first of these files takes precedence.
const PATHS: [&str; 2] = ["etc/os-release", "usr/lib/os-release"];

pub struct OsRelease;

impl Reader for OsRelease {
    fn wants(&self, path: &str) -> bool {
        root_prefix(path).is_some()
    }

    fn parse(&self, source: &mut SourceFile<'_>, parsed: &mut ParsedFile) -> ParseResult {
        let text = source.text()?;
        let field =
            |key| assignment(&text, key).filter(|value| value.len() <= limits::MAX_FIELD_BYTES);
        let id = field("ID").or_else(|| field("NAME").map(|_| "linux"));
        // Debian's testing has no number yet, only a code name such as `forky/sid`.
        let codename = field("VERSION_CODENAME")
            .or_else(|| field("PRETTY_NAME")?.strip_suffix("/sid")?.rsplit(' ').next());
        parsed.os = id.map(|id| Os {
            id: id.to_lowercase(),
            version: field("VERSION_ID").or_else(|| release_of(id, codename?)).map(str::to_owned),
            pretty_name: field("PRETTY_NAME").map(str::to_owned),
            support_end: field("SUPPORT_END").map(str::to_owned),
            // Red Hat's advisories name products by CPE.
            repositories: Vec::from_iter(
                field("CPE_NAME").filter(|_| id == "rhel").map(Into::into),
            ),
        });
        if parsed.os.is_none() && !text.trim().is_empty() {
            return Err(ParseError::Malformed("it names no distribution"));
        }
        Ok(())
    }

    fn declare<'t>(
        &self,
        file: &MetadataFile<'t>,
        parsed: ParsedFile,
        collector: &mut Collector<'t>,
    ) {
        let Some(prefix) = root_prefix(file.path) else { return };
        let preferred =
            PATHS.iter().find_map(|path| collector.companion(&format!("{prefix}{path}"))?.0.os);
        collector.systems.extend(preferred.or(parsed.os).map(|os| (prefix, os)));
    }
}

fn root_prefix(path: &str) -> Option<&str> {
    PATHS.iter().find_map(|tail| prefix_before(path, tail))
}
