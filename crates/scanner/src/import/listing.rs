//! All that one document says, in the same words for either standard.

use std::collections::BTreeMap;

use super::Error;
use super::component::{Component, Role};
use crate::declared::limits::{FIELD_BYTES, PACKAGES};

/// A document chooses its own purl types, so the causes that name them are bounded.
const MAX_CAUSES: usize = 100;

#[derive(Debug, Default)]
pub struct Listing {
    /// What the document is about. If that is a package, it is also among `packages`.
    pub subject: Component,
    pub distribution: Option<Component>,
    pub packages: Vec<Component>,
    /// The names of the tools that wrote it, in lower case.
    pub tools: Vec<String>,
    /// Whether it says that there is more than it lists.
    pub is_incomplete: bool,
    pub unread: Unread,
}

/// How many packages cannot be checked, by cause.
#[derive(Debug, Default)]
pub struct Unread(pub BTreeMap<String, usize>);

impl Unread {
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
        let is_too_long = component.name.len() > FIELD_BYTES
            || component.version.as_ref().is_some_and(|version| version.len() > FIELD_BYTES)
            || component.purl.as_ref().is_some_and(|purl| purl.len() > 8 * FIELD_BYTES);
        match component.role {
            Role::Other => {}
            _ if is_too_long => self.unread.add("a name, version or purl is too long"),
            Role::Distribution => drop(self.distribution.get_or_insert(component)),
            Role::Package if self.packages.len() == PACKAGES => return Err(Error::TooManyPackages),
            Role::Package => self.packages.push(component),
        }
        Ok(())
    }

    pub fn is_written_by(&self, tool: &str) -> bool {
        self.tools.iter().any(|name| name.starts_with(tool))
    }
}
