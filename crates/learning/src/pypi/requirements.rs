//! Parses pip's requirements, which say what to learn.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use layerprint_scanner::inventory::{Ecosystem, Release};
use pep440_rs::{Operator, VersionSpecifiers};

use super::{Error, IndexRelease, WantedReleases};
use crate::learn::listings::read_text;

const MAX_INCLUDE_DEPTH: usize = 16;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Requirement {
    /// The project's name is normalised.
    pub name: String,
    pub versions: VersionSpecifiers,
}

impl Requirement {
    /// Returns `None` if the name or version, which may come from an image, is not valid on an
    /// index.
    pub fn for_release(release: &Release) -> Option<Self> {
        let pin =
            release.version.as_ref().map(|version| format!("=={version}")).unwrap_or_default();
        let requirement: Self = format!("{}{pin}", release.name).parse().ok()?;
        (requirement.name == Ecosystem::Pypi.normalize(&release.name)).then_some(requirement)
    }

    fn is_pinned(&self) -> bool {
        self.versions.iter().any(|specifier| *specifier.operator() == Operator::Equal)
    }

    /// Reads the requirements in a file and in those that it includes.
    pub fn read_file(path: &Path) -> Result<Vec<Self>, Error> {
        read_file(path, 0)
    }
}

impl WantedReleases for Requirement {
    fn project(&self) -> &str {
        &self.name
    }

    /// As with pip, pre-releases count only if nothing else does, and yanked ones only if pinned.
    fn choose(&self, mut releases: Vec<IndexRelease>, newest: usize) -> Vec<IndexRelease> {
        releases.retain(|it| {
            self.versions.contains(&it.version) && (!it.is_yanked || self.is_pinned())
        });
        if releases.iter().any(|release| !release.version.any_prerelease()) {
            releases.retain(|release| !release.version.any_prerelease());
        }
        releases.truncate(newest);
        releases
    }
}

/// Extras, markers and hashes are ignored, because they do not change a release's files.
impl FromStr for Requirement {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let invalid = || Error::Requirement(text.to_owned());
        let wanted = text
            .split(';')
            .next()
            .and_then(|text| text.split(" --").next())
            .unwrap_or_default()
            .trim();
        let end = wanted.find(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c));
        let (name, rest) = wanted.split_at(end.unwrap_or(wanted.len()));
        let versions = rest.split_once(']').map_or(rest, |(_, versions)| versions);
        let versions =
            versions.trim_matches([' ', '\t', '(', ')']).parse().map_err(|_| invalid())?;
        if !name.starts_with(|c: char| c.is_ascii_alphanumeric()) {
            return Err(invalid());
        }
        Ok(Self { name: Ecosystem::Pypi.normalize(name), versions })
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", self.name, self.versions)
    }
}

fn read_file(path: &Path, depth: usize) -> Result<Vec<Requirement>, Error> {
    if depth > MAX_INCLUDE_DEPTH {
        return Err(Error::IncludeLoop);
    }
    let mut requirements = Vec::new();
    let mut statement = String::new();
    // The empty line at the end finishes a last statement that ends in a backslash.
    for (line, text) in (1..).zip(read_text(path)?.lines().chain([""])) {
        let text = text.split('#').next().unwrap_or_default().trim_end();
        statement.push_str(text.strip_suffix('\\').unwrap_or(text));
        if text.ends_with('\\') {
            continue;
        }
        let whole = std::mem::take(&mut statement);
        let whole = whole.trim();
        if let Some(included) =
            whole.strip_prefix("--requirement").or_else(|| whole.strip_prefix("-r"))
        {
            let included = path.with_file_name("").join(included.trim_start_matches([' ', '=']));
            requirements.extend(read_file(&included, depth + 1)?);
        } else if whole.contains('@') || whole.starts_with(['.', '/']) {
            tracing::warn!("{}, line {line}: skipped, since it is not on an index", path.display());
        } else if !whole.is_empty() && !whole.starts_with('-') {
            let at_line =
                |cause| Error::Line { path: path.to_owned(), line, cause: Box::new(cause) };
            requirements.push(whole.parse().map_err(at_line)?);
        }
    }
    Ok(requirements)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_as_pip_tools_and_windows_write_it_gives_its_requirements() {
        let folder = tempfile::tempdir().unwrap();
        let text = "\u{feff}# pinned\r\n--no-binary x\r\n-r base.txt\r\n\r\nPyYAML==6.0.1 \\\r\n    \
                    --hash=sha256:ab\r\ncelery[redis] >=5, <6 ; python_version > '3.8'  # why\r\n";
        std::fs::write(folder.path().join("all.txt"), text).unwrap();
        std::fs::write(folder.path().join("base.txt"), "zope.interface").unwrap();
        let found = Requirement::read_file(&folder.path().join("all.txt")).unwrap();
        let found: Vec<_> = found.iter().map(ToString::to_string).collect();
        assert_eq!(found, ["zope-interface", "pyyaml==6.0.1", "celery>=5, <6"]);
    }

    #[test]
    fn what_is_no_requirement_is_refused() {
        for text in ["", "==1", "six=1.16", "six 1.16", "../six"] {
            assert!(text.parse::<Requirement>().is_err(), "{text}");
        }
    }
}
