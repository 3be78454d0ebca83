//! KEV and EPSS, from files, folders and servers.

use std::fs::{self, File};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use layerprint_scanner::advisory::triage::{Catalogues, Exploitation};
use layerprint_scanner::http::Http;
use tempfile::TempDir;

use crate::support::front::{Action, Front};
use crate::support::gzip;
use crate::support::triage::{Scanned, write};

const KEV: &str = r#"{"vulnerabilities": [{"cveID": "CVE-2030-0003"}]}"#;
const EPSS: &str =
    "#model_version:v1\ncve,epss,percentile\nCVE-2030-0002,0.75,0.9\nCVE-2030-0003,0.02,0.5\n";

type Mark = (String, Option<bool>, Option<f64>);

fn catalogues(kev: &str, epss: &str, cache: Option<&Path>) -> Catalogues {
    Catalogues::new(kev.parse().ok(), epss.parse().ok(), Http::default(), cache.map(Into::into))
}

/// Returns the findings' marks in order of urgency, and the number of exploited findings.
fn marks(exploitation: &Exploitation) -> (Vec<Mark>, Option<u32>) {
    let rows = [
        "pkg:npm/a@1 CVE-2030-0001",
        "pkg:npm/b@1 CVE-2030-0002",
        "pkg:npm/c@1 GHSA-x CVE-2030-0003",
    ];
    let mut image = Scanned::new("app", &rows);
    image.triage(exploitation, &[], "2030-01-01");
    let findings = image.assessment.findings.into_iter();
    (
        findings.map(|it| (it.package, it.exploited, it.epss)).collect(),
        image.assessment.summary.exploited,
    )
}

fn expected() -> (Vec<Mark>, Option<u32>) {
    let marks = [("c", true, Some(0.02)), ("b", false, Some(0.75)), ("a", false, None)];
    (marks.map(|(name, exploited, epss)| (name.into(), Some(exploited), epss)).into(), Some(1))
}

fn age(file: &Path, hours: u64) {
    File::open(file)
        .unwrap()
        .set_modified(SystemTime::now() - Duration::from_hours(hours))
        .unwrap();
}

#[test]
fn what_was_not_consulted_is_unknown_and_not_zero() {
    let (marks, exploited) = marks(&Exploitation::default());
    assert_eq!((&marks[2], exploited), (&("c".into(), None, None), None));
}

#[test]
fn a_folder_gives_its_newest_files_and_is_read_again_when_they_change() {
    let folder = TempDir::new().unwrap();
    let kev = write(&folder, "known_exploited_vulnerabilities.json", KEV);
    write(&folder, "known_exploited_vulnerabilities_schema.json", "{}");
    write(&folder, "epss_scores-2030-01-01.csv.gz", gzip(b"cve,epss\nCVE-2030-0001,1\n"));
    write(&folder, "epss_scores-2030-01-02.csv.gz", gzip(EPSS.as_bytes()));
    age(&kev, 2);
    let path = folder.path().to_str().unwrap();
    let catalogues = catalogues(path, path, None);
    assert_eq!([(); 2].map(|()| catalogues.refresh(None).changed), [true, false]);
    assert_eq!(marks(&catalogues.current()), expected());

    fs::write(&kev, &KEV[..30]).unwrap();
    assert_eq!(catalogues.refresh(None).errors.len(), 1);
    assert_eq!(marks(&catalogues.current()), expected());

    fs::write(&kev, KEV.replace("0003", "0001")).unwrap();
    assert!(catalogues.refresh(None).changed);
    assert_eq!(marks(&catalogues.current()).0[0].0, "a");
}

#[test]
fn files_as_spreadsheets_save_them_give_the_same_or_name_the_cause() {
    let folder = TempDir::new().unwrap();
    let load = |kev: &str, epss: &str| {
        let [kev, epss] = [write(&folder, "k", kev), write(&folder, "e", epss)];
        let catalogues = catalogues(kev.to_str().unwrap(), epss.to_str().unwrap(), None);
        let error = catalogues.refresh(None).errors.pop();
        error.map_or_else(|| Ok(marks(&catalogues.current())), |error| Err(error.to_string()))
    };
    let saved = "\u{feff}Scores,\r\n,\r\nEPSS, CVE\r\n7.5E-01,cve-2030-0002\r\n,\r\n0.02,\"CVE-2030-0003\"\r\n";
    assert_eq!(load("cveID,notes\nCVE-2030-0003,\"a, b\"\n", saved), Ok(expected()));
    for (kev, epss, cause) in [
        (r#"{"vulnerabilities": []}"#, EPSS, "it lists nothing"),
        ("<html>", EPSS, "header with cveID"),
        (KEV, "cve;epss\nCVE-2030-0002;0,75\n", "comma-separated header with cve and epss"),
        (KEV, "cve,epss\nCVE-2030-0002,0,75\n", "line 2: it has more cells"),
        (KEV, "cve,epss\nCVE-2030-0002,75\n", "line 2: \"75\" is no probability"),
    ] {
        let error = load(kev, epss).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_busy_server_is_asked_again() {
    let is_ready = AtomicBool::new(false);
    let server = Front::start("", move |_| {
        if is_ready.swap(true, Relaxed) { Action::body(200, KEV) } else { Action::status(503) }
    });
    let kev = format!("http://{}", server.host).parse().ok();
    assert!(Catalogues::new(kev, None, Http::default(), None).refresh(None).changed);
}

#[test]
fn a_server_that_wants_a_long_rest_is_not_asked_again() {
    let server = Front::start("", |_| Action::header(429, "Retry-After", "3600"));
    let kev = format!("http://{}", server.host).parse().ok();
    let errors = Catalogues::new(kev, None, Http::default(), None).refresh(None).errors;
    assert!(errors[0].to_string().contains("429"), "{errors:?}");
    assert_eq!(server.requests("").len(), 1);
}

#[test]
fn a_download_is_cached_and_serves_for_a_week_while_the_server_fails() {
    let is_down = Arc::new(AtomicBool::new(false));
    let has_failed = Arc::clone(&is_down);
    let server = Front::start("", move |request| match request.path.as_str() {
        _ if has_failed.load(Relaxed) => Action::body(200, "<html>Log in</html>"),
        "/kev.json?key=SECRET" => Action::body(200, KEV),
        "/epss_scores-current.csv.gz" => Action::header(302, "Location", "/today"),
        _ => Action::body(200, gzip(EPSS.as_bytes())),
    });
    let (cache, url) = (TempDir::new().unwrap(), format!("http://{}", server.host));
    let start_after = |hours| {
        for copy in fs::read_dir(&cache).unwrap() {
            age(&copy.unwrap().path(), hours);
        }
        let catalogues =
            catalogues(&format!("{url}/kev.json?key=SECRET"), &url, Some(cache.path()));
        let errors = catalogues.refresh(None).errors;
        assert!(!format!("{errors:?}").contains("SECRET"));
        (marks(&catalogues.current()) == expected(), errors.len(), server.requests("/kev").len())
    };
    assert_eq!([0, 1, 7].map(start_after), [(true, 0, 1), (true, 0, 1), (true, 0, 2)]);
    is_down.store(true, Relaxed);
    assert_eq!([24, 8 * 24].map(start_after), [(true, 2, 3), (false, 2, 4)]);
}
