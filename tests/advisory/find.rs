//! `layerprint find` against a real API server.

use std::process::Command;

use layerprint::api::Contents;
use layerprint::inventory::{Evidence, Package, Problem};
use layerprint::query;
use serde_json::{Value, json};

use crate::cluster::Cluster;
use crate::fixture::{Folder, advisory, built_from, package, with};
use crate::reports::{allow, column, holding, store, store_with, with_kubeconfig, within};
use crate::support::{layerprint, run};

fn only(purl: &str) -> Contents {
    holding(&[package(purl)])
}

fn close_to(purl: &str, version: &str) -> Package {
    let closest_versions = vec![version.into()];
    Package { evidence: Evidence::Fingerprint, closest_versions, ..package(purl) }
}

#[test]
fn a_question_is_read_with_each_ecosystems_names_and_order() {
    let namespace = Cluster::shared().namespace();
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
        ("pkg:hex/plug", "not supported"),
    ] {
        let result = run(layerprint().env("KUBECONFIG", "/none").args(["find", question]));
        assert_eq!(result.code, Some(2), "{question}: {}", result.stderr);
        assert!(result.stderr.contains(cause), "{question}: {}", result.stderr);
    }
}

#[test]
fn an_advisory_is_found_by_any_of_its_ids_in_hidden_and_forged_packages_too() {
    let namespace = Cluster::shared().namespace();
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
    let doubt = "vague: matched by an uncertain version, so findings may be missing: demo";
    assert_eq!(none.stderr, format!("warning: {namespace}/{doubt}\nNo match in 3 reports.\n"));
}

#[test]
fn no_match_is_no_success_where_an_image_could_not_be_checked() {
    let mut unreadable = only("pkg:pypi/other@1.0");
    let problem = Problem { path: "/var/lib/dpkg/status".into(), cause: "bad\x1b[2J".into() };
    unreadable.sbom.problems.push(problem);
    let cases: [(_, _, fn(&mut Value), _); 4] = [
        (only("pkg:pypi/demo@1.0"), "CVE-2020-0001", |_| {}, "no feed is set"),
        (unreadable, "demo", |_| {}, r"/var/lib/dpkg/status: bad\u{1b}[2J"),
        (holding(&[close_to("pkg:pypi/demo", "2.1")]), "demo<2", |_| {}, "closest to 2.1"),
        (holding(&[]), "demo", |status| status["summary"] = Value::Null, "not been scanned"),
    ];
    for (contents, question, edit, cause) in cases {
        let namespace = Cluster::shared().namespace();
        store_with(&namespace, "app", &contents, edit);
        let result = within(&namespace, &["find", question]);
        assert_eq!((result.code, &*result.stdout), (Some(4), ""), "{}", result.stderr);
        assert!(result.stderr.contains(cause), "no {cause:?} in: {}", result.stderr);
    }
}

#[test]
fn an_image_that_no_longer_runs_is_mentioned_and_listed_on_request() {
    let namespace = Cluster::shared().namespace();
    store_with(&namespace, "app", &only("pkg:pypi/demo@1.0"), |status| {
        status["usage"]["running"] = json!(false);
        status["usage"]["lastSeen"] = json!("2025-03-01T10:00:00Z");
        status["usage"]["workloadCount"] = json!(3);
    });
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
    kubectl.env("PATH", path).args(["layerprint", "find", "demo", "-ojson", "-n", &namespace]);
    let json = run(kubectl.arg("--kubeconfig").arg(cluster.kubeconfig("default"))).success();
    let found = &serde_json::from_str::<Value>(&json).unwrap()["matches"][0];
    assert_eq!((&found["namespace"], &found["inside"]), (&json!(namespace), &json!("pip")));
    assert_eq!(found["package"]["purl"], "pkg:pypi/demo@1");
    assert_eq!(found["workloads"], json!([{"kind": "Deployment", "name": "app"}]));
}

#[test]
fn a_compressed_listing_gives_the_same_answer() {
    let (cluster, namespace) = (Cluster::shared(), Cluster::shared().namespace());
    // The API server compresses from 128 KiB.
    let packages: Vec<_> = (0..1500).map(|it| package(&format!("pkg:npm/p{it}@1.0.0"))).collect();
    store(&namespace, "app", &holding(&packages));
    let file = kube::config::Kubeconfig::read_from(cluster.kubeconfig(&namespace)).unwrap();
    let answer = tokio::runtime::Runtime::new().unwrap().block_on(async {
        let client = kube::Client::try_from(file).unwrap();
        let cluster = query::Cluster { client, known_namespaces: [].into(), compress: true };
        let (question, namespaces) = ("p1499".parse().unwrap(), vec![namespace]);
        query::Search { question, namespaces, include_stopped: false }.run(&cluster).await
    });
    assert_eq!(answer.unwrap().matches[0].package, packages[1499]);
}
