//! A model's record of one build of a jar: a checksum for each Java package, and a few classes.
//!
//! In its listing, `org/acme/*` stands for that folder's classes, with their number as its size.
//! A sampled class is listed by its name alone, so that its token survives relocation, and has its
//! folder's path as its checksum.

use rustc_hash::FxHashMap;

use crate::ecosystem::java::classes::Folder;
use crate::fingerprint::bounds::Membership;
use crate::fingerprint::{ListedFile, Listing};
use crate::inventory::Release;
use crate::layer::split_path;

/// The classes with the lowest name hashes are sampled, so releases mostly share their samples.
const MAX_SAMPLED_CLASSES: usize = 32;
/// This keeps builds of one release apart, such as a distribution's and the project's own.
const BUILD_QUALIFIER: &str = "classes";
/// This marks a jar that holds a relocated copy of another library, and often little else.
const SHADED_QUALIFIER: &str = "shaded";
/// This marks a whole jar as its project built it. Only such a build shows what a release lacks,
/// because a distribution leaves classes out and compiles the rest differently.
const ORIGINAL_QUALIFIER: &str = "original";

/// Who made a jar that is learned.
#[derive(Clone, Copy)]
pub enum Making {
    Original,
    Shaded,
    /// A distribution built it, or it holds other libraries too.
    Other,
}

/// One learned build of a jar, decoded from its listing.
pub struct Library<'a> {
    release: &'a Release,
    pub folders: Vec<LearnedFolder<'a>>,
    /// Each sampled class is given by its folder and its name.
    pub samples: Vec<(&'a str, &'a str)>,
}

/// One Java package of a learned build, with the number and the checksum of its classes.
pub struct LearnedFolder<'a> {
    pub path: &'a str,
    pub count: u64,
    pub checksum: u32,
}

impl<'a> Library<'a> {
    pub fn new(listing: &'a Listing) -> Self {
        let summaries = listing.files.iter().filter_map(|file| {
            let (path, _) = split_path(&file.path);
            Some(LearnedFolder { path, count: file.size?, checksum: file.crc32? })
        });
        let folders: Vec<_> = summaries.collect();
        let paths: FxHashMap<_, _> = folders.iter().map(|it| (hash(it.path), it.path)).collect();
        let samples = listing.files.iter().filter(|file| file.size.is_none());
        let samples = samples.filter_map(|it| Some((*paths.get(&it.crc32?)?, &*it.path))).collect();
        Self { release: &listing.release, folders, samples }
    }

    pub fn name(&self) -> &'a str {
        &self.release.name
    }

    pub fn version(&self) -> Option<&'a str> {
        self.release.version.as_deref()
    }

    pub fn class_count(&self) -> u64 {
        self.folders.iter().fold(0, |sum, folder| sum.saturating_add(folder.count))
    }

    pub fn is_shaded(&self) -> bool {
        self.release.qualifiers.contains_key(SHADED_QUALIFIER)
    }

    pub fn is_original(&self) -> bool {
        self.release.qualifiers.contains_key(ORIGINAL_QUALIFIER)
    }

    pub fn folder(&self, path: &str) -> Option<&LearnedFolder<'a>> {
        self.folders.iter().find(|folder| folder.path == path)
    }

    pub fn membership_of_class(&self, folder: &str, name: &str) -> Membership {
        let is_sampled = || {
            self.samples.len() < MAX_SAMPLED_CLASSES
                || self.samples.iter().any(|sample| hash(name) < hash(sample.1))
        };
        match self.samples.contains(&(folder, name)) {
            false if !is_sampled() => Membership::Unknown,
            has => has.into(),
        }
    }

    pub fn release(&self, version: Option<&str>) -> Release {
        let mut release = Release { version: version.map(Into::into), ..self.release.clone() };
        let own = [BUILD_QUALIFIER, SHADED_QUALIFIER, ORIGINAL_QUALIFIER];
        release.qualifiers.retain(|key, _| !own.contains(&&**key));
        release
    }
}

/// Makes the listing that a model learns. Returns `None` if `folders` have no outer class.
pub fn listing(mut release: Release, folders: &[&Folder], making: Making) -> Option<Listing> {
    let classes = folders.iter().flat_map(|folder| folder.names().map(|name| (&folder.path, name)));
    let mut classes: Vec<_> = classes.collect();
    classes.sort_by_cached_key(|&(folder, name)| (hash(name), folder));
    let sample = |&(folder, name): &(&String, &str)| ListedFile {
        path: name.to_owned(),
        size: None,
        crc32: Some(hash(folder)),
    };
    let summary = |folder: &&Folder| ListedFile {
        path: summary_path(folder),
        size: Some(folder.count.into()),
        crc32: Some(folder.checksum),
    };
    let files =
        classes.iter().take(MAX_SAMPLED_CLASSES).map(sample).chain(folders.iter().map(summary));
    let build = folders.iter().fold(0, |sum: u32, folder| sum.wrapping_add(folder.checksum));
    release.qualifiers.insert(BUILD_QUALIFIER.to_owned(), format!("{build:08x}"));
    let mark = match making {
        Making::Original => Some(ORIGINAL_QUALIFIER),
        Making::Shaded => Some(SHADED_QUALIFIER),
        Making::Other => None,
    };
    release.qualifiers.extend(mark.map(|mark| (mark.to_owned(), true.to_string())));
    (!classes.is_empty()).then(|| Listing { release, files: files.collect() })
}

pub fn summary_path(folder: &Folder) -> String {
    format!("{}/*", folder.path)
}

fn hash(text: &str) -> u32 {
    crc32fast::hash(text.as_bytes())
}
