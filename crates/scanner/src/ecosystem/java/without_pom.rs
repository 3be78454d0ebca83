//! Identifies an archive without a POM. Its manifest and classes count for more than its name.

use super::advisories::JAR_QUALIFIER;
use super::classes::Digest;
use super::file_name::split_stem;
use super::groups::{known_group, suggested_group};
use super::manifest::Manifest;
use crate::declared::Claim;
use crate::inventory::Ecosystem;

const TOMCAT: &str = "org.apache.tomcat";

/// `stem` is the file's name without its extension. An archive whose group is not known is a
/// generic package, as a made-up group would name an artifact that does not exist.
pub fn identify(stem: &str, manifest: &Manifest, classes: &Digest) -> Claim {
    // The stated version tells where a name with a number in it ends.
    let stated = manifest.stated_version();
    let split = stated.and_then(|it| Some((stem.strip_suffix(it)?.strip_suffix('-')?, Some(it))));
    let (in_file_name, file_version) = split.unwrap_or_else(|| split_stem(stem));
    let version = manifest.version(file_version).unwrap_or_default();

    let tomcat = tomcat_name(in_file_name, manifest);
    let own_name = tomcat.as_deref().or_else(|| stated_name(in_file_name, manifest));
    let (name, is_named) = (own_name.unwrap_or(in_file_name), own_name.is_some());
    let known = if tomcat.is_some() { suggested_group(name) } else { known_group(name, classes) };
    let (group, is_certain) = match (known, stated_group(name, manifest)) {
        // An agent's adapters are named after the libraries that they hook.
        (Some(known), Some(stated)) if !is_same_owner(known, stated) => (Some(stated), is_named),
        (Some(known), _) => (Some(known), is_named || !classes.is_empty()),
        (None, group) => (group, is_named || (stated.is_some() && stated == file_version)),
    };
    let (key, value) = JAR_QUALIFIER;
    let mut claim = match group {
        Some(group) => Claim::new(Ecosystem::Maven, &format!("{group}:{name}"), version),
        None => Claim::new(Ecosystem::Generic, name, version).qualified(key, Some(value)),
    };
    // A manifest that does not name the artifact may be that of a product which contains it.
    let is_disputed = !is_named && file_version.is_some_and(|named| named != version);
    claim.details.guessed = group.is_none() || !is_certain || is_disputed;
    claim
}

/// Tomcat's own distribution calls `tomcat-catalina` just `catalina.jar`.
fn tomcat_name(in_file_name: &str, manifest: &Manifest) -> Option<String> {
    let bundle = manifest.get("Bundle-SymbolicName").and_then(|it| it.strip_prefix(TOMCAT));
    let is_titled = manifest.get("Implementation-Title") == Some("Apache Tomcat");
    let part = match bundle.and_then(|rest| rest.strip_prefix(['-', '.'])) {
        Some("embed-jasper-el") => "embed-el",
        Some(part) => part,
        None if !is_titled => return None,
        None => match in_file_name.split_once('-') {
            Some((first, part)) if first.starts_with("tomcat") => part,
            _ => in_file_name,
        },
    };
    Some(format!("tomcat-{part}"))
}

/// Returns the file's name if the manifest confirms it, or else an artifact name from the manifest.
fn stated_name<'a>(in_file_name: &'a str, manifest: &'a Manifest) -> Option<&'a str> {
    let dotted = |name: &str| format!(".{}", name.to_lowercase().replace(['-', '_', '#'], "."));
    // Scala's artifacts end in the compiler's version.
    let plain = dotted(in_file_name.split('_').next().unwrap_or_default());
    if manifest.identifiers().any(|identifier| dotted(identifier).ends_with(&plain)) {
        return Some(in_file_name);
    }
    let mut names = manifest.identifiers().filter_map(|it| it.rsplit(['.', '#']).next());
    names.find(|name| name.contains('-') && name.starts_with(|c: char| c.is_ascii_lowercase()))
}

fn stated_group<'a>(name: &str, manifest: &'a Manifest) -> Option<&'a str> {
    // An identifier is GROUP.ARTIFACT, unless the group itself ends in a one-word artifact's name.
    let qualifiers = manifest.identifiers().filter_map(|identifier| {
        let start = identifier.strip_suffix(name)?;
        start.strip_suffix('#').or(start.strip_suffix('.').filter(|_| name.contains('-')))
    });
    let is_group = |text: &&str| {
        text.contains('.')
            && !text.contains([' ', ':', '/'])
            && !matches!(*text, "org.apache" | "com.sun")
    };
    manifest.get("Implementation-Vendor-Id").into_iter().chain(qualifiers).find(is_group)
}

fn is_same_owner(group: &str, other: &str) -> bool {
    group.split('.').take(2).eq(other.split('.').take(2))
}
