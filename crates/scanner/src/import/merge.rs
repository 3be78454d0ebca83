//! Makes one inventory of all the SBOMs that are attested for an image.

use std::collections::HashMap;

use super::{Error, Imported};
use crate::attestation::Subject;
use crate::inventory::{ImageSummary, Package, Sbom};

/// Takes the image's digest from an attestation's subject, and also its name if the document gave
/// none.
pub fn name_after(image: &mut ImageSummary, subject: &Subject, file_name: &str) {
    image.digest = subject.digest().or(image.digest.take());
    if image.name == file_name && !subject.name.is_empty() {
        image.name.clone_from(&subject.name);
    }
}

/// Returns the union of the documents' packages, so that their order hides nothing.
pub fn all(mut documents: impl Iterator<Item = Imported>) -> Result<Imported, Error> {
    let mut all = documents.next().ok_or(Error::UnknownFormat)?;
    let mut seen = HashMap::new();
    let mut noted = 0;
    for Imported { sbom, .. } in documents {
        let own = &mut all.sbom;
        let digests = own.image.digest.as_ref().zip(sbom.image.digest.as_ref());
        let systems = own.os.as_ref().zip(sbom.os.as_ref());
        if digests.is_some_and(|(own, other)| own != other)
            || systems.is_some_and(|(own, other)| own != other && !own.has_release_of(other))
        {
            return Err(Error::SeveralImages);
        }
        seen.extend(own.packages[noted..].iter().map(|it| (identity(it), it.id.clone())));
        noted = own.packages.len();
        add(own, sbom, &seen);
        all.assessment = None;
    }
    Ok(all)
}

/// Two entries are one package only if they would be matched alike.
fn identity(package: &Package) -> String {
    let Package { ecosystem, name, version, source, owned_by_os, guessed, third_party, .. } =
        package;
    format!("{ecosystem} {name} {version:?} {source:?} {owned_by_os} {guessed} {third_party}")
}

fn add(all: &mut Sbom, other: Sbom, seen: &HashMap<String, String>) {
    let start = all.packages.len();
    let new_id = |package: &Package| {
        let known = seen.get(&identity(package)).cloned();
        (package.id.clone(), known.unwrap_or_else(|| format!("{start}-{}", package.id)))
    };
    let ids: HashMap<_, _> = other.packages.iter().map(new_id).collect();
    for mut package in other.packages.into_iter().filter(|it| !seen.contains_key(&identity(it))) {
        package.id.clone_from(&ids[&package.id]);
        package.parent = package.parent.and_then(|id| ids.get(&id).cloned());
        package.depends_on =
            package.depends_on.iter().filter_map(|id| ids.get(id).cloned()).collect();
        all.packages.push(package);
    }
    all.image.digest = all.image.digest.take().or(other.image.digest);
    all.os = all.os.take().or(other.os);
    all.problems.extend(other.problems);
    all.problems.dedup();
    all.coverage.unrecognized.extend(other.coverage.unrecognized);
}
