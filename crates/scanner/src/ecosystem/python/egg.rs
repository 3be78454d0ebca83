//! Python distributions that `setup.py install` or `easy_install` left zipped.

use super::reader;
use crate::declared::{Damage, Facts, Reader, Source, Unzipper};
use crate::layer::split_path;

pub struct Egg;

impl Reader for Egg {
    /// Anywhere else, an egg is a build's output or a download.
    fn wants(&self, path: &str) -> bool {
        let folder = path.strip_suffix(".egg").map(|stem| split_path(split_path(stem).0).1);
        matches!(folder, Some("site-packages" | "dist-packages"))
    }

    fn parse(&self, source: &mut Source<'_>, facts: &mut Facts) -> Result<(), Damage> {
        let spool = source.spool()?;
        let mut unzipper = Unzipper::new(&spool);
        let (archive, members) = unzipper.list(&spool, |path, _, _| path == "EGG-INFO/PKG-INFO")?;
        let metadata = members.first().ok_or(Damage::Malformed("it has no EGG-INFO/PKG-INFO"))?;
        facts.claim(reader::claim(&unzipper.text(&archive, metadata)?)?).map(drop)
    }
}
