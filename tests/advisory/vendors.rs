//! A package's vendor decides which advisories apply to it.

use layerprint_scanner::advisory::{Assessment, State};
use layerprint_scanner::inventory::Package;

use super::clearance::{assert_clear, assert_gap, old_flaw};
use crate::support::feeds::{Folder, advisory, ids, inside, on_cve, os, package};

fn vendors(purl: &str) -> Package {
    Package { third_party: true, ..package(purl) }
}

fn on_debian(packages: &[Package]) -> Assessment {
    let feed = Folder::of("Debian", &[advisory("DSA-1", "Debian:12", "nginx", "introduced=0")])
        .and("Bitnami", &[advisory("BIT-1", "Bitnami", "nginx", "introduced=0 fixed=1.26.2")])
        .and("Maven", &[advisory("GHSA-1", "Maven", "org.example:log", "introduced=0")]);
    feed.assess(Some(&os("debian", "12")), &[&[package("pkg:deb/debian/tar@1")], packages].concat())
}

#[test]
fn a_vendors_package_is_matched_by_its_contents_and_not_by_the_distributions_advisories() {
    let nginx = vendors("pkg:deb/debian/nginx@1.26.1-1");
    let others = ["nginx-module-xslt@1.26.1-1", "vendor-keyring@1?arch=all"];
    let [module, keyring] = others.map(|it| vendors(&format!("pkg:deb/debian/{it}")));
    let assessment =
        on_debian(&[inside(&nginx, "pkg:generic/nginx@1.26.1"), nginx, module, keyring]);
    assert_eq!(ids(&assessment), ["BIT-1"]);
    assert_clear(&assessment);

    let search = vendors("pkg:deb/debian/searchd@7.14");
    let assessment = on_debian(&[inside(&search, "pkg:maven/org.example/log@2.19"), search]);
    assert_eq!(ids(&assessment), ["GHSA-1"]);
    assert_clear(&assessment);
}

#[test]
fn a_vendors_package_in_which_nothing_was_checked_is_a_gap() {
    let assessment = on_debian(&[vendors("pkg:deb/debian/nginx@1.26.1-1?arch=amd64")]);
    assert!(assessment.findings.is_empty());
    assert_gap(&assessment, State::Partial, "no advisories were checked for nginx");

    let server = vendors("pkg:deb/debian/docstore-server@8.0");
    let assessment = on_debian(&[inside(&server, "pkg:generic/zlib"), server]);
    assert_gap(&assessment, State::Partial, "docstore-server");
}

#[test]
fn what_a_rebuilder_has_fixed_is_fixed_and_the_distributions_other_flaws_remain() {
    for (id, release, base, own, purl, fix) in [
        (
            "debian",
            "12",
            "Debian:12",
            "Root:Debian:12",
            "deb/debian/rootio-zlib",
            "1.2-1.root.io.2",
        ),
        (
            "almalinux",
            "9.6",
            "AlmaLinux:9",
            "TuxCare:AlmaLinux:9.6",
            "rpm/almalinux/zlib",
            "1.2-1.el9.tuxcare.els2",
        ),
    ] {
        let database = |ecosystem: &'static str| ecosystem.split(':').next().unwrap();
        let open = |cve| on_cve(cve, advisory("A", base, "zlib", "introduced=0 fixed=1.2-9"));
        let name = purl.rsplit('/').next().unwrap();
        let patch = advisory("B", own, name, &format!("introduced=0 fixed={fix}"));
        let second = crate::support::feeds::with(open("CVE-2099-2"), "id", "A2".into());
        let feed = Folder::of(database(base), &[open("CVE-2099-1"), second])
            .and(database(own), &[on_cve("CVE-2099-1", patch), old_flaw(own, "other")]);
        let assess = |version: &str| {
            feed.assess(Some(&os(id, release)), &[vendors(&format!("pkg:{purl}@{version}"))])
        };
        assert_eq!(ids(&assess(fix)), ["CVE-2099-2"], "{own}");
        let earlier = assess(&format!("{}1", fix.trim_end_matches('2')));
        assert_eq!(ids(&earlier), ["CVE-2099-1", "CVE-2099-2"]);
        assert_eq!(earlier.findings[0].fixed_version.as_deref(), Some(fix));
    }
}
