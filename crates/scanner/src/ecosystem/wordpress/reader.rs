//! WordPress from its `version.php`, and plugins and themes from the headers that it reads itself.

use std::io::Read;

use crate::declared::{
    Claim, Collector, MetadataFile, ParseError, ParseResult, ParsedFile, Reader, SourceFile,
    assignment, prefix_before, read_text,
};
use crate::inventory::Ecosystem;
use crate::layer::split_path;

/// WordPress looks for headers only this far into a file.
const HEADER_BYTES: u64 = 8 << 10;
/// The second name is the one that the Bedrock layout gives the folder.
const CONTENT_FOLDERS: [&str; 2] = ["wp-content", "web/app"];
const CORE_FOLDERS: [&str; 2] = ["wp-admin", "wp-includes"];

pub struct WordPress;

/// In lower case, a kind is the namespace of its packages' purls.
#[derive(Clone, Copy, PartialEq, strum_macros::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
enum Kind {
    Core,
    Plugin,
    Theme,
}

/// Gives the kind of package that a file may describe, and the path of that package's files.
fn described(path: &str) -> Option<(Kind, &str)> {
    let (folder, name) = split_path(path);
    let is_in = |folder: &str, names: &[&str]| {
        let (content, name) = split_path(folder);
        names.contains(&name)
            && CONTENT_FOLDERS.iter().any(|it| prefix_before(content, it).is_some())
    };
    let plugins = ["plugins", "mu-plugins"];
    match name.rsplit_once('.')? {
        ("version", "php") if let Some(top) = prefix_before(folder, "wp-includes") => {
            Some((Kind::Core, top))
        }
        ("style", "css") if is_in(split_path(folder).0, &["themes"]) => Some((Kind::Theme, folder)),
        (_, "php") if is_in(split_path(folder).0, &plugins) => Some((Kind::Plugin, folder)),
        (_, "php") if is_in(folder, &plugins) => Some((Kind::Plugin, path)),
        _ => None,
    }
}

impl Reader for WordPress {
    fn wants(&self, path: &str) -> bool {
        // Most files are ruled out by their endings, which is quicker than splitting their paths.
        [".php", "style.css"].iter().any(|ending| path.ends_with(ending))
            && described(path).is_some()
    }

    fn parse(&self, source: &mut SourceFile<'_>, parsed: &mut ParsedFile) -> ParseResult {
        let Some((kind, home)) = described(source.file.path) else { return Ok(()) };
        let text = read_text(source.stream.take(HEADER_BYTES), HEADER_BYTES)?;
        let mut claim = if kind == Kind::Core {
            let version =
                assignment(&text, "$wp_version").and_then(|it| it.split(['\'', '"']).next());
            Claim::new(
                Ecosystem::Wordpress,
                "wordpress",
                version.ok_or(ParseError::Malformed("it sets no version"))?,
            )
        } else if header(&text, if kind == Kind::Theme { "Theme Name" } else { "Plugin Name" })
            .is_some()
        {
            // The directory on wordpress.org and advisories go by the folder's name, not the title.
            let name = split_path(home).1.trim_end_matches(".php");
            Claim::new(Ecosystem::Wordpress, name, header(&text, "Version").unwrap_or_default())
                .licensed(header(&text, "License"))
                .supplied_by(header(&text, "Author"))
        } else {
            return Ok(());
        };
        claim.release.vendor = Some(<&str>::from(kind).to_owned());
        parsed.claim(claim).map(drop)
    }

    fn declare<'t>(
        &self,
        file: &MetadataFile<'t>,
        mut parsed: ParsedFile,
        collector: &mut Collector<'t>,
    ) {
        let (Some((kind, home)), Some(claim)) = (described(file.path), parsed.claims.pop()) else {
            return;
        };
        let Some(home) = collector.tree.resolve(home) else { return };
        if kind == Kind::Core {
            let folders = CORE_FOLDERS.into_iter().filter_map(|name| home.child(name));
            let files = folders.flat_map(|folder| collector.below(folder, None)).collect();
            collector.install(file, claim, home, files).unless_packaged = true;
        } else {
            let files = collector.below(home, None);
            collector.install(file, claim, home.parent().unwrap_or(home), files);
        }
    }
}

/// Finds the value of a line such as ` * Version: 1.2`, as WordPress's `get_file_data` does.
fn header<'a>(text: &'a str, field: &str) -> Option<&'a str> {
    text.split(['\n', '\r']).find_map(|line| {
        let line = line.trim_start().trim_start_matches("<?php");
        let (name, value) =
            line.trim_start_matches([' ', '\t', '/', '*', '#', '@']).split_once(':')?;
        let value = value.split("*/").next()?.split("?>").next()?.trim();
        (name.eq_ignore_ascii_case(field) && !value.is_empty()).then_some(value)
    })
}
