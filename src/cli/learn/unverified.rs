//! The Python releases that a cluster runs and its model has yet to learn.

use std::collections::BTreeSet;

use kube::Client;

use crate::api;
use crate::ecosystem::python::index::Requirement;
use crate::fingerprint::Model;
use crate::inventory::{Ecosystem, Evidence, Package, Release};

/// Reads `namespaces`, or with none the whole cluster, and leaves out what `model` knows.
pub async fn unverified_releases(
    client: &Client,
    namespaces: &[String],
    model: &Model,
) -> Result<Vec<Requirement>, api::Error> {
    let mut wanted = BTreeSet::new();
    let mut note = |package| wanted.extend(release_to_learn(package));
    if namespaces.is_empty() {
        api::for_each_package(client, None, &mut note).await?;
    }
    for namespace in namespaces {
        api::for_each_package(client, Some(namespace), &mut note).await?;
    }
    let unknown = wanted.iter().filter(|release| !model.knows(release));
    Ok(unknown.filter_map(Requirement::for_release).collect())
}

/// Without a version where the files gave none, since any release may then be the one.
fn release_to_learn(package: Package) -> Option<Release> {
    let version = match package.evidence {
        _ if package.ecosystem != Ecosystem::Pypi || package.owned_by_os => return None,
        Evidence::Verified => return None,
        Evidence::Fingerprint if package.version.is_some() || package.parent.is_some() => {
            return None;
        }
        Evidence::Fingerprint | Evidence::Inferred | Evidence::Declared | Evidence::Modified => {
            package.version
        }
        Evidence::Conflict => package.claimed_version,
    };
    Some(Release::new(Ecosystem::Pypi, package.name, version))
}
