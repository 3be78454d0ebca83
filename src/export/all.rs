//! `layerprint export --all`: a document for each image, and an index of them.

use std::fs;
use std::path::PathBuf;

use anyhow::Context;
use jiff::Timestamp;
use layerprint_kubernetes::api::Contents;
use layerprint_kubernetes::query::{Cluster, Detail, Gap, Place, Reading, Selection, Survey};
use layerprint_scanner::advisory::State;
use layerprint_scanner::export::{Document, Format, write_json};
use layerprint_scanner::policy::{Blame, Need};
use serde::Serialize;

use crate::output::{self, destination};

const INDEX: &str = "index.json";

/// The folder that the documents are written to, with their format and creation time.
#[derive(Clone)]
pub struct Archive {
    pub folder: PathBuf,
    pub format: Format,
    pub created: Timestamp,
}

/// The contents of `index.json`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Index<'a> {
    created: String,
    images: Vec<IndexEntry>,
    /// The images that have no document, and the namespaces that may have more of those.
    missing: &'a [Gap],
    #[serde(skip_serializing_if = "Option::is_none")]
    limited_to: Option<&'a [String]>,
}

/// One image's entry in `index.json`.
#[derive(Serialize)]
struct IndexEntry {
    #[serde(flatten)]
    place: Place,
    /// The path is relative to the index.
    file: String,
    packages: usize,
    advisories: State,
    /// These reasons say what the document is known to lack.
    incomplete: Vec<String>,
}

impl Archive {
    /// Writes the documents and the index, and returns the causes of any gaps in them.
    pub async fn write(
        self,
        cluster: &Cluster,
        selection: Selection,
    ) -> anyhow::Result<Vec<Blame>> {
        let (archive, asked) = (self.clone(), selection.clone());
        // Each report is written as it arrives, so that they are never all in memory together.
        let examine = move |place: &Place, contents| {
            let is_wanted = asked.includes(&place.usage);
            Reading {
                found: Some(is_wanted.then(|| archive.write_one(place, &contents))),
                gap: None,
            }
        };
        let (written, coverage) =
            Survey { selection, detail: Detail::Whole, examine }.run(cluster).await?;
        let images = written.into_iter().filter_map(|(_, listed)| listed);
        let index = Index {
            created: format!("{:.0}", self.created),
            images: images.collect::<anyhow::Result<_>>()?,
            missing: &coverage.gaps,
            limited_to: coverage.limited_to.as_deref(),
        };
        self.save(INDEX, |out| write_json(out, &index))?;

        output::reach::explain(&coverage, None);
        let incomplete = index.images.iter().filter(|it| !it.incomplete.is_empty()).count();
        let (total, path) =
            (output::count(index.images.len(), "document"), self.folder.join(INDEX));
        output::remark(&format!(
            "Wrote {total} ({incomplete} incomplete), and {}.",
            path.display()
        ));
        Ok(coverage.causes().chain((incomplete > 0).then_some(Blame::Image)).collect())
    }

    fn write_one(&self, place: &Place, contents: &Contents) -> anyhow::Result<IndexEntry> {
        let Contents { sbom, assessment } = contents;
        let extension = match self.format {
            Format::Json => "json",
            Format::CyclonedxJson => "cdx.json",
            Format::SpdxJson => "spdx.json",
            Format::Gitlab => "gitlab.json",
            Format::Sarif => "sarif",
            Format::Openvex => "openvex.json",
        };
        // Kubernetes allows no slash in either name.
        let file = format!("{}/{}.{extension}", place.origin.namespace, place.origin.report);
        let document = Document { sbom, assessment: Some(assessment), created: self.created };
        self.save(&file, |out| document.write(self.format, out))?;
        Ok(IndexEntry {
            place: place.clone(),
            file,
            packages: sbom.packages.len(),
            advisories: assessment.summary.state,
            incomplete: Need::Packages.reasons(sbom, None),
        })
    }

    fn save(
        &self,
        file: &str,
        write: impl FnOnce(&mut crate::output::Screen<'_>) -> std::io::Result<()>,
    ) -> anyhow::Result<()> {
        let path = self.folder.join(file);
        let folder = path.parent().unwrap_or(&self.folder);
        fs::create_dir_all(folder)
            .with_context(|| format!("could not make {}", folder.display()))?;
        destination::save(&path, write)
    }
}
