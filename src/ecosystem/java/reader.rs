//! Java archives, and the archives inside them.

use super::archive;
use crate::declared::{Damage, Facts, Reader, Source, extension};
use crate::layer::FileHead;

pub struct Java;

impl Reader for Java {
    fn wants(&self, path: &str) -> bool {
        is_archive_name(path)
    }

    /// Other formats share the rarer extensions, and an empty file is a placeholder.
    fn recognizes(&self, file: &FileHead<'_>) -> bool {
        self.wants(file.path)
            && (file.head.starts_with(b"PK")
                || (file.size > 0 && extension(file.path) == "jar")
                || file.head.starts_with(b"#!/bin/"))
    }

    /// Distributions link every jar under several names, and its target is read anyway.
    fn follows_link(&self, _: &str) -> bool {
        false
    }

    fn parse(&self, source: &mut Source<'_>, facts: &mut Facts) -> Result<(), Damage> {
        archive::read(source.file.path, &source.spool()?, facts)
    }
}

pub(super) fn is_archive_name(path: &str) -> bool {
    let suffix = path.len().checked_sub(4).and_then(|start| path.get(start..)).unwrap_or_default();
    let known = [".jar", ".war", ".ear", ".hpi", ".jpi", ".par", ".sar", ".nar", ".kar"];
    known.iter().any(|known| known.eq_ignore_ascii_case(suffix))
}
