//! What a jar's manifest says of its name and version.

use crate::declared::{Stanza, stanzas};
use crate::ecosystem::version::is_version;

/// Derby and others pack several numbers into one, to fit the three that a bundle may have.
const LARGEST_BUNDLE_NUMBER: u64 = 9999;

#[derive(Default)]
pub struct Manifest(String);

impl Manifest {
    pub fn new(text: &str) -> Self {
        // Lines are wrapped at 72 bytes.
        let text = text.replace("\r\n", "\n").replace("\n ", "");
        Self(stanzas(&text).next().map(|main| main.0.to_owned()).unwrap_or_default())
    }

    /// A field without its quotes and its `;parameters`.
    pub fn get(&self, field: &str) -> Option<&str> {
        let value = Stanza(&self.0).get(field)?.split(';').next()?;
        Some(value.trim().trim_matches('"')).filter(|value| !value.is_empty())
    }

    /// The names that it gives itself for programs to read, such as `org.acme.some-library`.
    pub fn identifiers(&self) -> impl Iterator<Item = &str> {
        let fields = ["Implementation-Title", "Bundle-SymbolicName", "Automatic-Module-Name"];
        fields.into_iter().filter_map(|field| self.get(field)).filter(|it| !it.contains(' '))
    }

    pub fn vendor(&self) -> Option<&str> {
        self.get("Implementation-Vendor").or_else(|| self.get("Bundle-Vendor"))
    }

    pub fn stated_version(&self) -> Option<&str> {
        self.version_in("Implementation-Version").or_else(|| {
            let is_plain = |it: &&str| numbers(it).iter().all(|&n| n <= LARGEST_BUNDLE_NUMBER);
            self.version_in("Bundle-Version").filter(is_plain)
        })
    }

    /// The stated version, or the file name's where that is a fuller spelling of it.
    pub fn version<'a>(&'a self, in_file_name: Option<&'a str>) -> Option<&'a str> {
        match (self.stated_version(), in_file_name) {
            (Some(stated), Some(named)) if is_spelling_of(stated, named) => Some(named),
            (stated, named) => stated.or(named).or_else(|| {
                self.version_in("Bundle-Version").or(self.version_in("Specification-Version"))
            }),
        }
    }

    fn version_in(&self, field: &str) -> Option<&str> {
        let version = self.get(field)?.split_whitespace().next()?;
        (version.starts_with(|c: char| c.is_ascii_digit()) && is_version(version))
            .then_some(version)
    }
}

/// Whether `fuller` has all the numbers of `stated`, as `33.0.0-jre` has those of `33.0.jre`.
pub fn is_spelling_of(stated: &str, fuller: &str) -> bool {
    numbers(fuller).starts_with(&numbers(stated))
}

/// The numbers that a version starts with, without the zeros at their end.
fn numbers(version: &str) -> Vec<u64> {
    let mut numbers: Vec<_> = version.split(['.', '-']).map_while(|it| it.parse().ok()).collect();
    while numbers.pop_if(|last| *last == 0).is_some() {}
    numbers
}
