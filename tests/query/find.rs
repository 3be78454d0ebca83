//! `layerprint find` against a real API server.

use std::process::Command;

use layerprint_kubernetes::query;
use layerprint_scanner::inventory::{Evidence, Package, VersionRange};
use serde_json::{Value, json};

use super::reports::{
    allow, assert_unknown, column, holding, only, store, store_with, store_without_brief, watched,
    with_kubeconfig, within,
};
use crate::support::cluster::Cluster;
use crate::support::feeds::{Folder, advisory, built_from, package, with};
use crate::support::{layerprint, run};

fn close_to(purl: &str, version: &str) -> Package {
    let closest_versions = vec![version.into()];
    Package { evidence: Evidence::Fingerprint, closest_versions, ..package(purl) }
}

#[test]
fn a_question_is_read_with_each_ecosystems_names_and_order() {
    let namespace = watched();
    let mut packages = vec![built_from("pkg:deb/debian/libssl3@3.0.11-1~deb12u2", "openssl", None)];
    let purls = "pypi/urllib3@1.26.5 pypi/urllib3@1.9 pypi/urllib3@2.0.7 pypi/zope.interface@6.1 \
        pypi/torch@2.1.0%2Bcpu npm/%40babel/core@7.9.0 npm/iso-8601@1.0.0 golang/stdlib@1.21.5 \
        golang/golang.org/x/net@v0.17.0 maven/org.apache.logging.log4j/log4j-core@2.14.1 \
        deb/debian/openssh-client@1:9.2p1-2";
    packages.extend(purls.split(' ').map(|purl| package(&format!("pkg:{purl}"))));
    store(&namespace, "app", &holding(&packages));

    for (question, versions) in [
        ("urllib3", "1.26.5 1.9 2.0.7"),
        ("urllib3<2", "1.26.5 1.9"),
        (" URLlib3 >= 1.10, < 2 ", "1.26.5"),
        ("urllib3==1.26.*", "1.26.5"),
        ("urllib3==1.2.*", ""),
        ("urllib3!=1.9.0", "1.26.5 2.0.7"),
        ("urllib", ""),
        ("Zope_Interface", "6.1"),
        ("torch==2.1.0", "2.1.0+cpu"),
        ("@babel/core@7.9.0", "7.9.0"),
        ("@babel/*<7.10", "7.9.0"),
        ("iso-8601", "1.0.0"),
        ("pkg:npm/%40babel/core@7.9.0", "7.9.0"),
        ("pkg:pypi/urllib3>2", "2.0.7"),
        ("pkg:npm/urllib3", ""),
        ("golang.org/x/net<0.23", "v0.17.0"),
        ("stdlib<go1.22", "1.21.5"),
        ("log4j-*>=2,<2.17.1", "2.14.1"),
        ("org.apache.logging.log4j:log4j-core", "2.14.1"),
        ("openssl==3.0.11", "3.0.11-1~deb12u2"),
        ("openssl<3.0.11-1", "3.0.11-1~deb12u2"),
        ("pkg:deb/debian/libssl3@3.0.11-1~deb12u2?arch=amd64", "3.0.11-1~deb12u2"),
        ("openssh-client<9.8", "1:9.2p1-2"),
        ("openssh-client<0:9.8", ""),
    ] {
        let table = within(&namespace, &["find", question]).success();
        assert_eq!(column(&table, "VERSION").join(" "), versions, "{question}");
    }
}

#[test]
fn a_range_of_versions_matches_as_far_as_it_decides_the_question() {
    let namespace = watched();
    let version_range = VersionRange::new(Some("1.2.0".into()), Some("1.4.0".into()));
    store(&namespace, "app", &holding(&[Package { version_range, ..package("pkg:npm/demo") }]));
    for (condition, expected) in [
        ("<1.4.0", Some(false)),
        (">=1.2,<2", Some(false)),
        ("<1.3", Some(true)),
        ("==1.2.*", Some(true)),
        ("<1.2.0", None),
        ("==1.4.0", None),
        (">1.3,>=1.4.0", None),
    ] {
        let table = within(&namespace, &["find", &format!("demo{condition}")]).success();
        let is_possible = table.contains(">=1.2.0,<1.4.0").then(|| table.contains("possible"));
        assert_eq!(is_possible, expected, "{condition}");
    }
}

