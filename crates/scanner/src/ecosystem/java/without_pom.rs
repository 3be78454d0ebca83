//! Names an archive that has no POM, by its manifest and its classes before its file name.

use super::classes::Digest;
use super::groups::known_group;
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

    let own_name = tomcat_name(in_file_name, manifest)
        .or_else(|| stated_name(in_file_name, manifest).map(str::to_owned));
    let name = own_name.as_deref().unwrap_or(in_file_name);
    let is_named = own_name.is_some();
    let has_classes_of = |group: &str| {
        let words = [name.split(['-', '_']).next(), group.rsplit('.').next()];
        let mut parts = classes.folders.iter().flat_map(|folder| folder.path.split('/'));
        parts.any(|part| words.contains(&Some(part)))
    };
    let (group, is_certain) = match (known_group(name), stated_group(name, manifest)) {
        // An agent's adapters are named after the libraries that they hook.
        (Some(known), Some(stated)) if !is_same_owner(known, stated) => (Some(stated), is_named),
        (Some(known), _) if is_named || has_classes_of(known) => (Some(known), true),
        (Some(known), _) => (Some(known).filter(|_| classes.is_empty()), false),
        (None, group) => (group, is_named || (stated.is_some() && stated == file_version)),
    };
    let mut claim = match group {
        Some(group) => Claim::new(Ecosystem::Maven, &format!("{group}:{name}"), version),
        None => Claim::new(Ecosystem::Generic, name, version),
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

/// The file's name if the manifest bears it out, or else an artifact's name in the manifest.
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

/// `log4j-1.2-api-2.17.1` is `log4j-1.2-api` at `2.17.1`; `guava-33.0-jre` is at `33.0-jre`.
pub fn split_stem(stem: &str) -> (&str, Option<&str>) {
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

#[cfg(test)]
mod tests {
    use super::split_stem;

    #[test]
    fn a_file_name_splits_where_its_version_starts() {
        for (stem, name, version) in [
            ("guava-33.0.0-jre", "guava", Some("33.0.0-jre")),
            ("log4j-1.2-api-2.17.1", "log4j-1.2-api", Some("2.17.1")),
            ("kafka_2.13-3.6.1", "kafka_2.13", Some("3.6.1")),
            ("zstd-jni-1.5.5-11", "zstd-jni", Some("1.5.5-11")),
            ("json-20231013", "json", Some("20231013")),
            ("app", "app", None),
        ] {
            assert_eq!(split_stem(stem), (name, version));
        }
    }
}
