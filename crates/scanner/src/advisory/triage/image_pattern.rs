//! The images that a statement is about.

use oci_client::Reference;
use packageurl::PackageUrl;

use crate::image::{Platform, is_local, parse_reference};
use crate::inventory::ImageSummary;

/// The names, digests and platform by which a pattern can match one image.
pub(super) struct ImageNames {
    given: String,
    /// This lists each spelling of each repository, with its tag.
    repositories: Vec<(String, Option<String>)>,
    platform: Option<Platform>,
    digests: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum ImagePattern {
    /// Matches the image with this digest, whatever its name.
    Digest(String),
    /// Matches by name. Both fields may hold `*`, and a missing tag matches any tag.
    Name { repository: String, tag: Option<String> },
    /// Matches a purl's name, but only on the platform that its qualifiers give.
    OnPlatform(Box<Self>, Box<Platform>),
    /// Matches a local image by the name that was given to `scan`, such as `dir:app`.
    Local(String),
}

impl ImageNames {
    pub fn of(image: &ImageSummary, other_names: &[String]) -> Self {
        let names = other_names.iter().chain(&image.tags).chain([&image.name]);
        let references: Vec<_> = names.filter_map(|name| reference_in(name)).collect();
        let digests =
            references.iter().filter_map(Reference::digest).chain(image.digest.as_deref());
        let mut repositories = Vec::new();
        for reference in &references {
            let full = full_name(reference);
            // Docker Hub's images also go by their short names.
            let short = ["docker.io/", "docker.io/library/"].map(|hub| full.strip_prefix(hub));
            let spellings = short.into_iter().flatten().chain([full.as_str()]);
            repositories.extend(spellings.map(|it| (it.into(), reference.tag().map(Into::into))));
        }
        Self {
            given: image.name.clone(),
            repositories,
            platform: image.platform.as_ref().and_then(|text| text.parse().ok()),
            digests: digests.map(Into::into).collect(),
        }
    }
}

fn reference_in(name: &str) -> Option<Reference> {
    let reference = if is_local(name) {
        name.strip_prefix("docker:").or_else(|| name.strip_prefix("podman:"))?
    } else {
        name.strip_prefix("docker://").unwrap_or(name)
    };
    parse_reference(reference).ok()
}

impl ImagePattern {
    /// Parses a reference, a digest, or a purl of type `oci` or `docker`.
    pub fn parse(text: &str) -> Result<Self, String> {
        if text.starts_with("pkg:") {
            return Self::of_purl(&text.parse().map_err(|error| format!("{error}"))?);
        }
        if let Some(at) =
            text.find("@sha").map(|at| at + 1).or(text.starts_with("sha256:").then_some(0))
        {
            return Self::digest(&text[at..]);
        }
        if is_local(text) {
            return Ok(Self::Local(text.into()));
        }
        match text.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')) {
            Some((repository, tag)) => Self::name(repository, Some(tag)),
            None => Self::name(text, None),
        }
    }

    fn of_purl(purl: &PackageUrl<'_>) -> Result<Self, String> {
        let qualifier = |key| purl.qualifiers().get(key).map(AsRef::<str>::as_ref);
        let path =
            purl.namespace().map_or(purl.name().into(), |it| format!("{it}/{}", purl.name()));
        let place = qualifier("repository_url").and_then(|url| url.rsplit("://").next());
        let tag = purl.version().or(qualifier("tag"));
        let pattern = match (purl.ty(), purl.version(), place) {
            ("oci" | "docker", Some(digest), _) if digest.contains(':') => Self::digest(digest),
            ("oci", _, None) => Self::name(&format!("*/{path}"), tag),
            ("oci", _, Some(place)) if place.ends_with(&format!("/{path}")) => {
                Self::name(place, tag)
            }
            ("oci" | "docker", _, Some(place)) => Self::name(&format!("{place}/{path}"), tag),
            ("docker", _, None) => Self::name(&path, tag),
            _ => Err("an image's purl starts with pkg:oci or pkg:docker".into()),
        }?;
        let by_processor = || Some(format!("linux/{}", qualifier("arch")?));
        match qualifier("platform").map(str::to_owned).or_else(by_processor) {
            Some(platform) if matches!(pattern, Self::Name { .. }) => {
                let platform = platform.parse::<Platform>()?;
                Ok(Self::OnPlatform(pattern.into(), platform.into()))
            }
            _ => Ok(pattern),
        }
    }

    pub fn digest(digest: &str) -> Result<Self, String> {
        let digest = digest.to_lowercase();
        checked(&format!("image@{digest}")).map(|_| Self::Digest(digest))
    }

    fn name(repository: &str, tag: Option<&str>) -> Result<Self, String> {
        let sample = checked(&format!("{repository}:{}", tag.unwrap_or("*")).replace('*', "0"))?;
        let repository =
            if repository.contains('*') { repository.into() } else { full_name(&sample) };
        Ok(Self::Name { repository, tag: tag.map(Into::into) })
    }

    pub fn matches(&self, image: &ImageNames) -> bool {
        match self {
            Self::Digest(digest) => image.digests.contains(digest),
            Self::Local(given) => *given == image.given,
            Self::Name { repository, tag } => image.repositories.iter().any(|(name, own)| {
                let has_tag = |tag| own.as_ref().is_some_and(|own| matches_wildcard(tag, own));
                matches_wildcard(repository, name) && tag.as_deref().is_none_or(has_tag)
            }),
            Self::OnPlatform(pattern, platform) => {
                pattern.matches(image)
                    && image.platform.as_ref().is_none_or(|own| platform.runs(own))
            }
        }
    }
}

/// Whether `text` is `pattern` with anything in place of each `*`. Tenants write patterns, so
/// this compiles nothing and takes linear time.
fn matches_wildcard(pattern: &str, text: &str) -> bool {
    let mut parts = pattern.split('*');
    let rest = parts.next().and_then(|start| text.strip_prefix(start));
    let Some(end) = parts.next_back() else { return rest == Some("") };
    rest.and_then(|rest| parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1)))
        .is_some_and(|rest| rest.ends_with(end))
}

fn checked(reference: &str) -> Result<Reference, String> {
    parse_reference(reference).map_err(|error| match error {
        crate::image::Error::InvalidReference { cause, .. } => cause,
        other => other.to_string(),
    })
}

fn full_name(reference: &Reference) -> String {
    format!("{}/{}", reference.registry(), reference.repository())
}
