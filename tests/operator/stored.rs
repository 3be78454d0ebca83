//! Reports that release 0.1.0 stored. The file is frozen: every later release must open it whole.

use layerprint_kubernetes::api::{ContainerSBOM, ContainerSBOMChunk, PopularityReport};
use serde_json::{Value, json};

use super::tenant::Tenant;

fn stored() -> Value {
    serde_json::from_str(include_str!("stored-v1alpha1.json")).unwrap()
}

#[test]
fn the_api_server_keeps_every_field_of_stored_reports() {
    let tenant = Tenant::new();
    for (plural, object) in stored().as_object().unwrap() {
        let mut accepted = tenant.cluster.create(&tenant.path(plural), object);
        if let Some(status) = object.get("status") {
            let path = format!(
                "{}/{}/status",
                tenant.path(plural),
                object["metadata"]["name"].as_str().unwrap()
            );
            accepted = tenant.cluster.patch(&path, &json!({"status": status}));
        }
        assert_eq!((&accepted["spec"], &accepted["status"]), (&object["spec"], &object["status"]));
    }
}

#[test]
fn stored_reports_open_whole_with_their_chunk() {
    let mut stored = stored();
    let sbom: ContainerSBOM = serde_json::from_value(stored["containersboms"].take()).unwrap();
    let chunk: ContainerSBOMChunk =
        serde_json::from_value(stored["containersbomchunks"].take()).unwrap();
    let contents = sbom.into_contents(&[chunk]).unwrap();
    let purls: Vec<_> = contents.sbom.packages.iter().map(|package| &package.purl).collect();
    assert_eq!(purls, ["pkg:pypi/alpha@1.0", "pkg:pypi/beta@2.0"]);
    assert_eq!(contents.assessment.findings[0].id, "TEST-1");
    // This is what did not fit in the report itself.
    assert_eq!(contents.sbom.os.unwrap().pretty_name.unwrap(), "Debian".repeat(50));

    let popularity: PopularityReport =
        serde_json::from_value(stored["popularityreports"].clone()).unwrap();
    assert_eq!(json!(popularity)["status"], stored["popularityreports"]["status"]);
}
