//! Results as standard documents. The same input always gives the same bytes.

mod checksum;
mod cyclonedx;
mod facts;
mod gitlab;
mod lazy;
mod license;
mod openvex;
mod sarif;
mod spdx;
mod supplier;
pub mod wording;

use std::io::{self, BufWriter, Write};

use jiff::Timestamp;
use serde::Serialize;
use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::advisory::{Assessment, Finding, findings_in};
use crate::inventory::{Package, Sbom};
use crate::policy::{self, Need};

const BUFFER_BYTES: usize = 64 << 10;
pub const TOOL: &str = "layerprint";
pub const TOOL_VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Json,
    CyclonedxJson,
    SpdxJson,
    Sarif,
    Openvex,
    Gitlab,
}

/// The results of one scan, ready to be written in any [`Format`].
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Document<'a> {
    #[serde(flatten)]
    pub sbom: &'a Sbom,
    #[serde(rename = "vulnerabilities", skip_serializing_if = "Option::is_none")]
    pub assessment: Option<&'a Assessment>,
    #[serde(skip)]
    pub created: Timestamp,
}

/// The version of layerprint's own JSON. A result that states none has version 1.
pub const JSON_FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Versioned<'a> {
    format_version: u32,
    #[serde(flatten)]
    document: &'a Document<'a>,
}

impl<'a> Document<'a> {
    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        match format {
            Format::Json => {
                write_json(out, &Versioned { format_version: JSON_FORMAT_VERSION, document: self })
            }
            Format::CyclonedxJson => write_json(out, &cyclonedx::bom(self)),
            Format::SpdxJson => write_json(out, &spdx::Builder::new(*self).document()),
            Format::Sarif => write_json(out, &sarif::log(self)),
            Format::Openvex => write_json(out, &openvex::document(self)),
            Format::Gitlab => write_json(out, &gitlab::report(self)),
        }
    }

    /// Returns each finding with its package.
    fn findings(&self) -> impl Iterator<Item = (&'a Finding, &'a Package)> + use<'a> {
        findings_in(self.sbom, self.assessment)
    }

    fn is_complete(&self) -> bool {
        Need::Packages.is_met(self.sbom, None)
    }

    fn is_all_clear(&self) -> bool {
        policy::is_all_clear(self.sbom, self.assessment)
    }

    /// Returns the reason why findings may be missing, if there is one.
    fn vulnerability_gap(&self) -> Option<String> {
        Need::Advisories.gap(self.sbom, self.assessment).map(|gap| gap.reason)
    }

    /// The standards want an id that no other document has, so it is a hash of the contents.
    fn id(&self) -> Uuid {
        let contents = serde_json::to_vec(&(TOOL_VERSION, self.timestamp(), self));
        let digest = Sha256::digest(contents.expect("an SBOM has only string keys"));
        Uuid::new_v5(&Uuid::NAMESPACE_OID, &digest)
    }

    /// SPDX allows no fraction of a second.
    fn timestamp(&self) -> String {
        format!("{:.0}", self.created)
    }
}

/// Writes `value` as indented JSON that ends with a newline.
pub fn write_json(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    // JSON is written a few bytes at a time, so a buffer saves a call through `dyn` for each write.
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
    serde_json::to_writer_pretty(&mut out, value)?;
    writeln!(out)?;
    out.flush()
}

#[derive(Debug, thiserror::Error)]
#[error("SOURCE_DATE_EPOCH must be a number of seconds since 1970, not {0:?}")]
pub struct BadEpoch(String);

/// Returns the time in `SOURCE_DATE_EPOCH`, which reproducible builds set, or else the current
/// time.
pub fn creation_time() -> Result<Timestamp, BadEpoch> {
    let Some(text) = std::env::var_os("SOURCE_DATE_EPOCH").filter(|text| !text.is_empty()) else {
        return Ok(Timestamp::now());
    };
    let text = text.to_string_lossy();
    let seconds = text.parse().ok().filter(|&seconds| seconds >= 0);
    let time = seconds.and_then(|seconds| Timestamp::from_second(seconds).ok());
    time.ok_or_else(|| BadEpoch(text.into_owned()))
}
