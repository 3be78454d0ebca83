//! A VEX statement, whatever it was read from, and whether it is about a finding.

use jiff::Timestamp;

use super::exploitation::{Cve, cves_of};
use super::image_pattern::ImagePattern;
use super::image_view::ImageView;
use super::package_pattern::{Candidate, PackagePattern};
use super::path_pattern::PathPattern;
use super::{Error, Exception};
use crate::advisory::Finding;
use crate::declared::limits::MAX_FIELD_BYTES;
use crate::inventory::Location;

#[derive(Debug, Clone, PartialEq)]
pub struct Statement {
    /// This lists the vulnerability's id and aliases. A statement without any accepts gaps.
    pub(super) ids: Vec<String>,
    /// The statement applies to whatever any of these targets covers.
    pub(super) targets: Vec<Target>,
    /// This is when the statement was made. One without a time is the user's own, and overrides all
    /// dated ones.
    pub(super) time: Option<Timestamp>,
    /// This is `None` if the statement says that the finding still counts.
    pub(super) exception: Option<Exception>,
}

/// What a statement covers: any of `packages`, at any of `paths`, within any of `products`. An
/// empty list matches all.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Target {
    pub products: Vec<Product>,
    pub packages: Vec<PackagePattern>,
    pub paths: Vec<PathPattern>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Product {
    Image(ImagePattern),
    Package(PackagePattern),
}

impl Statement {
    /// Accepts a vulnerability in every image and package.
    pub fn accepting(vulnerability: &str, exception: Exception) -> Self {
        let (ids, targets) = (vec![vulnerability.trim().into()], vec![Target::default()]);
        Self { ids, targets, time: None, exception: Some(exception) }
    }

    /// Accepts that these packages, and whatever lies at these paths, could not be checked.
    pub fn accepting_gaps(
        packages: &[String],
        paths: &[String],
        exception: Exception,
    ) -> Result<Self, Error> {
        let packages = parse_all(packages, "package", PackagePattern::parse)?;
        let paths = parse_all(paths, "path", PathPattern::parse)?;
        let mut targets =
            vec![Target { packages, ..Target::default() }, Target { paths, ..Target::default() }];
        targets.retain(|target| *target != Target::default());
        Ok(Self { ids: Vec::new(), targets, time: None, exception: Some(exception) })
    }

    /// Narrows the statement to these references, digests or purls. A name or a tag may hold `*`.
    pub fn for_images(mut self, images: &[String]) -> Result<Self, Error> {
        let products =
            parse_all(images, "image", |it| ImagePattern::parse(it).map(Product::Image))?;
        self.targets.iter_mut().for_each(|target| target.products.clone_from(&products));
        Ok(self)
    }

    /// Narrows the statement to these names or purls.
    pub fn for_packages(mut self, packages: &[String]) -> Result<Self, Error> {
        let packages = parse_all(packages, "package", PackagePattern::parse)?;
        self.targets.iter_mut().for_each(|target| target.packages.clone_from(&packages));
        Ok(self)
    }

    /// Narrows the statement to the packages at these paths, which may be globs.
    pub fn for_paths(mut self, paths: &[String]) -> Result<Self, Error> {
        let paths = parse_all(paths, "path", PathPattern::parse)?;
        self.targets.iter_mut().for_each(|target| target.paths.clone_from(&paths));
        Ok(self)
    }

    /// Says for each target whether one of its products is the image. The answer is the same for
    /// every package, so it can be cached.
    pub(super) fn names_image(&self, image: &ImageView<'_>) -> Vec<bool> {
        let is_image =
            |product: &Product| matches!(product, Product::Image(it) if it.matches(&image.names));
        self.targets.iter().map(|target| target.products.iter().any(is_image)).collect()
    }

    pub(super) fn has_expired(&self, now: Timestamp) -> bool {
        self.exception.as_ref().and_then(|it| it.expires).is_some_and(|expires| expires <= now)
    }

    /// Whether the statement applies to a finding with which it shares an id. `lineage` starts with
    /// the finding's package.
    pub(super) fn is_about(
        &self,
        finding: &Finding,
        lineage: &[Candidate<'_>],
        image: &ImageView<'_>,
        names_image: &[bool],
    ) -> bool {
        // An advisory's id is an alias of each CVE that it reports, so the CVEs must match too.
        let own: Vec<_> = self.ids.iter().filter_map(|id| Cve::parse(id)).collect();
        let mut found = cves_of(finding).peekable();
        (own.is_empty() || found.peek().is_none() || found.any(|cve| own.contains(&cve)))
            && self.covers(lineage, image, names_image)
    }

    /// `lineage` starts with the package in question.
    pub(super) fn covers(
        &self,
        lineage: &[Candidate<'_>],
        image: &ImageView<'_>,
        names_image: &[bool],
    ) -> bool {
        let mut targets = self.targets.iter().zip(names_image);
        targets.any(|(target, &is_named)| target.covers(lineage, image, is_named))
    }

    /// Whether the statement names a path at which no package is known.
    pub(super) fn covers_path(&self, path: &Location, names_image: &[bool]) -> bool {
        self.targets.iter().zip(names_image).any(|(target, &is_named)| {
            (is_named || target.products.is_empty())
                && target.paths.iter().any(|it| it.matches(path))
        })
    }
}

impl Target {
    fn covers(&self, lineage: &[Candidate<'_>], image: &ImageView<'_>, names_image: bool) -> bool {
        let package = lineage[0].package;
        let is_within = |pattern: &PackagePattern| lineage.iter().any(|it| pattern.matches(it));
        let holds = |product: &Product| match product {
            Product::Image(_) => false,
            Product::Package(pattern) => {
                is_within(pattern)
                    || (!self.packages.is_empty() && image.is_linked_into(package, pattern))
            }
        };
        (names_image || self.products.is_empty() || self.products.iter().any(holds))
            && (self.packages.is_empty() || self.packages.iter().any(is_within))
            && (self.paths.is_empty() || self.paths.iter().any(|it| it.matches(&package.location)))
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
    // Tenants write patterns, and each is compared with every package that has a finding.
    if let Some(text) = texts.iter().find(|text| text.len() > MAX_FIELD_BYTES) {
        let cause = format!("it is over the limit of {MAX_FIELD_BYTES} bytes");
        return Err(Error::Pattern { text: text.chars().take(40).collect(), what, cause });
    }
    texts.iter().map(|text| parse(text.trim()).map_err(|cause| invalid(text, cause))).collect()
}
