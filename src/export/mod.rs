//! An SBOM as a standard document. The same [`Document`] always gives the same bytes.

mod cyclonedx;
mod evidence;
mod facts;
mod lazy;
mod license;
mod spdx;
mod vulnerabilities;

use std::io::{self, BufWriter, Write};

use jiff::Timestamp;
use serde::Serialize;
use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::advisory::Assessment;
use crate::inventory::Sbom;

const BUFFER_BYTES: usize = 64 << 10;
const TOOL: &str = env!("CARGO_PKG_NAME");
const TOOL_VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Json,
    CyclonedxJson,
    SpdxJson,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Document<'a> {
    #[serde(flatten)]
    pub sbom: &'a Sbom,
    #[serde(rename = "vulnerabilities", skip_serializing_if = "Option::is_none")]
    pub assessment: Option<&'a Assessment>,
    #[serde(skip)]
    pub created: Timestamp,
}

impl Document<'_> {
    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        // JSON is written a few bytes at a time, too few for a call through `dyn` each.
        let out = &mut BufWriter::with_capacity(BUFFER_BYTES, out);
        match format {
            Format::Json => serde_json::to_writer_pretty(&mut *out, self),
            Format::CyclonedxJson => serde_json::to_writer_pretty(&mut *out, &cyclonedx::bom(self)),
            Format::SpdxJson => {
                serde_json::to_writer_pretty(&mut *out, &spdx::Builder::new(*self).document())
            }
        }?;
        writeln!(out)?;
        out.flush()
    }

    /// Both standards want an id that no other document has, so it is a hash of the contents.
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

#[derive(Debug, thiserror::Error)]
#[error("SOURCE_DATE_EPOCH must be a number of seconds since 1970, not {0:?}")]
pub struct BadEpoch(String);

/// The time in `SOURCE_DATE_EPOCH`, with which reproducible builds replace the clock.
pub fn source_date_epoch() -> Result<Option<Timestamp>, BadEpoch> {
    let Some(text) = std::env::var_os("SOURCE_DATE_EPOCH").filter(|text| !text.is_empty()) else {
        return Ok(None);
    };
    let text = text.to_string_lossy();
    let seconds = text.parse().ok().filter(|&seconds| seconds >= 0);
    let time = seconds.and_then(|seconds| Timestamp::from_second(seconds).ok());
    time.map(Some).ok_or_else(|| BadEpoch(text.into_owned()))
}