#[test]
fn a_malformed_question_is_refused_with_its_cause() {
    for (question, cause) in [
        ("", "package's name"),
        ("<2", "package's name"),
        ("flask,django", "one package's name"),
        ("urllib3<", "no condition"),
        ("urllib3<<2", "no condition"),
        ("urllib3<two", "no condition"),
        ("urllib3>1 <2", "no condition"),
        ("lodash^4", "no condition"),
        ("pkg:swift/example.com/a/b", "not supported"),
    ] {
        let result = run(layerprint().env("KUBECONFIG", "/none").args(["find", question]));
        assert_eq!(result.code, Some(2), "{question}: {}", result.stderr);
        assert!(result.stderr.contains(cause), "{question}: {}", result.stderr);
    }
}

#[test]
fn an_advisory_is_found_by_any_of_its_ids_in_hidden_and_forged_packages_too() {
    let namespace = watched();
    let record = advisory("GHSA-aaaa-bbbb-cccc", "PyPI", "demo", "introduced=0 fixed=2.0");
    let feed = Folder::of("PyPI", &[with(record, "aliases", json!(["CVE-2020-0001"]))]);
    let (old, claimed_version) = (package("pkg:pypi/demo@1.0"), Some("2.0".into()));
    for (name, package) in [
        ("fixed", package("pkg:pypi/demo@2.0")),
        ("forged", Package { evidence: Evidence::Conflict, claimed_version, ..old }),
        ("vague", close_to("pkg:pypi/demo", "1.1")),
    ] {
        let mut contents = holding(&[package]);
        contents.assessment = feed.assess(None, &contents.sbom.packages);
        store(&namespace, name, &contents);
    }
    for id in ["CVE-2020-0001", "ghsa-aaaa-bbbb-cccc"] {
        let table = within(&namespace, &["find", id]).success();
        assert_eq!(column(&table, "WORKLOAD"), ["Deployment/forged", "Deployment/vague"]);
        assert_eq!(column(&table, "VERSION"), ["1.0", "unknown"]);
        assert_eq!(column(&table, "EVIDENCE"), ["Conflict", "Fingerprint"]);
        let notes = column(&table, "NOTES");
        assert_eq!(notes[0], "Unrated, fixed in 2.0; metadata claims 2.0");
        assert_eq!(notes[1], "possible; Unrated, fixed in 2.0; closest to 1.1");
    }
    let none = within(&namespace, &["find", "CVE-2020-0002"]);
    assert_unknown(&none, &format!("{namespace}/vague: "));
}

#[test]
fn an_update_that_fixes_several_findings_is_shown_with_the_most_urgent() {
    let (namespace, update) = (watched(), json!({"aliases": ["DSA-1000-1"]}));
    let contents = super::reports::affected(&[
        ("CVE-2020-0001 pkg:deb/debian/demo@1 Critical 2", update.clone()),
        ("CVE-2020-0002 pkg:deb/debian/demo@1 Low 2", update),
    ]);
    store(&namespace, "app", &contents);
    let table = within(&namespace, &["find", "DSA-1000-1"]).success();
    assert_eq!(column(&table, "NOTES"), ["Critical, fixed in 2"]);
}

#[test]
fn a_package_whose_version_is_uncertain_is_a_possible_match_for_any_condition() {
    let (namespace, new) = (watched(), package("pkg:pypi/urllib3@2.5.0"));
    for (name, package) in [
        ("certain", new.clone()),
        ("guessed", Package { guessed: true, ..new.clone() }),
        ("modified", Package { evidence: Evidence::Modified, ..new }),
        ("near", close_to("pkg:pypi/urllib3", "2.1.0")),
        ("unknown", package("pkg:pypi/urllib3")),
    ] {
        store(&namespace, name, &holding(&[package]));
    }
    let table = within(&namespace, &["find", "urllib3<2"]).success();
    assert_eq!(column(&table, "REPORT"), ["guessed", "modified", "near", "unknown"]);
    assert!(column(&table, "NOTES").iter().all(|note| note.starts_with("possible")), "{table}");
    assert!(!within(&namespace, &["find", "urllib3"]).success().contains("possible"));
}

