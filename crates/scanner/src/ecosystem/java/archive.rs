//! Walks an archive and those inside it, and inflates only the entries that say what each is.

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
    Archive, Member, ParseError, ParsedFile, Spool, Unzipper, extension, limits,
};
use crate::layer::{Budget, FileHead, split_path};

/// Where an application's archive keeps its own classes.
const CLASS_PATHS: [&str; 2] = ["BOOT-INF/classes/", "WEB-INF/classes/"];
/// Jars have thousands of these, and to inflate the start of each would slow a scan.
const RESOURCES: &str = "css dtd gif go h html java jpg js json kotlin_metadata kt map md png \
    properties proto py rb res scala sig sql svg tasty ts txt xml xsd yaml yml";
/// Launch scripts take some kilobytes.
const SCRIPT_BYTES: u64 = 32 << 10;
/// How much of a large zip archive's end is searched for its directory.
const TAIL_BYTES: u64 = 4 << 20;

pub struct Walk<'a> {
    parsed: &'a mut ParsedFile,
    budget: &'a Budget,
    unzipper: Unzipper,
}

/// Where an archive is.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    name: &'a str,
    /// The paths that lead from the outermost archive to this one.
    trail: &'a [&'a str],
    /// The position of the claim of the nearest jar around it.
    outer: Option<usize>,
}

/// One archive's directory.
struct Directory<'a> {
    archive: Archive<'a>,
    /// Those that may have to be read.
    members: Vec<Member>,
    classes: Digest,
    has_sources: bool,
}

impl<'a> Place<'a> {
    pub fn outermost(path: &'a str) -> Self {
        Self { name: split_path(path).1, trail: &[], outer: None }
    }
}

impl<'a> Walk<'a> {
    /// `size` is that of the outermost archive.
    pub fn new(parsed: &'a mut ParsedFile, budget: &'a Budget, size: u64) -> Self {
        Self { parsed, budget, unzipper: Unzipper::for_size(size) }
    }

    /// Images have broken archives as test data, so damage counts only where there is a sign of
    /// Java. An archive that is over a limit may hide anything.
    pub fn visit(
        &mut self,
        format: Format,
        content: &mut dyn Read,
        size: u64,
        place: Place<'_>,
    ) -> Result<(), ParseError> {
        self.tolerating(format, |walk| match format {
            Format::Zip if size > limits::PLAIN_ZIP_BYTES => check_tail(content, size),
            Format::Java | Format::Zip => walk.zip(&Spool::new(content, size)?, place),
            _ => tarball::for_each_file(format, content, size, walk.budget, |file, content| {
                let Some(format) = Format::of(file) else { return Ok(()) };
                walk.enter(file.path, place, |walk, inner| {
                    walk.visit(format, content, file.size, inner)
                })
            }),
        })
    }

    /// The same, for a zip archive that is already spooled.
    pub fn visit_zip(
        &mut self,
        format: Format,
        spool: &Spool,
        place: Place<'_>,
    ) -> Result<(), ParseError> {
        self.tolerating(format, |walk| walk.zip(spool, place))
    }

    fn tolerating(
        &mut self,
        format: Format,
        read: impl FnOnce(&mut Self) -> Result<(), ParseError>,
    ) -> Result<(), ParseError> {
        let before = self.parsed.claims.len();
        let result = read(self);
        let is_java = format == Format::Java || self.parsed.claims.len() > before;
        result.or_else(|damage| if is_java || damage.is_limit() { Err(damage) } else { Ok(()) })
    }

    /// Reads the archive at `path` inside another. Damage to it loses none of its neighbours.
    fn enter(
        &mut self,
        path: &str,
        around: Place<'_>,
        read: impl FnOnce(&mut Self, Place<'_>) -> Result<(), ParseError>,
    ) -> Result<(), ParseError> {
        if around.trail.len() >= limits::ARCHIVE_DEPTH {
            return Err(ParseError::TooLarge(limits::ARCHIVE_DEPTH as u64, "nested archives"));
        }
        let trail = &[around.trail, &[path]].concat();
        match read(self, Place { name: split_path(path).1, trail, ..around }) {
            Err(damage) if !damage.is_limit() => {
                self.parsed.note(&ParseError::In(trail.join("!/"), Box::new(damage)));
                Ok(())
            }
            result => result,
        }
    }

    fn zip(&mut self, spool: &Spool, place: Place<'_>) -> Result<(), ParseError> {
        let mut directory = self.list(spool)?;
        let outer = self.claim_artifacts(&mut directory, place)?.or(place.outer);
        let Directory { archive, members, .. } = directory;
        for member in members.iter().filter(|it| !is_pom(&it.path) && !is_manifest(&it.path)) {
            let Some(format) = format_of(&archive, member) else { continue };
            self.enter(&member.path, Place { outer, ..place }, |walk, inner| {
                let mut content = walk.unzipper.open(&archive, member)?;
                walk.visit(format, &mut content, member.size(), inner)
            })?;
        }
        Ok(())
    }

    fn list<'s>(&mut self, spool: &'s Spool) -> Result<Directory<'s>, ParseError> {
        let (mut classes, mut has_sources) = (DigestBuilder::default(), false);
        let mut probes = 0..limits::PROBED_MEMBERS;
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
        if let Err(damage) = classes.check_size() {
            self.parsed.note(&damage);
        }
        Ok(Directory { archive, members, classes: classes.finish(), has_sources })
    }

    /// Claims the archive and the artifacts merged into it, and returns its own position.
    /// An archive of sources or documents has its library's name and POM, and none of its code.
    fn claim_artifacts(
        &mut self,
        Directory { archive, members, classes, has_sources }: &mut Directory<'_>,
        Place { name, trail, outer }: Place<'_>,
    ) -> Result<Option<usize>, ParseError> {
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
    // An entry that cannot be inflated has only its name.
    let unreadable = (head.is_empty() && is_archive_name(path)).then_some(Format::Java);
    Format::of(&FileHead { path, size, executable: false, head: &head }).or(unreadable)
}

/// Models and data sets come as zip archives of gigabytes, which are not worth a temporary copy.
fn check_tail(content: &mut dyn Read, size: u64) -> Result<(), ParseError> {
    io::copy(&mut content.take(size.saturating_sub(TAIL_BYTES)), &mut io::sink())?;
    let mut tail = Vec::new();
    content.take(TAIL_BYTES).read_to_end(&mut tail)?;
    if lists_java(&tail) {
        let unit = "MiB for a zip archive that holds jars or classes, but does not start with any";
        return Err(ParseError::TooLarge(limits::PLAIN_ZIP_BYTES >> 20, unit));
    }
    Ok(())
}

fn is_manifest(path: &str) -> bool {
    path.eq_ignore_ascii_case("META-INF/MANIFEST.MF")
}
