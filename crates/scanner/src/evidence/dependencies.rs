//! Which of the installed packages each package requires.

use std::iter::{once, successors};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Draft, DraftPackage};
use crate::layer::{Node, NodeId};

impl Draft<'_> {
    /// A requirement is met by the package of that name whose scope is nearest around the requirer.
    pub(super) fn resolve_requirements(&mut self) {
        if self.packages.iter().all(|package| package.details.requires.is_empty()) {
            return;
        }
        let scopes: Vec<_> = self.packages.iter().map(|package| self.scope(package)).collect();
        let mut providers = FxHashMap::default();
        // A package's own name comes before those that others provide.
        let own = self.packages.iter().map(|package| std::slice::from_ref(&package.release.name));
        let provided = self.packages.iter().map(|package| &package.details.provides[..]);
        for (position, names) in own.enumerate().chain(provided.enumerate()) {
            let ecosystem = self.packages[position].release.ecosystem;
            for name in names {
                let key = (ecosystem, ecosystem.normalize(name));
                let by_scope: &mut FxHashMap<_, _> = providers.entry(key).or_default();
                by_scope.entry(scopes[position]).or_insert(position);
            }
        }

        for (position, package) in self.packages.iter_mut().enumerate() {
            let home = self.tree.resolve(package.location.file());
            let around = home.into_iter().flat_map(Node::ancestors).map(Node::id);
            let around: Vec<_> = around.chain(once(scopes[position])).collect();
            let ecosystem = package.release.ecosystem;
            let nearest = |name: &str| {
                let by_scope = providers.get(&(ecosystem, ecosystem.normalize(name.trim())))?;
                around.iter().find_map(|scope| by_scope.get(scope).copied())
            };
            let mut seen = FxHashSet::from_iter([position]);
            let requires = std::mem::take(&mut package.details.requires);
            let met = requires.iter().filter_map(|choices| choices.split('|').find_map(nearest));
            package.depends_on = met.filter(|&other| seen.insert(other)).collect();
        }
    }

    /// Returns the parent of the package's install root, or else the file that contains the
    /// package.
    fn scope(&self, package: &DraftPackage) -> NodeId {
        let root = package.root.map(|root| self.tree.node(root));
        let around = root.and_then(|root| successors(Some(root), |it| it.parent()).take(2).last());
        around
            .or_else(|| self.tree.resolve(package.location.file()))
            .unwrap_or(self.tree.root())
            .id()
    }
}
