//! The evidence of packages that is kept of a script, a source map or a licence file.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

use super::lines::{self, Lines};
use super::parser::ScriptParser;
use super::runtime::Runtime;
use crate::declared::extension;
use crate::fingerprint::strings::{Build, Sample, Sketch};
use crate::inventory::Release;
use crate::layer::{Extractor, FileHead, Interest, Watcher};

pub const ID: &str = "script";
/// Bundlers write companion files beside `NAME.js`, with these suffixes after that name.
pub const COMPANIONS: [&str; 2] = [".map", ".LICENSE.txt"];
const EXTENSIONS: [&str; 3] = ["js", "cjs", "mjs"];
/// Smaller scripts are an application's own, and most of its files.
const MIN_SCRIPT_BYTES: u64 = 2 << 10;
/// This many lines are enough to tell a library from parts of it that are published separately.
const MAX_LEARNED_LINES: usize = 4096;
pub static NODE_MODULES: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("node_modules/"));

/// A package as a script names it, with its version if the script gives one.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct NamedPackage {
    pub name: String,
    pub version: Option<String>,
}

impl NamedPackage {
    pub fn new(name: &str, version: Option<&str>) -> Self {
        Self { name: name.to_owned(), version: version.map(str::to_owned) }
    }

    /// Whether this names `package`. Projects often add `.js` to their package's name.
    pub fn is_called(&self, package: &str) -> bool {
        self.name == package || self.name.strip_suffix(".js") == Some(package)
    }
}

/// The way in which a script names a package. The most reliable comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Trace {
    /// The bundler recorded the path of one of the package's modules.
    Module,
    /// A licence comment names the package, in whatever way its author chose.
    Banner,
    /// An object has the package's name and version, which may be only a mention of it.
    Manifest,
    /// The package's licence comment is in another package, which forked it or has a copy of it.
    Origin,
    /// The script has code that tells this fork from its original.
    Mark,
    /// The package's modules come from several folders, so the script has several copies of it.
    Copies,
}

/// The evidence that is extracted from one script or companion file.
#[derive(Debug, Serialize, Deserialize)]
pub struct Script {
    pub sketch: Sketch,
    /// These are the lines of the script, or of the sources in a source map.
    pub lines: Option<Sketch>,
    pub traces: BTreeSet<(Trace, NamedPackage)>,
    /// These literals are versions. Each comes with its position among the sketch's tokens.
    pub versions: Vec<(String, usize)>,
    /// This is the path that the script gives for its source map.
    pub map: Option<String>,
    /// This is the source map in the script's last comment.
    pub inline_map: Option<Box<Script>>,
    pub names_every_module: bool,
    /// Whether the script has the module loader that webpack and ncc add to a bundle.
    pub has_module_cache: bool,
    pub is_minified: bool,
    pub runtime: Runtime,
    /// Type tags such as `[object String]` are listed in order, as tokens. `None` stands for other
    /// literals between them.
    pub tags: Vec<Option<u32>>,
}

impl Script {
    /// Parses a script that is in memory rather than in an image's layer.
    pub fn read(content: &[u8]) -> Self {
        let mut parser = ScriptParser::new(false);
        parser.see(content);
        parser.into_script()
    }

    /// Returns the fingerprints to learn from `content`, which must hold only `release`'s code.
    pub fn builds(content: &[u8], release: &Release) -> impl Iterator<Item = Build> + use<> {
        let literals = Sketch { kind: release.name.clone(), ..Self::read(content).sketch };
        let Sample { tokens, ceiling } = Lines::of_modules(content);
        let lines = lines::sketch(Sample::lowest(tokens, ceiling, MAX_LEARNED_LINES));
        let by_lines = Build::of(release, &lines, true).map(|mut build| {
            build.strings = lines.strings;
            build
        });
        Build::of(release, &literals, true).into_iter().chain(by_lines)
    }
}

pub fn is_script(name: &str) -> bool {
    EXTENSIONS.contains(&extension(name))
}

/// The extractor that stores a [`Script`] for each script and companion file in a layer.
pub struct Scripts;

impl Extractor for Scripts {
    fn id(&self) -> &'static str {
        ID
    }

    fn version(&self) -> u32 {
        5
    }

    fn interest(&self, file: &FileHead<'_>) -> Interest {
        let is_command = || {
            let line = file.head.iter().take(64).position(|&byte| byte == b'\n');
            file.head.starts_with(b"#!")
                && line.is_some_and(|end| file.head[..end].ends_with(b"node"))
        };
        let companion = COMPANIONS.iter().find_map(|suffix| file.path.strip_suffix(suffix));
        let is_wanted = match companion {
            Some(script) => is_script(script),
            None => file.size >= MIN_SCRIPT_BYTES && (is_script(file.path) || is_command()),
        };
        // An installed package accounts for its own files, which are far too many to read.
        if !is_wanted || NODE_MODULES.find(file.path.as_bytes()).is_some() {
            return Interest::None;
        }
        Interest::Watch(Box::new(ScriptParser::for_file(file)))
    }
}
