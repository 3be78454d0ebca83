//! The version that a module assigns at its top level, in source or in bytecode.

use std::sync::LazyLock;

use itertools::Itertools;
use memchr::memmem::Finder;
use memchr::memrchr;
use pep440_rs::Version;

use super::marshal::{self, Value};
use crate::text::without_bom;

/// The most reliable name comes first.
const VERSION_VARIABLES: [&str; 9] = [
    "__version__",
    "__versionstr__",
    "__VERSION__",
    "VERSION",
    "version",
    "_version",
    "__version_info__",
    "version_info",
    "VERSION_INFO",
];
static VERSION_WORDS: LazyLock<[Finder<'_>; 2]> =
    LazyLock::new(|| ["version", "VERSION"].map(Finder::new));
const HEADER_BYTES: usize = 16;
const MAX_LINE_BYTES: usize = 200;

/// A name, and its value if that is a literal version.
type Assignment<'a> = (&'a str, Option<Version>);

/// Returns the version that `source` assigns. If `any_name` is false, only `__version__` counts.
pub fn in_source(source: &[u8], any_name: bool) -> Option<Version> {
    let lines = top_level_lines(source, &*VERSION_WORDS);
    // versioneer writes JSON into a string.
    if lines.contains(&"version_json = '''") {
        let source = String::from_utf8_lossy(source);
        return version(source.split_once("\"version\": \"")?.1.split('"').next()?);
    }
    let assignments = lines.iter().filter(|line| line.starts_with(['_', 'v', 'V']));
    let assignments = assignments.flat_map(|line| {
        let mut parts = line.split('#').next().unwrap_or_default().split('=');
        let value = parts.next_back().and_then(literal);
        parts
            .map(move |target| (target.split(':').next().unwrap_or_default().trim(), value.clone()))
    });
    choose(&assignments.collect_vec(), any_name).or_else(|| any_name.then(|| in_parts(source))?)
}

/// Reads a version given as `MAJOR = 2`, `MINOR = 8` and `MICRO = 0`, each on its own line.
fn in_parts(source: &[u8]) -> Option<Version> {
    let part = |names: &[&str]| {
        let spellings = names.iter().flat_map(|&name| [name.to_owned(), name.to_uppercase()]);
        let finders = spellings.map(|name| Finder::new(&name).into_owned()).collect_vec();
        let lines = top_level_lines(source, &finders);
        let mut lines = lines.iter().filter_map(|line| line.split_once('='));
        let is_named = |target: &str| {
            let target = target.trim().to_lowercase();
            names.contains(&target.replace("version", "").trim_matches('_'))
        };
        let (_, value) = lines.find(|(target, _)| is_named(target))?;
        Some(value.split('#').next()?.trim().to_owned())
    };
    tuple(vec![part(&["major"])?, part(&["minor"])?, part(&["micro", "patch"])?])
}

