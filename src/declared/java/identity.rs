//! Works out an archive's Maven coordinates from its POMs, its manifest and its name.

use crate::declared::facts::Claim;
use crate::declared::text::{Stanza, assignment, stanzas};
use crate::package::Ecosystem;

/// The groups of much-used libraries that are built without Maven and so carry no POM, by how
/// their artifacts' names start. The first match counts.
const GROUPS: &[(&str, &str)] = &[
    ("spring-boot", "org.springframework.boot"),
    ("spring-security", "org.springframework.security"),
    ("spring-kafka", "org.springframework.kafka"),
    ("spring-integration", "org.springframework.integration"),
    ("spring-session", "org.springframework.session"),
    ("spring-graphql", "org.springframework.graphql"),
    ("spring-ldap", "org.springframework.ldap"),
    ("spring-amqp", "org.springframework.amqp"),
    ("spring-rabbit", "org.springframework.amqp"),
    ("spring", "org.springframework"),
    ("tomcat-embed", "org.apache.tomcat.embed"),
    ("tomcat", "org.apache.tomcat"),
    ("kafka", "org.apache.kafka"),
    ("lucene", "org.apache.lucene"),
    ("solr", "org.apache.solr"),
    ("ant", "org.apache.ant"),
    ("kotlin", "org.jetbrains.kotlin"),
    ("kotlinx", "org.jetbrains.kotlinx"),
    ("scala-library", "org.scala-lang"),
    ("scala-reflect", "org.scala-lang"),
    ("micrometer", "io.micrometer"),
    ("reactor-netty", "io.projectreactor.netty"),
    ("reactor-core", "io.projectreactor"),
    ("grpc", "io.grpc"),
    ("opentelemetry-api", "io.opentelemetry"),
    ("opentelemetry-sdk", "io.opentelemetry"),
    ("protobuf-java", "com.google.protobuf"),
    ("okio", "com.squareup.okio"),
    ("bcprov", "org.bouncycastle"),
    ("bcpkix", "org.bouncycastle"),
    ("bcutil", "org.bouncycastle"),
    ("asm", "org.ow2.asm"),
    ("postgresql", "org.postgresql"),
    ("mysql-connector-j", "com.mysql"),
    ("h2", "com.h2database"),
];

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

    let named = artifacts.iter().position(|artifact| artifact.id == name);
    // Images often rename an archive to `app.jar`.
    let same_version =
        |only: &Artifact| version.is_none() || only.claim.release.version.as_deref() == version;
    let position = named.or(matches!(&artifacts[..], [only] if same_version(only)).then_some(0));
    let mut own = match position {
        Some(position) => artifacts.remove(position).claim,
        None => without_pom(name, version, manifest),
    };
    if own.licenses.is_empty() {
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
    match group(name, manifest) {
        Some(group) => Claim::new(Ecosystem::Maven, &format!("{group}:{name}"), version),
        None => Claim::new(Ecosystem::Generic, name, version),
    }
}

fn group<'a>(name: &str, manifest: Stanza<'a>) -> Option<&'a str> {
    let starts_name = |start: &str| {
        name.strip_prefix(start).is_some_and(|rest| rest.is_empty() || rest.starts_with(['-', '_']))
    };
    let known = GROUPS.iter().find(|(start, _)| starts_name(start)).map(|&(_, group)| group);
    let is_group = |text: &&str| text.contains('.') && !text.contains([' ', ':', '/']);
    // By convention a bundle is named GROUP.ARTIFACT.
    let bundle = manifest.get("Bundle-SymbolicName").and_then(|field| field.split(';').next());
    let bundle_group = bundle.and_then(|bundle| bundle.strip_suffix(name)?.strip_suffix('.'));
    known
        .or(manifest.get("Implementation-Vendor-Id").filter(is_group))
        .or(bundle_group.filter(is_group))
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
