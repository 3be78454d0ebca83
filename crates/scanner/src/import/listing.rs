//! The contents of one SBOM, in a form that CycloneDX and SPDX share.

use std::collections::BTreeMap;

use super::Error;
use super::component::{Component, Role};
use crate::declared::limits::{MAX_FIELD_BYTES, MAX_PACKAGES};

/// The number of distinct causes is limited, because they quote purl types that a document chooses.
const MAX_CAUSES: usize = 100;

#[derive(Debug, Default)]
pub struct Listing {
    /// The document describes this component. If it is a package, it is also among `packages`.
    pub subject: Component,
    pub distribution: Option<Component>,
    pub packages: Vec<Component>,
    /// These tools wrote the document. Their names are in lower case.
    pub tools: Vec<String>,
    /// Is true if the document says that there is more than it lists.
    pub is_incomplete: bool,
    pub unchecked: UncheckedCounts,
}

/// How many packages cannot be checked, by cause.
#[derive(Debug, Default)]
pub struct UncheckedCounts(pub BTreeMap<String, usize>);

impl UncheckedCounts {
    pub fn add(&mut self, cause: &str) {
        if let Some(count) = self.0.get_mut(cause) {
            *count += 1;
        } else if self.0.len() < MAX_CAUSES {
            self.0.insert(cause.to_owned(), 1);
        }
    }
}

impl Listing {
    pub fn add(&mut self, component: Component) -> Result<(), Error> {
        let is_too_long = component.name.len() > MAX_FIELD_BYTES
            || component.version.as_ref().is_some_and(|version| version.len() > MAX_FIELD_BYTES)
            || component.purl.as_ref().is_some_and(|purl| purl.len() > 8 * MAX_FIELD_BYTES);
        match component.role {
            Role::Other => {}
            _ if is_too_long => self.unchecked.add("a name, version or purl is too long"),
            Role::Distribution => drop(self.distribution.get_or_insert(component)),
            Role::Package if self.packages.len() == MAX_PACKAGES => {
                return Err(Error::TooManyPackages);
            }
            Role::Package => self.packages.push(component),
        }
        Ok(())
    }

    pub fn is_written_by(&self, tool: &str) -> bool {
        self.tools.iter().any(|name| name.starts_with(tool))
    }
}
