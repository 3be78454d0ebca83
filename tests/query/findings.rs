//! `layerprint findings`.

use serde_json::{Value, json};

use super::reports::{affected, assert_unknown, column, store, store_with, watched, within};

const NONE: Value = Value::Null;

/// The table of findings, and that of upgrades.
fn tables(namespace: &str, flags: &[&str]) -> (String, String) {
    let output = within(namespace, &[&["findings"], flags].concat()).success();
    let (findings, upgrades) = output.split_once("\n\n").unwrap_or((&output, ""));
    (findings.to_owned(), upgrades.to_owned())
}

fn ids(namespace: &str, flags: &[&str]) -> String {
    column(&tables(namespace, flags).0, "VULNERABILITY").join(" ")
}

#[test]
fn findings_are_ranked_and_filtered_by_exploitation_severity_fix_and_workloads() {
    let namespace = watched();
    let known = |exploited, epss| json!({"exploited": exploited, "epss": epss});
    let common = ("COMMON pkg:pypi/e@1 High 2", known(false, 0.01));
    let all = [
        ("UNFIXED pkg:pypi/a@1 High", known(false, 0.01)),
        ("ALONE pkg:pypi/b@1 High 2", known(false, 0.01)),
        ("EXPLOITED pkg:pypi/c@1 Low 2", known(true, 0.001)),
        ("CRITICAL pkg:pypi/d@1 Critical 2", known(false, 0.01)),
        ("LIKELY pkg:pypi/f@1 Medium 2", known(false, 0.9)),
        common.clone(),
    ];
    store(&namespace, "one", &affected(&all));
    store(&namespace, "two", &affected(&[common]));

    assert_eq!(ids(&namespace, &[]), "EXPLOITED LIKELY CRITICAL COMMON ALONE UNFIXED");
    assert_eq!(ids(&namespace, &["--severity", "HIGH", "--fixable"]), "CRITICAL COMMON ALONE");
    assert_eq!(ids(&namespace, &["--exploited"]), "EXPLOITED");
    let workloads = column(&tables(&namespace, &[]).0, "WORKLOADS");
    assert_eq!(workloads[3], format!("{namespace}/Deployment/one +1"));
}

#[test]
fn a_row_gives_the_fix_the_link_the_owners_and_the_part_of_the_image() {
    let namespace = watched();
    let title = json!({"title": "Leaks a cookie"});
    for (name, versions, layer) in
        [("web", "1.26.5 High 1.26.17", 0), ("api", "2.0.1 High 2.0.6", 1)]
    {
        let line = format!("CVE-2023-43804 pkg:pypi/urllib3@{versions}");
        let mut contents = affected(&[(&line, title.clone())]);
        (contents.sbom.image.base_layers, contents.sbom.packages[0].layer) = (Some(1), layer);
        store_with(&namespace, name, &contents, |status| {
            status["usage"]["workloads"][0]["labels"] = json!({"team": name});
        });
    }
    let cells = |flags: &[&str]| {
        let (table, _) = tables(&namespace, flags);
        ["VERSION", "FIXED IN", "FROM", "LABELS"].map(|heading| column(&table, heading).join("|"))
    };
    assert_eq!(cells(&[]), ["1.26.5, 2.0.1", "1.26.17, 2.0.6", "added, base", "team=api, web"]);
    assert_eq!(cells(&["-l", "team=web"]), ["1.26.5", "1.26.17", "base", "team=web"]);

    let folder = tempfile::tempdir().unwrap();
    let [csv, html] = ["csv", "html"].map(|it| format!("{it}={}/{it}", folder.path().display()));
    let json = within(&namespace, &["findings", "-ojson", "-o", &csv, "-o", &html]).success();
    let row = &json.parse::<Value>().unwrap()["findings"][0];
    assert_eq!(row["link"], "https://nvd.nist.gov/vuln/detail/CVE-2023-43804");
    assert_eq!((&row["workloadCount"], &row["affected"][0]["from"]), (&json!(2), &json!("added")));
    let files = ["csv", "html"].map(|it| std::fs::read_to_string(folder.path().join(it)).unwrap());
    for text in files.iter().chain([&json]) {
        assert!(text.contains("Leaks a cookie") && text.contains("web"), "{text}");
    }
}

