//! Reads an inventory back from a document: CycloneDX, SPDX, or layerprint's own JSON.
//!
//! Both standards become a listing of components, from which one piece of code builds the
//! inventory. Their vulnerabilities and VEX statements are never read, since whoever supplies an
//! image often supplies its SBOM too.

mod buildx;
mod component;
mod cyclonedx;
mod distribution;
mod inventory;
mod json;
mod listing;
mod maven;
mod merge;
mod ownership;
mod spdx;

use std::io::{self, Read};

use serde::Deserialize;
use serde::de::IgnoredAny;

use self::json::Lazy;
use self::listing::Listing;
use crate::advisory::Assessment;
use crate::attestation::{Subject, for_each_document};
use crate::declared::limits::MAX_PACKAGES;
use crate::export::JSON_FORMAT_VERSION;
use crate::image::Platform;
use crate::inventory::Sbom;
use crate::text::{NotText, decode};

/// Syft's SPDX for a large image, with every file, takes about a tenth of this.
const MAX_BYTES: u64 = 1 << 30;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Read(#[from] io::Error),
    #[error("it is over the limit of {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    #[error("it is over the limit of {MAX_PACKAGES} packages in one image")]
    TooManyPackages,
    #[error(transparent)]
    Encoding(#[from] NotText),
    #[error("it does not start as a JSON document does; XML and tag-value are not read")]
    NotJson,
    #[error("it is malformed")]
    Malformed(#[from] serde_json::Error),
    #[error("it is not CycloneDX, SPDX 2, a ContainerSBOM or layerprint's own JSON")]
    UnknownFormat,
    #[error("it has format {0}, but this layerprint reads {JSON_FORMAT_VERSION}; upgrade it")]
    NewerFormat(u32),
    #[error("its documents are about different images; give one image's at a time")]
    SeveralImages,
    #[error("it has no SBOM for {wanted}; there is: {available}")]
    NoSuchPlatform { wanted: String, available: String },
    /// The caller may be able to parse this custom resource, whose type this crate does not know.
    #[error("it is a ContainerSBOM")]
    Report { json: String },
}

#[derive(Debug)]
pub struct Imported {
    pub sbom: Sbom,
    /// Only layerprint's own formats carry an assessment, which dates from when they were written.
    pub assessment: Option<Assessment>,
}

/// The fields that tell the formats apart.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FormatProbe<'a> {
    bom_format: Option<IgnoredAny>,
    spdx_version: Option<IgnoredAny>,
    coverage: Option<IgnoredAny>,
    format_version: Lazy<'a>,
    #[serde(borrow)]
    kind: Lazy<'a>,
    packages: Lazy<'a>,
    vulnerabilities: Lazy<'a>,
}

enum Document {
    Standard(Box<Listing>),
    Own(Box<Imported>),
}

/// Reads an SBOM. `name` is used for the image if the document names none.
pub fn read(source: impl Read, name: &str) -> Result<Imported, Error> {
    read_for(source, name, None)
}

/// `platform` chooses among the SBOMs of a multi-platform image. The default is this machine's.
pub fn read_for(
    source: impl Read,
    name: &str,
    platform: Option<&Platform>,
) -> Result<Imported, Error> {
    // The text is freed before the inventories are built.
    let documents = documents(&read_text(source)?, platform)?;
    let inventories = documents.into_iter().map(|(document, subject)| {
        let mut imported = match document {
            Document::Own(imported) => *imported,
            Document::Standard(listing) => {
                Imported { sbom: inventory::of(*listing, name), assessment: None }
            }
        };
        if let Some(subject) = subject {
            merge::name_after(&mut imported.sbom.image, &subject, name);
        }
        imported
    });
    merge::all(inventories)
}

fn read_text(source: impl Read) -> Result<String, Error> {
    let mut bytes = Vec::new();
    if source.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
        return Err(Error::TooLarge);
    }
    Some(decode(bytes)?).filter(|text| text.trim_start().starts_with('{')).ok_or(Error::NotJson)
}

fn documents(
    text: &str,
    platform: Option<&Platform>,
) -> Result<Vec<(Document, Option<Subject>)>, Error> {
    let (mut documents, mut packages) = (Vec::new(), 0);
    for_each_document(text, |text, subject| {
        let document = match parse(text)? {
            None => buildx::sbom(text, platform)?.map_or(Ok(None), parse)?,
            document => document,
        };
        packages += match &document {
            Some(Document::Standard(listing)) => listing.packages.len(),
            Some(Document::Own(imported)) => imported.sbom.packages.len(),
            // An image's other attestations, such as its provenance, are printed with its SBOM.
            None if subject.is_some() => 0,
            None => return Err(Error::UnknownFormat),
        };
        documents.extend(document.map(|document| (document, subject.cloned())));
        if packages > MAX_PACKAGES { Err(Error::TooManyPackages) } else { Ok(()) }
    })?;
    Ok(documents)
}

/// Returns `None` if the JSON is not an SBOM.
fn parse(text: &str) -> Result<Option<Document>, Error> {
    let probe: FormatProbe<'_> = serde_json::from_str(text)?;
    Ok(Some(if probe.bom_format.is_some() {
        Document::Standard(cyclonedx::read(text)?.into())
    } else if probe.spdx_version.is_some() {
        Document::Standard(spdx::read(text)?.into())
    } else if probe.coverage.is_some() {
        if let Some(version) =
            json::detail(probe.format_version).filter(|&it| it > JSON_FORMAT_VERSION)
        {
            return Err(Error::NewerFormat(version));
        }
        let mut allowed = 0..MAX_PACKAGES;
        json::for_each(probe.packages, |_| allowed.next().map(drop).ok_or(Error::TooManyPackages))?;
        let assessment = probe.vulnerabilities.map(json::parse).transpose()?;
        Document::Own(Imported { sbom: serde_json::from_str(text)?, assessment }.into())
    } else if json::detail(probe.kind) == Some("ContainerSBOM") {
        return Err(Error::Report { json: text.to_owned() });
    } else {
        return Ok(None);
    }))
}
