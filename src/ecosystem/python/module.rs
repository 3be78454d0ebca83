//! Two facts about Python files that identify a release where checksums cannot: in bytecode,
//! and beside native code of an unknown build.

use memchr::memmem;

use crate::layer::{Extractor, FileHead, Interest, Node};

const ID: &str = "python-module";
/// How far after `__version__` its value may start, to allow for an annotation or an alias.
const ASSIGNMENT_BYTES: usize = 48;

pub struct Modules;

/// The size of the source that it was compiled from, and the version that it spells out.
type Module<'a> = (Option<u32>, Option<&'a str>);

impl Extractor for Modules {
    fn id(&self) -> &'static str {
        ID
    }

    fn version(&self) -> u32 {
        1
    }

    fn interest(&self, &FileHead { path, head, .. }: &FileHead<'_>) -> Interest {
        let module: Module<'_> = (compiled_source_size(path, head), stated_version(path, head));
        let extract = (module != (None, None)).then(|| postcard::to_stdvec(&module).ok());
        extract.flatten().map_or(Interest::None, Interest::Keep)
    }
}

pub fn source_size(file: Node<'_>) -> Option<u32> {
    file.name().strip_suffix(".pyc").and_then(|_| module(file)?.0)
}

pub fn version_in(file: Node<'_>) -> Option<&str> {
    may_state_version(file.name()).then(|| module(file)?.1)?
}

fn module(file: Node<'_>) -> Option<Module<'_>> {
    postcard::from_bytes(file.extract(ID)?).ok()
}

fn may_state_version(name: &str) -> bool {
    name.starts_with("__init__") || name.starts_with("__about__") || name.contains("version")
}

/// PEP 552: the magic number, zero flags for a timestamp-based file, the time, then the size.
fn compiled_source_size(path: &str, head: &[u8]) -> Option<u32> {
    path.strip_suffix(".pyc")?;
    match *head {
        [_, _, b'\r', b'\n', 0, 0, 0, 0, _, _, _, _, a, b, c, d, ..] => {
            Some(u32::from_le_bytes([a, b, c, d]))
        }
        _ => None,
    }
}

/// The version that a module such as `__init__.py` or `_version.py` spells out.
fn stated_version<'a>(path: &str, head: &'a [u8]) -> Option<&'a str> {
    let (module, compiled) = match path.rsplit_once('.')? {
        (module, "py") => (module, false),
        (module, "pyc") => (module, true),
        _ => return None,
    };
    let name = module.rsplit('/').next()?;
    let is_version_module = name.contains("version");
    if !may_state_version(name) {
        return None;
    }
    let mut mentions = memmem::find_iter(head, b"__version__");
    let version = match (compiled, is_version_module) {
        (true, true) => marshalled_version(head),
        (true, false) => mentions.next().and_then(|_| marshalled_version(head)),
        (false, _) => mentions
            .find_map(|start| quoted_version(&head[start..], ASSIGNMENT_BYTES))
            .or_else(|| is_version_module.then(|| quoted_version(head, head.len()))?),
    };
    str::from_utf8(version?).ok()
}

fn quoted_version(text: &[u8], within: usize) -> Option<&[u8]> {
    let mut quotes = memchr::memchr2_iter(b'"', b'\'', text);
    let mut open = quotes.next()?;
    for close in quotes {
        if open > within {
            break;
        }
        if looks_like_version(&text[open + 1..close]) {
            return Some(&text[open + 1..close]);
        }
        open = close;
    }
    None
}

/// marshal writes a short ASCII string as `z` or `Z`, perhaps with the top bit set, and a length.
fn marshalled_version(code: &[u8]) -> Option<&[u8]> {
    let strings = (0..code.len()).filter(|&at| matches!(code[at] & 0x7f, b'z' | b'Z'));
    strings
        .filter_map(|at| code.get(at + 2..at + 2 + usize::from(*code.get(at + 1)?)))
        .find(|text| looks_like_version(text))
}

fn looks_like_version(text: &[u8]) -> bool {
    text.first().is_some_and(u8::is_ascii_digit)
        && text.iter().all(|byte| byte.is_ascii_alphanumeric() || b".+!-".contains(byte))
        && text.contains(&b'.')
}

#[cfg(test)]
mod tests {
    use super::stated_version;

    #[test]
    fn a_version_literal_is_found_in_source_and_in_bytecode() {
        let cases: [(&str, &[u8]); 4] = [
            ("a/__init__.py", b"'''since '0.1' '''\n__version__: str = '1.2.3'\n"),
            (
                "a/_version.py",
                b"__all__ = ['__version__']\nx = 1\n__version__ = version = \"1.2.3\"",
            ),
            ("a/version.py", b"\"\"\"Docs.\"\"\"\nversion = \"1.2.3\"\n"),
            ("a/__pycache__/__init__.cpython-311.pyc", b"z\x03docz\x051.2.3\xda\x0b__version__"),
        ];
        for (path, text) in cases {
            assert_eq!(stated_version(path, text), Some("1.2.3"), "{path}");
        }
    }

    #[test]
    fn numbers_in_other_modules_state_no_version() {
        assert_eq!(stated_version("a/client.py", b"__version__ = '1.2.3'"), None);
        assert_eq!(stated_version("a/__init__.py", b"PROTOCOL = '1.1'"), None);
    }
}
