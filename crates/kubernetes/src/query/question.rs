//! What `find` is asked: a package, perhaps with conditions on its version, an advisory or a licence.

use std::str::FromStr;

use layerprint_scanner::advisory::{Finding, has_uncertain_version};
use layerprint_scanner::inventory::{Ecosystem, Package, PurlError, Release};
use layerprint_scanner::policy::LicensePattern;
use wildmatch::WildMatch;

use super::constraint::Constraint;

#[derive(Debug, Clone)]
pub struct Question {
    name: String,
    /// Each ecosystem's spelling of the name is at that ecosystem's position in `Ecosystem::ALL`.
    patterns: Vec<WildMatch>,
    ecosystem: Option<Ecosystem>,
    constraints: Vec<Constraint>,
    /// If there are any, the question is about these, and has no name.
    licenses: Vec<LicensePattern>,
}

#[derive(Debug, thiserror::Error)]
pub enum BadQuestion {
    #[error("start with one package's name or one advisory's id")]
    Name,
    #[error("{0:?} is no condition on a version; write one like <2, >=1.26,<1.26.18 or ==1.26.*")]
    Constraint(String),
    #[error("{0}")]
    License(&'static str),
    #[error(transparent)]
    Purl(#[from] PurlError),
}

/// Whether a package has the name, and a version that meets the conditions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Matches {
    Yes,
    No,
    /// The package's version is not certain, so it may meet the conditions.
    Possibly,
}

impl FromStr for Question {
    type Err = BadQuestion;

    fn from_str(text: &str) -> Result<Self, BadQuestion> {
        let text = text.trim();
        if let Some(("license" | "licence", patterns)) = text.split_once(':') {
            let licenses = patterns.split(',').map(str::parse).collect::<Result<_, _>>();
            let (name, patterns, ecosystem, constraints) = Default::default();
            return Ok(Self {
                name,
                patterns,
                ecosystem,
                constraints,
                licenses: licenses.map_err(BadQuestion::License)?,
            });
        }
        let (name, conditions) = text.split_at(conditions_start(text).unwrap_or(text.len()));
        let conditions = conditions.split_terminator(',').map(Constraint::parse);
        let mut constraints = conditions.collect::<Result<Vec<_>, _>>()?;
        let (name, ecosystem) = if name.starts_with("pkg:") {
            let release: Release = name.trim_end().parse()?;
            let exact = release.version.map(|version| Constraint::parse(&format!("=={version}")));
            constraints.extend(exact.transpose()?);
            (release.name, Some(release.ecosystem))
        } else {
            (name.trim_end().to_owned(), None)
        };
        if name.is_empty() || name.contains(',') {
            return Err(BadQuestion::Name);
        }
        let patterns =
            Ecosystem::ALL.map(|each| WildMatch::new_case_insensitive(&each.normalize(&name)));
        Ok(Self { name, patterns: patterns.into(), ecosystem, constraints, licenses: Vec::new() })
    }
}

fn conditions_start(text: &str) -> Option<usize> {
    // A purl's qualifiers hold `=`, and an npm scope starts with `@`.
    let is_purl = text.starts_with("pkg:");
    let signs = if is_purl && text.contains('?') { "<>" } else { "<>=!~^" };
    let starts = |&(position, character): &(usize, char)| match character {
        '@' => position > 0 && !is_purl,
        '~' | '^' | '!' if is_purl && text[..position].contains('@') => false,
        _ => signs.contains(character),
    };
    text.char_indices().find(starts).map(|(position, _)| position)
}

impl Question {
    /// Returns whether the answer depends on advisories. Both names and ids are always searched, so
    /// a package that only looks like an id, such as `iso-8601`, is still found.
    pub fn looks_like_advisory(&self) -> bool {
        let Some((database, rest)) = self.name.split_once('-') else { return false };
        let is_number = |part: &str| part.bytes().take_while(u8::is_ascii_digit).count() >= 3;
        let is_capitals = database.bytes().all(|letter| letter.is_ascii_uppercase());
        let is_id = is_capitals || database.eq_ignore_ascii_case("GHSA");
        self.is_plain() && (is_id || rest.split('-').any(is_number))
    }

    pub fn is_about_licenses(&self) -> bool {
        !self.licenses.is_empty()
    }

    /// Returns those of the package's licences that the question is about.
    pub(super) fn licenses_of<'a>(&self, package: &'a Package) -> Vec<&'a str> {
        LicensePattern::binding(&self.licenses, package)
    }

    pub(super) fn is_about(&self, finding: &Finding) -> bool {
        self.is_plain() && finding.is_called(&self.name)
    }

    pub(super) fn matches(&self, package: &Package) -> Matches {
        if self.is_about_licenses() {
            return if self.licenses_of(package).is_empty() { Matches::No } else { Matches::Yes };
        }
        let ecosystem = package.ecosystem;
        if self.ecosystem.is_some_and(|wanted| wanted != ecosystem) {
            return Matches::No;
        }
        let pattern = &self.patterns[ecosystem as usize];
        let artifact = package.name.split_once(':').map(|(_, artifact)| artifact);
        let version = package.version.as_deref();
        let version = if pattern.matches(&ecosystem.normalize(&package.name))
            || artifact.is_some_and(|artifact| pattern.matches(artifact))
        {
            version
        } else if let Some(source) = package.source.as_ref().filter(|it| pattern.matches(&it.name))
        {
            source.version.as_deref().or(version)
        } else {
            return Matches::No;
        };

        let accepts = |constraint: &Constraint| match &package.version_range {
            _ if has_uncertain_version(package) => None,
            Some(range) => constraint.accepts_range(ecosystem, range),
            None => constraint.accepts(ecosystem, version?),
        };
        let results: Vec<_> = self.constraints.iter().map(accepts).collect();
        if results.contains(&Some(false)) {
            Matches::No
        } else if results.contains(&None) {
            Matches::Possibly
        } else {
            Matches::Yes
        }
    }

    fn is_plain(&self) -> bool {
        self.constraints.is_empty() && self.ecosystem.is_none() && !self.is_about_licenses()
    }
}
