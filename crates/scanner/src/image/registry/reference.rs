//! Image references, by the grammar of the distribution specification.
//!
//! oci-client's own parser takes 40 ms and 10 MiB to compile its regular expression, which is
//! more than a whole cached scan. A test checks that this parser gives the same answers.

use std::path::Path;

use oci_client::Reference;

use crate::image::error::excerpt;
use crate::image::{Error, digest};

const HUB: &str = "docker.io";
const MAX_NAME_BYTES: usize = 255;
const MAX_TAG_BYTES: usize = 128;

/// Fills in Docker Hub and `latest` as container runtimes do.
pub fn parse_reference(reference: &str) -> Result<Reference, Error> {
    parse(reference).map_err(|cause| Error::InvalidReference {
        reference: excerpt(reference),
        cause: cause.into(),
    })
}

fn parse(reference: &str) -> Result<Reference, &'static str> {
    let (name, digest) = split_off(reference, '@');
    let (host, path) = match name.split_once('/') {
        Some(("index.docker.io", path)) => (HUB, path),
        Some((host, path)) if host.contains(['.', ':']) || host == "localhost" => (host, path),
        _ => (HUB, name),
    };
    let (path, tag) = split_off(path, ':');
    if !is_host(host) {
        return Err("the registry must be a host with an optional port");
    }
    if path.len() > MAX_NAME_BYTES || !path.split('/').all(is_path_component) {
        return Err("a name is lower-case letters and digits, joined by . _ - or /");
    }
    if !tag.is_none_or(is_tag) {
        return Err("a tag is up to 128 letters, digits and . _ -");
    }
    if !digest.is_none_or(digest::is_valid) {
        return Err("a digest is sha256: and 64 hexadecimal digits");
    }
    let prefix = if host == HUB && !path.contains('/') { "library/" } else { "" };
    let (host, path) = (host.to_owned(), format!("{prefix}{path}"));
    Ok(match (tag, digest) {
        (Some(tag), Some(digest)) => {
            Reference::with_tag_and_digest(host, path, tag.into(), digest.into())
        }
        (None, Some(digest)) => Reference::with_digest(host, path, digest.into()),
        (tag, None) => Reference::with_tag(host, path, tag.unwrap_or("latest").into()),
    })
}

fn split_off(text: &str, separator: char) -> (&str, Option<&str>) {
    text.split_once(separator).map_or((text, None), |(start, end)| (start, Some(end)))
}

fn is_host(authority: &str) -> bool {
    let is_label = |label: &str| {
        let is_bounded = !label.is_empty() && label.trim_matches('-') == label;
        is_bounded && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    let is_port = |port: &str| !port.starts_with('+') && port.parse::<u16>().is_ok();
    if let Some((address, rest)) = authority.strip_prefix('[').and_then(|a| a.split_once(']')) {
        let has_port = rest.strip_prefix(':').is_some_and(is_port);
        return address.parse::<std::net::Ipv6Addr>().is_ok() && (rest.is_empty() || has_port);
    }
    let (host, port) = split_off(authority, ':');
    host.split('.').all(is_label) && port.is_none_or(is_port)
}

fn is_path_component(component: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_separator =
        |run: &str| matches!(run, "." | "_" | "__") || run.bytes().all(|b| b == b'-');
    component.starts_with(is_plain)
        && component.ends_with(is_plain)
        && component.split(is_plain).all(is_separator)
}

fn is_tag(tag: &str) -> bool {
    (1..=MAX_TAG_BYTES).contains(&tag.len())
        && !tag.starts_with(['.', '-'])
        && tag.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}

/// Whether text that may also be a folder is a registry reference, which starts with a host.
pub fn names_a_registry(text: &str) -> bool {
    let is_host =
        |name: &str| name == "localhost" || (name.contains(['.', ':']) && !name.starts_with('.'));
    text.split_once('/').is_some_and(|(first, _)| is_host(first) && !Path::new(first).exists())
}

#[cfg(test)]
mod tests {
    use super::{Reference, parse};

    #[test]
    fn random_references_are_read_as_oci_client_reads_them() {
        let digest = format!("@sha256:{:064}", 0);
        let pieces =
            "a a b1 b1 / / . _ - :5000 :V1 localhost docker.io/ index.docker.io/ a.test/ ? @";
        let pieces: Vec<_> = pieces.split(' ').chain([digest.as_str()]).collect();
        let (mut random, mut valid) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..20_000 {
            let text: String =
                (0..random.u8(1..7)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            // oci-client also accepts `_` in a host, but no name server knows such a host.
            let theirs = text.parse::<Reference>().ok().filter(|r| !r.registry().contains('_'));
            assert_eq!(parse(&text).ok(), theirs, "{text}");
            valid += usize::from(theirs.is_some());
        }
        assert!(valid > 1000);
    }

    #[test]
    fn a_registry_may_be_an_ipv6_address() {
        assert_eq!(parse("[fd12::1]:5000/app:1").unwrap().registry(), "[fd12::1]:5000");
        assert!(parse("[fd12::1]x/app").is_err());
    }
}
