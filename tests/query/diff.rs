//! `layerprint diff` of a cluster's reports.

use serde_json::Value;

use crate::cluster::Cluster;
use crate::reports::{affected, store, watched, with_kubeconfig, within};

#[test]
fn two_reports_are_compared_by_name_within_a_namespace_or_across_two() {
    let (staging, production) = (watched(), watched());
    let old = affected(&[("CVE-1 pkg:pypi/demo@1.0 High 2.0", Value::Null)]);
    let new = affected(&[("CVE-2 pkg:pypi/demo@2.0 Low", Value::Null)]);
    store(&production, "old", &old);
    store(&production, "app-3f2a9c1b07de", &new);
    store(&staging, "new", &new);

    let table = within(&production, &["diff", "old", "app-3f2a9c1b07de"]).success();
    assert!(
        table.contains("1.0 -> 2.0") && table.ends_with("1 added, 1 removed, 0 changed\n"),
        "{table}"
    );
    let kubeconfig = Cluster::shared().kubeconfig(&production);
    for new in [format!("csbom/{staging}/new"), "app-3f2a9c1b07de".into()] {
        assert_eq!(with_kubeconfig(&kubeconfig, &["diff", "csbom/old", &new]).success(), table);
    }
    within(&production, &["diff", "old", "new"]).fails_with("has no ContainerSBOM new");
}