/// Returns the short, unindented lines that have one of `words`, in order. Searching for the words
/// first is quick, because few lines have them.
fn top_level_lines<'s>(source: &'s [u8], words: &[Finder<'_>]) -> Vec<&'s str> {
    let source = without_bom(source);
    let starts = words.iter().flat_map(|word| word.find_iter(source)).filter_map(|at| {
        let near = at.saturating_sub(MAX_LINE_BYTES);
        let start = memrchr(b'\n', &source[near..at]).map(|end| near + end + 1);
        start.or((near == 0).then_some(0)).filter(|&start| source[start] != b' ')
    });
    let lines = starts.sorted().dedup().filter_map(|start| {
        let line = source[start..].split(|&byte| byte == b'\n').next()?;
        let text = line.utf8_chunks().next().filter(|_| line.len() <= MAX_LINE_BYTES)?;
        Some(text.valid().trim_end())
    });
    lines.collect()
}

pub fn in_bytecode(file: &[u8], any_name: bool) -> Option<Version> {
    VERSION_WORDS.iter().find_map(|word| word.find(file))?;
    let magic = u16::from_le_bytes(*file.first_chunk()?);
    let Value::Code(parts) = marshal::parse(file.get(HEADER_BYTES..)?, magic)? else { return None };
    let [Value::Bytes(instructions), constants, names] = &*parts else { return None };
    // These are the opcodes of `LOAD_CONST`, `STORE_NAME`, and the copy in `a = b = value`.
    let (load, store, copy) = match magic {
        ..3450 => (100, 90, 4),
        3450..3550 => (100, 90, 120),
        3550..3600 => (83, 114, 61),
        _ => (82, 116, 59),
    };
    let (mut assignments, mut loaded) = (Vec::new(), None);
    for &[operation, argument] in instructions.as_chunks().0 {
        let argument = usize::from(argument);
        if operation == store {
            let name = names.items().get(argument).and_then(Value::text);
            let name = name.filter(|name| VERSION_VARIABLES.contains(name));
            assignments.extend(name.map(|name| (name, loaded.and_then(constant))));
        } else if operation != copy {
            loaded = constants.items().get(argument).filter(|_| operation == load);
        }
    }
    choose(&assignments, any_name)
}

/// A name is ignored if it is assigned two different values, such as a version and a fallback.
fn choose(assignments: &[Assignment<'_>], any_name: bool) -> Option<Version> {
    VERSION_VARIABLES.iter().take(if any_name { VERSION_VARIABLES.len() } else { 1 }).find_map(
        |wanted| {
            let values = assignments.iter().filter(|(name, _)| name == wanted);
            values.map(|(_, value)| value).all_equal_value().ok()?.clone()
        },
    )
}

fn literal(text: &str) -> Option<Version> {
    let text = text.trim();
    let unquoted =
        |text: &str| text.trim().trim_start_matches('u').trim_matches(['"', '\'']).to_owned();
    if text.contains(',') {
        // Some wrap the numbers in a class, and put the project's name first.
        let (class, items) = text.split_once('(').unwrap_or(("", text));
        let items = items.trim_end_matches(')').split(',').filter(|item| !item.trim().is_empty());
        let is_name = |item: &&str| !class.is_empty() && item.contains(['"', '\'']);
        let is_plain = class.is_empty() || class.contains("Version");
        return is_plain.then(|| tuple(items.skip_while(is_name).map(unquoted).collect()))?;
    }
    text.ends_with(['"', '\'']).then(|| version(&unquoted(text)))?
}

fn constant(value: &Value<'_>) -> Option<Version> {
    let item = |item: &Value<'_>| {
        item.number().map(|number| number.to_string()).or_else(|| item.text().map(str::to_owned))
    };
    value
        .text()
        .map_or_else(|| tuple(value.items().iter().map(item).collect::<Option<_>>()?), version)
}

/// Parses the items of `(1, 2, 3)`, or of `(1, 2, 3, "final", 0)` as in `sys.version_info`.
fn tuple(mut items: Vec<String>) -> Option<Version> {
    items.truncate(items.iter().position(|item| item == "final").unwrap_or(items.len()));
    items.iter().all(|item| item.parse::<u32>().is_ok()).then(|| version(&items.join(".")))?
}

/// Parses a dotted version. `0.0.0` is refused, because build tools leave it as a placeholder.
pub fn version(text: &str) -> Option<Version> {
    let version: Version = text.trim().parse().ok().filter(|_| text.contains('.'))?;
    version.release().iter().any(|&number| number > 0).then_some(version)
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::{in_bytecode, in_source};

    fn compiled(source: &str) -> Vec<u8> {
        let script = "import importlib.util, marshal, sys\n\
            code = marshal.dumps(compile(sys.argv[1], 'a', 'exec'))\n\
            sys.stdout.buffer.write(importlib.util.MAGIC_NUMBER + bytes(12) + code)";
        Command::new("python3").args(["-c", script, source]).output().unwrap().stdout
    }

    #[test]
    fn source_and_bytecode_state_the_same_version() {
        for (source, expected) in [
            (
                "'''since 0.1'''\ndef f(a=1.5): return {2**70, b'9.9'}\n__version__: str = '1.2.3'",
                "1.2.3",
            ),
            ("__version__ = version = \"2024.02.02\"  # the date", "2024.2.2"),
            ("VERSION = (5, 2, 3, 'final', 0)\n__version__ = str(VERSION)", "5.2.3"),
            ("version_info = 1, 4\nVERSION = '1.4rc1'", "1.4rc1"),
            ("__version__ = '0.0.0'", ""),
            ("__version__ = '1.0'\n__version__ = str(2)", ""),
            ("try:\n    __version__ = len([])\nexcept OSError:\n    __version__ = '0.1'", ""),
            ("VERSION = (2, 0, 0, 'alpha', 1)", ""),
            ("__version__ = '1.%d' % len([])", ""),
            ("PROTOCOL = '1.1'\nversion = 3", ""),
        ] {
            for found in [in_source(source.as_bytes(), true), in_bytecode(&compiled(source), true)]
            {
                assert_eq!(
                    found.map(|it| it.to_string()).unwrap_or_default(),
                    expected,
                    "{source}"
                );
            }
        }
    }

    #[test]
    fn source_may_state_it_in_a_class_or_in_parts() {
        for source in
            ["__version__ = Version('a', 2, 8, 1)", "MAJOR = 2\nMINOR = 8\n_version_patch = 1"]
        {
            assert_eq!(
                in_source(source.as_bytes(), true).unwrap().to_string(),
                "2.8.1",
                "{source}"
            );
        }
        assert_eq!(in_source(b"__version__ = max(2, 8)", true), None);
    }

    #[test]
    fn no_damage_to_bytecode_causes_a_panic() {
        let whole = compiled("def f(): return ('a', 1)\n__version__ = '1.2'");
        let mut random = fastrand::Rng::with_seed(1);
        let damaged = (0..5000).filter_map(|_| {
            let mut bytes = whole.clone();
            bytes[random.usize(..whole.len())] = random.u8(..);
            in_bytecode(&bytes, true)
        });
        assert!((1..5000).contains(&damaged.count()));
    }
}
