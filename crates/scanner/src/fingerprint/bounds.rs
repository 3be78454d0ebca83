//! Bounds a package's version by what its files share with the learned releases.
//!
//! A witness is something that was found, such as a string, a file or a class, and that only some
//! learned releases have. If an earlier release lacks it, the package is later than that one; if a
//! later release has dropped it, the package is earlier. The releases between two learned ones are
//! unknown, so a bound lies at the learned release that lacks the witness. What was not found
//! proves nothing, because a bundler or a linker may have left it out.

use std::cmp::Ordering;

use itertools::Itertools;

use crate::inventory::{Ecosystem, VersionRange};

/// Among this many witnesses, one that contradicts the others is a coincidence.
const WITNESSES_PER_STRAY: usize = 16;

/// What a bound needs in order to hold.
#[derive(Debug, Clone, Copy)]
pub struct Proof {
    pub min_witnesses: usize,
    /// A package that has most of a release's changes may lie on either side of it, because some of
    /// what a release drops returns in the next, or moves to a dependency. So a bound must weigh
    /// this many times as much as the opposite one between the same two releases.
    pub min_lead: f64,
}

/// Whether a learned build has a witness. Among the builds of one release, the greatest counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Membership {
    Absent,
    /// The build was learned by a sample that would not show the witness.
    Unknown,
    Present,
}

impl From<bool> for Membership {
    fn from(has: bool) -> Self {
        if has { Self::Present } else { Self::Absent }
    }
}

/// Counts the witnesses for each possible bound of one package.
pub struct Bounds<'m> {
    /// The learned releases are in ascending order.
    releases: Vec<LearnedRelease<'m>>,
}

struct LearnedRelease<'m> {
    version: &'m str,
    /// These are positions among the builds that [`Bounds::new`] was given.
    builds: Vec<usize>,
    /// These count the witnesses for which this release is the nearest bound on each side.
    as_lower: Support,
    as_upper: Support,
}

#[derive(Clone, Copy, Default)]
struct Support {
    found: usize,
    candidates: usize,
}

impl Support {
    fn weight(self) -> f64 {
        self.found as f64 / self.candidates.max(1) as f64
    }
}

impl<'m> Bounds<'m> {
    /// `versions` has one item for each learned build. Returns `None` without two releases to compare.
    pub fn new(
        ecosystem: Ecosystem,
        versions: impl IntoIterator<Item = Option<&'m str>>,
    ) -> Option<Self> {
        let mut releases = Vec::<LearnedRelease<'m>>::new();
        for (build, version) in versions.into_iter().enumerate() {
            let Some(version) = version.filter(|it| ecosystem.compare_versions(it, it).is_some())
            else {
                continue;
            };
            let order = |known: &LearnedRelease<'_>| {
                ecosystem.compare_versions(known.version, version).unwrap_or(Ordering::Less)
            };
            match releases.binary_search_by(order) {
                Ok(place) => releases[place].builds.push(build),
                Err(place) => {
                    let (builds, (as_lower, as_upper)) = (vec![build], Default::default());
                    releases.insert(place, LearnedRelease { version, builds, as_lower, as_upper });
                }
            }
        }
        (releases.len() > 1).then_some(Self { releases })
    }

    /// Adds a witness. `membership` gives `None` for a build of a kind that could not have it.
    pub fn add(&mut self, membership: impl Fn(usize) -> Option<Membership>) {
        self.count(membership, |support| support.found += 1);
    }

    /// Adds something that was looked for, whether or not it was found. Without any, opposite
    /// bounds are weighed by their numbers of witnesses, and not by their shares.
    pub fn add_candidate(&mut self, membership: impl Fn(usize) -> Option<Membership>) {
        self.count(membership, |support| support.candidates += 1);
    }

    /// Whether two neighbouring releases both have witnesses that the other lacks. Only then do
    /// candidates matter.
    pub fn is_contested(&self) -> bool {
        let mut neighbours = self.releases.iter().tuple_windows();
        neighbours.any(|(own, next)| own.as_lower.found > 0 && next.as_upper.found > 0)
    }

    fn count(&mut self, membership: impl Fn(usize) -> Option<Membership>, add: fn(&mut Support)) {
        let of_release =
            |it: &LearnedRelease<'_>| it.builds.iter().filter_map(|&b| membership(b)).max();
        let memberships: Vec<_> = self.releases.iter().map(of_release).collect();
        let [has, lacks] = [Membership::Present, Membership::Absent]
            .map(|wanted| move |membership: &Option<Membership>| *membership == Some(wanted));
        let Some((first, last)) =
            memberships.iter().position(has).zip(memberships.iter().rposition(has))
        else {
            return;
        };
        if let Some(earlier) = memberships[..first].iter().rposition(lacks) {
            add(&mut self.releases[earlier].as_lower);
        }
        if let Some(later) = memberships[last..].iter().position(lacks) {
            add(&mut self.releases[last + later].as_upper);
        }
    }

    /// Returns the narrowest bounds that have this `proof`.
    ///
    /// A bound is dropped if more than a stray witness places the package on its other side, as a
    /// backport to an older line does, or a second copy of the package.
    pub fn range(&self, proof: Proof) -> Option<VersionRange> {
        let releases = &self.releases;
        let places = || releases.iter().enumerate();
        let lower = places().rev().tuple_windows();
        let lower = lower.map(|((_, next), (at, own))| (at, own.as_lower, next.as_upper));
        let upper = places().tuple_windows();
        let upper = upper.map(|((_, previous), (at, own))| (at, own.as_upper, previous.as_lower));
        let later_than =
            |at: usize| releases[at..].iter().map(|it| it.as_lower.found).sum::<usize>();
        let earlier_than =
            |at: usize| releases[..=at].iter().map(|it| it.as_upper.found).sum::<usize>();
        let at_least = first_proven(lower, proof)
            .filter(|&at| WITNESSES_PER_STRAY * earlier_than(at) < later_than(at));
        let below = first_proven(upper, proof)
            .filter(|&at| WITNESSES_PER_STRAY * later_than(at) < earlier_than(at));
        let version = |place: usize| releases[place].version.to_owned();
        VersionRange::new(at_least.map(version), below.map(version))
    }
}

