//! pacman's database, which has a folder for each package, with its `desc` and its `files`.

use crate::declared::{
    Claim, Collector, MetadataFile, ParseError, ParseResult, ParsedFile, Reader, SourceFile,
    prefix_before, stanzas,
};
use crate::inventory::Ecosystem;
use crate::layer::split_path;

pub struct Pacman;

impl Reader for Pacman {
    fn wants(&self, path: &str) -> bool {
        (path.ends_with("/desc") || path.ends_with("/files")) && root_prefix(path).is_some()
    }

    fn parse(&self, source: &mut SourceFile<'_>, parsed: &mut ParsedFile) -> ParseResult {
        let text = source.text()?;
        if split_path(source.file.path).1 == "files" {
            let mut files = values(&text, "%FILES%").filter(|path| !path.ends_with('/'));
            return files
                .try_for_each(|path| parsed.files.push(path, None, path.starts_with("etc/")));
        }
        let first = |heading| values(&text, heading).next();
        let (Some(name), Some(version)) = (first("%NAME%"), first("%VERSION%")) else {
            return Err(ParseError::Malformed("it has no name or no version"));
        };
        let related =
            |heading| values(&text, heading).filter_map(|it| it.split(['<', '=', '>']).next());
        let claim = Claim::new(Ecosystem::Alpm, name, version)
            .presumably_from("arch")
            .qualified("arch", first("%ARCH%"))
            .built_from(first("%BASE%").unwrap_or(name), None)
            .licensed(values(&text, "%LICENSE%"))
            .supplied_by(first("%PACKAGER%"))
            .requiring(related("%DEPENDS%"))
            .providing(related("%PROVIDES%"));
        parsed.claim(claim).map(drop)
    }

    fn declare<'t>(
        &self,
        file: &MetadataFile<'t>,
        mut parsed: ParsedFile,
        collector: &mut Collector<'t>,
    ) {
        let (Some(prefix), Some(mut claim)) = (root_prefix(file.path), parsed.claims.pop()) else {
            return;
        };
        let list = collector.companion(&format!("{}/files", split_path(file.path).0));
        let (list, layer) = list.unzip();
        claim.files = list.unwrap_or_default().files;
        collector.install_in_system(file, prefix, claim, layer);
    }
}

fn root_prefix(path: &str) -> Option<&str> {
    prefix_before(split_path(split_path(path).0).0, "var/lib/pacman/local")
}

/// Lists the lines under a heading such as `%NAME%`.
fn values<'a>(text: &'a str, heading: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let section = stanzas(text).find(|section| section.0.lines().next() == Some(heading));
    section.into_iter().flat_map(|section| section.0.lines().skip(1))
}