#[test]
fn upgrades_go_far_enough_to_fix_all_and_take_a_source_packages_binaries_together() {
    let namespace = watched();
    let mut contents = affected(&[
        ("A pkg:pypi/django@5.0.1 Low 5.0.9", NONE),
        ("B pkg:pypi/django@5.0.1 High 5.0.10", NONE),
        ("C pkg:pypi/django@5.0.1 Low 5.0.2", NONE),
        ("D pkg:pypi/django@5.0.1 Critical", NONE),
        ("E pkg:deb/debian/libssl3@3.0.11-1 Medium 3.0.14-1", NONE),
        ("E pkg:deb/debian/openssl@3.0.11-1 Medium 3.0.14-1", NONE),
        ("F pkg:pypi/vague@1 Critical 2", json!({"possible": true})),
    ]);
    contents.sbom.packages[1].source = serde_json::from_value(json!({"name": "openssl"})).unwrap();
    store(&namespace, "app", &contents);
    let (_, upgrades) = tables(&namespace, &[]);
    assert_eq!(column(&upgrades, "UPGRADE"), ["django", "libssl3, openssl"]);
    assert_eq!(column(&upgrades, "TO"), ["5.0.10", "3.0.14-1"]);
    assert_eq!(column(&upgrades, "REMOVES"), ["3 findings", "1 finding"]);
    assert_eq!(column(&upgrades, "WORST"), ["High", "Medium"]);
}

#[test]
fn an_accepted_finding_stays_visible_at_the_end_until_its_exception_expires() {
    let namespace = watched();
    let until = |expires| {
        json!({"exception":
            {"status": "affected", "reason": "behind a proxy", "source": "x", "expires": expires}})
    };
    store(
        &namespace,
        "app",
        &affected(&[
            ("ACCEPTED pkg:pypi/a@1 Critical 2", until("2999-01-01T00:00:00Z")),
            ("EXPIRED pkg:pypi/b@1 High 2", until("2020-01-01T00:00:00Z")),
            ("OPEN pkg:pypi/c@1 Low 2", NONE),
        ]),
    );
    let (findings, upgrades) = tables(&namespace, &[]);
    assert_eq!(column(&findings, "VULNERABILITY"), ["EXPIRED", "OPEN", "ACCEPTED"]);
    assert_eq!(column(&findings, "NOTES"), ["", "", "accepted until 2999-01-01: behind a proxy"]);
    assert_eq!(column(&upgrades, "UPGRADE"), ["b", "c"]);
}

#[test]
fn exploited_is_unknown_where_the_catalogue_was_not_consulted() {
    let namespace = watched();
    store(&namespace, "app", &affected(&[("CVE-2021-44228 pkg:maven/a/b@2 Critical", NONE)]));
    assert_unknown(&within(&namespace, &["findings", "--exploited"]), "a current KEV");
    assert!(!tables(&namespace, &[]).0.contains("EXPLOITED"));
}

#[test]
fn since_and_older_than_select_by_age_and_an_unknown_age_is_no_all_clear() {
    let namespace = watched();
    let aged = |days| json!({"firstSeen": crate::support::feeds::days_ago(days)});
    store(
        &namespace,
        "web",
        &affected(&[("NEW pkg:pypi/a@1 High 2", aged(3)), ("OLD pkg:pypi/b@1 Low 2", aged(40))]),
    );
    assert_eq!(ids(&namespace, &["--since", "7d"]), "NEW");
    assert_eq!(ids(&namespace, &["--older-than", "30d"]), "OLD");
    assert_eq!(ids(&namespace, &["--since", "2020-01-01", "--older-than", "50 days"]), "");
    assert_eq!(
        column(&tables(&namespace, &[]).0, " AGE").iter().map(|it| it.trim()).collect::<Vec<_>>(),
        ["3d", "40d"]
    );

    store(&namespace, "undated", &affected(&[("ANY pkg:pypi/c@1 High 2", NONE)]));
    assert_unknown(&within(&namespace, &["findings", "--older-than=50d"]), "have no age");
}

#[test]
fn a_library_inside_a_wheel_is_fixed_by_upgrading_the_wheel() {
    let namespace = watched();
    let mut contents = affected(&[
        ("A pkg:cargo/openssl@0.10.55 High 0.10.60", NONE),
        ("B pkg:cargo/openssl@0.10.55 Low 0.10.72", NONE),
        ("C pkg:cargo/pyo3@0.18.3 Low 0.24.1", NONE),
    ]);
    let wheel = crate::support::feeds::package("pkg:pypi/cryptography@41.0.7");
    for package in &mut contents.sbom.packages {
        package.parent = Some(wheel.id.clone());
    }
    contents.sbom.packages.push(wheel);
    store(&namespace, "app", &contents);
    let (findings, upgrades) = tables(&namespace, &[]);
    assert_eq!(column(&findings, "PACKAGE")[0], "openssl inside cryptography");
    let cells = ["UPGRADE", "VERSION", "TO", "REMOVES"].map(|it| column(&upgrades, it).join("|"));
    assert_eq!(
        cells,
        ["cryptography", "41.0.7", "a build with openssl 0.10.72, pyo3 0.24.1", "3 findings"]
    );
}
