//! Joins the packages found among an archive's members with those of the tree around it.

use rustc_hash::FxHashMap;

use super::{Draft, DraftPackage};
use crate::inventory::{Evidence, Problem};
use crate::layer::Node;

impl Draft<'_> {
    pub fn add_members(&mut self, archive: Node<'_>, members: Draft<'_>) {
        let (outer, home) = (self.owner(archive.id()), archive.location());
        let inside = |member: &String| home.member(member).to_string();
        let counterparts = self.counterparts_beside(archive, &members.packages);
        let mut next = self.packages.len()..;
        let positions: Vec<_> = counterparts
            .iter()
            .filter_map(|counterpart| counterpart.or_else(|| next.next()))
            .collect();

        for (package, counterpart) in members.packages.into_iter().zip(counterparts) {
            match counterpart.map(|position| &mut self.packages[position]) {
                Some(counterpart)
                    if counterpart.release.version.is_none()
                        && package.release.version.is_some() =>
                {
                    (counterpart.release, counterpart.evidence) =
                        (package.release, package.evidence);
                    counterpart.closest_versions.clear();
                }
                Some(_) => {}
                None => self.packages.push(DraftPackage {
                    location: home.member(package.location.as_str()),
                    modified_files: package.modified_files.iter().map(inside).collect(),
                    layer: archive.layer(),
                    parent: package.parent.map(|parent| positions[parent]).or(outer),
                    depends_on: package.depends_on.iter().map(|&other| positions[other]).collect(),
                    root: None,
                    files: Vec::new(),
                    ..package
                }),
            }
        }
        let problems = members.problems.into_iter();
        self.problems.extend(problems.map(|it| Problem { path: inside(&it.path), ..it }));
    }

    /// Returns, for each member, the position of the same package beside the archive. A program may
    /// keep a package's code inside itself, and its metadata and libraries in a folder beside it.
    fn counterparts_beside(
        &self,
        archive: Node<'_>,
        members: &[DraftPackage],
    ) -> Vec<Option<usize>> {
        let key = |it: &DraftPackage| {
            (it.release.ecosystem, it.release.ecosystem.normalize(&it.release.name))
        };
        let home = archive.parent().map(Node::id);
        let is_beside = |package: &DraftPackage| {
            let root = package.root.map(|root| self.tree.node(root));
            root.is_some_and(|root| Some(root.id()) == home || root.parent().map(Node::id) == home)
        };
        let outer = self.packages.iter().enumerate().filter(|_| !members.is_empty());
        let beside: FxHashMap<_, _> =
            outer.filter(|(_, it)| is_beside(it)).map(|(at, it)| (key(it), at)).collect();
        let counterpart = |member: &DraftPackage| {
            let position = *beside.get(&key(member))?;
            let other = &self.packages[position].release;
            let agrees = other.version.is_none()
                || member.release.version.is_none()
                || other.has_version_of(&member.release);
            let is_undeclared =
                matches!(member.evidence, Evidence::Fingerprint | Evidence::Inferred);
            (agrees && is_undeclared && member.parent.is_none()).then_some(position)
        };
        members.iter().map(counterpart).collect()
    }
}
