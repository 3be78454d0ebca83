//! Trivy's ignore files, as people write and save them.

use layerprint_scanner::advisory::triage::{Error, Statement, read_ignore_file};
use tempfile::TempDir;

use crate::support::triage::{Scanned, utf16, write};

const ROWS: [&str; 4] = [
    "pkg:npm/a@1 CVE-2030-1",
    "pkg:npm/b@1 CVE-2030-2 GHSA-aaaa-bbbb-cccc",
    "pkg:npm/c@1 CVE-2030-3",
    "pkg:npm/d@1 CVE-2030-1",
];

fn read(name: &str, contents: impl AsRef<[u8]>) -> Result<Vec<Statement>, Error> {
    read_ignore_file(&write(&TempDir::new().unwrap(), name, contents))
}

#[test]
fn a_list_accepts_until_its_dates_with_comments_as_reasons() {
    let list = "# Heading\n\n# Not reachable\n# from outside\nCVE-2030-1 exp:2030-06-01\n\n\
        \tghsa-aaaa-bbbb-cccc  # a test only\nCVE-2030-3 EXP:2029-12-31\nAVD-DS-0002\n";
    for saved in [list.to_owned(), format!("\u{feff}{}", list.replace('\n', "\r\n"))] {
        let mut image = Scanned::new("app", &ROWS);
        assert_eq!(image.accepted(&read(".trivyignore", saved).unwrap()), [0, 1, 3]);
        let exceptions = image.assessment.findings.iter().filter_map(|it| it.exception.as_ref());
        let reasons: Vec<_> = exceptions.map(|it| it.reason.as_str()).collect();
        assert_eq!(
            reasons,
            ["Not reachable from outside", "a test only", "Not reachable from outside"]
        );
    }
}

#[test]
fn a_line_that_would_accept_too_much_or_too_little_is_refused() {
    for line in [
        "CVE-2030-1 exp: 2030-06-01",
        "CVE-2030-1 exp:01/06/2030",
        "CVE-2030-1 until=2030-06-01",
        "CVE-2030-1,CVE-2030-2",
        "CVE-2030-1 CVE-2030-2",
        "CVE-2030-1 expires 5 Jan 2020",
        "CVE-2030-1 until March",
        "CVE-2030-1 05.01.20",
        "ignore:",
    ] {
        let error = read(".trivyignore", format!("# one\n{line}\n")).unwrap_err().to_string();
        assert!(error.contains(".trivyignore: line 2: "), "{error}");
    }
    let unmarked: Vec<_> = "CVE-2030-1\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(read(".trivyignore", unmarked).unwrap_err().to_string().contains("not UTF-8"));
}

#[test]
fn the_yaml_form_narrows_by_purl_and_path() {
    let yaml = "vulnerabilities:
  - {id: CVE-2030-1, purls: ['pkg:npm/d'], statement: Unused}
  - {id: CVE-2030-2, paths: ['app/*'], expired_at: 2030-06-01}
  - {id: CVE-2030-3, paths: ['usr/file']}
secrets:
  - id: generic-api-key
";
    let statements = read(".trivyignore.YAML", yaml).unwrap();
    assert_eq!(Scanned::new("app", &ROWS).accepted(&statements), [1, 3]);
    assert!(read("a.yaml", yaml.replace("expired_at", "expires")).is_err());
    assert_eq!(read("a.yaml", "# nothing yet\n").unwrap(), []);
}

#[test]
fn utf16_and_the_last_day_of_the_calendar_are_read() {
    let yaml = "vulnerabilities:\n- {id: CVE-2030-3, expired_at: '9999-12-31T23:59:59Z'}\n";
    for (name, text) in [(".trivyignore", "CVE-2030-3 exp:9999-12-31\r\n"), ("a.yaml", yaml)] {
        let statements = read(name, utf16(text)).unwrap();
        assert_eq!(Scanned::new("app", &ROWS).accepted(&statements), [2], "{name}");
    }
}

#[test]
fn an_expiry_holds_after_a_comment_too() {
    let statements = read(".trivyignore", "CVE-2030-1 # exp:2029-01-01\nCVE-2030-3 not used\n");
    assert_eq!(Scanned::new("app", &ROWS).accepted(&statements.unwrap()), [2]);
}

#[test]
fn yaml_that_is_not_trivys_is_refused() {
    for (yaml, cause) in [
        ("ignore:\n- vulnerability: CVE-2030-1\n", "no list of `vulnerabilities`"),
        ("secrets: []\nvulnerabilites: [{id: CVE-2030-1}]\n", "no list of `vulnerabilities`"),
        ("vulnerabilities: [{id: CVE-2030-1, paths: ['app/[a']}]\n", "names no path"),
    ] {
        let error = read("a.yaml", yaml).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_star_in_a_path_stays_in_its_folder_and_two_cross_any_number() {
    let mut image = Scanned::new("app", &["pkg:maven/a/b@1 CVE-2030-1"; 4]);
    let places = ["/app/b.jar", "/app/lib/b.jar", "/app/a.war!/lib/b.jar", "/b.jar"];
    for (row, place) in places.into_iter().enumerate() {
        image.package(row).location = place.to_owned().into();
    }
    for (glob, expected) in [
        ("app/*.jar", &[0][..]),
        ("*", &[3]),
        ("app/**/b.jar", &[0, 1, 2]),
        ("**/b.jar", &[0, 1, 2, 3]),
        ("app/a.war/lib/*", &[2]),
        ("/app/{lib,opt}/[a-c].ja?", &[1]),
    ] {
        let yaml = format!("vulnerabilities: [{{id: CVE-2030-1, paths: ['{glob}']}}]");
        assert_eq!(image.accepted(&read("a.yaml", yaml).unwrap()), expected, "{glob}");
    }
}
