//! Walks an archive's directory, and inflates only the entries that say what it is.

use std::io::Read;

use flate2::read::DeflateDecoder;
use rawzip::{CompressionMethod, ReaderAt, ZipArchive, ZipArchiveEntryWayfinder, ZipLocator};

use super::identity::{Artifact, identify};
use super::is_archive_name;
use crate::declared::damage::Damage;
use crate::declared::facts::Facts;
use crate::declared::limits;
use crate::declared::reader::split_path;
use crate::declared::spool::Spool;
use crate::declared::text::read_text;

type Archive<'a> = ZipArchive<&'a dyn ReaderAt>;

struct Member {
    path: String,
    method: CompressionMethod,
    place: ZipArchiveEntryWayfinder,
}

struct Walk<'a> {
    facts: &'a mut Facts,
    /// How much more may be inflated, at all depths together.
    allowance: u64,
    buffer: Vec<u8>,
}

pub fn read(path: &str, spool: &Spool, facts: &mut Facts) -> Result<(), Damage> {
    let allowance = limits::ARCHIVE_ALLOWANCE + spool.size * limits::ARCHIVE_EXPANSION;
    let buffer = vec![0; rawzip::RECOMMENDED_BUFFER_SIZE];
    Walk { facts, allowance, buffer }.visit(spool, split_path(path).1, &[], None)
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
        let located =
            ZipLocator::new().locate_in_reader(&*spool.bytes, &mut self.buffer, spool.size);
        let archive = located.map_err(|(_, error)| error)?;
        let members = self.members(&archive)?;
        let position = self.claim_artifacts(&archive, &members, name, trail, outer)?;

        for member in members.iter().filter(|member| is_archive_name(&member.path)) {
            let size = member.place.uncompressed_size_hint();
            if trail.len() >= limits::ARCHIVE_DEPTH {
                return Err(Damage::TooLarge(limits::ARCHIVE_DEPTH as u64, "nested archives"));
            }
            if size == 0 {
                continue;
            }
            let trail = [trail, &[member.path.as_str()]].concat();
            let result = self.open(&archive, member).and_then(|content| {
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
            let properties = self.text(archive, member)?;
            let pom =
                by_path(&format!("{folder}pom.xml")).map(|at| self.text(archive, &members[at]));
            artifacts
                .extend(Artifact::from_pom(&properties, &pom.transpose()?.unwrap_or_default()));
        }
        let manifest = members.iter().find(|member| is_manifest(&member.path));
        let manifest = manifest.map(|member| self.text(archive, member)).transpose()?;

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

    /// The entries that matter, in order of path.
    fn members(&mut self, archive: &Archive<'_>) -> Result<Vec<Member>, Damage> {
        let mut members = Vec::new();
        let mut entries = archive.entries(&mut self.buffer);
        while let Some(entry) = entries.next_entry()? {
            let path = entry.file_path().as_bytes();
            // Nearly every entry is a class.
            if path.ends_with(b".class") || path.len() > limits::FIELD_BYTES {
                continue;
            }
            let path = String::from_utf8_lossy(path);
            let is_pom = path.starts_with("META-INF/maven/")
                && matches!(split_path(&path).1, "pom.properties" | "pom.xml");
            if is_pom || is_manifest(&path) || is_archive_name(&path) {
                let (method, place) = (entry.compression_method(), entry.wayfinder());
                members.push(Member { path: path.into_owned(), method, place });
            }
            if members.len() > limits::PACKAGES_IN_FILE {
                return Err(Damage::TooLarge(limits::PACKAGES_IN_FILE as u64, "packages"));
            }
        }
        members.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(members)
    }

    fn text(&mut self, archive: &Archive<'_>, member: &Member) -> Result<String, Damage> {
        read_text(self.open(archive, member)?)
    }

    fn open<'a>(
        &mut self,
        archive: &'a Archive<'_>,
        member: &Member,
    ) -> Result<impl Read + use<'a>, Damage> {
        let size = member.place.uncompressed_size_hint();
        // Entries may overlap, so reading one costs even if it inflates to nothing.
        let cost = size.max(member.place.compressed_size_hint());
        self.allowance = self.allowance.checked_sub(cost).ok_or(Damage::Bomb)?;
        let stored = archive.get_entry(member.place)?.reader();
        let content: Box<dyn Read + 'a> = match member.method {
            CompressionMethod::STORE => Box::new(stored),
            CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(stored)),
            _ => {
                return Err(Damage::Malformed(
                    "an entry is compressed in a way that Java cannot read",
                ));
            }
        };
        Ok(content.take(size))
    }
}

fn is_manifest(path: &str) -> bool {
    path.eq_ignore_ascii_case("META-INF/MANIFEST.MF")
}
