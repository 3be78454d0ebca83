//! The packages that a statement is about.

use std::cell::OnceCell;

use crate::inventory::{Os, Package, PurlError, Release};

#[derive(Debug, Clone, PartialEq)]
pub(super) enum PackagePattern {
    /// Matches by purl. A part that the purl leaves out, such as the version, may be anything.
    Purl(Box<Release>),
    /// Matches the name of a package or of its source package.
    Name(String),
    Cpe(String),
}

/// A package to match against patterns, with the values that they need computed once.
pub(super) struct Candidate<'a> {
    pub package: &'a Package,
    os: Option<&'a Os>,
    name: String,
    /// This caches the parsed purl, and the distribution that the package was built for.
    build: OnceCell<Option<(Release, Option<Os>)>>,
}

impl<'a> Candidate<'a> {
    pub fn new(package: &'a Package, os: Option<&'a Os>) -> Self {
        let name = package.ecosystem.normalize(&package.name);
        Self { package, os, name, build: OnceCell::new() }
    }

    fn is_called(&self, name: &str) -> bool {
        // Normalising keeps the first letter, so most names are told apart without a copy.
        let initial = |text: &str| text.bytes().next().map(|it| it.to_ascii_lowercase());
        initial(name) == initial(&self.package.name)
            && self.package.ecosystem.normalize(name).eq_ignore_ascii_case(&self.name)
    }

    fn build(&self) -> Option<&(Release, Option<Os>)> {
        let parse = || {
            let release = self.package.purl.parse().ok()?;
            let os = Os::in_qualifiers(&release).filter(|os| os.version.is_some());
            Some((release, os.or_else(|| self.os.cloned())))
        };
        self.build.get_or_init(parse).as_ref()
    }
}

impl PackagePattern {
    pub fn parse(text: &str) -> Result<Self, PurlError> {
        if text.starts_with("cpe:") {
            return Ok(Self::Cpe(text.into()));
        }
        if !text.starts_with("pkg:") {
            return Ok(Self::Name(text.into()));
        }
        let mut release: Release = text.parse()?;
        // Some tools write every epoch as a qualifier.
        if let Some(epoch) = release.qualifiers.remove("epoch").filter(|epoch| epoch != "0") {
            release.version = release.version.map(|version| format!("{epoch}:{version}"));
        }
        release.version = release.version.map(|it| it.trim_start_matches("0:").to_owned());
        Ok(Self::Purl(release.into()))
    }

    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Purl(release) => Some(&release.name),
            Self::Name(name) => Some(name),
            Self::Cpe(_) => None,
        }
    }

    pub fn matches(&self, candidate: &Candidate<'_>) -> bool {
        let package = candidate.package;
        let source =
            |name: &str| package.source.as_ref().filter(|it| it.name.eq_ignore_ascii_case(name));
        match self {
            Self::Cpe(cpe) => package.cpe.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(cpe)),
            Self::Name(name) => candidate.is_called(name) || source(name).is_some(),
            Self::Purl(wanted) if wanted.ecosystem == package.ecosystem => {
                let source = source(&wanted.name).filter(|_| names_source(wanted));
                let version =
                    source.and_then(|it| it.version.as_ref()).or(package.version.as_ref());
                (source.is_some() || candidate.is_called(&wanted.name))
                    && has_version(wanted, version)
                    && candidate
                        .build()
                        .is_some_and(|(own, os)| is_same_build(wanted, own, os.as_ref()))
            }
            Self::Purl(_) => false,
        }
    }
}

/// Docker Scout, whose purls have `os_name`, reports on source packages.
fn names_source(purl: &Release) -> bool {
    purl.qualifiers.contains_key("os_name")
        || purl.qualifiers.get("arch").is_some_and(|it| is_source(it))
}

fn is_source(architecture: &str) -> bool {
    matches!(architecture, "source" | "src")
}

fn has_version(wanted: &Release, own: Option<&String>) -> bool {
    // A range in `vers` is not compared, so it must not pass for "any version".
    let Some(version) = &wanted.version else { return !wanted.qualifiers.contains_key("vers") };
    own.is_some_and(|own| {
        wanted.has_version(own) || version.trim_start_matches('v') == own.trim_start_matches('v')
    })
}

/// Compares the vendor and the only qualifiers that mean a different build: the architecture, the
/// module stream and the distribution.
fn is_same_build(wanted: &Release, own: &Release, os: Option<&Os>) -> bool {
    let both = |key| wanted.qualifiers.get(key).zip(own.qualifiers.get(key));
    let is_same_stream = |(wanted, own): (&String, &String)| {
        wanted.split(':').zip(own.split(':')).take(2).all(|(wanted, own)| wanted == own)
    };
    let is_same_system = |wanted: Os| {
        os.is_some_and(|os| {
            (wanted.id.is_empty() || wanted.id == os.id || Some(&wanted.id) == own.vendor.as_ref())
                && (wanted.version.is_none() || wanted.has_release_of(os))
        })
    };
    (wanted.vendor.is_none() || wanted.vendor == own.vendor)
        && both("arch").is_none_or(|(wanted, own)| wanted == own || is_source(wanted))
        && both("rpmmod").is_none_or(is_same_stream)
        && Os::in_qualifiers(wanted).is_none_or(is_same_system)
}
