//! The packages of two real UBI 9 images, against Red Hat's VEX.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::{self, File};
use std::path::Path;

use layerprint_scanner::advisory::{Severity, Source};
use layerprint_scanner::inventory::{Ecosystem, Package, SourcePackage};
use serde_json::Value;
use tempfile::TempDir;

use super::peer::{items, text};
use super::{data, samples};
use crate::support::feeds::{Folder, built_from, feed_from, inventory, os};
use crate::support::publishers::Vex;

const LISTS: [&str; 2] = ["nodejs", "httpd-24_9.5-1734525854"];

/// Maps a package's id and a CVE to the rating, and to whether there is a fix.
type Findings = BTreeMap<(String, String), (Severity, bool)>;

/// What one document says of one package on RHEL 9's main line.
struct Statement {
    cve: String,
    status: &'static str,
    version: Option<String>,
    is_modular: bool,
    severity: Severity,
}

fn packages(list: &str, all: &HashMap<String, Vec<Statement>>) -> Vec<Package> {
    let file = samples().join(format!("redhat/claircore/{list}.rpm-manifest.json"));
    let manifest: Value = fs::read_to_string(file).unwrap().parse().unwrap();
    let built = items(&manifest, "rpms").filter(|rpm| rpm["srpm_nevra"].is_string()).map(|rpm| {
        let source = text(rpm, "srpm_name");
        let build = text(rpm, "srpm_nevra")[source.len() + 1..].trim_end_matches(".src");
        // An epoch stands with the version or with the source. A few entries have lost theirs,
        // which is then that of their fixes.
        let fixes = all.get(&format!("{source}.src")).into_iter().flatten();
        let fix = fixes.filter(|it| !it.is_modular).find_map(|it| it.version.as_deref());
        let mut places = [text(rpm, "version"), build].into_iter().chain(fix);
        let epoch = places.find_map(|it| it.split_once(':')).map_or("0", |it| it.0);
        let [own, source_version] =
            [text(rpm, "version"), build].map(|it| it.rsplit(':').next().unwrap());
        let purl =
            format!("pkg:rpm/redhat/{}?arch={}", text(rpm, "name"), text(rpm, "architecture"));
        let version = format!("{epoch}:{own}-{}", text(rpm, "release"));
        let version = Some(version.trim_start_matches("0:").to_owned());
        Package { version, ..built_from(&purl, source, Some(source_version)) }
    });
    built.collect()
}

fn helpers<'a>(branch: &'a Value, into: &mut HashMap<&'a str, &'a Value>) {
    if let Some(id) = branch["product"]["product_id"].as_str() {
        into.insert(id, &branch["product"]["product_identification_helper"]);
    }
    items(branch, "branches").for_each(|inner| helpers(inner, into));
}

/// Reads the documents without the scanner's code. A source package's key is `NAME.src`.
fn statements(documents: impl Iterator<Item = Value>) -> HashMap<String, Vec<Statement>> {
    let mut all = HashMap::<_, Vec<_>>::new();
    for document in documents {
        let (mut known, flaw) = (HashMap::new(), &document["vulnerabilities"][0]);
        helpers(&document["product_tree"], &mut known);
        for pair in items(&document["product_tree"], "relationships") {
            let helper = |role, kind| known.get(text(pair, role))?[kind].as_str();
            let cpe = helper("relates_to_product_reference", "cpe").unwrap_or_default();
            let purl = helper("product_reference", "purl")
                .and_then(|it| it.strip_prefix("pkg:rpm/redhat/"));
            let Some(purl) = purl.filter(|_| cpe.contains(":redhat:enterprise_linux:9")) else {
                continue;
            };
            let id = &pair["full_product_name"]["product_id"];
            let lists_it = |owner: &Value, list| items(owner, list).any(|it| it == id);
            let statuses = ["fixed", "known_affected", "under_investigation", "known_not_affected"];
            let status =
                statuses.into_iter().find(|it| lists_it(&flaw["product_status"], it)).unwrap();
            let impact = items(flaw, "threats")
                .find(|it| it["category"] == "impact" && lists_it(it, "product_ids"));
            let overall =
                || document["document"]["aggregate_severity"]["text"].as_str().unwrap_or("");
            let severity =
                match &*impact.map_or_else(overall, |it| text(it, "details")).to_lowercase() {
                    "critical" => Severity::Critical,
                    "important" => Severity::High,
                    "moderate" => Severity::Medium,
                    "low" => Severity::Low,
                    _ => Severity::Unrated,
                };
            let (release, qualifiers) = purl.split_once('?').unwrap_or((purl, ""));
            let qualifier = |key| qualifiers.split('&').find_map(|it| it.strip_prefix(key));
            let (name, version) =
                release.split_once('@').map_or((release, None), |it| (it.0, Some(it.1)));
            let version = version.map(|it| {
                format!("{}:{}", qualifier("epoch=").unwrap_or("0"), it.replace("%2B", "+"))
            });
            let key = if qualifier("arch=").is_none_or(|it| it == "src") {
                format!("{name}.src")
            } else {
                name.into()
            };
            let (cve, is_modular) = (text(flaw, "cve").into(), qualifier("rpmmod=").is_some());
            all.entry(key).or_default().push(Statement {
                cve,
                status,
                version,
                is_modular,
                severity,
            });
        }
    }
    all
}

