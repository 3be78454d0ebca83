//! The packages that a statement is about.

use crate::inventory::{Package, PurlError, Release};

#[derive(Debug, Clone, PartialEq)]
pub(super) enum PackagePattern {
    /// What it leaves out, such as the version, may be anything.
    Purl(Box<Release>),
    /// Of a package or of its source package.
    Name(String),
    Cpe(String),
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
        Ok(Self::Purl(release.into()))
    }

    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Purl(release) => Some(&release.name),
            Self::Name(name) => Some(name),
            Self::Cpe(_) => None,
        }
    }

    pub fn matches(&self, package: &Package) -> bool {
        let is_called = |wanted: &str, name: &str| {
            let normalized = |name| package.ecosystem.normalize(name);
            normalized(wanted).eq_ignore_ascii_case(&normalized(name))
        };
        match self {
            Self::Cpe(cpe) => package.cpe.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(cpe)),
            Self::Name(name) => {
                is_called(name, &package.name)
                    || package.source.as_ref().is_some_and(|source| is_called(name, &source.name))
            }
            Self::Purl(wanted) => {
                wanted.ecosystem == package.ecosystem
                    && is_called(&wanted.name, &package.name)
                    && package.purl.parse().is_ok_and(|own| is_same_build(wanted, &own))
            }
        }
    }
}

/// Of the qualifiers, only these two mean another build.
fn is_same_build(wanted: &Release, own: &Release) -> bool {
    let both = |key| wanted.qualifiers.get(key).zip(own.qualifiers.get(key));
    let bare =
        |release: &Release| Some(release.version.as_ref()?.trim_start_matches('v').to_owned());
    (wanted.version.is_none() || wanted.has_version_of(own) || bare(wanted) == bare(own))
        && (wanted.vendor.is_none() || wanted.vendor == own.vendor)
        && both("arch").is_none_or(|(wanted, own)| wanted == own)
        && both("distro").is_none_or(|(wanted, own)| is_same_release(wanted, own))
}

/// Tools write one release as `name-12`, `name-12.5`, `12.5` and by its code name.
fn is_same_release(left: &str, right: &str) -> bool {
    fn numbers(distro: &str) -> impl Iterator<Item = &str> {
        distro.split(|c: char| !c.is_ascii_digit()).filter(|number| !number.is_empty())
    }
    numbers(left).zip(numbers(right)).all(|(left, right)| left == right)
}
