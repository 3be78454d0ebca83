//! Walks an archive and those nested in it, inflating only the entries that identify them.

use std::io::{self, Read};

use itertools::Itertools;

use super::classes::{self, Digest, DigestBuilder};
use super::file_name::{is_archive_name, stem};
use super::format::{Format, MAGIC_BYTES, lists_java};
use super::identity::{Artifact, identify};
use super::manifest::Manifest;
use super::reader::is_pom;
use super::tarball;
use crate::declared::{
    Archive, Member, ParseError, ParseResult, ParsedFile, Spool, Unzipper, extension, limits,
};
use crate::layer::{Budget, FileHead, split_path};

/// An application's archive keeps its own classes in these folders.
const CLASS_PATHS: [&str; 2] = ["BOOT-INF/classes/", "WEB-INF/classes/"];
/// These files are never probed for archives, because jars have thousands of them.
const RESOURCES: &str = "css dtd gif go h html java jpg js json kotlin_metadata kt map md png \
    properties proto py rb res scala sig sql svg tasty ts txt xml xsd yaml yml";
/// This much is read of an entry that starts as a script or gzip. Launch scripts take kilobytes.
const SCRIPT_BYTES: u64 = 32 << 10;
/// This much of the end of a large zip archive is searched for its directory.
const TAIL_BYTES: u64 = 4 << 20;

/// Adds a claim to `parsed` for each Java artifact in an archive, at any depth.
pub struct ArchiveWalker<'a> {
    parsed: &'a mut ParsedFile,
    budget: &'a Budget,
    unzipper: Unzipper,
}

/// An archive's name, and where it is nested in other archives.
#[derive(Clone, Copy)]
pub struct ArchivePosition<'a> {
    name: &'a str,
    /// These paths lead from the outermost archive to this one.
    trail: &'a [&'a str],
    /// This is the index of the claim of the nearest enclosing jar.
    outer: Option<usize>,
}

/// The parts of a zip archive's central directory that the walk needs.
struct Directory<'a> {
    archive: Archive<'a>,
    /// Only the entries that may have to be read are kept.
    members: Vec<Member>,
    classes: Digest,
    has_sources: bool,
}

impl<'a> ArchivePosition<'a> {
    pub fn outermost(path: &'a str) -> Self {
        Self { name: split_path(path).1, trail: &[], outer: None }
    }
}

impl<'a> ArchiveWalker<'a> {
    /// `size` is that of the outermost archive.
    pub fn new(parsed: &'a mut ParsedFile, budget: &'a Budget, size: u64) -> Self {
        Self { parsed, budget, unzipper: Unzipper::for_size(size) }
    }

    /// Reads an archive. Images have broken archives as test data, so an error counts only if there
    /// is a sign of Java. An exceeded limit always counts, because it may hide anything.
    pub fn visit(
        &mut self,
        format: Format,
        content: &mut dyn Read,
        size: u64,
        place: ArchivePosition<'_>,
    ) -> ParseResult {
        self.ignoring_non_java_errors(format, |walk| match format {
            Format::Zip if size > limits::MAX_PLAIN_ZIP_BYTES => check_tail(content, size),
            Format::Java | Format::Zip => walk.zip(&Spool::new(content, size)?, place),
            _ => tarball::for_each_file(format, content, size, walk.budget, |file, content| {
                let Some(format) = Format::of(file) else { return Ok(()) };
                walk.enter(file.path, place, |walk, inner| {
                    walk.visit(format, content, file.size, inner)
                })
            }),
        })
    }

    /// Does what `visit` does, for a zip archive that is already spooled.
    pub fn visit_zip(
        &mut self,
        format: Format,
        spool: &Spool,
        place: ArchivePosition<'_>,
    ) -> ParseResult {
        self.ignoring_non_java_errors(format, |walk| walk.zip(spool, place))
    }

    fn ignoring_non_java_errors(
        &mut self,
        format: Format,
        read: impl FnOnce(&mut Self) -> ParseResult,
    ) -> ParseResult {
        let before = self.parsed.claims.len();
        let result = read(self);
        let is_java = format == Format::Java || self.parsed.claims.len() > before;
        result.or_else(|error| if is_java || error.is_limit() { Err(error) } else { Ok(()) })
    }

