//! Extracts evidence of packages from a script, a source map or a licence file as it streams past.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

use super::lexer::{Lexer, Listener};
use super::lines::{self, Lines};
use super::namesakes::FORKS;
use super::runtime::Runtime;
use super::{banner, module_path};
use crate::declared::extension;
use crate::fingerprint::strings::{Build, Sample, Sketch, Sketcher, StringRules, token};
use crate::inventory::Release;
use crate::layer::{Extractor, FileHead, Interest, Watcher};

pub const ID: &str = "script";
/// Bundlers write companion files beside `NAME.js`, with these suffixes after that name.
pub const COMPANIONS: [&str; 2] = [".map", ".LICENSE.txt"];
const EXTENSIONS: [&str; 3] = ["js", "cjs", "mjs"];
const JAVASCRIPT: StringRules = StringRules { seed: 1, shortest: 8, has_build_paths: false };
/// A literal after one of these is a module's name, which a bundler replaces with the module.
const IMPORTS: [&[u8]; 4] = [b"require(", b"import(", b"import", b"from"];
/// Smaller scripts are an application's own, and most of its files.
const MIN_SCRIPT_BYTES: u64 = 2 << 10;
/// This many lines are enough to tell a library from parts of it that are published separately.
const MAX_LEARNED_LINES: usize = 4096;
const MAX_TRACES: usize = 16 << 10;
const MAX_TAGS: usize = 4096;
static NODE_MODULES: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("node_modules/"));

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
}

/// The evidence that is extracted from one script or companion file.
#[derive(Debug, Serialize, Deserialize)]
pub struct Script {
    pub sketch: Sketch,
    /// Lines are not sampled if the bundler named all its modules.
    pub lines: Option<Sketch>,
    pub traces: BTreeSet<(Trace, NamedPackage)>,
    /// This is the path that the script gives for its source map.
    pub map: Option<String>,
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
        let mut parser = ScriptParser { lines: None, ..ScriptParser::new(false) };
        parser.see(content);
        let literals = Sketch { kind: release.name.clone(), ..parser.into_script().sketch };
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
        4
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
        let mut parser = ScriptParser::new(file.path.ends_with(COMPANIONS[0]));
        parser.notes.runtime.is_stated = file.head.starts_with(b"#!");
        Interest::Watch(Box::new(parser))
    }
}

/// The state of one file while it streams past.
struct ScriptParser {
    lexer: Lexer,
    lines: Option<Lines>,
    notes: Notes,
}

/// The evidence collected so far from a file's literals and comments.
struct Notes {
    is_map: bool,
    names_every_module: bool,
    has_module_cache: bool,
    /// This counts the entries in a source map's `sources`.
    sources: usize,
    runtime: Runtime,
    tags: Vec<Option<u32>>,
    sketcher: Sketcher,
    traces: BTreeSet<(Trace, NamedPackage)>,
    map: Option<String>,
    /// This is the last literal that was an object's key.
    key: Vec<u8>,
    /// This holds the value of a `name` property until the next value is read.
    name: Option<String>,
    /// This holds the latest `//!` lines, which together form one banner.
    banner: String,
}

impl ScriptParser {
    fn new(is_map: bool) -> Self {
        let (names_every_module, traces, map, key, name, banner) = Default::default();
        let notes = Notes {
            is_map,
            names_every_module,
            has_module_cache: false,
            sources: 0,
            runtime: Runtime::default(),
            tags: Vec::new(),
            sketcher: Sketcher::new(JAVASCRIPT),
            traces,
            map,
            key,
            name,
            banner,
        };
        Self { lexer: Lexer::default(), lines: (!is_map).then(Lines::new), notes }
    }

    fn into_script(mut self) -> Script {
        self.see(b"\n;");
        let (sketch, _) = self.notes.sketcher.finish(String::new(), |_| false);
        let lines = self.lines.map(Lines::finish).filter(|lines| !lines.tokens.is_empty());
        let is_minified = self.lexer.is_minified();
        // Minifiers drop the paths of modules, so any that is left is only data. A map with a
        // single source is of a script that was bundled before.
        let names_every_module = if self.notes.is_map {
            self.notes.names_every_module || self.notes.sources > 1
        } else {
            self.notes.names_every_module && !is_minified
        };
        Script {
            sketch,
            lines: lines.map(lines::sketch),
            traces: self.notes.traces,
            map: self.notes.map,
            names_every_module,
            has_module_cache: self.notes.has_module_cache,
            is_minified,
            runtime: self.notes.runtime,
            tags: self.notes.tags,
        }
    }
}

impl Watcher for ScriptParser {
    fn see(&mut self, chunk: &[u8]) {
        self.lexer.feed(chunk, &mut self.notes);
        if self.notes.names_every_module {
            self.lines = None;
        }
        self.lines.iter_mut().for_each(|lines| lines.feed(chunk));
    }

