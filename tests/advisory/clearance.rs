//! Each kind of gap in coverage prevents an all-clear, and nothing else does.

use layerprint_scanner::advisory::{Assessment, State};
use layerprint_scanner::inventory::{
    Evidence, Os, Package, Problem, UnidentifiedProgram, UnrecognizedFolder,
};
use serde_json::{Value, json};

use crate::support::contents::{layer, scan_layers, with_wheel};
use crate::support::feeds::{
    Folder, advisory, days_ago, ids, inside, inventory, os, package, with,
};

#[track_caller]
pub fn assert_gap(assessment: &Assessment, state: State, cause: &str) {
    let summary = &assessment.summary;
    assert_eq!((summary.state, summary.critical), (state, None), "{:?}", summary.message);
    assert!(summary.gap().unwrap().contains(cause), "no {cause:?} in {:?}", summary.message);
}

#[track_caller]
pub fn assert_clear(assessment: &Assessment) {
    assert_eq!((assessment.summary.gap(), assessment.summary.critical), (None, Some(0)));
}

/// An advisory that only ancient versions have.
pub fn old_flaw(ecosystem: &str, name: &str) -> Value {
    advisory(&format!("OLD-{ecosystem}"), ecosystem, name, "introduced=0 fixed=0.1")
}

fn demo_feed() -> Folder {
    Folder::of("PyPI", &[old_flaw("PyPI", "demo")]).and("npm", &[old_flaw("npm", "demo")])
}

#[test]
fn one_stale_dump_makes_the_result_stale() {
    let feed = demo_feed().and("npm", &[with(old_flaw("npm", "demo"), "modified", days_ago(15))]);
    assert_clear(&feed.assess_one("pkg:pypi/demo@1"));
    let both = feed.assess(None, &["pkg:pypi/demo@1", "pkg:npm/demo@1.0.0"].map(package));
    assert_gap(&both, State::Stale, "the npm advisories of 20");
}

#[test]
fn a_release_has_ended_if_its_distribution_publishes_on_without_it() {
    for (database, purl, [ended, supported], dates) in [
        ("Debian", "pkg:deb/debian/zlib@1", ["10", "12"], json!({"modified": days_ago(900)})),
        // OSV still edits the records of releases that are long gone.
        ("Alpine", "pkg:apk/alpine/zlib@1", ["3.16", "3.22"], json!({"published": days_ago(400)})),
    ] {
        let [mut old, new] =
            [ended, supported].map(|it| old_flaw(&format!("{database}:{it}"), "zlib"));
        old.as_object_mut().unwrap().extend(dates.as_object().unwrap().clone());
        let (feed, id) = (Folder::of(database, &[old, new]), database.to_lowercase());
        let assess = |release| feed.assess(Some(&os(&id, release)), &[package(purl)]);
        assert_gap(&assess(ended), State::Stale, &format!("{id} {ended} is past its end of life"));
        assert_clear(&assess(supported));
        assert_eq!([ended, supported].map(|it| assess(it).summary.end_of_life), [true, false]);
    }
}

#[test]
fn a_quiet_release_or_an_old_copy_of_the_feed_is_stale_and_has_not_ended() {
    for ages in [[20, 0], [300, 300]] {
        let dated = |release, age| with(old_flaw(release, "zlib"), "modified", days_ago(age));
        let feed =
            Folder::of("Debian", &[dated("Debian:12", ages[0]), dated("Debian:13", ages[1])]);
        let assessment =
            feed.assess(Some(&os("debian", "12")), &[package("pkg:deb/debian/zlib@1")]);
        assert_gap(&assessment, State::Stale, "the debian 12 advisories of");
        assert!(!assessment.summary.end_of_life);
    }
}

#[test]
fn the_end_of_support_that_a_system_states_is_honoured() {
    let feed = demo_feed().and("Rocky Linux", &[old_flaw("Rocky Linux:8", "zlib")]);
    let assess = |id, end: &str, purl| {
        feed.assess(Some(&Os { support_end: Some(end.into()), ..os(id, "8") }), &[package(purl)])
    };
    assert_clear(&assess("rocky", "2999-05-31", "pkg:rpm/rocky/zlib@1-1"));
    for (id, purl) in [("rocky", "pkg:rpm/rocky/zlib@1-1"), ("fedora", "pkg:pypi/demo@1")] {
        let assessment = assess(id, "2024-05-14", purl);
        assert_gap(&assessment, State::Stale, "past its end of life: support ended on 2024-05-14");
        assert!(assessment.summary.end_of_life);
    }
}

#[test]
fn what_was_seen_and_not_read_or_recognised_is_a_gap_with_or_without_a_feed() {
    let (feed, intact) = (demo_feed(), inventory(None, &[package("pkg:pypi/demo@1")]));
    for (path, is_store) in [
        ("/var/lib/pacman/local", true),
        ("/var/db/pkg", true),
        ("/usr/lib/python3/site-packages/yaml", false),
        ("/app/node_modules/pad", false),
    ] {
        let mut image = intact.clone();
        if is_store {
            image
                .problems
                .push(Problem { path: path.into(), cause: "its format is not read".into() });
        } else {
            image.coverage.unrecognized.push(UnrecognizedFolder { path: path.into(), files: 9 });
        }
        assert_gap(&feed.assess_image(&image), State::Partial, path);
        assert!(image.gaps()[0].contains(path));
    }
    assert!(intact.gaps().is_empty());
}

