//! Works out an archive's Maven coordinates from its POMs, its manifest and its name.

use super::groups::infer_group;
use crate::declared::{Claim, Stanza, assignment, stanzas};
use crate::inventory::Ecosystem;

/// What one `META-INF/maven/GROUP/ARTIFACT` folder says.
pub struct Artifact {
    id: String,
    claim: Claim,
}

impl Artifact {
    pub fn from_pom(properties: &str, pom: &str) -> Option<Self> {
        let [group, id, version] =
            ["groupId", "artifactId", "version"].map(|key| assignment(properties, key));
        let licenses =
            elements(pom, "license").filter_map(|license| elements(license, "name").next());
        let claim = Claim::new(
            Ecosystem::Maven,
            &format!("{}:{}", group?, id?),
            version.unwrap_or_default(),
        );
        Some(Self { id: id?.to_owned(), claim: claim.licensed(licenses) })
    }
}

/// The archive itself, and the artifacts that were merged into it.
pub fn identify(
    file_name: &str,
    manifest: &str,
    mut artifacts: Vec<Artifact>,
) -> (Claim, Vec<Claim>) {
    let (name, version) = split_file_name(file_name);
    // Lines are wrapped at 72 bytes.
    let manifest = manifest.replace("\r\n", "\n").replace("\n ", "");
    let manifest = stanzas(&manifest).next().unwrap_or(Stanza(""));

    let starts_file_name = |artifact: &Artifact| {
        let version = artifact.claim.release.version.as_deref().unwrap_or_default();
        file_name.starts_with(&format!("{}-{version}", artifact.id))
    };
    let named = artifacts.iter().position(|artifact| artifact.id == name);
    let named = named.or_else(|| artifacts.iter().position(starts_file_name));
    // Images often rename an archive to `app.jar`.
    let same_version =
        |only: &Artifact| version.is_none() || only.claim.release.version.as_deref() == version;
    let position = named.or(matches!(&artifacts[..], [only] if same_version(only)).then_some(0));
    let mut own = match position {
        Some(position) => artifacts.remove(position).claim,
        None if artifacts.is_empty() => without_pom(name, version, manifest),
        // The manifest may be that of a merged artifact.
        None => without_pom(name, version, Stanza("")),
    };
    if own.release.licenses.is_empty() {
        let license = manifest.get("Bundle-License").and_then(|field| field.split(';').next());
        own = own.licensed(license.map(|license| license.trim_matches('"')));
    }
    (own, artifacts.into_iter().map(|artifact| artifact.claim).collect())
}

/// An archive whose group is not known is a generic package, as a made-up group would name
/// an artifact that does not exist.
fn without_pom(name: &str, version: Option<&str>, manifest: Stanza<'_>) -> Claim {
    let stated = ["Implementation-Version", "Bundle-Version", "Specification-Version"];
    let stated = stated.iter().find_map(|field| manifest.get(field)?.split_whitespace().next());
    let version = version.or(stated.map(|version| version.trim_matches('"'))).unwrap_or_default();
    match infer_group(name, manifest) {
        Some(group) => Claim::new(Ecosystem::Maven, &format!("{group}:{name}"), version),
        None => Claim::new(Ecosystem::Generic, name, version),
    }
}

/// `log4j-1.2-api-2.17.1.jar` is `log4j-1.2-api` at `2.17.1`; `guava-33.0-jre.jar` is at `33.0-jre`.
fn split_file_name(file_name: &str) -> (&str, Option<&str>) {
    let stem = file_name.rsplit_once('.').map_or(file_name, |(stem, _)| stem);
    let after = |dash: usize| stem[dash + 1..].split('-').next().unwrap_or_default();
    let dashes = || stem.match_indices('-').map(|(dash, _)| dash);
    let starts_number = |&dash: &usize| after(dash).starts_with(|c: char| c.is_ascii_digit());
    let Some(first) = dashes().find(starts_number) else { return (stem, None) };
    // A later dotted number that follows a word makes the first one a part of the name.
    let follows_word = |dash: usize| stem[..dash].ends_with(|c: char| c.is_ascii_alphabetic());
    let is_dotted = |dash: usize| after(dash).contains('.');
    let later = dashes()
        .filter(starts_number)
        .find(|&dash| dash > first && is_dotted(dash) && follows_word(dash));
    let dash = later.unwrap_or(first);
    (&stem[..dash], Some(&stem[dash + 1..]))
}

/// The text inside each `<tag>` element.
fn elements<'a>(xml: &'a str, tag: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let (open, close, mut rest) = (format!("<{tag}>"), format!("</{tag}>"), xml);
    std::iter::from_fn(move || {
        let (inside, later) = rest.split_once(&open)?.1.split_once(&close)?;
        rest = later;
        Some(inside)
    })
}

#[cfg(test)]
mod tests {
    use super::split_file_name;

    #[test]
    fn a_file_name_splits_where_its_version_starts() {
        for (file, name, version) in [
            ("guava-33.0.0-jre.jar", "guava", Some("33.0.0-jre")),
            ("log4j-1.2-api-2.17.1.jar", "log4j-1.2-api", Some("2.17.1")),
            ("kafka_2.13-3.6.1.jar", "kafka_2.13", Some("3.6.1")),
            ("zstd-jni-1.5.5-11.jar", "zstd-jni", Some("1.5.5-11")),
            ("json-20231013.jar", "json", Some("20231013")),
            ("app.jar", "app", None),
        ] {
            assert_eq!(split_file_name(file), (name, version));
        }
    }
}
