//! Routes a file's strings to the submodels that read them.

use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::profile::holders_of_shared_tokens;
use super::{Build, Excerpt, Match, Profile, Sample, Sketch, confirm};
use crate::fingerprint::listing::PackageKey;
use crate::fingerprint::model::Router;
use crate::fingerprint::token::Sighting;

/// The part of a model that recognises code by its strings.
#[derive(Debug, Default)]
pub struct StringModel {
    profiles: Vec<Profile>,
    /// The router is built for the first file that needs it, so that other scans pay nothing.
    router: OnceLock<Router>,
    shared_tokens: OnceLock<FxHashSet<u32>>,
}

/// A learned build that a file may hold.
#[derive(Debug, Clone, Copy)]
pub struct Candidate<'m> {
    pub profile: &'m Profile,
    pub build: &'m Build,
}

impl StringModel {
    pub fn new(profiles: Vec<Profile>) -> Self {
        Self { profiles, ..Self::default() }
    }

    pub fn profiles(&self) -> &[Profile] {
        &self.profiles
    }

    /// Returns every learned build of a project.
    pub fn builds_of(&self, key: &PackageKey) -> Vec<&Build> {
        self.profiles.iter().filter(|it| it.key() == key).flat_map(Profile::builds).collect()
    }

    /// Whether the builds of several projects have this token.
    pub fn is_shared(&self, token: u32) -> bool {
        let shared = self.shared_tokens.get_or_init(|| {
            // A user's model may have a second profile of a built-in project.
            let mut projects = FxHashMap::default();
            let profiles = self.profiles.iter().enumerate();
            let numbered = profiles.map(|(at, it)| (*projects.entry(it.key()).or_insert(at), it));
            holders_of_shared_tokens(numbered).into_keys().collect()
        });
        shared.contains(&token)
    }

    /// Returns the projects whose code is in the file.
    pub fn recognize(&self, sketch: &Sketch, excerpt: Excerpt) -> Vec<Match> {
        confirm(sketch, &self.propose(&sketch.strings), excerpt)
    }

    pub fn propose(&self, strings: &Sample) -> Vec<Candidate<'_>> {
        let router = self.router.get_or_init(|| {
            let tokens: Vec<_> = self.profiles.iter().map(Profile::tokens).collect();
            Router::new(tokens.iter().map(Vec::as_slice))
        });
        let sightings = strings.tokens.iter().map(|&token| Sighting {
            hash: token.into(),
            place: (),
            count: 1,
        });
        let forests = |number: usize| self.profiles[number].forests();
        let (proposals, _) = router.propose(sightings, |(), _| Some(()), forests);
        let candidates = proposals.into_iter().filter_map(|proposal| {
            let profile = &self.profiles[proposal.submodel];
            Some(Candidate { profile, build: profile.builds().get(proposal.label)? })
        });
        candidates.collect()
    }
}