#[test]
fn a_linked_library_is_shown_with_the_packages_that_carry_it() {
    let namespace = watched();
    let inside = |parent: &str, purl| Package { parent: Some(parent.into()), ..package(purl) };
    let (wheel, library) = ("pkg:pypi/pycurl@7.45.1", "pkg:generic/curl@7.80.0");
    let mut contents = super::reports::affected(&[(
        "CVE-2022-0778 pkg:generic/openssl@1.1.1l High 1.1.1n",
        Value::Null,
    )]);
    contents.sbom.packages = vec![
        inside(library, "pkg:generic/openssl@1.1.1l"),
        inside(wheel, library),
        package(wheel),
        package("pkg:generic/openssl@3.0.7"),
    ];
    store(&namespace, "app", &contents);
    for question in ["openssl<3.0.7", "openssl<1.1.1n", "CVE-2022-0778"] {
        let notes = column(&within(&namespace, &["find", question]).success(), "NOTES");
        assert_eq!(notes.len(), 1, "{question}");
        assert!(notes[0].ends_with("inside curl 7.80.0, inside pycurl 7.45.1"), "{notes:?}");
    }
}

#[test]
fn an_image_that_no_longer_runs_is_mentioned_and_listed_on_request() {
    let namespace = watched();
    store_with(&namespace, "app", &only("pkg:pypi/demo@1.0"), |status| {
        status["usage"]["running"] = json!(false);
        status["usage"]["lastSeen"] = json!("2025-03-01T10:00:00Z");
        status["usage"]["workloadCount"] = json!(3);
    });
    assert_eq!(within(&namespace, &["find", "demo"]).code, Some(4));
    store_with(&namespace, "other", &only("pkg:pypi/other@1.0"), |_| {});
    let json: Value = within(&namespace, &["find", "demo", "-ojson"]).success().parse().unwrap();
    assert_eq!((&json["stopped"], &json["matches"]), (&json!(1), &json!([])));
    let result = within(&namespace, &["find", "demo"]);
    assert!(result.stderr.contains("--include-stopped adds 1 report"), "{}", result.stderr);
    assert_eq!(result.success(), "");
    let table = within(&namespace, &["find", "demo", "--include-stopped"]).success();
    assert_eq!(column(&table, "WORKLOAD"), ["Deployment/app", "and 2 more"]);
    assert_eq!(column(&table, "NOTES")[0], "last ran 2025-03-01T10:00:00Z");
}

#[test]
fn a_caller_sees_the_namespaces_they_may_read_and_no_others() {
    let cluster = Cluster::shared();
    let mut namespaces = [(); 3].map(|()| cluster.namespace());
    namespaces.sort();
    for namespace in &namespaces {
        store(namespace, "app", &only("pkg:pypi/tenanted@1.0"));
    }
    let [first, second, third] = namespaces.each_ref().map(String::as_str);
    let administrator = cluster.kubeconfig(first);
    let find =
        |flags: &[&str]| with_kubeconfig(&administrator, &[&["find", "tenanted"], flags].concat());
    let seen = |flags: &[&str]| column(&find(flags).success(), "NAMESPACE");
    assert_eq!(seen(&[]), namespaces);
    find(&["--as", "tenant"]).fails_with("in none of the namespaces");

    allow("tenant", Some(first), &["containersboms"]);
    allow("tenant", Some(second), &["containersboms"]);
    assert_eq!(seen(&["--as", "tenant"]), [first]);
    assert!(find(&["--as", "tenant"]).stderr.contains(&format!("Searched: {first}.")));
    assert_eq!(seen(&["--as", "tenant", "-n", first, "-n", second]), [first, second]);
    find(&["--as", "tenant", "-n", third]).fails_with("cannot list");

    let mut config: Value =
        serde_json::from_slice(&std::fs::read(&administrator).unwrap()).unwrap();
    let context = json!({"cluster": "test", "user": "test", "namespace": second});
    config["contexts"].as_array_mut().unwrap().push(json!({"name": "other", "context": context}));
    std::fs::write(&administrator, config.to_string()).unwrap();
    assert_eq!(seen(&["--as", "tenant"]), [first, second]);

    allow("browser", Some(third), &["containersboms"]);
    allow("browser", None, &["namespaces"]);
    assert_eq!(seen(&["--as", "browser"]), [third]);
}

