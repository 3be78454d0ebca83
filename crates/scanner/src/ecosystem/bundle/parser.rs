//! Collects a [`Script`] from a file's literals and comments as it streams past.

use std::collections::{BTreeMap, BTreeSet};

use super::inline_map::Decoder;
use super::lexer::{Lexer, Listener};
use super::lines::{self, Lines};
use super::namesakes::FORKS;
use super::runtime::Runtime;
use super::script::{COMPANIONS, NODE_MODULES, NamedPackage, Script, Trace};
use super::{banner, module_path};
use crate::fingerprint::strings::{Sketcher, StringRules, token};
use crate::layer::{FileHead, Watcher};

const JAVASCRIPT: StringRules = StringRules { seed: 1, shortest: 8, has_build_paths: false };
/// A literal after one of these is a module's name, which a bundler replaces with the module.
const IMPORTS: [&[u8]; 4] = [b"require(", b"import(", b"import", b"from"];
const MAX_TRACES: usize = 16 << 10;
const MAX_TAGS: usize = 4096;
const MAX_VERSIONS: usize = 256;

/// The state of one file while it streams past.
pub struct ScriptParser {
    lexer: Lexer,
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
    versions: Vec<(String, usize)>,
    lines: Lines,
    traces: BTreeSet<(Trace, NamedPackage)>,
    /// This holds a hash of the folder that each package's first module came from.
    homes: BTreeMap<String, u32>,
    map: Option<String>,
    inline_map: Option<Box<InlineMap>>,
    /// This is the last literal that was an object's key.
    key: Vec<u8>,
    /// This holds the value of a `name` property until the next value is read.
    name: Option<String>,
    /// This holds the latest `//!` lines, which together form one banner.
    banner: String,
}

/// The source map in a script's latest comment that holds one.
struct InlineMap {
    decoder: Decoder,
    parser: ScriptParser,
    is_complete: bool,
}

impl ScriptParser {
    pub fn for_file(file: &FileHead<'_>) -> Self {
        let mut parser = Self::new(file.path.ends_with(COMPANIONS[0]));
        parser.notes.runtime.is_stated = file.head.starts_with(b"#!");
        parser
    }

    pub fn new(is_map: bool) -> Self {
        let (names_every_module, traces, homes, map, inline_map, key, name, banner) =
            Default::default();
        let notes = Notes {
            is_map,
            names_every_module,
            has_module_cache: false,
            sources: 0,
            runtime: Runtime::default(),
            tags: Vec::new(),
            sketcher: Sketcher::new(JAVASCRIPT),
            versions: Vec::new(),
            lines: Lines::new(),
            traces,
            homes,
            map,
            inline_map,
            key,
            name,
            banner,
        };
        Self { lexer: Lexer::new(is_map), notes }
    }

    pub fn into_script(mut self) -> Script {
        self.see(b"\n;");
        // A version that was dropped might contradict the others.
        if !self.notes.sketcher.is_whole() || self.notes.versions.len() >= MAX_VERSIONS {
            self.notes.versions.clear();
        }
        let (sketch, _) = self.notes.sketcher.finish(String::new(), |_| false);
        let lines = Some(self.notes.lines.finish()).filter(|lines| !lines.tokens.is_empty());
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
            versions: self.notes.versions,
            map: self.notes.map,
            inline_map: self.notes.inline_map.map(|map| Box::new(map.parser.into_script())),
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
        if !self.notes.is_map {
            self.notes.lines.feed(chunk);
        }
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
            if let Some(NamedPackage { name, .. }) = &named {
                self.add_home(name, module_path::nesting(path));
            }
            self.add(Trace::Module, named);
        }
    }

    fn add_home(&mut self, name: &str, folder: &str) {
        let home = crc32fast::hash(folder.as_bytes());
        match self.homes.get(name) {
            None if self.homes.len() < MAX_TRACES => drop(self.homes.insert(name.to_owned(), home)),
            Some(&first) if first == home => {}
            _ => self.add(Trace::Copies, Some(NamedPackage::new(name, None))),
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

    fn add_version(&mut self, text: &[u8]) {
        let may_fit =
            text.first().is_some_and(u8::is_ascii_digit) && self.versions.len() < MAX_VERSIONS;
        let text = may_fit.then(|| str::from_utf8(text).ok()).flatten();
        let version = text.filter(|text| semver::Version::parse(text).is_ok());
        self.versions.extend(version.map(|it| (it.to_owned(), self.sketcher.position())));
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
            } else if self.key == b"sourcesContent" {
                self.lines.feed(text);
                self.lines.feed(b"\n");
            }
            return;
        }
        // A map that more code follows is that of one module, and not of the script.
        self.inline_map = None;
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
            self.add_version(text);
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

    fn inline_map(&mut self, text: &[u8]) {
        if self.is_map {
            return;
        }
        self.inline_map.take_if(|map| map.is_complete);
        let map = self.inline_map.get_or_insert_with(|| {
            let (decoder, parser) = (Decoder::default(), ScriptParser::new(true));
            Box::new(InlineMap { decoder, parser, is_complete: false })
        });
        map.parser.see(&map.decoder.feed(text));
    }

    fn comment(&mut self, text: &[u8]) {
        self.inline_map.iter_mut().for_each(|map| map.is_complete = true);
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
