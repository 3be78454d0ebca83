//! Reads Java archives under any name, nested archives, and the POMs of unpacked jars.

use super::archive::{ArchivePosition, ArchiveWalker};
use super::file_name::is_archive_name;
use super::format::Format;
use super::identity::Artifact;
use crate::declared::{
    Collector, MetadataFile, ParseResult, ParsedFile, Reader, SourceFile, extension, is_cached,
    limits,
};
use crate::ecosystem::python::egg;
use crate::layer::{Extracted, FileHead, split_path};

pub const ID: &str = "java";
const PROPERTIES: &str = "pom.properties";
const XML: &str = "pom.xml";

pub struct Java;

impl Reader for Java {
    fn wants(&self, path: &str) -> bool {
        is_archive_name(path) || is_pom(path)
    }

    fn recognizes(&self, file: &FileHead<'_>) -> bool {
        // Python's zip applications are skipped, because their reader passes on the jars in them.
        is_pom(file.path)
            || (Format::of(file).is_some()
                && (is_archive_name(file.path)
                    || !(is_download(file.path) || egg::is_zipapp(file))))
    }

    /// Distributions link every jar under several names, and each link's target is read anyway.
    fn follows_link(&self, _: &str) -> bool {
        false
    }

    fn parse(&self, source: &mut SourceFile<'_>, parsed: &mut ParsedFile) -> ParseResult {
        let file = source.file;
        let Some(format) = Format::of(&file) else { return parse_pom(source, parsed) };
        let (place, budget) = (ArchivePosition::outermost(file.path), source.members.budget());
        let is_zip = matches!(format, Format::Java | Format::Zip);
        if !is_zip || is_archive_name(file.path) || file.size > limits::MAX_PLAIN_ZIP_BYTES {
            source.reserve_for_archive()?;
            return ArchiveWalker::new(parsed, budget, file.size).visit(
                format,
                source.stream,
                file.size,
                place,
            );
        }
        // Only its directory shows whether a zip archive is Python's or Java's. Both are tried
        // here, because a second reader would copy the archive again.
        let spool = source.spool()?;
        if egg::read_renamed(file.path, &spool, &mut source.members, parsed)? {
            return Ok(());
        }
        ArchiveWalker::new(parsed, budget, file.size).visit_zip(format, &spool, place)
    }

    /// An unpacked `pom.xml` counts only where there is no `pom.properties`.
    fn counts(&self, file: &Extracted<'_>) -> bool {
        if is_pom(&file.path) {
            let has_properties =
                || file.node.parent().is_some_and(|it| it.child(PROPERTIES).is_some());
            return file.node.name() != XML || !has_properties();
        }
        is_archive_name(&file.path) || !is_cached(file.node)
    }

    fn declare<'t>(
        &self,
        file: &MetadataFile<'t>,
        mut parsed: ParsedFile,
        collector: &mut Collector<'t>,
    ) {
        if let ((folder, PROPERTIES), [claim]) = (split_path(file.path), &mut parsed.claims[..])
            && claim.release.version.is_none()
            && let Some((mut xml, _)) = collector.companion(&format!("{folder}/{XML}"))
        {
            claim.release.version = xml.claims.pop().and_then(|it| it.release.version);
        }
        collector.add_contents(file, parsed.claims);
    }
}

fn parse_pom(source: &mut SourceFile<'_>, parsed: &mut ParsedFile) -> ParseResult {
    let ((folder, name), text) = (split_path(source.file.path), source.text()?);
    let (properties, xml) = if name == XML { ("", &*text) } else { (&*text, "") };
    let artifact = Artifact::from_pom(folder, properties, xml);
    artifact.map_or(Ok(()), |artifact| parsed.claim(artifact.claim).map(drop))
}

pub(super) fn is_pom(path: &str) -> bool {
    (path.ends_with("/pom.properties") || path.ends_with("/pom.xml"))
        && path.contains("META-INF/maven/")
}

/// Returns whether the file is another package manager's download, which is not installed. An image
/// may have thousands, so they are skipped before they are inflated.
fn is_download(path: &str) -> bool {
    const CACHES: [&str; 4] = [".cache/", "_cacache/", "/http-v2/", "pkg/mod/cache/"];
    let is_package = match extension(path) {
        "whl" | "egg" => !egg::is_in_site_packages(path),
        other => matches!(other, "apk" | "conda" | "crate" | "gem" | "nupkg"),
    };
    is_package || CACHES.iter().any(|folder| path.contains(folder))
}
