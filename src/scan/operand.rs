//! Reads an image, a saved result or a cluster's report, for `diff` and `--baseline`.

use std::path::Path;

use layerprint_kubernetes::api::Contents;
use layerprint_scanner::import::Imported;

use super::inspect::{self, Inspector};
use crate::cluster_options::ClusterOptions;
use crate::names::{object_name, report_name};

/// The operator ends a report's name with this many digits of the image's digest.
const NAME_DIGITS: usize = 12;

pub struct Operands<'a> {
    pub inspector: &'a Inspector<'a>,
    pub cluster: &'a ClusterOptions,
    /// Reports are looked for here. With it, any bare name is a report's.
    pub namespace: Option<&'a str>,
}

impl Operands<'_> {
    /// Stored findings are used only if no advisories are given.
    pub fn read(&self, operand: &str) -> anyhow::Result<Imported> {
        let path = Path::new(operand);
        let Imported { sbom, assessment } = if let Some((namespace, name)) = self.report(operand) {
            let Contents { sbom, assessment } = self.cluster.run(async |cluster| {
                let namespace = namespace.as_deref().unwrap_or(cluster.client.default_namespace());
                Ok(cluster.contents(namespace, &name).await?)
            })?;
            Imported { sbom, assessment: Some(assessment) }
        } else if path.extension().is_some_and(|it| it == "json") && !operand.contains(':') {
            inspect::read_document(operand, None)?
        } else {
            self.inspector.inventory(operand)?
        };
        let assessment = self.inspector.assess(&sbom).or(assessment);
        Ok(Imported { sbom, assessment })
    }

    /// Returns the namespace and name of the report that `operand` names, if it names one.
    fn report(&self, operand: &str) -> Option<(Option<String>, String)> {
        if let ["csbom", namespace, name] = operand.split('/').collect::<Vec<_>>()[..] {
            return Some((Some(object_name(namespace).ok()?), object_name(name).ok()?));
        }
        let name = report_name(operand).ok()?;
        let is_digest = |it: &str| it.len() == NAME_DIGITS && hex::decode(it).is_ok();
        let is_report = operand.contains('/') || name.split('-').any(is_digest);
        let is_bare = self.namespace.is_some() && !name.contains('.');
        (is_report || is_bare).then(|| (self.namespace.map(str::to_owned), name))
    }
}