    /// Reads the nested archive at `path`. If it is malformed, that is noted and the walk goes on.
    fn enter(
        &mut self,
        path: &str,
        around: ArchivePosition<'_>,
        read: impl FnOnce(&mut Self, ArchivePosition<'_>) -> ParseResult,
    ) -> ParseResult {
        if around.trail.len() >= limits::MAX_ARCHIVE_DEPTH {
            return Err(ParseError::TooLarge(limits::MAX_ARCHIVE_DEPTH as u64, "nested archives"));
        }
        let trail = &[around.trail, &[path]].concat();
        match read(self, ArchivePosition { name: split_path(path).1, trail, ..around }) {
            Err(error) if !error.is_limit() => {
                self.parsed.note(&ParseError::In(trail.join("!/"), Box::new(error)));
                Ok(())
            }
            result => result,
        }
    }

    fn zip(&mut self, spool: &Spool, place: ArchivePosition<'_>) -> ParseResult {
        let mut directory = self.list(spool)?;
        let outer = self.claim_artifacts(&mut directory, place)?.or(place.outer);
        let Directory { archive, members, .. } = directory;
        for member in members.iter().filter(|it| !is_pom(&it.path) && !is_manifest(&it.path)) {
            let Some(format) = format_of(&archive, member) else { continue };
            self.enter(&member.path, ArchivePosition { outer, ..place }, |walk, inner| {
                let mut content = walk.unzipper.open(&archive, member)?;
                walk.visit(format, &mut content, member.size(), inner)
            })?;
        }
        Ok(())
    }

    fn list<'s>(&mut self, spool: &'s Spool) -> ParseResult<Directory<'s>> {
        let (mut classes, mut has_sources) = (DigestBuilder::default(), false);
        let mut probes = 0..limits::MAX_PROBED_MEMBERS;
        let (archive, members) = self.unzipper.list(spool, |path, size, crc32| {
            // Nearly every entry is a class.
            if path.ends_with(classes::EXTENSION) {
                let inner = CLASS_PATHS.iter().find_map(|start| path.strip_prefix(start));
                classes.add(inner.unwrap_or(path), size, crc32);
                return false;
            }
            let extension = extension(path);
            has_sources |= matches!(extension, "java" | "kt" | "scala");
            let is_named = is_archive_name(path) || extension == "zip";
            let mut is_probed =
                || !RESOURCES.split(' ').any(|it| it == extension) && probes.next().is_some();
            is_pom(path) || is_manifest(path) || (size > 0 && (is_named || is_probed()))
        })?;
        if let Err(error) = classes.check_size() {
            self.parsed.note(&error);
        }
        Ok(Directory { archive, members, classes: classes.finish(), has_sources })
    }

    /// Claims the archive and the artifacts merged into it, and returns the index of its own claim.
    /// A sources or Javadoc jar is skipped: it has its library's name and POM, but none of its
    /// code.
    fn claim_artifacts(
        &mut self,
        Directory { archive, members, classes, has_sources }: &mut Directory<'_>,
        ArchivePosition { name, trail, outer }: ArchivePosition<'_>,
    ) -> ParseResult<Option<usize>> {
        let stem = stem(name);
        let is_companion = ["-sources", "-javadoc"].iter().any(|ending| stem.ends_with(ending));
        if classes.is_empty() && (*has_sources || is_companion) {
            return Ok(None);
        }
        let by_path = |path: String| {
            members.get(members.binary_search_by(|member| member.path.cmp(&path)).ok()?)
        };
        let mut artifacts = Vec::new();
        let poms = members.iter().filter(|member| is_pom(&member.path));
        for folder in poms.map(|member| split_path(&member.path).0).unique() {
            let [properties, xml] = ["pom.properties", "pom.xml"].map(|name| {
                let member = by_path(format!("{folder}/{name}"));
                member.map_or(Ok(String::new()), |member| self.unzipper.text(archive, member))
            });
            artifacts.extend(Artifact::from_pom(folder, &properties?, &xml?));
        }
        // Any other zip archive is only a container.
        if classes.is_empty() && artifacts.is_empty() && !is_archive_name(name) {
            return Ok(None);
        }
        let manifest = members.iter().find(|member| is_manifest(&member.path));
        let manifest = manifest.map(|member| self.unzipper.text(archive, member)).transpose()?;

        let manifest = Manifest::new(&manifest.unwrap_or_default());
        let (mut own, merged) = identify(stem, &manifest, classes, artifacts);
        classes.stated_version = manifest.stated_version().map(str::to_owned);
        own.sketch = classes.encode();
        let member = (!trail.is_empty()).then(|| trail.join("!/"));
        (own.within, own.member) = (outer, member.clone());
        let position = self.parsed.claim(own)?;
        for mut claim in merged {
            (claim.within, claim.member) = (Some(position), member.clone());
            self.parsed.claim(claim)?;
        }
        Ok(Some(position))
    }
}

fn format_of(archive: &Archive<'_>, member: &Member) -> Option<Format> {
    let (path, size) = (member.path.as_str(), member.size());
    if extension(path) == "jar" {
        return Some(Format::Java);
    }
    let mut head = member.head(archive, MAGIC_BYTES);
    if matches!(head[..], [b'#', b'!', ..] | [0x1f, 0x8b, ..]) {
        head = member.head(archive, SCRIPT_BYTES);
    }
    // An entry that cannot be inflated is judged by its name alone.
    let unreadable = (head.is_empty() && is_archive_name(path)).then_some(Format::Java);
    Format::of(&FileHead { path, size, executable: false, head: &head }).or(unreadable)
}

/// Fails if the directory of a very large zip archive lists classes or jars. Models and data sets
/// come as zip archives of gigabytes, which are not worth a temporary copy.
fn check_tail(content: &mut dyn Read, size: u64) -> ParseResult {
    io::copy(&mut content.take(size.saturating_sub(TAIL_BYTES)), &mut io::sink())?;
    let mut tail = Vec::new();
    content.take(TAIL_BYTES).read_to_end(&mut tail)?;
    if lists_java(&tail) {
        let unit = "MiB for a zip archive that holds jars or classes, but does not start with any";
        return Err(ParseError::TooLarge(limits::MAX_PLAIN_ZIP_BYTES >> 20, unit));
    }
    Ok(())
}

fn is_manifest(path: &str) -> bool {
    path.eq_ignore_ascii_case("META-INF/MANIFEST.MF")
}
