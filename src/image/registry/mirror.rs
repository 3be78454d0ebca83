//! Where else an image may be fetched, by the rules of OpenShift's ImageDigestMirrorSet.

use std::str::FromStr;

use oci_client::Reference;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct MirrorRule {
    /// A host, a host and a path, or `*.domain`.
    pub source: String,
    /// What replaces `source`, in order of preference.
    pub mirrors: Vec<String>,
    pub never_contact_source: bool,
}

/// Applies only to pulls by digest, since a tag may mean another image on a mirror.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Mirrors(pub Vec<MirrorRule>);

/// `SOURCE=MIRROR[,MIRROR...]`.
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
    /// The part of `name` that stays when the source is replaced.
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
    /// What to try, in order. Rules for the same source add up.
    pub(super) fn endpoints(&self, reference: &Reference) -> Vec<Reference> {
        let name = format!("{}/{}", reference.registry(), reference.repository());
        let mut matches: Vec<_> =
            self.0.iter().filter_map(|rule| Some((rule, rule.remainder(&name)?))).collect();
        let best = matches.iter().map(|(rule, _)| rule.specificity()).max();
        matches.retain(|(rule, _)| Some(rule.specificity()) == best);

        let mut endpoints = Vec::new();
        for (rule, remainder) in &matches {
            for mirror in &rule.mirrors {
                let rewritten = format!("{}{remainder}", mirror.trim_end_matches('/'));
                if let (Some((host, path)), Some(digest)) =
                    (rewritten.split_once('/'), reference.digest())
                {
                    let endpoint = Reference::with_digest(host.into(), path.into(), digest.into());
                    if !endpoints.contains(&endpoint) {
                        endpoints.push(endpoint);
                    }
                }
            }
        }
        if !matches.iter().any(|(rule, _)| rule.never_contact_source) {
            endpoints.push(reference.clone());
        }
        endpoints
    }

    pub(super) fn hosts(&self) -> impl Iterator<Item = &str> {
        self.0.iter().flat_map(|rule| &rule.mirrors).filter_map(|mirror| mirror.split('/').next())
    }
}

#[cfg(test)]
mod tests {
    use super::{MirrorRule, Mirrors};

    fn rules(texts: &[&str]) -> Mirrors {
        Mirrors(texts.iter().map(|text| text.parse().unwrap()).collect())
    }

    fn tried(mirrors: &Mirrors, name: &str) -> Vec<String> {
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
    fn a_blocked_source_is_never_tried() {
        let rule = MirrorRule { never_contact_source: true, .."a.test=m.local".parse().unwrap() };
        let mirrors = Mirrors(vec![rule]);
        assert_eq!(tried(&mirrors, "a.test/app"), ["m.local/app"]);
        assert!(tried(&mirrors, "a.test/app:v1").is_empty());
    }
}
