//! Bitnami's records, the Nix store, and stores that are not read.

use serde_json::json;

use crate::support::contents::{
    complete, jar, layer, parent, purls, releases, scan_layers, with_wheel,
};
use crate::support::package;

fn spdx(purls: &[&str]) -> String {
    let package = |purl| json!({"licenseDeclared": "BSD-3-Clause", "externalRefs": [{"referenceLocator": purl}]});
    json!({"packages": purls.iter().map(package).collect::<Vec<_>>()}).to_string()
}

#[test]
fn bitnamis_documents_and_its_older_list_give_each_component_once() {
    let list = json!({"memcached": {"arch": "amd64", "version": "1.6.18-2"},
        "redis": {"version": "7.0.15-1"}});
    let sbom = complete([layer()
        .file("opt/bitnami/.bitnami_components.json", list.to_string())
        .file("opt/bitnami/redis/.spdx-redis.spdx", spdx(&["pkg:bitnami/redis@7.0.15-1"]))]);
    let memcached = "pkg:bitnami/memcached@1.6.18?arch=amd64&revision=2";
    assert_eq!(purls(&sbom), [memcached, "pkg:bitnami/redis@7.0.15?revision=1"]);
    assert_eq!(package(&sbom, "redis").licenses, ["BSD-3-Clause"]);
}

#[test]
fn a_bitnami_component_contains_its_jars_and_stands_for_its_runtime() {
    let kafka = spdx(&["pkg:maven/org.acme/lib@1.0", "pkg:bitnami/kafka@3.6.1-0"]);
    let sbom = complete([layer()
        .file("opt/bitnami/kafka/.spdx-kafka.spdx", kafka)
        .file("opt/bitnami/kafka/libs/lib-1.0.jar", jar(&["lib"], &[]))
        .file("opt/bitnami/java/.spdx-java.json", spdx(&["pkg:bitnami/java@17.0.9-11-1"]))
        .file("opt/bitnami/java/release", "JAVA_VERSION=\"17.0.9\"\n")]);
    assert_eq!(releases(&sbom), ["java 17.0.9-11", "kafka 3.6.1", "org.acme:lib 1.0"]);
    let lib = package(&sbom, "org.acme:lib");
    assert_eq!((parent(&sbom, lib), lib.owned_by_os), (Some("kafka"), false));
}

#[test]
fn the_nix_store_gives_what_has_a_version_and_code() {
    let store = |name: &str| format!("nix/store/{}-{name}", "a1b2".repeat(8));
    let folders = ["zlib-1.2.13", "glibc-2.38-44-bin", "util-linux-2.39", "curl-8.4.0-man", "etc"];
    let image =
        folders.iter().fold(layer(), |image, name| image.file(&format!("{}/a", store(name)), ""));
    let site = format!("{}/lib/python3.11/site-packages", store("python3.11-some-thing-1.16.0"));
    let image = with_wheel(image, &site, "thing", "1.16.0").file(&store("hello-2.12.drv"), "");
    let sbom = complete([image]);
    let expected = [
        "pkg:nix/glibc@2.38-44?output=bin",
        "pkg:nix/python3.11-some-thing@1.16.0",
        "pkg:nix/util-linux@2.39",
        "pkg:nix/zlib@1.2.13",
        "pkg:pypi/thing@1.16.0",
    ];
    assert_eq!(purls(&sbom), expected);
    assert_eq!(parent(&sbom, package(&sbom, "thing")), Some("python3.11-some-thing"));
}

#[test]
fn a_store_that_is_not_read_is_one_problem_unless_it_is_empty() {
    for (store, manager) in [("var/db/xbps", "XBPS"), ("var/db/pkg", "Portage")] {
        let files = ["a-1/desc", "b-2/desc"].map(|file| format!("{store}/{file}"));
        let sbom = scan_layers([layer().file(&files[0], "a").file(&files[1], "b")]);
        let [problem] = &sbom.problems[..] else { panic!("{:?}", sbom.problems) };
        assert_eq!(problem.path, format!("/{store}"));
        assert!(problem.cause.contains(manager), "{problem:?}");
        complete([layer().folder(&format!("{store}/empty"))]);
    }
}
