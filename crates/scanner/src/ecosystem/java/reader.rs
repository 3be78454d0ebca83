//! Java archives, the archives inside them, and the POMs of those that were unpacked.

use memchr::memmem;

use super::archive;
use super::identity::Artifact;
use crate::declared::{Damage, Facts, Reader, Source, extension};
use crate::layer::{Extracted, FileHead};

pub const ID: &str = "java";
/// Tools write the manifest first, or right after its folder.
const MANIFEST_WITHIN: usize = 256;

pub struct Java;

impl Reader for Java {
    fn wants(&self, path: &str) -> bool {
        is_archive_name(path) || is_pom_properties(path)
    }

    fn recognizes(&self, file: &FileHead<'_>) -> bool {
        let has_script = file.head.starts_with(b"#!");
        if is_archive_name(file.path) {
            // Other formats share the rarer extensions, and an empty file is a placeholder.
            let is_jar = file.size > 0 && extension(file.path) == "jar";
            return is_jar || has_script || file.head.starts_with(b"PK");
        }
        // A jar that launches itself is often installed as a command, without an extension.
        is_pom_properties(file.path) || (has_script && launches_java(file.head))
    }

    /// Distributions link every jar under several names, and its target is read anyway.
    fn follows_link(&self, _: &str) -> bool {
        false
    }

    fn parse(&self, source: &mut Source<'_>, facts: &mut Facts) -> Result<(), Damage> {
        if !is_pom_properties(source.file.path) {
            return archive::read(source.file.path, &source.spool()?, facts);
        }
        let artifact = Artifact::from_pom(&source.text()?, "");
        artifact.map_or(Ok(()), |artifact| facts.claim(artifact.claim).map(drop))
    }

    fn counts(&self, _: &Extracted<'_>) -> bool {
        true
    }
}

pub(super) fn is_archive_name(path: &str) -> bool {
    let suffix = path.len().checked_sub(4).and_then(|start| path.get(start..)).unwrap_or_default();
    let known = [".jar", ".war", ".ear", ".hpi", ".jpi", ".par", ".sar", ".nar", ".kar"];
    known.iter().any(|known| known.eq_ignore_ascii_case(suffix))
}

pub(super) fn is_pom_properties(path: &str) -> bool {
    path.ends_with("/pom.properties") && path.contains("META-INF/maven/")
}

fn launches_java(head: &[u8]) -> bool {
    memmem::find(head, b"PK\x03\x04").is_some_and(|start| {
        let first_entries = &head[start..head.len().min(start + MANIFEST_WITHIN)];
        memmem::find(first_entries, b"META-INF/").is_some()
            || memmem::find(first_entries, b"BOOT-INF/").is_some()
    })
}
