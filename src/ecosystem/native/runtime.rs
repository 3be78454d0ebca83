//! The Python, Node.js and Java runtimes, which official images install without a package manager.

use std::io::{self, Read};

use memchr::memmem;

use crate::declared::{
    Claim, Damage, Facts, Ledger, MetadataFile, Reader, Source, Window, assignment, is_cached,
};
use crate::inventory::Ecosystem;
use crate::layer::{Extracted, FileHead, Node, split_path};

/// Marks a Go program that happens to be called `node`.
const GO_NOTE: &[u8] = b"\x04\0\0\0Go\0\0";
const VERSION_BYTES: usize = 32;
const JAVA_RELEASE_BYTES: u64 = 64 << 10;

pub struct Runtimes;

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
            Runtime::Java => file.size <= JAVA_RELEASE_BYTES,
            _ => file.head.starts_with(b"\x7fELF") && memmem::find(file.head, GO_NOTE).is_none(),
        })
    }

    fn follows_link(&self, _: &str) -> bool {
        false
    }

    fn parse(&self, source: &mut Source<'_>, facts: &mut Facts) -> Result<(), Damage> {
        let (name, version) = match runtime(source.file.path) {
            Some(Runtime::Python(series)) => {
                ("python", version_after("", &format!("{series}."), source.stream)?)
            }
            Some(Runtime::Node) => ("node", version_after("node.js/v", "", source.stream)?),
            _ => ("openjdk", assignment(&source.text()?, "JAVA_VERSION").map(str::to_owned)),
        };
        version.map_or(Ok(()), |version| {
            facts.claim(Claim::new(Ecosystem::Generic, name, &version)).map(drop)
        })
    }

    fn counts(&self, file: &Extracted<'_>) -> bool {
        self.wants(&file.path) && !file.deleted && !is_cached(file.node)
    }

    fn declare<'t>(&self, file: &MetadataFile<'t>, mut facts: Facts, ledger: &mut Ledger<'t>) {
        let (Some(claim), Some(folder)) = (facts.claims.pop(), file.node.parent()) else { return };
        let prefix = folder.parent().unwrap_or(folder);
        let (root, library, except) = match runtime(file.path) {
            Some(Runtime::Python(series)) => {
                (prefix, prefix.resolve(&format!("lib/python{series}")), Some("site-packages"))
            }
            Some(Runtime::Node) => (prefix, prefix.resolve("include/node"), None),
            _ => (folder, Some(folder).filter(|home| home.resolve("bin/java").is_some()), None),
        };
        let tops: [Option<Node<'t>>; 2] = [Some(file.node), library];
        let files = tops.into_iter().flatten().flat_map(|top| ledger.below(top, except)).collect();
        ledger.install(file, claim, root, files).unless_packaged = true;
    }
}

/// The first C string that ends in `label` and then a version that starts with `start`.
fn version_after(label: &str, start: &str, content: &mut dyn Read) -> io::Result<Option<String>> {
    let needle = format!("{label}{start}");
    let mut window = Window::new(content);
    while window.find(&[needle.as_bytes()], u64::MAX)?.is_some() {
        window.skip(label.len())?;
        let string = std::ffi::CStr::from_bytes_until_nul(window.peek(VERSION_BYTES)?).ok();
        if let Some(version) =
            string.and_then(|string| string.to_str().ok()).filter(|text| is_version(text))
        {
            return Ok(Some(version.to_owned()));
        }
        window.skip(1)?;
    }
    Ok(None)
}

/// Three numbers, of which the last may go on as in `3.13.0rc2` or `3.12.1+`.
fn is_version(text: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_digit())
            && part.chars().all(|c| c.is_ascii_digit() || "abrc+".contains(c))
    };
    text.split('.').count() == 3 && text.split('.').all(is_part)
}
