//! Reads the version of a project that assigns it to a variable in its source, and stamps none.
//!
//! Many programs have such a variable with only a placeholder in it, so only listed projects count.

use std::collections::BTreeMap;
use std::io;

use itertools::Itertools;
use memchr::memmem;

use super::stamps::MAX_BYTES_BEFORE_DOT;
use super::symbols::{self, Symbol, TOOLCHAIN_VARIABLE};
use crate::declared::Window;
use crate::ecosystem::native::elf::Elf;

const EXCERPT_BYTES: usize = 48;
const MAX_EXCERPTS: usize = 1 << 15;
const MAX_VARIABLES: usize = 64;

const PROJECTS: [Project; 2] = [
    Project { root: "go.etcd.io/etcd", variables: &["version.Version", "api/v3/version.Version"] },
    Project { root: "github.com/coreos/etcd", variables: &["version.Version"] },
];

/// A repository whose modules are released together, with the version that one variable holds.
pub struct Project {
    root: &'static str,
    /// The variable has one of these names below the root.
    variables: &'static [&'static str],
}

/// The text around each constant that looks like a version, with its offset in the file. The
/// compiler packs strings end to end, so only a variable shows where one starts and ends.
#[derive(Default)]
pub struct Excerpts(Vec<(u64, [u8; EXCERPT_BYTES])>);

/// The variables that hold a version, each with its address.
#[derive(Default)]
pub struct Variables(Vec<(u64, String)>);

impl Project {
    pub fn of(module: &str) -> Option<&'static Self> {
        PROJECTS.iter().find(|project| project.has(module))
    }

    pub fn has(&self, module: &str) -> bool {
        module.strip_prefix(self.root).is_some_and(|it| it.is_empty() || it.starts_with('/'))
    }
}

impl Excerpts {
    /// Keeps the text around `dot`, one of the [`version_dots`](super::stamps::version_dots).
    pub fn keep(&mut self, offset: u64, chunk: &[u8], dot: usize) {
        let start = dot - MAX_BYTES_BEFORE_DOT;
        let text = chunk[start..].first_chunk().filter(|it| has_version(it));
        let start = offset + start as u64;
        if self.0.len() < MAX_EXCERPTS && self.0.last().is_none_or(|&(last, _)| last < start) {
            self.0.extend(text.map(|text| (start, *text)));
        }
    }

    /// Returns the variables in `data`, which lies at `address`, that point to a version.
    pub fn variables(&self, elf: &Elf, address: u64, data: &[u8]) -> Variables {
        let variable = |(position, start, length): (u64, u64, u64)| {
            let start = elf.offset_of(start)?;
            let nearest = self.0.partition_point(|&(offset, _)| offset <= start).checked_sub(1)?;
            let (offset, excerpt) = &self.0[nearest];
            let text = excerpt.get(usize::try_from(start - offset).ok()?..)?;
            let text = str::from_utf8(text.get(..length.try_into().ok()?)?).ok()?;
            let is_version = is_toolchain(text) || semver::Version::parse(text).is_ok();
            is_version.then(|| (address.wrapping_add(position), text.to_owned()))
        };
        let strings = symbols::strings(elf, data, EXCERPT_BYTES);
        Variables(strings.filter_map(variable).take(MAX_VARIABLES).collect())
    }
}

impl Variables {
    /// Reads the rest of the file for its symbols. Returns `None` if they were stripped.
    pub fn version_of(
        self,
        project: &Project,
        elf: &Elf,
        window: &mut Window<'_>,
    ) -> io::Result<Option<String>> {
        let own = project.variables.iter().map(|name| format!("\0{}/{name}\0", project.root));
        let names = own.chain([format!("\0{TOOLCHAIN_VARIABLE}\0")]).collect_vec();
        let symbols = self.0.iter().map(|&(address, _)| Symbol::new(elf, address, 2 * elf.word));
        let symbols = symbols.collect_vec();
        let (mut name_offsets, mut starts) = (BTreeMap::new(), vec![None; names.len()]);
        window.for_each_chunk(u64::MAX, symbols::MAX_NAME_BYTES, |offset, chunk| {
            for (position, symbol) in symbols.iter().enumerate() {
                name_offsets.extend(symbol.name_offset(elf, chunk).map(|it| (position, it)));
            }
            for (name, start) in names.iter().zip(&mut starts) {
                let found = memmem::find(chunk, name.as_bytes());
                *start = found.map(|at| offset + at as u64).or(*start);
            }
        })?;

        let listed = || name_offsets.iter().map(|(&position, &name)| (&self.0[position].1, name));
        let toolchain = starts.pop().flatten();
        let tables = listed().filter(|(value, _)| is_toolchain(value));
        let tables = tables.filter_map(|(_, name)| toolchain?.checked_sub(name)).collect_vec();
        let versions = listed().filter(|(value, name)| {
            !is_toolchain(value) && tables.iter().any(|it| starts.contains(&Some(it + name)))
        });
        Ok(versions.map(|(value, _)| format!("v{value}")).all_equal_value().ok())
    }
}

/// Whether the excerpt's dot is the first in something like `1.2.3` or `go1.20`.
fn has_version(excerpt: &[u8; EXCERPT_BYTES]) -> bool {
    let (before, after) = (&excerpt[..MAX_BYTES_BEFORE_DOT], &excerpt[MAX_BYTES_BEFORE_DOT + 1..]);
    let digits = after.iter().take_while(|it| it.is_ascii_digit()).count();
    before.ends_with(b"go1") || after.get(digits) == Some(&b'.')
}

fn is_toolchain(value: &str) -> bool {
    value.starts_with("go1.")
}
