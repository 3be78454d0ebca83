//! What is kept of a script, a source map or a file of licences as it streams past.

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
/// What bundlers write beside `NAME.js`, after that name.
pub const COMPANIONS: [&str; 2] = [".map", ".LICENSE.txt"];
const EXTENSIONS: [&str; 3] = ["js", "cjs", "mjs"];
const JAVASCRIPT: StringRules = StringRules { seed: 1, shortest: 8, has_build_paths: false };
/// What precedes the name of a module, which a bundler replaces with the module.
const IMPORTS: [&[u8]; 4] = [b"require(", b"import(", b"import", b"from"];
/// Smaller scripts are an application's own, and most of its files.
const SMALLEST_BYTES: u64 = 2 << 10;
/// So many that a library's lines tell its own excerpts, published apart, from itself.
const LEARNED_LINES: usize = 4096;
const MOST_NAMES: usize = 16 << 10;
const MOST_TAGS: usize = 4096;
static MODULES: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("node_modules/"));

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Named {
    pub name: String,
    pub version: Option<String>,
}

impl Named {
    pub fn new(name: &str, version: Option<&str>) -> Self {
        Self { name: name.to_owned(), version: version.map(str::to_owned) }
    }

    /// Projects like to add `.js` to their packages' names.
    pub fn is_called(&self, package: &str) -> bool {
        self.name == package || self.name.strip_suffix(".js") == Some(package)
    }
}

/// How a script names a package.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Trace {
    /// The bundler says that it put a module of it in.
    Module,
    /// A licence comment, whose author chose the name.
    Banner,
    /// An object with a name and a version, which may only speak of the package.
    Manifest,
    /// The licence comment of another package, which was forked from it or has a copy of it.
    Origin,
    /// Code that tells a fork from its original.
    Mark,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Script {
    pub sketch: Sketch,
    /// Absent where the bundler named all its modules.
    pub lines: Option<Sketch>,
    pub traces: BTreeSet<(Trace, Named)>,
    /// The path that it gives for its source map.
    pub map: Option<String>,
    pub names_every_module: bool,
    /// Whether it has the runtime that webpack and ncc add to the modules that they bundle.
    pub has_module_cache: bool,
    pub is_minified: bool,
    pub runtime: Runtime,
    /// The tokens of literals such as `[object String]`, in order, with `None` for others between.
    pub tags: Vec<Option<u32>>,
}

impl Script {
    /// For a file that is in no image.
    pub fn read(content: &[u8]) -> Self {
        let mut reading = Reading::new(false);
        reading.see(content);
        reading.into_script()
    }

    /// What `content`, the code of `release` alone, can teach.
    pub fn builds(content: &[u8], release: &Release) -> impl Iterator<Item = Build> + use<> {
        let mut reading = Reading { lines: None, ..Reading::new(false) };
        reading.see(content);
        let literals = Sketch { kind: release.name.clone(), ..reading.into_script().sketch };
        let Sample { tokens, ceiling } = Lines::of_modules(content);
        let lines = lines::sketch(Sample::lowest(tokens, ceiling, LEARNED_LINES));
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
            None => file.size >= SMALLEST_BYTES && (is_script(file.path) || is_command()),
        };
        // An installed package stands for its own files, which are far too many to read.
        if !is_wanted || MODULES.find(file.path.as_bytes()).is_some() {
            return Interest::None;
        }
        let mut reading = Reading::new(file.path.ends_with(COMPANIONS[0]));
        reading.notes.runtime.is_stated = file.head.starts_with(b"#!");
        Interest::Watch(Box::new(reading))
    }
}

struct Reading {
    lexer: Lexer,
    lines: Option<Lines>,
    notes: Notes,
}

struct Notes {
    is_map: bool,
    names_every_module: bool,
    has_module_cache: bool,
    /// How many sources a map lists.
    sources: usize,
    runtime: Runtime,
    tags: Vec<Option<u32>>,
    sketcher: Sketcher,
    traces: BTreeSet<(Trace, Named)>,
    map: Option<String>,
    /// The last literal, if it was a key.
    key: Vec<u8>,
    /// The value of `name`, if that was the last.
    name: Option<String>,
    /// The `//!` lines that came last, which are one banner.
    banner: String,
}

impl Reading {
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

impl Watcher for Reading {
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
    fn add(&mut self, trace: Trace, named: Option<Named>) {
        if self.traces.len() < MOST_NAMES {
            self.traces.extend(named.map(|named| (trace, named)));
        }
    }

    fn add_path(&mut self, text: &[u8], parse: fn(&str) -> Option<Named>) {
        if let Some(path) = MODULES.find(text).and_then(|_| str::from_utf8(text).ok()) {
            let named = parse(path);
            self.names_every_module |= named.is_some() && !module_path::is_of_a_few(path);
            self.add(Trace::Module, named);
        }
    }

    fn add_tag(&mut self, text: &[u8]) {
        let tag = text.starts_with(b"[object ").then(|| token(JAVASCRIPT.seed, text) | 1);
        let ends_a_row =
            text.len() >= JAVASCRIPT.shortest && matches!(self.tags[..], [.., Some(_)]);
        if (tag.is_some() || ends_a_row) && self.tags.len() < MOST_TAGS {
            self.tags.push(tag);
        }
    }

    fn add_manifest(&mut self, name: &str, version: &str) {
        let is_valid = module_path::is_name(name) && semver::Version::parse(version).is_ok();
        self.add(Trace::Manifest, is_valid.then(|| Named::new(name, Some(version))));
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
        self.runtime.see(before, text, is_import);
        if let Some(fork) = FORKS.iter().find(|it| text == it.mark.1 && before.ends_with(it.mark.0))
        {
            self.add(Trace::Mark, Some(Named::new(fork.name, None)));
        }
        if is_import {
            self.sketcher.add_neighbour(text);
        } else {
            self.sketcher.add(text, 0);
            self.add_tag(text);
        }
        // Modules are kept in an object under their paths, perhaps with a comment, and Turbopack's in a list.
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