#[test]
fn kubectl_runs_it_as_a_plugin_and_json_has_every_field() {
    let (cluster, folder) = (Cluster::shared(), tempfile::tempdir().unwrap());
    let namespace = cluster.namespace();
    let vendored =
        Package { parent: Some("pkg:pypi/pip@24.0".into()), ..package("pkg:pypi/demo@1") };
    store(&namespace, "app", &holding(&[package("pkg:pypi/pip@24.0"), vendored]));
    let plugin = folder.path().join("kubectl-layerprint");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_layerprint"), plugin).unwrap();
    let path = format!("{}:{}", folder.path().display(), std::env::var("PATH").unwrap());

    let mut kubectl = Command::new("kubectl");
    kubectl.env("PATH", path).args(["layerprint", "-n", &namespace, "find", "demo", "-ojson"]);
    let json = run(kubectl.arg("--kubeconfig").arg(cluster.kubeconfig("default"))).success();
    let found = &serde_json::from_str::<Value>(&json).unwrap()["matches"][0];
    assert_eq!((&found["namespace"], &found["inside"]), (&json!(namespace), &json!("pip")));
    assert_eq!(found["package"]["purl"], "pkg:pypi/demo@1");
    assert_eq!(found["workloads"], json!([{"kind": "Deployment", "name": "app"}]));
}

#[test]
fn reports_without_a_brief_are_read_from_a_compressed_listing() {
    let (cluster, namespace) = (Cluster::shared(), watched());
    // The API server compresses from 128 KiB.
    let packages: Vec<_> = (0..300).map(|it| package(&format!("pkg:npm/p{it}@1.0.0"))).collect();
    for name in ["a", "b", "c", "d", "e"] {
        store_without_brief(&namespace, name, &holding(&packages), |_| {});
    }
    let file = kube::config::Kubeconfig::read_from(cluster.kubeconfig(&namespace)).unwrap();
    let answer = tokio::runtime::Runtime::new().unwrap().block_on(async {
        let client = kube::Client::try_from(file).unwrap();
        let (context, known_namespaces) = Default::default();
        let cluster = query::Cluster { client, context, known_namespaces, compress: true };
        let selection = query::Selection { namespaces: vec![namespace], ..Default::default() };
        let question: query::Question = "p299".parse().unwrap();
        question.ask(&cluster, selection, query::Detail::Abridged).await.unwrap()
    });
    let found: Vec<_> = answer.matches.iter().map(|found| &found.package).collect();
    assert_eq!(found, [&packages[299]; 5]);
}

#[test]
fn a_licence_finds_the_packages_that_offer_no_other() {
    let namespace = watched();
    let licensed = [
        ("pkg:pypi/bound@1", &["GNU AFFERO GPL 3.0"][..]),
        ("pkg:pypi/choice@1", &["MIT OR AGPL-3.0-only"]),
        ("pkg:deb/debian/mixed@1", &["MIT", "AGPL-3.0-or-later"]),
        ("pkg:composer/a/listed@1", &["MIT", "AGPL-3.0-or-later"]),
    ];
    let packages = licensed.map(|(purl, licenses)| {
        let mut package = crate::support::feeds::package(purl);
        package.licenses = licenses.iter().map(ToString::to_string).collect();
        package
    });
    store(&namespace, "web", &holding(&packages));
    let table = within(&namespace, &["find", "license:AGPL*"]).success();
    assert_eq!(column(&table, "PACKAGE"), ["bound", "mixed"]);
    assert_eq!(column(&table, "NOTES")[0], "GNU AFFERO GPL 3.0");
}
