//! Reads the CycloneDX SBOMs of compiled code: those in a wheel's `dist-info/sboms`, and
//! `PROGRAM.cdx.json` beside a program.

use std::io::Read;

use serde::Deserialize;

use super::{program, upstream};
use crate::declared::{ParseResult, SourceFile};
use crate::inventory::{Ecosystem, Release};
use crate::layer::{
    Extracted, Extraction, Extractor, FileHead, Interest, Members, NoScratchSpace, Node,
};

pub const ID: &str = "sbom";
const WHEEL_FOLDER: &str = ".dist-info/sboms/";
const BESIDE_PROGRAM: &str = ".cdx.json";

/// The releases that an SBOM lists, or the reason why it could not be parsed.
pub type ParsedSbom = Result<Vec<Release>, String>;

pub struct Sboms;

#[derive(Deserialize)]
struct Document {
    #[serde(default)]
    components: Vec<Component>,
}

#[derive(Deserialize)]
struct Component {
    purl: Option<String>,
    scope: Option<String>,
}

impl Extractor for Sboms {
    fn id(&self) -> &'static str {
        ID
    }

    fn version(&self) -> u32 {
        2
    }

    fn interest(&self, file: &FileHead<'_>) -> Interest {
        let is_json = file.path.strip_suffix("json").is_some();
        if is_json && (file.path.contains(WHEEL_FOLDER) || file.path.ends_with(BESIDE_PROGRAM)) {
            Interest::Read
        } else {
            Interest::None
        }
    }

    fn extract(
        &self,
        file: &FileHead<'_>,
        content: &mut dyn Read,
        members: Members<'_>,
    ) -> Result<Extraction, NoScratchSpace> {
        let declared: ParsedSbom =
            read(SourceFile::new(*file, content, members)).map_err(|error| error.to_string());
        Ok(Extraction { extract: postcard::to_stdvec(&declared).ok(), members: None })
    }
}

/// Returns the file that `sbom` describes. A wheel's SBOM stands for the wheel itself.
pub fn subject<'t>(sbom: &Extracted<'t>) -> Option<Node<'t>> {
    if sbom.path.contains(WHEEL_FOLDER) {
        return Some(sbom.node);
    }
    let program = sbom.node.parent()?.child(sbom.node.name().strip_suffix(BESIDE_PROGRAM)?)?;
    program.extract(program::ID).map(|_| program)
}

fn read(mut source: SourceFile<'_>) -> ParseResult<Vec<Release>> {
    let document: Document = source.json()?;
    Ok(document.components.iter().filter_map(Component::release).collect())
}

impl Component {
    /// Returns `None` for a component that is not shipped, and for the wheel's own parts.
    fn release(&self) -> Option<Release> {
        let release: Release = self.purl.as_ref()?.parse().ok()?;
        let is_shipped = self.scope.as_deref().is_none_or(|scope| scope == "required");
        let is_local =
            release.qualifiers.get("download_url").is_some_and(|url| url.starts_with("file:"));
        if !is_shipped || is_local || release.ecosystem == Ecosystem::Pypi {
            return None;
        }
        // A library copied from the build machine's distribution gets none of its later fixes.
        let bare = || Release::new(release.ecosystem, &release.name, release.version.clone());
        let found = if release.ecosystem.is_os() { upstream::release(&release) } else { bare() };
        found.version.is_some().then_some(found)
    }
}
