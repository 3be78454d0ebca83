//! References that start with a scheme, as `oci:DIR` does, and so are not pulled from a registry.

use std::io::{self, IsTerminal};
use std::path::Path;

use super::engine::{DOCKER, PODMAN};
use super::error::excerpt;
use super::files::Files;
use super::{Error, Image, Platform, docker_archive, folder, layout};

const SOURCES: &str = "a registry's reference, oci:DIR, oci-archive:FILE, docker-archive:FILE, \
    docker-archive:-, docker:NAME, podman:NAME, dir:PATH and, for scan and diff, sbom:FILE";

/// These are our schemes and those of Syft and skopeo. Only `docker` is also an official image.
const SCHEMES: [&str; 14] = [
    "oci",
    "oci-archive",
    "docker-archive",
    "docker",
    "podman",
    "dir",
    "sbom",
    "containerd",
    "containers-storage",
    "docker-daemon",
    "file",
    "oci-dir",
    "sif",
    "singularity",
];
/// No real tag ends in one of these file extensions.
const FILE_EXTENSIONS: [&str; 9] = ["json", "xml", "spdx", "tar", "gz", "tgz", "zst", "zip", "sif"];

/// Returns whether `reference` starts with a scheme, known or not. If it does, no registry may be
/// asked for it.
pub fn is_local(reference: &str) -> bool {
    split_scheme(reference).is_some()
}

/// Opens a [local](is_local) image. Returns `None` if `reference` names an image in a registry.
pub fn open_local(reference: &str, platform: Option<&Platform>) -> Option<Result<Image, Error>> {
    let (scheme, location) = split_scheme(reference)?;
    let (path, tag) = split_tag(location);
    let layout = |files| layout::open(reference, files, tag, platform);
    let saved = |files, tag| docker_archive::open(reference, &files, tag, platform);
    Some(match scheme {
        "oci" if path.is_file() => Files::archive(path).and_then(layout),
        "oci" => layout(Files::Folder(path.to_owned())),
        "oci-archive" => archive(path).and_then(layout),
        "docker-archive" => archive(path).and_then(|files| saved(files, tag)),
        "docker" => DOCKER.save(location).and_then(|files| saved(files, None)),
        "podman" => PODMAN.save(location).and_then(|files| saved(files, None)),
        "dir" => folder::open(reference, Path::new(location)),
        _ => Err(Error::InvalidReference {
            reference: excerpt(reference),
            cause: format!("{scheme}: is no source here; the sources are {SOURCES}"),
        }),
    })
}

/// Splits off the scheme, if there is one. An unknown word is a scheme only if what follows it
/// cannot be a tag or a port, so `nginx:1.27` and `myhost:5000/app` have none.
fn split_scheme(reference: &str) -> Option<(&str, &str)> {
    let (word, rest) = reference.split_once(':')?;
    let is_word = word.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    let before_digest = rest.split('@').next().unwrap_or(rest);
    let is_scheme = match before_digest.split_once('/') {
        _ if word == "docker" => !rest.starts_with("//") && !is_tag_of_docker(before_digest),
        _ if SCHEMES.contains(&word) => true,
        Some((port, _)) => port.parse::<u16>().is_err(),
        None => {
            let ending = before_digest.rsplit_once('.').map(|(_, ending)| ending);
            before_digest.contains(':') || ending.is_some_and(|end| FILE_EXTENSIONS.contains(&end))
        }
    };
    (is_word && is_scheme).then_some((word, rest))
}

/// Docker Hub has an image called `docker`, with tags such as `dind` and `27.3-cli`.
fn is_tag_of_docker(text: &str) -> bool {
    let start = text.split(['-', '.']).next().unwrap_or(text);
    let is_version = start.len() <= 2 && start.parse::<u8>().is_ok();
    !text.contains([':', '/']) && (is_version || matches!(start, "latest" | "dind" | "cli"))
}

/// Paths and tags may both hold colons, so the longest path that exists wins.
fn split_tag(location: &str) -> (&Path, Option<&str>) {
    let whole = (Path::new(location), None);
    let at_colons = location.rmatch_indices(':');
    let splits = at_colons.map(|(at, _)| (Path::new(&location[..at]), Some(&location[at + 1..])));
    let exists = |path: &Path| path == "-" || path.exists();
    std::iter::once(whole).chain(splits).find(|(path, _)| exists(path)).unwrap_or(whole)
}

fn archive(path: &Path) -> Result<Files, Error> {
    if path != "-" {
        return Files::archive(path);
    }
    if io::stdin().is_terminal() {
        return Err(Error::Configuration("nothing is piped to standard input".into()));
    }
    Files::streamed_archive(io::stdin().lock())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_scheme_is_told_from_a_tag_and_a_port() {
        let local = "oci:app dir:. docker:app docker:team/app:1 docker:3f2a9c1d7e55 docker:cli:1 \
            sbom:x sbom:x.json containerd:app cyclonedx:bom.json tar:/tmp/a registry:nginx:1 \
            https://host/app";
        let remote = "nginx nginx:1.27 registry:2 localhost:5000/app myhost:5000/team/app:1 \
            a.test:5000/app team/app:v1 docker://app docker:dind docker:27.3-cli docker:latest \
            nginx@sha256:0 nginx:1@sha256:0 [fd12::1]:5000/app";
        for reference in local.split_whitespace() {
            assert!(super::is_local(reference), "{reference}");
        }
        for reference in remote.split_whitespace() {
            assert!(!super::is_local(reference), "{reference}");
        }
    }
}
