//! Walks an archive's directory, and inflates only the entries that say what it is.

use super::identity::{Artifact, identify};
use super::reader::is_archive_name;
use crate::declared::{Archive, Damage, Facts, Member, Spool, Unzipper, limits};
use crate::layer::split_path;

struct Walk<'a> {
    facts: &'a mut Facts,
    unzipper: Unzipper,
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
        let (archive, members) = self.unzipper.list(spool, matters)?;
        let position = self.claim_artifacts(&archive, &members, name, trail, outer)?;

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
                    Some(position),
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

    /// Claims the archive and the artifacts merged into it, and returns its own position.
    fn claim_artifacts(
        &mut self,
        archive: &Archive<'_>,
        members: &[Member],
        name: &str,
        trail: &[&str],
        outer: Option<usize>,
    ) -> Result<usize, Damage> {
        let by_path =
            |path: &str| members.binary_search_by(|member| member.path.as_str().cmp(path)).ok();
        let mut artifacts = Vec::new();
        for member in members {
            let Some(folder) = member.path.strip_suffix("pom.properties") else { continue };
            let properties = self.unzipper.text(archive, member)?;
            let pom = by_path(&format!("{folder}pom.xml"))
                .map(|at| self.unzipper.text(archive, &members[at]));
            artifacts
                .extend(Artifact::from_pom(&properties, &pom.transpose()?.unwrap_or_default()));
        }
        let manifest = members.iter().find(|member| is_manifest(&member.path));
        let manifest = manifest.map(|member| self.unzipper.text(archive, member)).transpose()?;

        let (mut own, merged) = identify(name, &manifest.unwrap_or_default(), artifacts);
        let member = (!trail.is_empty()).then(|| trail.join("!/"));
        (own.within, own.member) = (outer, member.clone());
        let position = self.facts.claim(own)?;
        for mut claim in merged {
            (claim.within, claim.member) = (Some(position), member.clone());
            self.facts.claim(claim)?;
        }
        Ok(position)
    }
}

fn matters(path: &[u8]) -> bool {
    // Nearly every entry is a class.
    if path.ends_with(b".class") {
        return false;
    }
    let path = String::from_utf8_lossy(path);
    let is_pom = path.starts_with("META-INF/maven/")
        && matches!(split_path(&path).1, "pom.properties" | "pom.xml");
    is_pom || is_manifest(&path) || is_archive_name(&path)
}

fn is_manifest(path: &str) -> bool {
    path.eq_ignore_ascii_case("META-INF/MANIFEST.MF")
}
