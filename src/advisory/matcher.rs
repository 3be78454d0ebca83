//! Looks packages up in one index.

use std::collections::HashMap;

use super::Finding;
use super::index::{self, Index};
use super::merge::findings;
use super::range::Candidate;
use super::rules::Dump;
use crate::inventory::Package;

const MAX_REMEMBERED: usize = 10_000;

pub struct Matcher<'a> {
    dump: &'a dyn Dump,
    release: &'a str,
    index: &'a Index,
    /// Many packages share a source package, or are copies of one release.
    known: HashMap<Vec<(String, &'a str)>, Option<Vec<Finding>>>,
    /// The number of findings in `known`.
    remembered: usize,
}

impl<'a> Matcher<'a> {
    pub fn new(dump: &'a dyn Dump, release: &'a str, index: &'a Index) -> Self {
        Self { dump, release, index, known: HashMap::new(), remembered: 0 }
    }

    /// Whether any advisory is on some version of the package.
    pub fn is_named(&self, package: &Package) -> Result<bool, index::Error> {
        for (name, _) in self.dump.identities(package, "") {
            if self.index.names(self.release, &name)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// `None` if the package has no version that can be compared.
    pub fn findings(&mut self, package: &'a Package) -> Result<Option<Vec<Finding>>, index::Error> {
        let possible = package.version.is_none() || package.ecosystem != self.dump.ecosystem();
        let versions = match &package.version {
            Some(version) => std::slice::from_ref(version),
            None => &package.closest_versions,
        };
        let mut all = None::<Vec<Finding>>;
        for version in versions {
            let Some(found) = self.release(self.dump.identities(package, version))? else {
                continue;
            };
            let all = all.get_or_insert_default();
            let earlier = all.len();
            for finding in found {
                if !all[..earlier].iter().any(|seen| seen.is_called(&finding.id)) {
                    all.push(Finding {
                        package_id: package.id.clone(),
                        package: package.name.clone(),
                        version: version.clone(),
                        possible,
                        ..finding
                    });
                }
            }
        }
        Ok(all)
    }

    fn release(
        &mut self,
        identities: Vec<(String, &'a str)>,
    ) -> Result<Option<Vec<Finding>>, index::Error> {
        if let Some(known) = self.known.get(&identities) {
            return Ok(known.clone());
        }
        let (mut hits, mut installed) = (Vec::new(), None);
        for (name, version) in &identities {
            let Some(candidate) = Candidate::new(self.dump.order(), version) else { continue };
            hits.extend(self.index.find(self.release, name, |it| it.versions.contain(&candidate))?);
            installed = Some(candidate);
        }
        let found = installed.map(|installed| findings(&installed, &hits));
        if self.remembered > MAX_REMEMBERED {
            (self.known, self.remembered) = (HashMap::new(), 0);
        }
        self.remembered += found.as_ref().map_or(0, Vec::len);
        self.known.insert(identities, found.clone());
        Ok(found)
    }
}
