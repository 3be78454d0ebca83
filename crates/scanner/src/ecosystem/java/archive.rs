//! Walks an archive's directory, and inflates only the entries that say what it is.

use super::classes::{self, Digest, DigestBuilder};
use super::identity::{Artifact, identify};
use super::manifest::Manifest;
use super::reader::{is_archive_name, is_pom_properties};
use crate::declared::{Archive, Damage, Facts, Member, Spool, Unzipper, extension, limits};
use crate::layer::split_path;

/// Where an application's archive keeps its own classes.
const CLASS_PATHS: [&str; 2] = ["BOOT-INF/classes/", "WEB-INF/classes/"];

struct Walk<'a> {
    facts: &'a mut Facts,
    unzipper: Unzipper,
}

/// One archive's directory.
struct Directory<'a> {
    archive: Archive<'a>,
    /// Those that may have to be read.
    members: Vec<Member>,
    classes: Digest,
    has_sources: bool,
}

pub fn read(path: &str, spool: &Spool, facts: &mut Facts) -> Result<(), Damage> {
    Walk { facts, unzipper: Unzipper::new(spool) }.visit(spool, split_path(path).1, &[], None)
}

impl Walk<'_> {
    /// `trail` holds the paths that lead from the outermost archive to this one.
    fn visit(
        &mut self,
        spool: &Spool,
        name: &str,
        trail: &[&str],
        outer: Option<usize>,
    ) -> Result<(), Damage> {
        let mut directory = self.list(spool)?;
        let position = self.claim_artifacts(&mut directory, name, trail, outer)?.or(outer);
        let Directory { archive, members, .. } = directory;

        for member in members.iter().filter(|member| is_archive_name(&member.path)) {
            let size = member.size();
            if trail.len() >= limits::ARCHIVE_DEPTH {
                return Err(Damage::TooLarge(limits::ARCHIVE_DEPTH as u64, "nested archives"));
            }
            if size == 0 {
                continue;
            }
            let trail = [trail, &[member.path.as_str()]].concat();
            let result = self.unzipper.open(&archive, member).and_then(|content| {
                self.visit(
                    &Spool::new(content, size)?,
                    split_path(&member.path).1,
                    &trail,
                    position,
                )
            });
            match result {
                Err(
                    damage @ (Damage::TooLarge(..)
                    | Damage::Bomb
                    | Damage::TooManyFacts
                    | Damage::NoScratchSpace(_)),
                ) => {
                    return Err(damage);
                }
                Err(damage) => self.facts.note(&Damage::In(trail.join("!/"), Box::new(damage))),
                Ok(()) => {}
            }
        }
        Ok(())
    }

    fn list<'a>(&mut self, spool: &'a Spool) -> Result<Directory<'a>, Damage> {
        let (mut classes, mut has_sources) = (DigestBuilder::default(), false);
        let (archive, members) = self.unzipper.list(spool, |path, size, crc32| {
            // Nearly every entry is a class.
            if path.ends_with(classes::EXTENSION) {
                let inner = CLASS_PATHS.iter().find_map(|start| path.strip_prefix(start));
                classes.add(inner.unwrap_or(path), size, crc32);
                return false;
            }
            has_sources |= matches!(extension(path), "java" | "kt" | "scala");
            is_pom(path) || is_manifest(path) || is_archive_name(path)
        })?;
        if let Err(damage) = classes.check_size() {
            self.facts.note(&damage);
        }
        Ok(Directory { archive, members, classes: classes.finish(), has_sources })
    }

    /// Claims the archive and the artifacts merged into it, and returns its own position.
    /// An archive of sources or documents has its library's name and POM, and none of its code.
    fn claim_artifacts(
        &mut self,
        Directory { archive, members, classes, has_sources }: &mut Directory<'_>,
        name: &str,
        trail: &[&str],
        outer: Option<usize>,
    ) -> Result<Option<usize>, Damage> {
        let stem = if is_archive_name(name) { &name[..name.len() - ".jar".len()] } else { name };
        let is_companion = ["-sources", "-javadoc"].iter().any(|ending| stem.ends_with(ending));
        if classes.is_empty() && (*has_sources || is_companion) {
            return Ok(None);
        }
        let by_path =
            |path: &str| members.binary_search_by(|member| member.path.as_str().cmp(path)).ok();
        let mut artifacts = Vec::new();
        for member in members.iter() {
            let Some(folder) = member.path.strip_suffix("pom.properties") else { continue };
            let properties = self.unzipper.text(archive, member)?;
            let pom = by_path(&format!("{folder}pom.xml"))
                .map(|at| self.unzipper.text(archive, &members[at]));
            artifacts
                .extend(Artifact::from_pom(&properties, &pom.transpose()?.unwrap_or_default()));
        }
        let manifest = members.iter().find(|member| is_manifest(&member.path));
        let manifest = manifest.map(|member| self.unzipper.text(archive, member)).transpose()?;

        let manifest = Manifest::new(&manifest.unwrap_or_default());
        let (mut own, merged) = identify(stem, &manifest, classes, artifacts);
        classes.stated_version = manifest.stated_version().map(str::to_owned);
        own.sketch = classes.encode();
        let member = (!trail.is_empty()).then(|| trail.join("!/"));
        (own.within, own.member) = (outer, member.clone());
        let position = self.facts.claim(own)?;
        for mut claim in merged {
            (claim.within, claim.member) = (Some(position), member.clone());
            self.facts.claim(claim)?;
        }
        Ok(Some(position))
    }
}

fn is_pom(path: &str) -> bool {
    is_pom_properties(path) || (path.ends_with("/pom.xml") && path.contains("META-INF/maven/"))
}

fn is_manifest(path: &str) -> bool {
    path.eq_ignore_ascii_case("META-INF/MANIFEST.MF")
}
