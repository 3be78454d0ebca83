//! Reads a jar's name and version from its manifest.

use crate::declared::{Stanza, stanzas};
use crate::ecosystem::version::is_version;

/// A larger number is not a real version: Derby and others pack several numbers into one, to fit
/// the three that an OSGi bundle may have.
const MAX_BUNDLE_NUMBER: u64 = 9999;

/// The main section of a `META-INF/MANIFEST.MF`, with wrapped lines joined.
#[derive(Default)]
pub struct Manifest(String);

impl Manifest {
    pub fn new(text: &str) -> Self {
        // Lines are wrapped at 72 bytes.
        let text = text.replace("\r\n", "\n").replace("\n ", "");
        Self(stanzas(&text).next().map(|main| main.0.to_owned()).unwrap_or_default())
    }

    /// Returns a field's value without its quotes and its `;parameters`.
    pub fn get(&self, field: &str) -> Option<&str> {
        let value = Stanza(&self.0).get(field)?.split(';').next()?;
        Some(value.trim().trim_matches('"')).filter(|value| !value.is_empty())
    }

    /// Returns the jar's machine-readable names, such as `org.acme.some-library`.
    pub fn identifiers(&self) -> impl Iterator<Item = &str> {
        let fields = ["Implementation-Title", "Bundle-SymbolicName", "Automatic-Module-Name"];
        fields.into_iter().filter_map(|field| self.get(field)).filter(|it| !it.contains(' '))
    }

    pub fn vendor(&self) -> Option<&str> {
        self.get("Implementation-Vendor").or_else(|| self.get("Bundle-Vendor"))
    }

    pub fn stated_version(&self) -> Option<&str> {
        self.version_in("Implementation-Version").or_else(|| {
            let is_plain = |it: &&str| numbers(it).iter().all(|&n| n <= MAX_BUNDLE_NUMBER);
            self.version_in("Bundle-Version").filter(is_plain)
        })
    }

    /// Returns the stated version, or the file name's if that is a fuller spelling or the only one.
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

/// Returns whether `fuller` starts with the numbers of `stated`: `33.0.0-jre` does for `33.0.jre`.
pub fn is_spelling_of(stated: &str, fuller: &str) -> bool {
    numbers(fuller).starts_with(&numbers(stated))
}

/// Returns the numbers that a version starts with, without trailing zeros.
fn numbers(version: &str) -> Vec<u64> {
    let mut numbers: Vec<_> = version.split(['.', '-']).map_while(|it| it.parse().ok()).collect();
    while numbers.pop_if(|last| *last == 0).is_some() {}
    numbers
}
