//! CycloneDX's dependency graph.
//!
//! A package depends on what it requires and on what it contains. The image and its distribution
//! depend only on the packages that nothing else leads to, which a team can upgrade directly.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::Serialize;

use super::{IMAGE, OS, reference};
use crate::inventory::Sbom;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Dependency {
    #[serde(rename = "ref")]
    reference: String,
    depends_on: Vec<String>,
}

pub fn graph(sbom: &Sbom) -> Vec<Dependency> {
    let mut edges = BTreeMap::<&str, BTreeSet<&str>>::new();
    for package in &sbom.packages {
        for required in &package.depends_on {
            edges.entry(&package.id).or_default().insert(required);
        }
        if let Some(parent) = &package.parent {
            edges.entry(parent).or_default().insert(&package.id);
        }
    }
    let (mut of_image, mut of_os) = (Vec::new(), Vec::new());
    of_image.extend(sbom.os.as_ref().map(|_| OS.to_owned()));

    // If nothing leads to a cycle of packages, its first package becomes a direct dependency.
    let targets: HashSet<_> = edges.values().flatten().collect();
    let (inner, outer): (Vec<_>, Vec<_>) =
        sbom.packages.iter().partition(|package| targets.contains(&package.id.as_str()));
    let mut reached = HashSet::new();
    for package in outer.into_iter().chain(inner) {
        if !reached.insert(package.id.as_str()) {
            continue;
        }
        let is_of_os = package.ecosystem.is_os() && sbom.os.is_some();
        if is_of_os { &mut of_os } else { &mut of_image }.push(reference(&package.id));
        let mut pending = vec![package.id.as_str()];
        while let Some(id) = pending.pop() {
            pending.extend(edges.get(id).into_iter().flatten().filter(|&&it| reached.insert(it)));
        }
    }

    let tops = [(IMAGE.to_owned(), of_image)].into_iter();
    let tops = tops.chain(sbom.os.as_ref().map(|_| (OS.to_owned(), of_os)));
    let packages =
        edges.iter().map(|(id, all)| (reference(id), all.iter().map(|it| reference(it)).collect()));
    tops.chain(packages)
        .map(|(reference, depends_on)| Dependency { reference, depends_on })
        .collect()
}
