//! The packages of Yarn's Plug'n'Play, which stay in their archives and have no `node_modules`.

use percent_encoding::percent_decode_str;
use serde::Deserialize;

use crate::declared::{
    Claim, Collector, MetadataFile, Origin, ParseError, ParseResult, ParsedFile, Reader,
    SourceFile, check_json_size, prefix_before,
};
use crate::inventory::Ecosystem;

/// The loader holds the list of packages, unless Yarn was told to write that as JSON beside it.
const NAMES: [&str; 3] = [".pnp.cjs", ".pnp.js", ".pnp.data.json"];
const LIST_KEY: &str = "\"packageRegistryData\":";
const YARN_1_LIST: &str = "packageInformationStores = new Map";

pub struct PlugNPlay;

/// The list has each name with its references, such as `npm:1.2.3`. The project itself has neither.
type List = Vec<(Option<String>, Vec<(Option<String>, Instance)>)>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Instance {
    package_location: String,
    #[serde(default)]
    package_dependencies: Vec<(String, serde::de::IgnoredAny)>,
}

impl Reader for PlugNPlay {
    fn wants(&self, path: &str) -> bool {
        NAMES.iter().any(|name| prefix_before(path, name).is_some())
            && !path.contains("node_modules/")
    }

    fn parse(&self, source: &mut SourceFile<'_>, parsed: &mut ParsedFile) -> ParseResult {
        let text = source.text()?;
        let Some((_, list)) = text.split_once(LIST_KEY) else {
            return match &text {
                _ if text.contains(YARN_1_LIST) => Err(ParseError::Unread("Yarn 1's Plug'n'Play")),
                _ if text.contains(".pnp.data.json") => Ok(()),
                _ => Err(ParseError::Malformed("it has no list of packages")),
            };
        };
        // The loader has the JSON as a string literal, with a backslash before each line break.
        let list = list.replace("\\\r\n", "").replace("\\\n", "").replace("\\'", "'");
        check_json_size(&list)?;
        for (name, instances) in List::deserialize(&mut serde_json::Deserializer::from_str(&list))?
        {
            for (reference, instance) in instances {
                if let (Some(name), Some(reference)) = (&name, reference)
                    && let Some(archive) = instance.archive(&reference)
                {
                    parsed.claim_or_note(|| {
                        let required = instance.package_dependencies.iter().map(|(name, _)| name);
                        let mut claim = claim(name, &reference).requiring(required);
                        claim.files.push(archive, None, false)?;
                        Ok(claim)
                    });
                }
            }
        }
        Ok(())
    }

    fn declare<'t>(
        &self,
        file: &MetadataFile<'t>,
        parsed: ParsedFile,
        collector: &mut Collector<'t>,
    ) {
        let Some(project) = file.node.parent().filter(|_| !file.deleted) else { return };
        let mut missing = 0;
        for claim in parsed.claims {
            let files = collector.listed(project, &claim.files);
            if files.is_empty() {
                missing += 1;
            } else {
                collector.install(file, claim, project, files);
            }
        }
        // The archives may be mounted when the container starts, so their absence proves nothing.
        if missing > 0 {
            collector.report(
                file.path,
                format!("{missing} of the archives that it lists are not in the image"),
            );
        }
    }
}

impl Instance {
    /// Gives the path of its archive. A workspace or an unplugged package has none, and is found by
    /// its `package.json`. A virtual instance repeats another with other peer dependencies.
    fn archive(&self, reference: &str) -> Option<&str> {
        let end =
            self.package_location.find(".zip/").filter(|_| !reference.starts_with("virtual:"))?;
        Some(&self.package_location[..end + ".zip".len()])
    }
}

fn claim(name: &str, reference: &str) -> Claim {
    // A patched package has its original's reference in its own: `patch:NAME@npm%3A1.2.3#FILE`.
    let original =
        reference.strip_prefix("patch:").and_then(|it| it.split('#').next()?.rsplit('@').next());
    let reference =
        original.map_or(reference.into(), |it| percent_decode_str(it).decode_utf8_lossy());
    let reference = reference.replace("npm%3A", "npm:");
    let version = reference.strip_prefix("npm:").and_then(|it| it.split([':', '#', '%']).next());
    Claim::new(Ecosystem::Npm, name, version.unwrap_or_default())
        .installed_from(Origin::of_address(&reference))
}