fn stated(all: &HashMap<String, Vec<Statement>>, packages: &[Package]) -> Findings {
    let order = |left: &str, right: &str| Ecosystem::Rpm.compare_versions(left, right).unwrap();
    let mut findings = Findings::new();
    for package in packages {
        let SourcePackage { name: source, version: source_version } =
            package.source.as_ref().unwrap();
        let about = |key: String| all.get(&key).into_iter().flatten().filter(|it| !it.is_modular);
        let on_source =
            about(format!("{source}.src")).chain(about(format!("{}.src", package.name)));
        let (on_source, on_binary): (Vec<_>, Vec<_>) =
            (on_source.collect(), about(package.name.clone()).collect());
        for cve in on_source.iter().chain(&on_binary).map(|it| &it.cve).collect::<BTreeSet<_>>() {
            let is_on_binary = on_binary.iter().any(|it| it.cve == *cve);
            let own = if is_on_binary { &on_binary } else { &on_source };
            let own =
                || own.iter().filter(|it| it.cve == *cve && it.status != "known_not_affected");
            let fixes = own()
                .filter_map(|it| Some((it.version.as_ref().filter(|_| it.status == "fixed")?, it)));
            let found = match fixes.max_by(|left, right| order(left.0, right.0)) {
                Some((fix, it)) => {
                    // A source rpm's name has no epoch.
                    let (installed, fix) = if is_on_binary {
                        (&package.version, &**fix)
                    } else {
                        (source_version, fix.split_once(':').unwrap().1)
                    };
                    (order(installed.as_ref().unwrap(), fix) == Ordering::Less)
                        .then_some((it.severity, true))
                }
                None => own().next().map(|it| (it.severity, false)),
            };
            findings.extend(found.map(|it| ((package.id.clone(), cve.clone()), it)));
        }
    }
    findings
}

/// Returns the number of findings that both sides have.
fn compare(feed: &Path, documents: impl Iterator<Item = Value>) -> usize {
    let (cache, all) = (TempDir::new().unwrap(), statements(documents));
    let feed = feed_from(Source::Folder(feed.into()), cache.path());
    let counts = LISTS.map(|list| {
        // The lists do not say which module a package came in, so the referee could not decide it.
        let mut packages = packages(list, &all);
        packages.retain(|it| !it.version.as_ref().unwrap().contains(".module"));
        // The kernel's flaws are not reported on its headers.
        packages.retain(|it| it.name != "kernel-headers");
        let sbom = inventory(Some(&os("rhel", "9")), &packages);
        feed.fetch_for(&sbom);
        let findings = feed.assess(&sbom).findings.into_iter();
        let found: Findings = findings
            .map(|it| ((it.package_id, it.id), (it.severity, it.fixed_version.is_some())))
            .collect();
        let (found, stated) =
            (BTreeSet::from_iter(found), BTreeSet::from_iter(stated(&all, &packages)));
        let only =
            |one: &BTreeSet<_>, other| one.difference(other).take(10).cloned().collect::<Vec<_>>();
        assert_eq!((only(&found, &stated), only(&stated, &found)), (vec![], vec![]), "{list}");
        println!("{list}: {} packages, {} findings", packages.len(), found.len());
        found.len()
    });
    assert!(feed.status().iter().all(|database| database.skipped == 0 && database.error.is_none()));
    counts.iter().sum()
}

#[test]
fn ubi_has_the_findings_and_ratings_that_the_whole_feed_states() {
    let archive = File::open(data("whole-feed/Red Hat VEX/vex-archive.tar.zst")).unwrap();
    let mut archive = tar::Archive::new(zstd::Decoder::new(archive).unwrap());
    let texts = archive.entries().unwrap().map(|it| std::io::read_to_string(it.unwrap()).unwrap());
    let documents = texts.filter(|it| !it.is_empty()).map(|it| it.parse().unwrap());
    assert!(compare(&data("whole-feed"), documents) > 300);
}

#[test]
fn ubi_has_the_findings_and_ratings_that_red_hats_own_documents_state() {
    for folders in [&["vex", "claircore"][..], &["vex-feed"]] {
        let files =
            folders.iter().flat_map(|it| walkdir::WalkDir::new(samples().join("redhat").join(it)));
        let files = files.map(Result::unwrap).filter(|file| {
            file.file_name().to_string_lossy().starts_with("cve-")
                && file.path().extension().unwrap() == "json"
        });
        let documents: Vec<_> =
            files.map(|it| Vex(fs::read_to_string(it.path()).unwrap().parse().unwrap())).collect();
        let feed = Folder::empty().with_vex(&documents);
        assert!(compare(feed.path(), documents.into_iter().map(|it| it.0)) > 0);
    }
}
