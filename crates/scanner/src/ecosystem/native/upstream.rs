//! Maps a distribution's package to the upstream release that it was built from.

use std::sync::LazyLock;

use crate::ecosystem::data;
use crate::inventory::{Ecosystem, Release};

/// Each row has a distribution's name for a project, and the project's own.
static NAMES: LazyLock<Vec<[&str; 2]>> = LazyLock::new(|| data::rows(include_str!("upstream.tsv")));

pub fn release(package: &Release) -> Release {
    let source = package.source.as_ref();
    let name = source.map_or(&package.name, |source| &source.name);
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-');
    let name = NAMES.iter().find(|[packaged, _]| *packaged == stem).map_or(&**name, |row| row[1]);
    let packaged = source.and_then(|source| source.version.as_ref()).or(package.version.as_ref());
    Release::new(Ecosystem::Generic, name, packaged.and_then(|packaged| version(packaged)))
}

/// Removes the epoch, the revision and repacking suffixes such as `dfsg`.
fn version(packaged: &str) -> Option<String> {
    let version = packaged.rsplit(':').next()?.rsplit("really").next()?;
    let version = version.split(['-', '+', '~', '_']).next()?;
    let is_number = |part: &&str| part.starts_with(|c: char| c.is_ascii_digit());
    let numbers: Vec<_> = version.split('.').take_while(is_number).collect();
    (!numbers.is_empty()).then(|| numbers.join("."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_distribution_adds_to_names_and_versions_is_left_out() {
        for (packaged, upstream) in [
            ("pkg:deb/zlib@1:1.2.13.dfsg-1", "pkg:generic/zlib@1.2.13"),
            ("pkg:deb/zlib@1:1.3.dfsg%2Breally1.3.1-1", "pkg:generic/zlib@1.3.1"),
            ("pkg:deb/postgresql-15@15.18-0%2Bdeb12u1", "pkg:generic/postgresql@15.18"),
            ("pkg:apk/openssh@9.2p1-r2", "pkg:generic/openssh@9.2p1"),
            ("pkg:rpm/krb5-libs@1.15.1-55.el7_9", "pkg:generic/krb5@1.15.1"),
            ("pkg:deb/pcre2@10.42-1", "pkg:generic/pcre2@10.42"),
        ] {
            assert_eq!(release(&packaged.parse().unwrap()).purl(), upstream);
        }
    }
}
