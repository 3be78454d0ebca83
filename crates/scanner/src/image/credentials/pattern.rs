//! How the kubelet matches the key of a pull secret against an image.

use wildmatch::WildMatch;

/// Drops the scheme and an API version, which `docker login` used to write.
pub(super) fn normalise(key: &str) -> String {
    let key = key.strip_prefix("https://").or(key.strip_prefix("http://")).unwrap_or(key);
    let (authority, path) = split_path(key);
    let versioned = path.starts_with("/v1/") || path.starts_with("/v2/");
    let path = if versioned { &path["/v1".len()..] } else { path };
    format!("{authority}{}", if path == "/" { "" } else { path })
}

/// A key matches if the ports are equal, each label of its host matches as a glob, and its path is
/// a plain prefix of the repository's.
pub(super) fn matches(pattern: &str, repository: &str) -> bool {
    let ((wanted, prefix), (authority, path)) = (split_path(pattern), split_path(repository));
    let ((globs, wanted_port), (host, port)) = (split_port(wanted), split_port(authority));
    let (globs, labels) = (globs.split('.'), host.split('.'));
    wanted_port == port
        && path.starts_with(prefix)
        && globs.clone().count() == labels.clone().count()
        && globs.zip(labels).all(|(glob, label)| WildMatch::new(glob).matches(label))
}

pub(super) fn split_path(name: &str) -> (&str, &str) {
    name.split_at(name.find('/').unwrap_or(name.len()))
}

fn split_port(authority: &str) -> (&str, &str) {
    authority.rsplit_once(':').unwrap_or((authority, ""))
}

#[cfg(test)]
mod tests {
    use super::{matches, normalise};

    #[test]
    fn keys_match_as_in_the_kubelet() {
        for (key, repository, expected) in [
            ("https://a.test/v1/", "a.test/app", true),
            ("http://a.test/v2/team", "a.test/team/app", true),
            ("a.test/team", "a.test/teams/app", true),
            ("a.test/team/", "a.test/teams/app", false),
            ("*.a.test", "eu.a.test/app", true),
            ("*.a.test", "a.test/app", false),
            ("*.test", "eu.a.test/app", false),
            ("eu-*.*.test", "eu-1.a.test/app", true),
            ("a.test", "a.test:5000/app", false),
            ("a.test:5000", "a.test/app", false),
            ("*.test:5000/team", "a.test:5000/team/app", true),
            ("a.test", "a.test.example/app", false),
        ] {
            assert_eq!(matches(&normalise(key), repository), expected, "{key} on {repository}");
        }
    }
}
