//! Selecting workloads by label and by when they ran.

use jiff::{Timestamp, ToSpan};
use serde_json::json;

use super::reports::{affected, assert_unknown, column, only, store_with, watched, within};
use crate::support::cluster::Cluster;

#[test]
fn labels_are_shown_and_select_as_in_kubectl() {
    let namespace = watched();
    store_with(&namespace, "app", &only("pkg:pypi/demo@1.0"), |status| {
        status["usage"]["workloadCount"] = json!(3);
        status["usage"]["workloads"] = json!([
            {"kind": "Pod", "name": "a", "labels": {"team": "shop", "tier": "web"}},
            {"kind": "Pod", "name": "b", "labels": {"team": "billing"}},
            {"kind": "Pod", "name": "c"},
        ]);
    });
    let find = |selector| within(&namespace, &["find", "demo", "-l", selector]);
    for (selector, workloads) in [
        ("team=shop", "Pod/a"),
        ("team==billing", "Pod/b"),
        ("team!=shop", "Pod/b Pod/c"),
        ("team,!tier", "Pod/b"),
    ] {
        assert_eq!(
            column(&find(selector).success(), "WORKLOAD").join(" "),
            workloads,
            "{selector}"
        );
    }
    assert_eq!(column(&find("tier").success(), "LABELS"), ["team=shop,tier=web"]);
    assert_unknown(&find("owner=shop"), "recorded the label owner for no workload");
    assert_eq!(find("team in (shop)").code, Some(2));
}

#[test]
fn a_selection_of_nothing_is_no_all_clear() {
    let (labelled, empty, out) = (watched(), watched(), tempfile::TempDir::new().unwrap());
    store_with(&labelled, "app", &affected(&[]), |status| {
        status["usage"]["workloads"][0]["labels"] = json!({"team": "shop"});
    });
    let export = ["export", "--all", "--out", out.path().to_str().unwrap()];
    for question in [&["findings"][..], &["find", "demo"], &["find", "demo", "--at", "1h"], &export]
    {
        let select = |selector| within(&labelled, &[question, &["-l", selector]].concat());
        select("team=shop").success();
        for result in [select("team=shpo"), select("!team"), within(&empty, question)] {
            assert_eq!(result.code, Some(4), "{result:?}");
            assert!(result.stderr.contains("the selection matches no workload"), "{result:?}");
        }
    }
}

#[test]
fn a_namespaces_labels_count_for_the_workloads_that_have_none_of_that_key() {
    let (cluster, namespace) = (Cluster::shared(), Cluster::shared().namespace());
    let watch = cluster.mark_watched(&namespace);
    cluster.patch(&watch, &json!({"spec": {"labels": {"team": "bank", "owner": "ann"}}}));
    store_with(&namespace, "app", &only("pkg:pypi/demo@1.0"), |status| {
        status["usage"]["workloadCount"] = json!(2);
        status["usage"]["workloads"] = json!([
            {"kind": "Pod", "name": "a", "labels": {"team": "shop"}}, {"kind": "Pod", "name": "b"},
        ]);
    });
    for (selector, workloads) in
        [("team=bank", "Pod/b"), ("team!=bank", "Pod/a"), ("owner=ann", "Pod/a Pod/b")]
    {
        let table = within(&namespace, &["find", "demo", "-l", selector]).success();
        assert_eq!(column(&table, "WORKLOAD").join(" "), workloads, "{selector}");
    }
}

#[test]
fn at_lists_what_ran_then_and_knows_nothing_before_its_records() {
    let namespace = watched();
    let ago = |hours: i32| format!("{:.0}", Timestamp::now() - hours.hours());
    store_with(&namespace, "new", &only("pkg:pypi/demo@2.0"), |status| {
        status["usage"]["workloads"][0]["firstSeen"] = json!(ago(24));
    });
    store_with(&namespace, "old", &only("pkg:pypi/demo@1.0"), |status| {
        let run = |name, from, to| json!([{"kind": "Job", "name": name, "firstSeen": ago(from), "lastSeen": ago(to)}]);
        status["usage"] = json!({"running": false, "lastSeen": ago(20), "workloadCount": 1,
            "workloads": run("second", 30, 20), "formerWorkloads": run("first", 101, 100)});
    });
    let find = |time: &str| within(&namespace, &["find", "demo", "--at", time]);
    for (time, workloads) in [
        ("1h", "Deployment/new"),
        (&ago(22), "Deployment/new Job/second"),
        ("50 hours ago", ""),
        ("100h 30m ago", "Job/first"),
    ] {
        assert_eq!(column(&find(time).success(), "WORKLOAD").join(" "), workloads, "{time}");
    }
    let day = (Timestamp::now() - 100.hours()).to_zoned(jiff::tz::TimeZone::system()).date();
    assert_eq!(column(&find(&day.to_string()).success(), "WORKLOAD"), ["Job/first"]);
    assert_unknown(&find("30 days ago"), "its records start at");
    assert_eq!([find("2999-01-01").code, find("Tuesday").code], [Some(2); 2]);
}
