//! Resolves the products of a VEX document to packages on RHEL's release lines.

use std::collections::HashMap;

use packageurl::PackageUrl;

use super::super::red_hat::line_of_cpe;
use super::super::{streams, without_zero_epoch};
use super::document::{Branch, Identifier, ProductId, ProductTree};
use super::order::is_module_version;

/// An rpm, or a module as a whole.
pub struct Component {
    pub name: String,
    pub version: Option<String>,
    /// This is a module's name and stream, such as `nodejs:20`, or only its name.
    pub stream: Option<String>,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Source,
    Binary,
    /// The purl has no architecture.
    Unstated,
}

/// The release line and the component that each product of a document stands for.
pub struct Products<'a> {
    identifiers: HashMap<ProductId, &'a Identifier>,
    pairs: HashMap<ProductId, (ProductId, ProductId)>,
}

impl<'a> Products<'a> {
    pub fn of(tree: &'a ProductTree) -> Self {
        let mut identifiers = HashMap::new();
        let mut unvisited: Vec<&Branch> = tree.branches.iter().collect();
        while let Some(Branch { branches, product }) = unvisited.pop() {
            unvisited.extend(branches);
            identifiers.extend(product.as_ref().and_then(|product| {
                Some((product.product_id, product.product_identification_helper.as_ref()?))
            }));
        }
        let pairs = tree.relationships.iter();
        let pairs = pairs.map(|it| (it.pair.product_id, (it.platform, it.component))).collect();
        Self { identifiers, pairs }
    }

    /// Returns `None` for other platforms, and for components that are not rpms.
    pub fn get(&self, id: ProductId) -> Option<(String, Component)> {
        let (platform, component) = self.pairs.get(&id)?;
        let line = line_of_cpe(self.identifiers.get(platform)?.cpe.as_ref()?)?;
        Some((line, Component::parse(self.identifiers.get(component)?.purl.as_ref()?)?))
    }
}

impl Component {
    fn parse(purl: &str) -> Option<Self> {
        let purl: PackageUrl<'_> = purl.starts_with("pkg:rpm/").then(|| purl.parse().ok())??;
        let qualifier = |key| purl.qualifiers().get(key).map(|it| &**it);
        let (name, epoch) = (purl.name(), qualifier("epoch").unwrap_or("0"));
        let whole_module = purl.version().filter(|it| is_module_version(it));
        let stream = match qualifier("rpmmod") {
            Some(label) => Some(streams::of_label(label)),
            None => whole_module.and_then(|it| Some(format!("{name}:{}", it.rsplit_once('-')?.0))),
        };
        let with_epoch = |it: &str| {
            let full = if it.contains(':') { it.to_owned() } else { format!("{epoch}:{it}") };
            without_zero_epoch(&full).to_owned()
        };
        let kind = match qualifier("arch") {
            Some("src") => Kind::Source,
            Some(_) => Kind::Binary,
            None => Kind::Unstated,
        };
        Some(Self { name: name.into(), version: purl.version().map(with_epoch), stream, kind })
    }
}
