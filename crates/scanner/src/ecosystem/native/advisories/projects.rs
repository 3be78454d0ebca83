//! The native projects of `projects.tsv`, which describes the fields.

use std::sync::LazyLock;

use crate::ecosystem::data;

/// A native project, and its names in the advisory databases.
pub struct Project {
    names: &'static str,
    pub cpe: &'static str,
    bitnami: &'static str,
    repositories: Vec<&'static str>,
    tags: &'static str,
}

static PROJECTS: LazyLock<Vec<Project>> = LazyLock::new(|| {
    let project = |[names, cpe, bitnami, repositories, mirrors, tags]: [&'static str; 6]| {
        let repositories = repositories.split_whitespace().chain(mirrors.split_whitespace());
        Project { names, cpe, bitnami, repositories: repositories.collect(), tags }
    };
    data::rows(include_str!("projects.tsv")).into_iter().map(project).collect()
});

impl Project {
    pub fn named(name: &str) -> Option<&'static Self> {
        PROJECTS.iter().find(|project| is_among(project.names.split(' '), name))
    }

    /// Returns the project whose repository is at `url`.
    pub fn at(url: &str) -> Option<&'static Self> {
        let address = url.split_once("://").map_or(url, |(_, rest)| rest);
        let address = address.trim_end_matches('/').trim_end_matches(".git");
        let address = address.strip_prefix("github.com/").unwrap_or(address);
        PROJECTS.iter().find(|project| is_among(project.repositories.iter().copied(), address))
    }

    pub fn name(&self) -> &'static str {
        self.names.split(' ').next().unwrap_or_default()
    }

    pub fn bitnami(&self) -> Option<&'static str> {
        Some(self.bitnami).filter(|name| !name.is_empty())
    }

    pub fn has_repository(&self) -> bool {
        !self.repositories.is_empty()
    }

    /// Returns the version in a tag. Unless `is_strict`, any project's tag may be `1.2` or `v1.2`.
    pub fn version_of_tag<'a>(&self, tag: &'a str, is_strict: bool) -> Option<&'a str> {
        let plain = ["v#", "#"].into_iter().filter(|_| !is_strict);
        self.tags.split_whitespace().chain(plain).find_map(|form| {
            let (prefix, version) = tag.split_at_checked(form.len() - 1)?;
            let fits = prefix.eq_ignore_ascii_case(form.trim_end_matches('#'));
            (fits && version.starts_with(|c: char| c.is_ascii_digit())).then_some(version)
        })
    }
}

fn is_among(mut words: impl Iterator<Item = &'static str>, wanted: &str) -> bool {
    words.any(|word| word.eq_ignore_ascii_case(wanted))
}
