//! Reads package names and versions from banners, the licence comments that minifiers keep.

use super::module_path::{in_package, is_name};
use super::script::{NamedPackage, Trace};

/// esbuild gathers all banners under this heading, each after the path of its module.
const ESBUILD_HEADING: &str = "! Bundled license information:";
const IGNORED_WORDS: [&str; 8] =
    ["@license", "@preserve", "javascript", "library", "version", ":", "-", "|"];
const MAX_BANNER_BYTES: usize = 400;

/// Calls `found` with each package that `comment` names, and the kind of trace that names it.
pub fn read(comment: &str, mut found: impl FnMut(Trace, NamedPackage)) {
    let Some(gathered) = comment.strip_prefix(ESBUILD_HEADING) else {
        return parse_banner(comment).into_iter().for_each(|named| found(Trace::Banner, named));
    };
    for entry in gathered.split("\n\n") {
        let (paths, banner) = entry.split_once("(*").unwrap_or((entry, ""));
        let stated = parse_banner(banner);
        for path in paths.lines().filter_map(|line| line.strip_suffix(':')) {
            let Some(named) = in_package(path) else { continue };
            let own = stated.clone().filter(|stated| stated.is_called(&named.name));
            if let Some(origin) = stated.clone().filter(|_| own.is_none()) {
                found(Trace::Origin, origin);
            }
            found(
                Trace::Module,
                NamedPackage { version: own.and_then(|own| own.version), ..named },
            );
        }
    }
}

/// Parses a banner that starts with a name, either before a version or on a line of its own.
fn parse_banner(comment: &str) -> Option<NamedPackage> {
    let comment = &comment[..comment.floor_char_boundary(MAX_BANNER_BYTES)];
    if !(comment.starts_with('!') || comment.contains("@license") || comment.contains("@preserve"))
    {
        return None;
    }
    let lowercase = comment.to_lowercase();
    let lines = lowercase.lines().map(|line| {
        let words = line.trim_start_matches(['!', '*', ' ', '\t']).split_whitespace();
        words.filter(|word| !IGNORED_WORDS.contains(word)).collect::<Vec<_>>()
    });
    let mut lines = lines.filter(|words| !words.is_empty());
    let (first, second) = (lines.next()?, lines.next().unwrap_or_default());
    let name = second.first().and_then(|file| react_package(file)).unwrap_or(first[0]);
    let version = first.get(1).or(second.first()).and_then(|word| version(word));
    let stands_alone = first.get(1).is_none_or(|word| word.starts_with("<http"));
    (is_name(name) && (version.is_some() || stands_alone)).then(|| NamedPackage::new(name, version))
}

fn version(word: &str) -> Option<&str> {
    let version = word.trim_start_matches('v').trim_end_matches([',', '.', ';']);
    semver::Version::parse(version).is_ok().then_some(version)
}

/// Returns the React package that a file belongs to. The banners of all React's packages say
/// `React`, so only the file name on the next line tells them apart.
fn react_package(file: &str) -> Option<&str> {
    let (stem, _) = file.split_once(".production.").or_else(|| file.split_once(".development."))?;
    let packages =
        [("react-dom", "react-dom"), ("react-jsx", "react"), ("react-compiler", "react")];
    Some(packages.iter().find(|(start, _)| stem.starts_with(start)).map_or(stem, |row| row.1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_banner_gives_its_name_and_only_its_own_version() {
        for (comment, expected) in [
            (
                "!\n * jQuery JavaScript Library v3.7.1\n * https://jquery.com/",
                Some(("jquery", Some("3.7.1"))),
            ),
            ("*\n* @vue/shared v3.4.13\n* @license MIT", Some(("@vue/shared", Some("3.4.13")))),
            (
                "* @license React v0.20.2\n * scheduler.production.min.js",
                Some(("scheduler", Some("0.20.2"))),
            ),
            ("! moment.js\n! version : 2.30.1", Some(("moment.js", Some("2.30.1")))),
            ("!\n * express\n * Copyright(c) 2009", Some(("express", None))),
            ("! Based on lodash 4.17.21", None),
            (" lodash 4.17.21", None),
        ] {
            assert_eq!(
                parse_banner(comment),
                expected.map(|(name, version)| NamedPackage::new(name, version))
            );
        }
    }
}
