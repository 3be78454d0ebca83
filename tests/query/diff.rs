//! `layerprint diff` of a cluster's reports.

use layerprint_scanner::inventory::Problem;
use serde_json::Value;

use super::reports::{affected, only, store, watched, with_kubeconfig, within};
use crate::support::cluster::Cluster;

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

#[test]
fn what_was_not_read_is_named_although_the_operator_has_no_feed() {
    let (namespace, mut unread) = (watched(), only("pkg:pypi/demo@1.0"));
    store(&namespace, "old", &unread);
    unread.sbom.problems.push(Problem { path: "/var/lib/rpm".into(), cause: "damaged".into() });
    store(&namespace, "new", &unread);
    let result = within(&namespace, &["diff", "old", "new"]);
    assert_eq!(result.code, Some(4));
    assert!(result.stderr.contains("new: could not read /var/lib/rpm"), "{}", result.stderr);
}
