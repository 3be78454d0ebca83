//! Where else an image may be fetched, by the rules of OpenShift's mirror sets.

use std::str::FromStr;

use itertools::Itertools;
use oci_client::Reference;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct MirrorRule {
    /// The source is a host, a host and a path, or `*.domain`.
    pub source: String,
    /// These replace `source`, and are tried in order.
    pub mirrors: Vec<String>,
    pub never_contact_source: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Mirrors(pub Vec<MirrorRule>);

#[derive(Default)]
pub(super) struct MirrorSets {
    /// These serve only pulls by digest, since a tag may mean another image there.
    pub by_digest: Mirrors,
    /// These serve digests too: a node that pulled a tag from one reports the source's digest.
    pub by_tag: Mirrors,
}

/// Parses `SOURCE=MIRROR[,MIRROR...]`.
impl FromStr for MirrorRule {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (source, mirrors) = text.split_once('=').unwrap_or_default();
        let mirrors: Vec<String> = mirrors.split(',').map(|mirror| mirror.trim().into()).collect();
        if source.is_empty() || mirrors.iter().any(String::is_empty) || text.contains("://") {
            return Err("expected SOURCE=MIRROR[,MIRROR...], each a host with an optional path");
        }
        Ok(Self { source: source.trim().into(), mirrors, never_contact_source: false })
    }
}

impl MirrorRule {
    /// Returns the part of `name` that stays when the source is replaced.
    fn remainder<'a>(&self, name: &'a str) -> Option<&'a str> {
        let source = self.source.trim_end_matches('/');
        if let Some(domain) = source.strip_prefix('*') {
            let (authority, path) = name.split_at(name.find('/')?);
            return authority.split(':').next()?.ends_with(domain).then_some(path);
        }
        name.strip_prefix(source).filter(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    fn specificity(&self) -> (bool, usize) {
        (!self.source.starts_with('*'), self.source.trim_end_matches('/').len())
    }
}

impl Mirrors {
    /// Returns the rules with the most specific source that covers `name`, each with the remainder
    /// of the name.
    fn covering<'a>(&self, name: &'a str) -> Vec<(&MirrorRule, &'a str)> {
        let covering = self.0.iter().filter_map(|rule| Some((rule, rule.remainder(name)?)));
        covering.max_set_by_key(|(rule, _)| rule.specificity())
    }
}

impl MirrorSets {
    /// Returns the references to try, in order. Rules for the same source are combined.
    pub fn endpoints(&self, reference: &Reference) -> Vec<Reference> {
        let name = format!("{}/{}", reference.registry(), reference.repository());
        let (by_digest, by_tag) = (self.by_digest.covering(&name), self.by_tag.covering(&name));
        let is_blocked = by_digest.iter().chain(&by_tag).any(|(rule, _)| rule.never_contact_source);
        let serving = by_digest.iter().filter(|_| reference.digest().is_some()).chain(&by_tag);
        let names = serving.flat_map(|(rule, remainder)| {
            rule.mirrors.iter().map(move |to| format!("{}{remainder}", to.trim_end_matches('/')))
        });
        let mirrors = names.unique().filter_map(|name| renamed(reference, &name));
        mirrors.chain((!is_blocked).then(|| reference.clone())).collect()
    }

    pub fn hosts(&self) -> impl Iterator<Item = &str> {
        let rules = self.by_digest.0.iter().chain(&self.by_tag.0);
        rules.flat_map(|rule| &rule.mirrors).filter_map(|mirror| mirror.split('/').next())
    }
}

/// Returns a reference to the same digest or tag under `name`, which is a host and a path.
pub(super) fn renamed(reference: &Reference, name: &str) -> Option<Reference> {
    let (host, path) = name.split_once('/')?;
    Some(match reference.digest() {
        Some(digest) => Reference::with_digest(host.into(), path.into(), digest.into()),
        None => Reference::with_tag(host.into(), path.into(), reference.tag()?.into()),
    })
}

#[cfg(test)]
mod tests {
    use super::{MirrorRule, MirrorSets, Mirrors};

    fn rules(texts: &[&str]) -> MirrorSets {
        let by_digest = Mirrors(texts.iter().map(|text| text.parse().unwrap()).collect());
        MirrorSets { by_digest, ..MirrorSets::default() }
    }

    fn tried(mirrors: &MirrorSets, name: &str) -> Vec<String> {
        let digest =
            if name.ends_with(":v1") { String::new() } else { format!("@sha256:{:064}", 0) };
        let endpoints = mirrors.endpoints(&format!("{name}{digest}").parse().unwrap());
        endpoints.iter().map(|at| format!("{}/{}", at.registry(), at.repository())).collect()
    }

    #[test]
    fn the_most_specific_source_wins_and_its_mirrors_come_first() {
        let mirrors =
            rules(&["*.test=w.local", "a.test=m.local/all", "a.test/team=n.local/t,o.local/t"]);
        assert_eq!(
            tried(&mirrors, "a.test/team/app"),
            ["n.local/t/app", "o.local/t/app", "a.test/team/app"]
        );
        assert_eq!(tried(&mirrors, "a.test/teams/app")[0], "m.local/all/teams/app");
        assert_eq!(tried(&mirrors, "x.b.test/app")[0], "w.local/app");
        assert_eq!(tried(&mirrors, "a.test.example/app"), ["a.test.example/app"]);
    }

    #[test]
    fn short_names_match_docker_hub_and_tags_use_no_mirror() {
        let mirrors = rules(&["docker.io/library=m.local/hub", "docker.io/library=n.local"]);
        assert_eq!(tried(&mirrors, "nginx")[..2], ["m.local/hub/nginx", "n.local/nginx"]);
        assert_eq!(tried(&mirrors, "nginx:v1"), ["docker.io/library/nginx"]);
    }

    #[test]
    fn a_blocked_source_is_never_tried_and_tag_mirrors_serve_digests_too() {
        let rule = MirrorRule { never_contact_source: true, .."a.test=m.local".parse().unwrap() };
        let mut mirrors = MirrorSets { by_digest: Mirrors(vec![rule]), ..MirrorSets::default() };
        assert_eq!(tried(&mirrors, "a.test/app"), ["m.local/app"]);
        assert!(tried(&mirrors, "a.test/app:v1").is_empty());

        mirrors.by_tag = rules(&["a.test=t.local"]).by_digest;
        assert_eq!(tried(&mirrors, "a.test/app"), ["m.local/app", "t.local/app"]);
        assert_eq!(tried(&mirrors, "a.test/app:v1"), ["t.local/app"]);
    }
}
