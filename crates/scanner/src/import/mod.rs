//! Reads an inventory back from a document: CycloneDX, SPDX, or layerprint's own JSON.
//!
//! Both standards become a list of [`Component`]s, from which one piece of code builds the
//! inventory. Their vulnerabilities and VEX statements are never read, since whoever supplies an
//! image often supplies its SBOM too.

mod component;
mod cyclonedx;
mod distribution;
mod inventory;
mod ownership;
mod spdx;

use std::io::{self, Read};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use self::component::Component;
use crate::advisory::Assessment;
use crate::inventory::Sbom;
use crate::text::without_bom;

/// Syft's SPDX for a large image, with every file, takes about a tenth of this.
const MAX_BYTES: u64 = 1 << 30;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Read(#[from] io::Error),
    #[error("it is over the limit of {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    #[error("it is not UTF-8 text")]
    Encoding(#[from] std::str::Utf8Error),
    #[error("it does not start as a JSON document does; XML and tag-value are not read")]
    NotJson,
    #[error("it is malformed")]
    Malformed(#[from] serde_json::Error),
    #[error("it is not CycloneDX, SPDX 2, a ContainerSBOM or layerprint's own JSON")]
    UnknownFormat,
    /// The caller may know the custom resources, which this crate does not.
    #[error("it is a ContainerSBOM")]
    Report { json: String },
}

#[derive(Debug)]
pub struct Imported {
    pub sbom: Sbom,
    /// Only from layerprint's own formats, and as of when they were written.
    pub assessment: Option<Assessment>,
}

/// The fields that tell the formats apart.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Probe<'a> {
    bom_format: Option<IgnoredAny>,
    spdx_version: Option<IgnoredAny>,
    coverage: Option<IgnoredAny>,
    kind: Option<String>,
    #[serde(borrow)]
    vulnerabilities: Option<&'a RawValue>,
    /// The document inside an in-toto attestation, or inside what `docker buildx` prints.
    #[serde(borrow, alias = "SPDX")]
    predicate: Option<&'a RawValue>,
}

/// `name` stands for the image if the document names none.
pub fn read(source: impl Read, name: &str) -> Result<Imported, Error> {
    let mut bytes = Vec::new();
    if source.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
        return Err(Error::TooLarge);
    }
    let text = str::from_utf8(without_bom(&bytes))?;
    if !text.trim_start().starts_with('{') {
        return Err(Error::NotJson);
    }
    let probe: Probe<'_> = serde_json::from_str(text)?;
    match probe.predicate.map(RawValue::get) {
        Some(inner) => parse(inner, &serde_json::from_str(inner)?, name),
        None => parse(text, &probe, name),
    }
}

fn parse(text: &str, probe: &Probe<'_>, name: &str) -> Result<Imported, Error> {
    let components: Vec<Component> = if probe.bom_format.is_some() {
        cyclonedx::components(text)?
    } else if probe.spdx_version.is_some() {
        spdx::components(text)?
    } else if probe.coverage.is_some() {
        let assessment = probe.vulnerabilities.map(|it| serde_json::from_str(it.get()));
        let assessment = assessment.transpose()?;
        return Ok(Imported { sbom: serde_json::from_str(text)?, assessment });
    } else if probe.kind.as_deref() == Some("ContainerSBOM") {
        return Err(Error::Report { json: text.to_owned() });
    } else {
        return Err(Error::UnknownFormat);
    };
    Ok(Imported { sbom: inventory::of(&components, name), assessment: None })
}
