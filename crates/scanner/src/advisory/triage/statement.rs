//! A VEX statement, whatever it was read from, and whether it is about a finding.

use jiff::Timestamp;

use super::exploitation::{Cve, cves_of};
use super::image_pattern::ImagePattern;
use super::image_view::ImageView;
use super::package_pattern::PackagePattern;
use super::{Error, Exception};
use crate::advisory::Finding;
use crate::inventory::Package;

#[derive(Debug, Clone, PartialEq)]
pub struct Statement {
    /// The vulnerability's id and aliases.
    pub(super) ids: Vec<String>,
    /// It is about what any of these covers.
    pub(super) scopes: Vec<Scope>,
    /// When it was made. One without a time is the user's own word, and comes after all others.
    pub(super) time: Option<Timestamp>,
    /// `None` if it says that the finding stands.
    pub(super) exception: Option<Exception>,
}

/// Any of the packages, within any of the products. An empty list is no restriction.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Scope {
    pub products: Vec<Product>,
    pub packages: Vec<PackagePattern>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Product {
    Image(ImagePattern),
    Package(PackagePattern),
    /// Without a leading slash. It may hold `*`.
    Path(String),
}

impl Statement {
    /// Accepts a vulnerability in every image and package.
    pub fn accepting(vulnerability: &str, exception: Exception) -> Self {
        let (ids, scopes) = (vec![vulnerability.trim().into()], vec![Scope::default()]);
        Self { ids, scopes, time: None, exception: Some(exception) }
    }

    /// Narrows it to these references, digests or purls. A name or a tag may hold `*`.
    pub fn for_images(mut self, images: &[String]) -> Result<Self, Error> {
        let products =
            parse_all(images, "image", |it| ImagePattern::parse(it).map(Product::Image))?;
        self.scopes.iter_mut().for_each(|scope| scope.products.clone_from(&products));
        Ok(self)
    }

    /// Narrows it to these names or purls.
    pub fn for_packages(mut self, packages: &[String]) -> Result<Self, Error> {
        let packages = parse_all(packages, "package", PackagePattern::parse)?;
        self.scopes.iter_mut().for_each(|scope| scope.packages.clone_from(&packages));
        Ok(self)
    }

    pub(super) fn has_expired(&self, now: Timestamp) -> bool {
        self.exception.as_ref().and_then(|it| it.expires).is_some_and(|expires| expires <= now)
    }

    /// Given that they have an id in common.
    pub(super) fn is_about(
        &self,
        finding: &Finding,
        package: &Package,
        image: &ImageView<'_>,
    ) -> bool {
        // An advisory's id is an alias of each CVE that it reports, which does not make those one.
        let own: Vec<_> = self.ids.iter().filter_map(|id| Cve::parse(id)).collect();
        let mut found = cves_of(finding).peekable();
        (own.is_empty() || found.peek().is_none() || found.any(|cve| own.contains(&cve)))
            && self.scopes.iter().any(|scope| scope.covers(package, image))
    }
}

impl Scope {
    fn covers(&self, package: &Package, image: &ImageView<'_>) -> bool {
        let is_within =
            |pattern: &PackagePattern| image.lineage(package).any(|it| pattern.matches(it));
        let holds = |product: &Product| match product {
            Product::Image(pattern) => pattern.matches(&image.names),
            Product::Path(path) => {
                wildmatch::WildMatch::new(path).matches(package.location.trim_start_matches('/'))
            }
            Product::Package(pattern) => {
                is_within(pattern)
                    || (!self.packages.is_empty() && image.is_linked_into(package, pattern))
            }
        };
        (self.packages.is_empty() || self.packages.iter().any(is_within))
            && (self.products.is_empty() || self.products.iter().any(holds))
    }
}

fn parse_all<T, E: ToString>(
    texts: &[String],
    what: &'static str,
    parse: impl Fn(&str) -> Result<T, E>,
) -> Result<Vec<T>, Error> {
    let invalid = |text: &String, cause: E| Error::Pattern {
        text: text.clone(),
        what,
        cause: cause.to_string(),
    };
    texts.iter().map(|text| parse(text.trim()).map_err(|cause| invalid(text, cause))).collect()
}
