//! What osv-scanner finds and what we find, in one form.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use layerprint_scanner::advisory::Finding;
use layerprint_scanner::inventory::Ecosystem;
use serde_json::Value;
use tempfile::TempDir;

use super::records;
use crate::support::run;

/// A package's name and version, and an advisory's id.
pub type Pair = (String, String, String);

/// The ids of the records that osv-scanner reads differently: it ignores `custom_ranges`, and takes
/// a notice for a vulnerability.
static READ_DIFFERENTLY: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
    let differs = |item: &Value| {
        let notice = item["database_specific"]["informational"].as_str();
        item["ecosystem_specific"]["custom_ranges"].is_array()
            || notice.is_some_and(|it| it != "unsound")
    };
    let all = ["osv/Go", "osv/crates.io"].into_iter().flat_map(records);
    all.filter(|it| items(it, "affected").any(differs)).map(|it| text(&it, "id").into()).collect()
});

pub fn items<'a>(value: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    value[key].as_array().into_iter().flatten()
}

pub fn text<'a>(value: &'a Value, key: &str) -> &'a str {
    value[key].as_str().unwrap()
}

/// Normalises a finding, since the two tools spell Python's names and Go's versions differently.
fn pair(name: &str, version: &str, id: &str) -> Pair {
    let version = version.trim_start_matches("go").trim_start_matches('v');
    (Ecosystem::Pypi.normalize(name), version.into(), id.into())
}

pub fn theirs(feed: &Path, arguments: &[&str]) -> BTreeSet<Pair> {
    let cache = TempDir::new().unwrap();
    std::os::unix::fs::symlink(feed.canonicalize().unwrap(), cache.path().join("osv-scanner"))
        .unwrap();
    let mut command = Command::new("osv-scanner");
    command.env("OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY", cache.path()).arg("scan").args(arguments);
    let result = run(command.args(["--offline", "--all-vulns", "--format=json"]));
    assert_eq!(result.code, Some(1), "it exits with 1 when it finds any: {}", result.stderr);

    let report: Value = serde_json::from_str(&result.stdout).unwrap();
    let packages = items(&report, "results").flat_map(|result| items(result, "packages"));
    let pairs = packages.flat_map(|found| {
        let (name, version) = (text(&found["package"], "name"), text(&found["package"], "version"));
        items(found, "vulnerabilities").map(move |record| pair(name, version, text(record, "id")))
    });
    pairs.collect()
}

/// One of our findings can merge several records, so it gives a pair for each id with one of
/// `prefixes`.
pub fn ours(findings: &[Finding], prefixes: &[&str]) -> BTreeSet<Pair> {
    let pairs = findings.iter().flat_map(|finding| {
        let ids = std::iter::once(&finding.id).chain(&finding.aliases);
        let records = ids.filter(|id| prefixes.iter().any(|prefix| id.starts_with(prefix)));
        records.map(|id| pair(&finding.package, &finding.version, id))
    });
    pairs.collect()
}

#[track_caller]
pub fn assert_same(ours: &BTreeSet<Pair>, theirs: &BTreeSet<Pair>) {
    let counts = |(_, _, id): &&Pair| !READ_DIFFERENTLY.contains(id);
    let only_ours: Vec<_> = ours.difference(theirs).filter(counts).collect();
    let only_theirs: Vec<_> = theirs.difference(ours).filter(counts).collect();
    println!("{} in common", ours.intersection(theirs).count());
    assert!(!theirs.is_empty());
    assert!(
        only_ours.is_empty() && only_theirs.is_empty(),
        "only ours: {only_ours:?}\nonly theirs: {only_theirs:?}"
    );
}
