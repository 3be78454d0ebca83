//! Syft and Trivy read our documents, and list the same packages.

use std::collections::BTreeSet;
use std::process::Command;

use layerprint_scanner::export::Format;
use layerprint_scanner::inventory::{Ecosystem, Release, Sbom};
use serde_json::Value;
use tempfile::TempDir;

use crate::support::documents::{application, awkward, items, render};
use crate::support::{LayerBuilder, TestImage, run, scan};

const SYFT: &str = "syft convert -o syft-json";
const TRIVY: &str = "trivy sbom --format json --list-all-pkgs --scanners license --offline-scan \
    --skip-db-update --skip-java-db-update --skip-version-check --disable-telemetry";

fn read_with(tool: &str, sbom: &Sbom, format: Format) -> Value {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("sbom.json"), render(sbom, None, format)).unwrap();
    let words: Vec<_> = tool.split_whitespace().collect();
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).arg("sbom.json").current_dir(&folder).env("HOME", folder.path());
    run(command.env("SYFT_CHECK_FOR_APP_UPDATE", "false")).success().parse().unwrap()
}

/// Parses the purls, so that differences in escaping do not matter.
fn releases<'a>(purls: impl Iterator<Item = Option<&'a str>>) -> BTreeSet<Release> {
    purls.flatten().filter(|purl| !purl.is_empty()).map(|purl| purl.parse().unwrap()).collect()
}

fn assert_both_list(sbom: &Sbom) {
    let ours = releases(sbom.packages.iter().map(|package| Some(package.purl.as_str())));
    // Trivy has no notion of a package outside an ecosystem.
    let mut known_to_trivy = ours.clone();
    known_to_trivy.retain(|release| release.ecosystem != Ecosystem::Generic);
    for format in [Format::CyclonedxJson, Format::SpdxJson] {
        let syft = read_with(SYFT, sbom, format);
        assert_eq!(releases(items(&syft["artifacts"]).iter().map(|it| it["purl"].as_str())), ours);
        // From SPDX, Syft also lists the distribution, without a purl.
        let listed = items(&syft["artifacts"]).iter().filter(|it| it["purl"] != "");
        assert_eq!(listed.count(), sbom.packages.len(), "{format:?}");

        let trivy = read_with(TRIVY, sbom, format);
        let listed = items(&trivy["Results"]).iter().flat_map(|result| items(&result["Packages"]));
        let listed = releases(listed.map(|it| it["Identifier"]["PURL"].as_str()));
        assert_eq!(listed, known_to_trivy, "{format:?}");
    }
}

#[test]
fn peers_list_the_packages_of_a_real_application() {
    let sbom = scan(&application().reference(), &[]);
    assert!(sbom.packages.len() > 50);
    assert_both_list(&sbom);
}

#[test]
fn peers_list_every_ecosystem_and_kind_of_evidence() {
    assert_both_list(&awkward());
}

#[test]
fn peers_list_the_packages_of_a_distribution_however_they_spell_it() {
    let musl = "P:musl\nV:1.2.5-r0\nA:x86_64\n";
    let manifest = "zlib\t1.2.11-40\t0\t0\tVendor\t(none)\t1\tx86_64\t0\tzlib-1.2.11-40.src.rpm\n";
    let rpm = ["almalinux", "amzn", "mariner", "ol", "opensuse-leap", "rhel", "sles"];
    let rpm = rpm.map(|id| (id, "var/lib/rpmmanifest/container-manifest-2", manifest));
    for (id, path, database) in rpm.into_iter().chain([("alpine", "lib/apk/db/installed", musl)]) {
        let os = LayerBuilder::default().file("etc/os-release", format!("ID={id}\nVERSION_ID=9\n"));
        let sbom = scan(&TestImage::new([os.file(path, database)]).reference(), &[]);
        assert_eq!(sbom.packages.len(), 1, "{sbom:?}");
        assert_both_list(&sbom);
    }
}

/// Distributions' advisories name source packages, so Trivy needs both fields to match them.
#[test]
fn trivy_reads_the_distribution_and_the_source_package() {
    for format in [Format::CyclonedxJson, Format::SpdxJson] {
        let trivy = read_with(TRIVY, &awkward(), format);
        let mut listed = items(&trivy["Results"]).iter().flat_map(|it| items(&it["Packages"]));
        let package = listed.find(|it| it["Name"] == "openssl-libs").unwrap();
        assert_eq!(trivy["Metadata"]["OS"]["Family"], "redhat", "{format:?}");
        assert_eq!(
            [&package["SrcName"], &package["SrcVersion"]],
            ["openssl", "3.0.7"],
            "{format:?} {package}"
        );
    }
}

#[test]
fn syft_reads_the_distribution_by_its_own_id() {
    let distro = &read_with(SYFT, &awkward(), Format::CyclonedxJson)["distro"];
    assert_eq!([&distro["id"], &distro["versionID"]], ["rhel", "9.4"]);
}