/// Returns the first bound that has enough witnesses. Each of `bounds` is a release's place, its
/// support, and that of the opposite bound at the next release inwards. A witness for a narrow
/// bound also supports the wider ones, which come later.
fn first_proven(
    mut bounds: impl Iterator<Item = (usize, Support, Support)>,
    proof: Proof,
) -> Option<usize> {
    let mut witnesses = 0;
    bounds.find_map(|(place, own, opposite)| {
        let is_outweighed = own.weight() < proof.min_lead * opposite.weight();
        witnesses = if is_outweighed { 0 } else { witnesses + own.found };
        (witnesses >= proof.min_witnesses).then_some(place)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const LEARNED: [&str; 4] = ["1.10.0", "1.2.0", "3.0.0", "2.0.0"];

    /// Each witness is given by the learned releases that have it.
    fn range(witnesses: &[&[&str]]) -> Option<String> {
        let mut bounds = Bounds::new(Ecosystem::Generic, LEARNED.map(Some)).unwrap();
        for holders in witnesses {
            bounds.add(|build| Some(holders.contains(&LEARNED[build]).into()));
        }
        bounds.range(Proof { min_witnesses: 2, min_lead: 0.25 }).map(|range| range.to_string())
    }

    #[test]
    fn a_bound_lies_at_the_nearest_release_that_lacks_two_witnesses() {
        let (new, newest): (&[_], &[_]) = (&["2.0.0", "3.0.0"], &["3.0.0"]);
        assert_eq!(range(&[new, new]).unwrap(), ">=1.10.0");
        assert_eq!(range(&[new, newest]).unwrap(), ">=1.10.0");
        assert_eq!(range(&[&["1.10.0"], &["1.10.0"]]).unwrap(), ">=1.2.0,<2.0.0");
        assert_eq!(range(&[newest]), None);
        assert_eq!(range(&[&LEARNED, &LEARNED, &[], &[]]), None);
    }

    #[test]
    fn witnesses_of_an_old_and_a_new_release_prove_no_bound() {
        let (old, new): (&[_], &[_]) = (&["1.2.0"], &["3.0.0"]);
        assert_eq!(range(&[old, old, new, new]), None);
        let with_new = |count| range(&[vec![old], vec![new; count]].concat());
        assert_eq!((with_new(16), with_new(17)), (None, Some(">=2.0.0".into())));
    }

    #[test]
    fn a_few_old_witnesses_among_many_new_ones_prove_no_upper_bound() {
        let (old, new): (&[_], &[_]) = (&["2.0.0"], &["3.0.0"]);
        let with_new = |count| range(&[vec![old; 2], vec![new; count]].concat()).unwrap();
        assert_eq!((with_new(8), with_new(9)), (">=2.0.0,<3.0.0".into(), ">=2.0.0".into()));
    }

    #[test]
    fn of_two_opposite_bounds_only_one_with_twice_the_share_holds() {
        let range = |old, new| {
            let mut bounds = Bounds::new(Ecosystem::Generic, [Some("1"), Some("2")]).unwrap();
            for (holder, found, candidates) in [(0, old, 40), (1, new, 10)] {
                let membership = |build| Some((build == holder).into());
                (0..found).for_each(|_| bounds.add(membership));
                (0..candidates).for_each(|_| bounds.add_candidate(membership));
            }
            bounds.range(Proof { min_witnesses: 2, min_lead: 2.0 }).map(|it| it.to_string())
        };
        let ranges = [range(20, 10), range(30, 10), range(30, 3)];
        assert_eq!(ranges, [Some(">=1".into()), None, Some("<2".into())]);
    }

    #[test]
    fn a_range_holds_the_true_release_whichever_were_learned_and_found() {
        let mut random = fastrand::Rng::with_seed(25);
        let versions: Vec<_> = (0..30).map(|number| format!("1.{number}")).collect();
        let mut bounded = 0;
        for _ in 0..500 {
            let learned: Vec<_> = (0..4).map(|_| random.usize(..30)).collect();
            let names = learned.iter().map(|&release| Some(&*versions[release]));
            let Some(mut bounds) = Bounds::new(Ecosystem::Generic, names) else { continue };
            let truth = random.usize(..30);
            for _ in 0..random.usize(..8) {
                let lifetime = random.usize(..=truth)..=random.usize(truth..30);
                bounds.add(|build| Some(lifetime.contains(&learned[build]).into()));
            }
            let proof = Proof { min_witnesses: 1, min_lead: 0.25 };
            let Some(VersionRange { at_least, below }) = bounds.range(proof) else { continue };
            let number = |version: String| version[2..].parse::<usize>().unwrap();
            assert!((at_least.map_or(0, number)..below.map_or(30, number)).contains(&truth));
            bounded += 1;
        }
        assert!(bounded > 300, "{bounded}");
    }
}
