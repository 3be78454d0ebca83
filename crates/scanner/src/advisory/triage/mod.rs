//! Marks findings as exploited, as likely to be exploited, or as accepted.
//!
//! [`Catalogues`] say which vulnerabilities are exploited or likely to be. [`Statement`]s accept
//! findings, whether they come from OpenVEX, an ignore file or a resource. Neither is ever taken
//! from an image. A [`Triage`] writes both onto findings, which are ranked and counted by those
//! marks.

mod catalogues;
mod error;
mod exploitation;
mod ignore_file;
mod image_pattern;
mod image_view;
pub(super) mod input;
mod openvex;
mod package_pattern;
mod path_pattern;
mod statement;

use std::cell::{LazyCell, OnceCell};
use std::collections::HashMap;

use itertools::Itertools;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Assessment, Finding, Marker, Unchecked};
use crate::inventory::{Location, Package, Sbom};
pub use catalogues::{Catalogues, Refresh};
pub use error::{Error, Malformed};
pub use exploitation::Exploitation;
pub use ignore_file::{parse_ignore_list, read_ignore_file};
use image_view::ImageView;
pub use input::{parse_file, parse_time};
pub use openvex::{parse_openvex, read_openvex};
pub use statement::Statement;

/// The statement that accepts a finding or a gap.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Exception {
    /// Its VEX status: `not_affected`, `fixed`, or `affected` for a risk that is accepted.
    pub status: String,
    /// For `not_affected`, one of OpenVEX's justifications.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub justification: Option<String>,
    /// Why, in its author's words.
    pub reason: String,
    /// The file or resource that it comes from.
    pub source: String,
    /// When the finding, or the gap, counts again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub expires: Option<Timestamp>,
}

/// The exploitation data and the statements that findings are marked with.
#[derive(Debug, Clone, Copy)]
pub struct Triage<'a> {
    pub exploitation: &'a Exploitation,
    /// If several statements match a finding, the newest wins. The last in this list wins a tie.
    pub statements: &'a [Statement],
    pub now: Timestamp,
}

/// A [`Triage`] that is prepared for one image.
struct ImageTriage<'a> {
    triage: Triage<'a>,
    /// This maps each vulnerability id, in upper case, to the positions of its unexpired
    /// statements.
    by_id: HashMap<String, Vec<usize>>,
    /// These are the positions of the unexpired statements that accept gaps.
    on_gaps: Vec<usize>,
    image: ImageView<'a>,
    /// This caches, for each statement, which of its targets name the image.
    names_image: Vec<OnceCell<Vec<bool>>>,
}

impl<'a> Triage<'a> {
    /// `other_names` are further references to the same image, such as the tags that Pods use.
    pub fn marker(&self, sbom: &'a Sbom, other_names: &[String]) -> impl Marker + use<'a> {
        let in_force =
            self.statements.iter().enumerate().filter(|(_, it)| !it.has_expired(self.now));
        let on_gaps =
            in_force.clone().filter(|(_, it)| it.ids.is_empty()).map(|(at, _)| at).collect();
        let ids =
            in_force.flat_map(|(at, it)| it.ids.iter().map(move |id| (id.to_uppercase(), at)));
        ImageTriage {
            triage: *self,
            by_id: ids.into_group_map(),
            on_gaps,
            image: ImageView::new(sbom, other_names),
            names_image: vec![OnceCell::new(); self.statements.len()],
        }
    }

    /// Replaces the marks on existing findings, and counts and sorts them again.
    pub fn apply(&self, sbom: &'a Sbom, other_names: &[String], assessment: &mut Assessment) {
        assessment.mark(sbom, &self.marker(sbom, other_names));
    }
}

impl ImageTriage<'_> {
    fn names_image(&self, at: usize) -> &[bool] {
        self.names_image[at].get_or_init(|| self.triage.statements[at].names_image(&self.image))
    }
}

impl Marker for ImageTriage<'_> {
    fn mark(&self, package: &Package, finding: &mut Finding) {
        let Triage { exploitation, statements, .. } = self.triage;
        let ids = std::iter::once(&finding.id).chain(&finding.aliases);
        let named = ids.filter_map(|id| self.by_id.get(&id.to_uppercase())).flatten();
        let lineage = LazyCell::new(|| self.image.lineage(package));
        let is_about = |&&at: &&usize| {
            statements[at].is_about(finding, &lineage, &self.image, self.names_image(at))
        };
        let deciding = named
            .filter(is_about)
            .max_by_key(|&&at| (statements[at].time.unwrap_or(Timestamp::MAX), at));
        finding.exception = deciding.and_then(|&at| statements[at].exception.clone());
        finding.exploited = exploitation.is_exploited(finding);
        finding.epss = exploitation.score(finding);
    }

    fn knows_exploited(&self) -> bool {
        self.triage.exploitation.has_current_kev()
    }

    fn accept(&self, unchecked: Unchecked<'_>) -> Option<&Exception> {
        let statements = self.triage.statements;
        let covers = |&&at: &&usize| match unchecked {
            Unchecked::Package(package) => statements[at].covers(
                &self.image.lineage(package),
                &self.image,
                self.names_image(at),
            ),
            Unchecked::Path(path) => {
                statements[at].covers_path(&Location::from(path.to_owned()), self.names_image(at))
            }
        };
        statements[*self.on_gaps.iter().rfind(covers)?].exception.as_ref()
    }
}
