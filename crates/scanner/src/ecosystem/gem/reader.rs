//! Ruby gems, from the specifications that RubyGems and Bundler write when they install them.

use crate::declared::{
    Claim, Collector, MetadataFile, Origin, ParseError, ParseResult, ParsedFile, Reader,
    SourceFile, prefix_before,
};
use crate::inventory::Ecosystem;
use crate::layer::split_path;

pub struct Gem;

impl Reader for Gem {
    fn wants(&self, path: &str) -> bool {
        gem_folder(path).is_some() || is_in_checkout(path)
    }

    fn parse(&self, source: &mut SourceFile<'_>, parsed: &mut ParsedFile) -> ParseResult {
        let text = source.text()?;
        let first = |attribute| strings(&text, attribute).next();
        let is_checkout = is_in_checkout(source.file.path);
        let (name, version) = match (first("name"), first("version")) {
            (Some(name), Some(version)) if !is_checkout => (name, version),
            // A gemspec in a Git checkout may compute its name and version, unless Bundler has
            // rewritten it.
            (name, version) if is_checkout => {
                let stem = split_path(source.file.path).1.trim_end_matches(".gemspec");
                let is_literal = |it: &&str| it.starts_with(|c: char| c.is_ascii_digit());
                (name.unwrap_or(stem), version.filter(is_literal).unwrap_or_default())
            }
            _ => return Err(ParseError::Malformed("it sets no name or no version")),
        };
        let claim = Claim::new(Ecosystem::Gem, name, version)
            .installed_from(is_checkout.then_some(Origin::Git))
            .qualified("platform", first("platform").filter(|&platform| platform != "ruby"))
            .supplied_by(first("authors"))
            .licensed(strings(&text, "licenses").chain(first("license")));
        parsed.claim(claim).map(drop)
    }

    fn declare<'t>(
        &self,
        file: &MetadataFile<'t>,
        parsed: ParsedFile,
        collector: &mut Collector<'t>,
    ) {
        let Some((home, name)) = gem_folder(file.path) else {
            let folder = collector.tree.resolve(split_path(file.path).0);
            if let Some((claim, folder)) = parsed.claims.into_iter().next().zip(folder) {
                let files = collector.below(folder, None);
                collector.install(file, claim, folder, files);
            }
            return;
        };
        let gems = collector.tree.resolve(&format!("{home}gems"));
        // A default gem's files are in Ruby's own library, and so are those of Debian's gems.
        let lies_elsewhere =
            file.path.contains("/default/") || home.contains("rubygems-integration");
        let was_removed = !lies_elsewhere && gems.is_some_and(|gems| gems.children().len() > 0);
        for claim in parsed.claims {
            if let Some(folder) = gems.and_then(|gems| gems.child(name)) {
                let files = collector.below(folder, None);
                collector.install(file, claim, folder, files);
            } else if !was_removed {
                collector.add(file, claim);
            }
        }
    }
}

/// Returns the path prefix of the gem home, and the name of the gem's folder in it.
fn gem_folder(path: &str) -> Option<(&str, &str)> {
    let (folder, name) = split_path(path.strip_suffix(".gemspec")?);
    let folder = folder.strip_suffix("/default").unwrap_or(folder);
    Some((prefix_before(folder, "specifications")?, name))
}

/// Bundler looks for specifications at the top of a repository that it cloned, and one level down.
fn is_in_checkout(path: &str) -> bool {
    let stem = path.strip_suffix(".gemspec");
    let Some((home, below)) = stem.and_then(|it| it.rsplit_once("bundler/gems/")) else {
        return false;
    };
    (home.is_empty() || home.ends_with('/')) && matches!(below.matches('/').count(), 1 | 2)
}

/// Returns the string literals on the line that sets `attribute`, such as `s.name = "rake".freeze`.
fn strings<'a>(text: &'a str, attribute: &str) -> impl Iterator<Item = &'a str> {
    let mut assignments = text.lines().filter_map(|line| line.split_once('='));
    let sets_it =
        |target: &str| target.trim().split_once('.').is_some_and(|(_, name)| name == attribute);
    let value = assignments.find(|(target, _)| sets_it(target)).map_or("", |(_, value)| value);
    let quotes: &[char] = if value.contains("%q{") { &['{', '}'] } else { &['"', '\''] };
    value.split(quotes).skip(1).step_by(2)
}
