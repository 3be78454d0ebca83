//! Python applications that were packed into one file. Their members are examined like any tree.

mod pyinstaller;
pub(super) mod zipapp;

use super::module::may_hold_version;
use crate::declared::{
    Level, ParseResult, ParsedFile, Reader, RegisteredReader, SourceFile, extension,
};
use crate::evidence::Search;
use crate::inventory::Problem;
use crate::layer::limits::Exceeded;
use crate::layer::{Budget, FileHead, split_path};

pub const PROGRAMS: RegisteredReader =
    RegisteredReader::new("frozen-python", 2, Level::Archive, &Frozen);

/// The reader of PyInstaller programs and zip applications.
struct Frozen;

impl Reader for Frozen {
    fn recognizes(&self, file: &FileHead<'_>) -> bool {
        zipapp::recognizes(file) || pyinstaller::recognizes(file)
    }

    fn parse(&self, source: &mut SourceFile<'_>, _: &mut ParsedFile) -> ParseResult {
        let spool = source.spool()?;
        let read = if zipapp::recognizes(&source.file) { zipapp::read } else { pyinstaller::read };
        read(&spool, &mut source.members)
    }
}

/// A program that could not be unpacked makes the inventory incomplete.
pub fn report_parse_errors(search: &mut Search<'_>, budget: &Budget) -> Result<(), Exceeded> {
    for program in search.tree.extracts(PROGRAMS.id, budget)?.iter().filter(|it| !it.deleted) {
        let cause = ParsedFile::decode(program.bytes).and_then(|parsed| parsed.error);
        let path = program.node.absolute_path();
        search.discoveries.problems.extend(cause.map(|cause| Problem { path, cause }));
    }
    Ok(())
}

/// Returns whether a member's contents are needed. Otherwise its directory entry is enough.
fn is_worth_reading(path: &str) -> bool {
    let (folder, name) = split_path(path);
    match extension(name) {
        "py" | "pyc" => may_hold_version(name) || folder.is_empty(),
        "so" | "whl" | "jar" => true,
        _ => folder.ends_with("-info") || name == "VERSION" || name.contains(".so."),
    }
}
