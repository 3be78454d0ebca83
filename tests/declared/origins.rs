//! Whether a package is the distribution's, and so covers its contents, or a vendor's.

use layerprint_scanner::inventory::Sbom;

use crate::support::contents::{Rpm, STATUS, complete, jar, layer, parent, rpm_database, sorted};
use crate::support::{LayerBuilder, package};

const JAR: &str = "usr/share/searchd/lib/logger-1.0.jar";

fn system(id: &str) -> LayerBuilder {
    layer().file("etc/os-release", format!("ID={id}\n")).file(JAR, jar(&["logger"], &[]))
}

fn third_parties(sbom: &Sbom) -> Vec<String> {
    let packages = sbom.packages.iter().filter(|package| package.third_party);
    sorted(packages.map(|package| package.name.clone()))
}

/// Returns whether `searchd` is third-party, and asserts that the OS owns its jar only if it is
/// not.
#[track_caller]
fn is_a_vendors(sbom: &Sbom) -> bool {
    let (searchd, logger) = (package(sbom, "searchd"), package(sbom, "org.acme:logger"));
    assert_eq!(parent(sbom, logger), Some("searchd"));
    assert_eq!(logger.owned_by_os, !searchd.third_party);
    searchd.third_party
}

#[test]
fn a_deb_is_the_distributions_unless_something_in_it_says_otherwise() {
    let (documents, person) = ("/usr/share/doc/searchd", "A Person <person@example.org>");
    for (maintainer, version, other_field, other_file, expected) in [
        ("Debian Java Maintainers <java@lists.alioth.debian.org>", "1-1", "", "", false),
        ("Ubuntu Developers <devel@lists.ubuntu.com>", "1-1ubuntu0.1~esm1", "", "", false),
        ("Search Team <search@lists.example.org>", "1-1+deb12u1", "", documents, false),
        (person, "6.4", "", documents, false),
        (person, "6.4", "", "", true),
        (person, "6.4", "", "/usr/share/doc/searchd\n/opt/searchd", true),
        (person, "6.4", "Vendor: none\n", documents, true),
        ("Example Search Inc. <info@example.com>", "7.14.2", "", documents, true),
        ("Example <hello@example.com>", "7.14.2", "", documents, true),
        ("Search Packaging <packaging@example.com>", "1.25.3-1", "", documents, true),
        ("Debian Search Maintainers <team@tracker.debian.org>", "16.1-1.pgdg120+1", "", "", true),
        ("A Person <person@debian.org>", "3.11.7-1+jammy1", "", documents, true),
    ] {
        let status = format!(
            "Package: searchd\nVersion: {version}\nMaintainer: {maintainer}\n{other_field}"
        );
        let sbom = complete([system("debian")
            .file(STATUS, status)
            .file("var/lib/dpkg/info/searchd.list", format!("/{JAR}\n{other_file}"))]);
        assert_eq!(is_a_vendors(&sbom), expected, "{maintainer} {version} {other_file}");
    }
}

#[test]
fn an_rpm_is_the_distributions_if_it_has_the_distributions_vendor() {
    for (id, own, vendor, expected) in [
        ("almalinux", "AlmaLinux", "AlmaLinux", false),
        ("almalinux", "AlmaLinux", "Example Search Inc.", true),
        ("almalinux", "AlmaLinux", "", true),
        ("rhel", "Red Hat, Inc.", "Fedora Project", true),
        ("ol", "Oracle America", "Oracle and/or its affiliates", true),
        ("opensuse-leap", "openSUSE", "SUSE LLC <https://www.suse.com/>", false),
        ("unheard-of", "Unheard", "Unheard", false),
        ("unheard-of", "Unheard", "Example Search Inc.", true),
        ("unheard-of", "", "", false),
    ] {
        let database = rpm_database(&[
            Rpm { name: "glibc", vendor: own, ..Rpm::default() },
            Rpm { name: "gpg-pubkey", ..Rpm::default() },
            Rpm { name: "searchd", vendor, file: JAR, ..Rpm::default() },
        ]);
        let sbom = complete([system(id).file("var/lib/rpm/rpmdb.sqlite", database)]);
        assert_eq!(is_a_vendors(&sbom), expected, "{vendor} in {id}");
        assert_eq!(third_parties(&sbom).len(), usize::from(expected));
    }
}

#[test]
fn an_apk_is_a_vendors_if_it_lacks_the_commit_that_the_others_have() {
    let (folder, name) = JAR.rsplit_once('/').unwrap();
    for (fields, expected) in [
        ("m:A Person <person@example.org>\nc:0123abc", false),
        ("m:A Person <person@alpinelinux.org>", false),
        ("m:A Person <person@example.org>\nc:", true),
        ("m:Example Search Inc. <info@example.com>\nc:0123abc", true),
    ] {
        let database = format!(
            "P:musl\nV:1-r0\nc:0123abc\n\nP:zlib\nV:1-r0\nc:0123abc\n\nP:.run-deps\nV:20240101\n\n\
             P:searchd\nV:1-r0\n{fields}\nF:{folder}\nR:{name}\n"
        );
        let sbom = complete([system("alpine").file("lib/apk/db/installed", database)]);
        assert_eq!(is_a_vendors(&sbom), expected, "{fields}");
        assert_eq!(third_parties(&sbom).len(), usize::from(expected));
    }
}

#[test]
fn a_runtime_in_a_vendors_package_is_listed_in_its_own_right() {
    let sbom = complete([layer()
        .file("opt/jdk/release", "JAVA_VERSION=\"21.0.2\"\n")
        .file(STATUS, "Package: jre\nVersion: 21\nMaintainer: Example Inc. <info@example.com>\n")
        .file("var/lib/dpkg/info/jre.list", "/opt/jdk/release\n")]);
    assert_eq!(parent(&sbom, package(&sbom, "openjdk")), Some("jre"));
}

#[test]
fn an_rpm_of_a_module_names_its_stream() {
    let module = "nodejs:22:9080020260701000000:rhel9";
    let database = rpm_database(&[Rpm { name: "nodejs", module, ..Rpm::default() }]);
    let sbom = complete([layer().file("var/lib/rpm/rpmdb.sqlite", database)]);
    assert!(sbom.packages[0].purl.ends_with(&format!("rpmmod={module}")), "{:?}", sbom.packages);
}

#[test]
fn red_hats_repositories_come_from_every_record_that_its_builds_leave() {
    let [base, eus] =
        ["rhel-8-for-x86_64-baseos-rpms", "rhel-8-for-x86_64-baseos-eus-rpms__8_DOT_4"];
    let [system, product] =
        ["cpe:/o:redhat:enterprise_linux:8::baseos", "cpe:/a:redhat:openshift:4.8"];
    let sets = |set| serde_json::json!({"content_sets": [set]}).to_string();
    let sbom = complete([
        layer()
            .file("etc/os-release", format!("ID=rhel\nCPE_NAME=\"{system}\"\n"))
            .file("root/buildinfo/content_manifests/base-8.4-1.json", sets(eus)),
        layer()
            .file("usr/share/buildinfo/content-sets.json", sets(base))
            .file("root/buildinfo/labels.json", serde_json::json!({"cpe": product}).to_string()),
    ]);
    assert_eq!(sbom.os.unwrap().repositories, [product, system, eus, base]);
}
