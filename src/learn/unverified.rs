//! The Python packages that a cluster runs and its model has yet to confirm.

use std::collections::BTreeSet;

use layerprint_kubernetes::api::Contents;
use layerprint_kubernetes::query::{
    self, Cluster, Detail, Place, Reading, Selection, Survey, When,
};
use layerprint_learning::pypi::UnconfirmedPackage;
use layerprint_scanner::fingerprint::Model;
use layerprint_scanner::inventory::Evidence;

use crate::output;

/// Reads `namespaces`, or with none the whole cluster. `models` are what the operator has.
pub async fn leads(
    cluster: &Cluster,
    namespaces: &[String],
    models: &[Model],
) -> Result<Vec<UnconfirmedPackage>, query::Error> {
    let selection =
        Selection { namespaces: namespaces.into(), labels: Vec::new(), when: When::Ever };
    let examine = |_: &Place, contents: Contents| {
        let leads: Vec<_> =
            contents.sbom.packages.iter().filter_map(UnconfirmedPackage::of).collect();
        Reading { found: Some(leads), gap: None }
    };
    let (found, reach) = Survey { selection, detail: Detail::Whole, examine }.run(cluster).await?;
    output::reach::explain(&reach, None);
    let leads: BTreeSet<_> = found.into_iter().flat_map(|(_, leads)| leads).collect();
    let next_step = |lead: UnconfirmedPackage| match lead.evidence {
        _ if !models.iter().any(|model| lead.is_known_to(model)) => Some(lead),
        Evidence::Declared | Evidence::Conflict => None,
        // The release that it hints at was learned, and is not the one.
        _ => Some(lead.without_hint()),
    };
    Ok(leads.into_iter().filter_map(next_step).collect())
}