#[test]
fn an_uncertain_version_is_a_gap_only_if_advisories_mention_the_package() {
    let (feed, closest_versions) = (demo_feed(), vec!["2.0.0".to_owned()]);
    for kind in ["pypi", "npm"] {
        for uncertain in [
            Package { evidence: Evidence::Modified, ..package(&format!("pkg:{kind}/demo@2.0.0")) },
            Package { guessed: true, ..package(&format!("pkg:{kind}/demo@2.0.0")) },
            Package {
                closest_versions: closest_versions.clone(),
                ..package(&format!("pkg:{kind}/demo"))
            },
        ] {
            assert_clear(
                &feed.assess(None, &[Package { name: "other".into(), ..uncertain.clone() }]),
            );
            assert_gap(&feed.assess(None, &[uncertain]), State::Partial, "may be missing: demo");
        }
    }
}

#[test]
fn a_modified_package_also_has_the_possible_findings_of_the_release_that_it_resembles() {
    let (evidence, closest_versions) = (Evidence::Modified, vec!["0.0.9".into()]);
    let forged = Package { evidence, closest_versions, ..package("pkg:pypi/demo@2.0") };
    let [finding] = &demo_feed().assess(None, &[forged]).findings[..] else { panic!("not one") };
    assert_eq!((&*finding.version, finding.possible), ("0.0.9", true));
}

#[test]
fn a_runtime_or_a_named_program_that_no_advisories_were_checked_for_is_a_gap() {
    let feed = demo_feed();
    for (purl, cause) in [
        ("pkg:generic/python@3.12.1", "checked for python: could not open"),
        ("pkg:generic/openjdk@21.0.1", "Bitnami/all.zip"),
        ("pkg:generic/busybox@1.36.1", "GIT/all.zip"),
        ("pkg:generic/billing@3.1", "checked for billing: OSV does not cover it"),
        ("pkg:nix/libcap@2.66", "checked for libcap"),
    ] {
        assert_gap(
            &feed.assess(None, &["pkg:pypi/demo@1", purl].map(package)),
            State::Partial,
            cause,
        );
    }
}

#[test]
fn a_program_that_nobody_names_and_a_library_without_a_version_in_a_checked_package_are_no_gap() {
    let wheel = package("pkg:pypi/demo@2.0");
    let vendored =
        Package { closest_versions: vec!["0.0.9".into()], ..inside(&wheel, "pkg:npm/demo") };
    let libraries = ["pkg:generic/openssl", "pkg:cargo/ring", "pkg:generic/openblas@0.3"]
        .map(|it| inside(&wheel, it));
    let mut image = inventory(None, &[&[wheel, vendored], &libraries[..]].concat());
    image.coverage.unidentified_programs = Some(1);
    image.coverage.unidentified.push(UnidentifiedProgram { path: "/app/server".into(), bytes: 9 });

    let assessment = demo_feed().assess_image(&image);
    assert_clear(&assessment);
    assert_eq!((ids(&assessment), assessment.summary.possible), (vec!["OLD-npm"], Some(1)));
    assert_eq!(
        (assessment.summary.unchecked_packages, assessment.summary.message),
        (Some(4), None)
    );
}

#[test]
fn a_distribution_that_publishes_only_fixes_is_current_and_says_what_is_not_shown() {
    for (id, release, ecosystem, kind, is_noted) in [
        ("almalinux", "9.4", "AlmaLinux:9", "rpm", true),
        ("rhel", "9.4", "Red Hat:enterprise_linux:9::baseos", "rpm", true),
        ("debian", "12", "Debian:12", "deb", false),
    ] {
        let feed = Folder::of(ecosystem.split(':').next().unwrap(), &[old_flaw(ecosystem, "zlib")]);
        let assessment =
            feed.assess(Some(&os(id, release)), &[package(&format!("pkg:{kind}/{id}/zlib@1-1"))]);
        assert_clear(&assessment);
        let message = assessment.summary.message.unwrap_or_default();
        assert_eq!(message.contains("unfixed flaws may be missing"), is_noted, "{id}");
    }
}

#[test]
fn a_conda_package_is_a_gap_only_if_it_may_hold_code_that_nothing_checked() {
    let assess = |files: Value| {
        let links = json!([{"_path": "lib/libgomp.so.1", "path_type": "softlink"}]);
        let record =
            json!({"name": "a", "version": "1", "files": files, "paths_data": {"paths": links}});
        let image = with_wheel(layer(), "site-packages", "demo", "2.0");
        demo_feed()
            .assess_image(&scan_layers([image.file("conda-meta/a-1-0.json", record.to_string())]))
    };
    for files in [json!([]), json!(["ssl/cacert.pem"]), json!(["lib/libgomp.so.1"])] {
        assert_clear(&assess(files));
    }
    for files in [json!(null), json!(["ssl/cacert.pem", "bin/tool"]), json!(["share/a/a.js"])] {
        assert_gap(&assess(files), State::Partial, "no advisories were checked for a");
    }
}
