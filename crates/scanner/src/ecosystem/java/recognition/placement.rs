//! Finds where a learned library's classes are in a jar, and how well they match.
//!
//! Relocation replaces the start of each class's path and keeps the rest. So every sampled class
//! that is found by its name votes for one such replacement.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::library::Library;
use crate::ecosystem::java::classes::Folder;

/// A common class name, such as `Utils`, is looked for in at most this many folders.
const MAX_FOLDERS_PER_NAME: usize = 64;

/// The folders of one jar, indexed by path and by class name.
pub struct ClassIndex<'a> {
    pub folders: &'a [Folder],
    by_path: FxHashMap<&'a str, usize>,
    by_class: FxHashMap<&'a str, Vec<usize>>,
}

/// How a library's paths were changed when it was merged into a jar.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Relocation {
    None,
    /// The paths are kept whole, below a prefix.
    Prefixed,
    /// The start of each path is replaced.
    Renamed,
}

/// One learned build at one place in a jar.
pub struct Placement<'a> {
    pub library: &'a Library<'a>,
    /// In this jar, the library's paths start with this prefix in place of their own.
    pub prefix: &'a str,
    /// This is the start of the library's own paths that `prefix` replaces.
    replaced: &'a str,
    pub kind: Relocation,
    /// Each sampled class that was found is given by its folder's index in the jar, and its name.
    pub hits: Vec<(usize, &'a str)>,
    /// These are the indexes of the jar's folders that correspond to the library's.
    pub folders: Vec<usize>,
    /// This subset of `folders` has exactly as many classes as were learned.
    pub whole_folders: Vec<usize>,
    /// This many of the library's folders are there, byte for byte.
    pub exact_folders: usize,
}

impl<'a> ClassIndex<'a> {
    /// Indexes only the classes for whose names `is_sought` is true.
    pub fn new(folders: &'a [Folder], is_sought: impl Fn(&str) -> bool) -> Self {
        let mut by_class = FxHashMap::<_, Vec<_>>::default();
        for (position, folder) in folders.iter().enumerate() {
            for name in folder.names().filter(|name| is_sought(name)) {
                let positions = by_class.entry(name).or_default();
                positions.extend((positions.len() < MAX_FOLDERS_PER_NAME).then_some(position));
            }
        }
        let by_path = folders.iter().map(|folder| folder.path.as_str()).zip(0..).collect();
        Self { folders, by_path, by_class }
    }

    /// Returns each place at which enough of the library is found.
    pub fn placements(&self, library: &'a Library<'a>) -> impl Iterator<Item = Placement<'a>> {
        let mut votes = BTreeMap::<_, Vec<_>>::new();
        for &(learned, name) in &library.samples {
            for &position in self.by_class.get(name).into_iter().flatten() {
                let found = &self.folders[position].path;
                if !is_a_successor(learned, found) {
                    votes
                        .entry(differing_prefixes(learned, found))
                        .or_default()
                        .push((position, name));
                }
            }
        }
        let votes = votes.into_iter().filter(|(_, hits)| 2 * hits.len() >= library.samples.len());
        let placements = votes.map(|((from, to), hits)| self.place(library, from, to, hits));
        placements.filter(Placement::is_credible)
    }

    /// Returns the jar's folder that stands for the library's folder at `path`.
    pub fn folder_at(&self, placement: &Placement<'_>, path: &str) -> Option<&'a Folder> {
        Some(&self.folders[self.position(path, placement.replaced, placement.prefix)?])
    }

    fn position(&self, learned: &str, from: &str, prefix: &str) -> Option<usize> {
        self.by_path.get(&*relocated(learned, from, prefix)?).copied()
    }

    fn place(
        &self,
        library: &'a Library<'a>,
        from: &'a str,
        prefix: &'a str,
        hits: Vec<(usize, &'a str)>,
    ) -> Placement<'a> {
        let kind = match (from, prefix) {
            ("", "") => Relocation::None,
            ("", _) => Relocation::Prefixed,
            _ => Relocation::Renamed,
        };
        let (mut folders, mut whole_folders, mut exact) = (Vec::new(), Vec::new(), 0);
        for learned in &library.folders {
            let Some(position) = self.position(learned.path, from, prefix) else { continue };
            let found = &self.folders[position];
            folders.push(position);
            if u64::from(found.count) == learned.count {
                whole_folders.push(position);
                exact += usize::from(found.checksum == learned.checksum);
            }
        }
        Placement {
            library,
            prefix,
            replaced: from,
            kind,
            hits,
            folders,
            whole_folders,
            exact_folders: exact,
        }
    }
}

impl Placement<'_> {
    pub fn percent_found(&self) -> usize {
        100 * self.hits.len() / self.library.samples.len()
    }

    /// Returns whether nine in ten folders have this build's number of classes, changed or not.
    pub fn is_close(&self) -> bool {
        10 * self.whole_folders.len() >= 9 * self.library.folders.len()
    }

    /// Returns whether every learned class file is there, byte for byte.
    pub fn is_exact(&self) -> bool {
        self.exact_folders > 0 && self.exact_folders == self.library.folders.len()
    }

    /// Returns whether every folder has this build's number of classes.
    pub fn is_whole(&self) -> bool {
        self.whole_folders.len() == self.library.folders.len()
    }

    /// The less of its paths a library keeps, the more of its classes must be there.
    fn is_credible(&self) -> bool {
        let (percent, classes) = match self.kind {
            Relocation::None | Relocation::Prefixed => (60, 1),
            // Under other paths, a shaded jar's classes are more likely the original library's.
            Relocation::Renamed if self.library.is_shaded() => return false,
            Relocation::Renamed => (75, 5),
        };
        self.is_exact() || (self.percent_found() >= percent && self.hits.len() >= classes)
    }
}

/// Returns the two paths without the trailing folders that they share.
fn differing_prefixes<'a>(mut learned: &'a str, mut found: &'a str) -> (&'a str, &'a str) {
    let split = |path: &'a str| path.rsplit_once('/').unwrap_or(("", path));
    while !learned.is_empty() && split(learned).1 == split(found).1 {
        (learned, found) = (split(learned).0, split(found).0);
    }
    (learned, found)
}

fn relocated(path: &str, from: &str, to: &str) -> Option<String> {
    let rest = path.strip_prefix(from)?;
    let rest = if from.is_empty() || rest.is_empty() { rest } else { rest.strip_prefix('/')? };
    Some(format!("{to}/{rest}").trim_matches('/').to_owned())
}

/// A project's next major version often renames its folders, as `commons/lang3` or `jakarta` did.
/// Relocation moves them to another owner's, or further down.
fn is_a_successor(learned: &str, found: &str) -> bool {
    let parts = |path| str::split(path, '/');
    let is_same_owner = parts(learned).take(2).eq(parts(found).take(2));
    let standard = |path| parts(path).find(|part| matches!(*part, "javax" | "jakarta"));
    (is_same_owner && learned != found && parts(found).count() <= parts(learned).count())
        || (standard(found).is_some() && standard(found) != standard(learned))
}
