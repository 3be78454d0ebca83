//! The files of all learned releases of one package, each stored once.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::fingerprint::listing::{ListedFile, Listing};
use crate::fingerprint::{Role, Rulebook};
use crate::inventory::{Ecosystem, Release};
use crate::layer::Content;

/// The learned releases of one package, and which files each of them has.
#[derive(Debug, Serialize, Deserialize)]
pub struct Catalog<'a> {
    pub releases: Vec<Release>,
    /// The install root comes first, and every folder comes after its parent.
    #[serde(borrow)]
    pub folders: Vec<Folder<'a>>,
    /// Files are sorted by folder and canonical name, so that a file's variants are adjacent.
    pub entries: Vec<CatalogFile<'a>>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Folder<'a> {
    pub parent: usize,
    pub name: &'a str,
    /// No other package installs here, so code that a release lacks speaks against it.
    pub exclusive: bool,
}

/// One variant of a file: a path with one size and checksum.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct CatalogFile<'a> {
    pub folder: usize,
    pub name: &'a str,
    pub role: Role,
    pub size: Option<u64>,
    pub crc32: Option<u32>,
    /// A bit is set for each of [`Catalog::releases`] that has the file.
    release_bits: &'a [u8],
}

impl CatalogFile<'_> {
    /// Whether more than its path is known.
    pub fn is_described(&self) -> bool {
        self.size.is_some() || self.crc32.is_some()
    }

    pub fn matches(&self, content: &Content) -> bool {
        self.size.is_none_or(|size| size == content.size)
            && self.crc32.is_none_or(|crc| crc == content.crc32)
    }

    pub fn is_in(&self, release: usize) -> bool {
        self.release_bits.get(release / 8).is_some_and(|byte| byte >> (release % 8) & 1 == 1)
    }
}

impl<'a> Catalog<'a> {
    /// `listings` are those of one package of `ecosystem`.
    pub(super) fn encode(rules: Rulebook, ecosystem: Ecosystem, listings: &[Listing]) -> Vec<u8> {
        let own = rules.of(ecosystem);
        let mut release_bits = BTreeMap::<&ListedFile, Vec<u8>>::new();
        for (release, listing) in listings.iter().enumerate() {
            for file in &listing.files {
                let bits =
                    release_bits.entry(file).or_insert_with(|| vec![0; listings.len().div_ceil(8)]);
                bits[release / 8] |= 1 << (release % 8);
            }
        }

        let mut folders = vec![Folder { parent: 0, name: "", exclusive: false }];
        let mut folder_numbers = BTreeMap::new();
        let mut entries = Vec::new();
        for (&ListedFile { path, size, crc32 }, release_bits) in
            release_bits.iter().map(|(file, bits)| (file, bits.as_slice()))
        {
            let mut names = path.split('/');
            let name = names.next_back().unwrap_or_default();
            let folder = names.fold(0, |parent, name| {
                *folder_numbers.entry((parent, name)).or_insert_with(|| {
                    let exclusive = own.has_own_folders() && !own.is_scope(name);
                    folders.push(Folder { parent, name, exclusive });
                    folders.len() - 1
                })
            });
            folders[folder].exclusive |= folder != 0 && rules.any(|it| it.marks_own_folder(name));
            let role = Role::of(rules, ecosystem, path, *size);
            entries.push(CatalogFile {
                folder,
                name,
                role,
                size: *size,
                crc32: *crc32,
                release_bits,
            });
        }
        for number in 1..folders.len() {
            folders[number].exclusive |= folders[folders[number].parent].exclusive;
        }
        entries.sort_by_cached_key(|entry| (entry.folder, rules.canonical_name(entry.name)));

        let releases = listings.iter().map(|listing| listing.release.clone());
        super::submodel::encode(&Catalog { releases: releases.collect(), folders, entries })
    }

    /// Returns `None` unless every folder position is valid, which the rest of the code relies on.
    pub(super) fn decode(bytes: &'a [u8]) -> Option<Self> {
        let catalog: Self = postcard::from_bytes(bytes).ok()?;
        let mut folders = catalog.folders.iter().enumerate().skip(1);
        let is_valid = folders.all(|(number, folder)| folder.parent < number)
            && catalog.entries.iter().all(|entry| entry.folder < catalog.folders.len());
        is_valid.then_some(catalog)
    }

    pub(super) fn listings(self) -> Vec<Listing> {
        let mut prefixes = vec![String::new()];
        for folder in self.folders.iter().skip(1) {
            prefixes.push(format!("{}{}/", prefixes[folder.parent], folder.name));
        }
        let listing = |(number, release): (usize, Release)| {
            let entries = self.entries.iter().filter(|entry| entry.is_in(number));
            let mut files: Vec<_> = entries
                .map(|entry| ListedFile {
                    path: format!("{}{}", prefixes[entry.folder], entry.name),
                    size: entry.size,
                    crc32: entry.crc32,
                })
                .collect();
            files.sort();
            Listing { release, files }
        };
        self.releases.into_iter().enumerate().map(listing).collect()
    }
}
