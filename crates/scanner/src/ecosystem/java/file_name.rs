//! Parses archive names of the form `ARTIFACT-VERSION-CLASSIFIER.jar`.

use crate::ecosystem::version::is_version;

const JAVA_EXTENSIONS: [&str; 9] = ["jar", "war", "ear", "hpi", "jpi", "par", "sar", "nar", "kar"];
/// Other formats use these extensions more often than Java does.
const SHARED_EXTENSIONS: [&str; 3] = ["zip", "rar", "aar"];
/// A classifier starts with one of these words. It tells apart the files of one release.
const CLASSIFIERS: &str = "aarch all bin bundle classes complete darwin debug exec fat full \
    indy jakarta jar javadoc lib linux mac macos macosx native natives no noaop nodep nodeps \
    nohive osx plain runner runtime shaded shadow sources standalone test tests uber win windows x";
/// A published version may add these words to the version in its POM.
const QUALIFIERS: &str = "alpha android beta cr final ga incubating jre m preview rc redhat \
    release sec snapshot sp sr v";

pub fn is_archive_name(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, it)| is_among(&JAVA_EXTENSIONS, it))
}

fn is_among(extensions: &[&str], extension: &str) -> bool {
    extensions.iter().any(|known| known.eq_ignore_ascii_case(extension))
}

/// Removes the archive extension, and one further extension as in `a-1.0.jar.orig`.
pub fn stem(name: &str) -> &str {
    let is_known = |it: &str| is_among(&JAVA_EXTENSIONS, it) || is_among(&SHARED_EXTENSIONS, it);
    let mut dots = name.rmatch_indices('.').map(|(dot, _)| dot).take(2).filter(|&dot| dot > 0);
    let end = dots.find(|&dot| name[dot + 1..].split('.').next().is_some_and(is_known));
    &name[..end.unwrap_or(name.len())]
}

/// Splits a stem into name and version: `log4j-1.2-api-2.17.1` is `log4j-1.2-api` at `2.17.1`, and
/// `guava-33.0-jre` is `guava` at `33.0-jre`.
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
    (&stem[..dash], Some(without_classifier(&stem[dash + 1..])).filter(|it| is_version(it)))
}

fn without_classifier(version: &str) -> &str {
    let mut dashes = version.match_indices('-').map(|(dash, _)| dash);
    let end = dashes.find(|&dash| starts_with_one_of(CLASSIFIERS, &version[dash + 1..]));
    &version[..end.unwrap_or(version.len())]
}

/// Returns the file name's version if it is the POM's `version` plus a qualifier: `13.2.1.jre11`.
pub fn qualified_version<'a>(stem: &'a str, artifact: &str, version: &str) -> Option<&'a str> {
    let named = without_classifier(stem.strip_prefix(artifact)?.strip_prefix('-')?);
    let mut parts = named.strip_prefix(version)?.strip_prefix(['.', '-'])?.split(['.', '-']);
    let is_qualifier = |part: &str| starts_with_one_of(QUALIFIERS, part);
    let is_number = |part: &str| part.parse::<u64>().is_ok();
    (is_qualifier(parts.next()?) && parts.all(|it| is_qualifier(it) || is_number(it)))
        .then_some(named)
}

fn starts_with_one_of(words: &str, text: &str) -> bool {
    let word = text.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    words.split(' ').any(|known| known.eq_ignore_ascii_case(word))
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
