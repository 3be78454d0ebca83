//! Checks against real records, for cases in which osv-scanner cannot serve as a reference.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use layerprint_scanner::advisory::{Finding, Source};
use layerprint_scanner::inventory::{Ecosystem, Os, Package};
use tempfile::TempDir;

use super::peer::{items, text};
use super::{data, records};
use crate::support::feeds::{feed_from, inventory, os, package};
use crate::support::version::Version;

fn findings(feed: &str, os: Option<&Os>, packages: &[Package]) -> Vec<Finding> {
    let (cache, sbom) = (TempDir::new().unwrap(), inventory(os, packages));
    let feed = feed_from(Source::Folder(data(feed)), cache.path());
    feed.fetch_for(&sbom);
    assert!(feed.status().iter().all(|database| database.skipped == 0 && database.error.is_none()));
    feed.assess(&sbom).findings
}

fn release(purl: &str, name: &str, version: &str) -> Package {
    let id = format!("{purl} {name} {version}");
    Package { id, name: name.into(), version: Some(version.into()), ..package(purl) }
}

#[test]
fn each_build_of_a_module_stream_has_exactly_that_streams_later_errata() {
    let records = records("osv/AlmaLinux");
    let mut builds = BTreeMap::<_, BTreeSet<_>>::new();
    for record in &records {
        let stream = text(record, "summary").split(' ').nth(1).unwrap_or_default();
        for item in items(record, "affected").filter(|_| stream.contains(':')) {
            let fix = text(&item["ranges"][0]["events"][1], "fixed");
            builds
                .entry((stream, text(&item["package"], "name")))
                .or_default()
                .insert((fix, text(record, "id")));
        }
    }
    let (mut packages, mut expected) = (Vec::new(), BTreeSet::new());
    let parse = |version| Version::parse(Ecosystem::Rpm, version);
    for ((stream, name), fixes) in &builds {
        for (version, _) in fixes {
            let build = release(&format!("pkg:rpm/almalinux/x?rpmmod={stream}:1:a"), name, version);
            let later = fixes.iter().filter(|(fix, _)| parse(fix) > parse(version));
            expected.extend(later.map(|(_, id)| (build.id.clone(), (*id).to_owned())));
            packages.push(build);
        }
    }
    let found = findings("osv", Some(&os("almalinux", "9.8")), &packages);
    let errata = found.iter().flat_map(|finding| {
        let ids = finding.aliases.iter().chain([&finding.id]).filter(|id| id.starts_with("AL"));
        ids.map(|id| (finding.package_id.clone(), id.clone()))
    });
    let errata: BTreeSet<_> = errata.collect();
    assert!(expected.len() > 1000);
    assert_eq!(
        errata.symmetric_difference(&expected).take(5).collect::<Vec<_>>(),
        Vec::<&(_, _)>::new()
    );
}

#[test]
fn a_future_go_release_has_no_advisory_whose_highest_bound_in_either_list_is_a_fix() {
    let records = records("osv/Go");
    let (mut packages, mut fixed) = (BTreeMap::new(), BTreeSet::new());
    for record in &records {
        for (name, on_module) in
            items(record, "affected").into_group_map_by(|it| text(&it["package"], "name"))
        {
            let custom = on_module
                .iter()
                .flat_map(|it| items(&it["ecosystem_specific"], "custom_ranges"))
                .collect_vec();
            let ranges =
                on_module.iter().flat_map(|it| items(it, "ranges")).chain(custom.iter().copied());
            let events =
                ranges.flat_map(|it| items(it, "events")).flat_map(|it| it.as_object().unwrap());
            let bounds = events.filter_map(|(kind, it)| {
                Some((Version::parse(Ecosystem::Golang, it.as_str()?)?, kind == "introduced"))
            });
            // A plain zero is no bound.
            let bounds = bounds
                .filter(|(it, _)| Some(it) != Version::parse(Ecosystem::Golang, "0").as_ref());
            let highest = bounds.max_by(|a, b| a.partial_cmp(b).unwrap());
            if !custom.is_empty() && highest.is_some_and(|(_, opens)| !opens) {
                packages.insert(name, release("pkg:golang/x", name, "v99999.0.0"));
                fixed.insert((name, text(record, "id")));
            }
        }
    }
    let found = findings("osv", None, &packages.into_values().collect::<Vec<_>>());
    let is_found = |&&(name, id): &&(&str, &str)| {
        found.iter().any(|it| it.package == name && it.is_called(id))
    };
    assert!(fixed.len() > 400);
    assert_eq!(fixed.iter().filter(is_found).collect::<Vec<_>>(), Vec::<&(_, _)>::new());
}

#[test]
fn native_releases_have_the_flaws_that_their_projects_announced() {
    let cases = [
        ("curl", "CVE-2023-38545", "8.3.0", "8.4.0"),
        ("python", "CVE-2023-6507", "3.12.0", "3.12.1"),
        ("node", "CVE-2023-39331", "20.8.0", "20.8.1"),
        ("openjdk", "CVE-2020-14556", "1.8.0_252", "1.8.0_262"),
        ("nginx", "CVE-2021-23017", "1.20.0", "1.20.1"),
        ("postgresql", "CVE-2024-10977", "16.4", "16.5"),
        ("sqlite", "CVE-2025-6965", "3.50.1", "3.55.0"),
        ("sqlite", "CVE-2024-0232", "3.43.1", "3.43.2"),
        ("httpd", "CVE-2024-38473", "2.4.59", "2.4.60"),
    ];
    let releases =
        cases.map(|(name, _, old, new)| [old, new].map(|it| release("pkg:generic/x", name, it)));
    let found = findings("osv-samples", None, releases.as_flattened());
    for ((_, cve, ..), pair) in cases.iter().zip(&releases) {
        let has = |it: &Package| {
            found.iter().any(|finding| finding.package_id == it.id && finding.id == *cve)
        };
        assert_eq!(pair.each_ref().map(has), [true, false], "{cve}");
    }
}

#[test]
fn a_future_release_has_only_the_bitnami_flaws_that_have_no_fix_as_certain_findings() {
    let records = records("osv-samples/Bitnami");
    let (mut packages, mut from_zero) = (BTreeMap::new(), BTreeSet::new());
    for record in &records {
        for item in items(record, "affected") {
            let name = text(&item["package"], "name");
            packages.insert(name, release("pkg:bitnami/x", name, "99999.0.0"));
            if item["ranges"][0]["events"] == serde_json::json!([{"introduced": "0"}]) {
                from_zero.insert(text(record, "id"));
            }
        }
    }
    let found = findings("osv-samples", None, &packages.into_values().collect_vec());
    let certain = found.iter().filter(|it| !it.possible).flat_map(|it| &it.aliases);
    let certain = certain.map(String::as_str).filter(|id| id.starts_with("BIT-"));
    // These records give the fixed version in their descriptions.
    for id in ["BIT-pillow-2024-28219", "BIT-sqlite-2025-6965", "BIT-varnish-2025-30346"] {
        assert!(from_zero.remove(id));
    }
    // These records have shown no fix for over 90 days, so their findings are only possible.
    for id in ["BIT-fluent-bit-2025-29477", "BIT-fluent-bit-2025-29478"] {
        assert!(from_zero.remove(id));
    }
    assert_eq!(certain.collect::<BTreeSet<_>>(), from_zero);
    let possible = found.iter().filter(|it| it.possible).map(|it| &*it.package).counts();
    assert_eq!(
        possible,
        [("elasticsearch", 1), ("fluent-bit", 2), ("keydb", 4), ("modsecurity2", 1), ("sass", 2)]
            .into()
    );
}
