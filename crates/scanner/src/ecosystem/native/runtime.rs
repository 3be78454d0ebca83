//! The Python, Node.js and Java runtimes, which official images install without a package manager.

use memchr::memmem;

use super::advisories::javafx::{self, JAVAFX};
use super::elf;
use super::program::Program;
use crate::declared::{
    Claim, Collector, MetadataFile, ParseResult, ParsedFile, Reader, SourceFile, assignment,
    is_cached,
};
use crate::fingerprint::strings::Mention;
use crate::inventory::Ecosystem;
use crate::layer::{Extracted, FileHead, Node, split_path};

/// This ELF note marks a Go program, which may happen to be called `node`.
const GO_NOTE: &[u8] = b"\x04\0\0\0Go\0\0";
const MAX_JAVA_RELEASE_BYTES: u64 = 64 << 10;

pub struct Runtimes;

/// The kinds of file that identify a runtime.
#[derive(Clone, Copy)]
enum Runtime<'a> {
    /// The program or its library, with the release series in its name, such as `3.12`.
    Python(&'a str),
    Node,
    /// The `release` file of a JDK or JRE.
    Java,
}

fn runtime(path: &str) -> Option<Runtime<'_>> {
    match split_path(path).1 {
        "node" | "nodejs" => Some(Runtime::Node),
        "release" => Some(Runtime::Java),
        name => {
            let rest = name.strip_prefix("lib").unwrap_or(name).strip_prefix("python")?;
            let series = rest.split(".so").next()?.trim_end_matches(['m', 't', 'd']);
            let (major, minor) = series.split_once('.')?;
            (major.parse::<u8>().is_ok() && minor.parse::<u8>().is_ok())
                .then_some(Runtime::Python(series))
        }
    }
}

impl Reader for Runtimes {
    fn wants(&self, path: &str) -> bool {
        runtime(path).is_some()
    }

    fn recognizes(&self, file: &FileHead<'_>) -> bool {
        runtime(file.path).is_some_and(|runtime| match runtime {
            Runtime::Java => file.size <= MAX_JAVA_RELEASE_BYTES,
            _ => file.head.starts_with(elf::MAGIC) && memmem::find(file.head, GO_NOTE).is_none(),
        })
    }

    fn follows_link(&self, _: &str) -> bool {
        false
    }

    fn parse(&self, source: &mut SourceFile<'_>, parsed: &mut ParsedFile) -> ParseResult {
        let (name, version) = match runtime(source.file.path) {
            // A program's version is taken later from its sketch, to spare a second reading.
            Some(Runtime::Python(_)) => ("python", Some(String::new())),
            Some(Runtime::Node) => ("node", Some(String::new())),
            _ => ("openjdk", assignment(&source.text()?, "JAVA_VERSION").map(str::to_owned)),
        };
        version.map_or(Ok(()), |version| {
            parsed.claim(Claim::new(Ecosystem::Generic, name, &version)).map(drop)
        })
    }

    fn counts(&self, file: &Extracted<'_>) -> bool {
        self.wants(&file.path) && !file.deleted && !is_cached(file.node)
    }

    fn declare<'t>(
        &self,
        file: &MetadataFile<'t>,
        mut parsed: ParsedFile,
        collector: &mut Collector<'t>,
    ) {
        let (Some(mut claim), Some(folder)) = (parsed.claims.pop(), file.node.parent()) else {
            return;
        };
        let prefix = folder.parent().unwrap_or(folder);
        let version = &mut claim.release.version;
        let (root, library, except) = match runtime(file.path) {
            Some(Runtime::Python(series)) => {
                *version =
                    stated_version(file.node, |it| it.version.starts_with(&format!("{series}.")));
                (prefix, prefix.resolve(&format!("lib/python{series}")), Some("site-packages"))
            }
            Some(Runtime::Node) => {
                *version = stated_version(file.node, |it| it.before.ends_with("node.js/v"));
                (prefix, prefix.resolve("include/node"), None)
            }
            _ => (folder, Some(folder).filter(|home| home.resolve("bin/java").is_some()), None),
        };
        if version.is_none() {
            return;
        }
        if javafx::FILES.iter().any(|path| folder.resolve(path).is_some()) {
            claim = claim.qualified(JAVAFX, Some("true"));
        }
        let tops: [Option<Node<'t>>; 2] = [Some(file.node), library];
        let files =
            tops.into_iter().flatten().flat_map(|top| collector.below(top, except)).collect();
        collector.install(file, claim, root, files).unless_packaged = true;
    }
}

/// Returns a three-part version that ends one of the program's strings and passes `is_own`. A
/// version that is a whole string is preferred.
fn stated_version(file: Node<'_>, is_own: impl Fn(&Mention) -> bool) -> Option<String> {
    let mentions = Program::of(file)?.sketch.mentions;
    let endings = mentions.iter().filter(|mention| ["", "+"].contains(&&*mention.after));
    let whole =
        endings.filter(|mention| mention.version.split('.').count() == 3 && is_own(mention));
    whole
        .max_by_key(|mention| mention.before.is_empty())
        .map(|it| format!("{}{}", it.version, it.after))
}
