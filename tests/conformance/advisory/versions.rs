//! Version orders against osv-scalibr's cases.

use std::cmp::Ordering;
use std::fs;

use layerprint_scanner::inventory::Ecosystem;

use super::data;
use crate::support::version::Version;

/// Checks every line, such as `1.0 < 1.1`, in both directions.
fn assert_order(prefix: &str, ecosystem: Ecosystem) {
    let files = fs::read_dir(data("versions")).unwrap().map(Result::unwrap);
    let files = files.filter(|file| file.file_name().to_string_lossy().starts_with(prefix));
    let text: String = files.map(|file| fs::read_to_string(file.path()).unwrap() + "\n").collect();
    let is_case = |line: &&str| !line.trim().is_empty() && !line.starts_with(['#', '/']);
    let cases: Vec<_> = text.lines().filter(is_case).collect();

    let holds = |case: &str| {
        let [left, sign, right] = case.split(' ').collect::<Vec<_>>()[..] else { return false };
        let expected = match sign {
            "<" => Ordering::Less,
            "=" => Ordering::Equal,
            _ => Ordering::Greater,
        };
        let versions = Version::parse(ecosystem, left).zip(Version::parse(ecosystem, right));
        versions.is_some_and(|(left, right)| {
            left.partial_cmp(&right) == Some(expected)
                && right.partial_cmp(&left) == Some(expected.reverse())
        })
    };
    let failed: Vec<_> = cases.iter().filter(|case| !holds(case)).collect();
    assert!(cases.len() > 30, "too few cases for {prefix}");
    assert!(failed.is_empty(), "{} of {} failed: {failed:?}", failed.len(), cases.len());
    println!("{ecosystem}: {} cases", cases.len());
}

#[test]
fn apk_versions_are_ordered_as_alpine_orders_them() {
    assert_order("alpine", Ecosystem::Apk);
}

#[test]
fn deb_versions_are_ordered_as_dpkg_orders_them() {
    assert_order("debian", Ecosystem::Deb);
}

#[test]
fn rpm_versions_are_ordered_as_rpm_orders_them() {
    assert_order("redhat", Ecosystem::Rpm);
}

#[test]
fn python_versions_are_ordered_as_pep_440_says() {
    assert_order("pypi", Ecosystem::Pypi);
}

#[test]
fn maven_versions_are_ordered_as_maven_orders_them() {
    assert_order("maven", Ecosystem::Maven);
}

#[test]
fn gem_versions_are_ordered_as_rubygems_orders_them() {
    assert_order("rubygems", Ecosystem::Gem);
}

#[test]
fn composer_versions_are_ordered_as_php_orders_them() {
    assert_order("packagist", Ecosystem::Composer);
}

#[test]
fn nuget_versions_are_ordered_as_nuget_orders_them() {
    assert_order("nuget", Ecosystem::Nuget);
}

#[test]
fn npm_go_and_cargo_versions_are_ordered_semantically() {
    for ecosystem in [Ecosystem::Npm, Ecosystem::Golang, Ecosystem::Cargo] {
        assert_order("semver", ecosystem);
    }
}