    fn finish(self: Box<Self>) -> Option<Vec<u8>> {
        let script = self.into_script();
        let is_empty = script.traces.is_empty()
            && !script.names_every_module
            && script.map.is_none()
            && script.lines.is_none()
            && script.sketch.strings.tokens.is_empty();
        postcard::to_stdvec(&script).ok().filter(|_| !is_empty)
    }
}

impl Notes {
    fn add(&mut self, trace: Trace, named: Option<NamedPackage>) {
        if self.traces.len() < MAX_TRACES {
            self.traces.extend(named.map(|named| (trace, named)));
        }
    }

    fn add_path(&mut self, text: &[u8], parse: fn(&str) -> Option<NamedPackage>) {
        if let Some(path) = NODE_MODULES.find(text).and_then(|_| str::from_utf8(text).ok()) {
            let named = parse(path);
            self.names_every_module |= named.is_some() && !module_path::has_webpack_label(path);
            self.add(Trace::Module, named);
        }
    }

    fn add_tag(&mut self, text: &[u8]) {
        let tag = text.starts_with(b"[object ").then(|| token(JAVASCRIPT.seed, text) | 1);
        let ends_a_row =
            text.len() >= JAVASCRIPT.shortest && matches!(self.tags[..], [.., Some(_)]);
        if (tag.is_some() || ends_a_row) && self.tags.len() < MAX_TAGS {
            self.tags.push(tag);
        }
    }

    fn add_manifest(&mut self, name: &str, version: &str) {
        let is_valid = module_path::is_name(name) && semver::Version::parse(version).is_ok();
        self.add(Trace::Manifest, is_valid.then(|| NamedPackage::new(name, Some(version))));
    }

    /// Follows `name: "a", version: "1.0.0"`, with or without quotes around the keys.
    fn follow_manifest(&mut self, before: &[u8], text: &[u8]) {
        let is_key = |key: &[u8]| match before.strip_suffix(b":") {
            Some([]) => self.key == key,
            before => before.is_some_and(|before| before.ends_with(key)),
        };
        let (is_name, is_version, name) = (is_key(b"name"), is_key(b"version"), self.name.take());
        if is_name {
            self.name = str::from_utf8(text).ok().map(str::to_owned);
        } else if let Some(name) = name.filter(|_| is_version) {
            self.add_manifest(&name, &String::from_utf8_lossy(text));
        }
    }
}

impl Listener for Notes {
    fn literal(&mut self, before: &[u8], text: &[u8], after: u8) {
        if self.is_map {
            if after == b':' {
                text.clone_into(&mut self.key);
            } else if self.key == b"sources" {
                self.sources += 1;
                self.add_path(text, module_path::package_of);
            }
            return;
        }
        let is_import = IMPORTS.iter().any(|import| before.ends_with(import));
        self.runtime.note_literal(before, text, is_import);
        if let Some(fork) = FORKS.iter().find(|it| text == it.mark.1 && before.ends_with(it.mark.0))
        {
            self.add(Trace::Mark, Some(NamedPackage::new(fork.name, None)));
        }
        if is_import {
            self.sketcher.add_neighbour(text);
        } else {
            self.sketcher.add(text, 0);
            self.add_tag(text);
        }
        // Bundlers keep modules in an object under their paths, perhaps with a comment. Turbopack
        // keeps them in a list.
        if matches!(after, b':' | b'(' | b'/') || text.starts_with(b"[project]/") {
            self.add_path(text, module_path::package_of);
            text.clone_into(&mut self.key);
        } else {
            self.follow_manifest(before, text);
        }
    }

    fn comment(&mut self, text: &[u8]) {
        self.add_path(text, module_path::in_comment);
        self.has_module_cache |= text.trim_ascii() == b"The module cache";
        self.runtime.is_stated |= text.starts_with(b" @bun");
        if let Some(url) = text.strip_prefix(b"# sourceMappingURL=").filter(|it| it.len() < 256) {
            self.map = Some(String::from_utf8_lossy(url).trim().to_owned());
        }
        let is_line = text.len() < 80 && text.starts_with(b"! ") && !text.contains(&b'\n');
        let continues = is_line && text.starts_with(b"! version");
        let earlier = std::mem::take(&mut self.banner);
        if !matches!(text, [b'!' | b'*', ..] | [b' ', b'@', ..]) {
            return;
        }
        let text = String::from_utf8_lossy(text);
        let whole = if continues { format!("{earlier}\n{text}").into() } else { text };
        banner::read(&whole, |trace, named| self.add(trace, Some(named)));
        if is_line {
            self.banner = whole.into_owned();
        }
    }
}
