//! `--fail-on` for vulnerabilities: what trips it, and what it never lets pass.

use serde_json::{Value, json};

use crate::support::documents::{DPKG_STATUS, debian, line, node_modules, scan};
use crate::support::feeds::{Folder, advisory, archive, with};
use crate::support::{LayerBuilder, Run, TestImage, run};

pub fn rated(id: &str, name: &str, events: &str, severity: &str) -> Value {
    with(advisory(id, "npm", name, events), "database_specific", json!({"severity": severity}))
}

pub fn against(feed: &Folder, image: &TestImage, flags: &[&str]) -> Run {
    run(scan(image, flags).arg("--advisories").arg(feed.path()))
}

/// Current advisories, none of which is on a package of these tests.
fn harmless() -> Folder {
    let feed = Folder::of("npm", &[advisory("A-1", "npm", "other", "introduced=0")]);
    feed.put("PyPI", &archive(&[advisory("A-2", "PyPI", "other", "introduced=0")]));
    feed.put("Debian", &archive(&[advisory("A-3", "Debian:12", "other", "introduced=0")]));
    feed
}

#[track_caller]
fn assert_incomplete(
    feed: &Folder,
    layers: impl IntoIterator<Item = LayerBuilder>,
    cause: &str,
    is_excusable: bool,
) -> String {
    let image = TestImage::new(layers);
    let strict = against(feed, &image, &["--fail-on", "critical"]);
    assert_eq!(strict.code, Some(4), "{strict:?}");
    assert!(strict.stderr.contains(cause), "no {cause:?} in: {}", strict.stderr);
    assert!(line(&strict.stdout, "Not checked:").contains(cause), "{}", strict.stdout);
    assert!(!line(&strict.stdout, "Vulnerabilities:").contains(" 0 "), "{}", strict.stdout);
    let lenient = against(feed, &image, &["--fail-on", "critical", "--allow-incomplete"]);
    let (code, remark) = if is_excusable {
        (0, "")
    } else {
        (4, "--allow-incomplete excuses only what an image hides\n")
    };
    assert_eq!((lenient.code, lenient.stderr), (Some(code), strict.stderr + remark));
    strict.stdout
}

#[test]
fn an_image_that_was_checked_in_full_passes_in_silence() {
    let image = TestImage::new([debian(), node_modules(&["demo@1.0.0"])]);
    let result = against(&harmless(), &image, &["--fail-on", "vulnerability"]);
    assert_eq!((result.code, &*result.stderr), (Some(0), ""));
}

#[test]
fn a_stale_or_missing_feed_does_not_pass() {
    let old = |record| with(record, "modified", json!("2020-01-01T00:00:00Z"));
    let feed = Folder::of("npm", &[old(advisory("A-1", "npm", "other", "introduced=0"))]);
    assert_incomplete(&feed, [node_modules(&["demo@1.0.0"])], "stale", false);
    assert_incomplete(&feed, [debian()], "debian 12", false);
    feed.put("Debian", &archive(&[old(advisory("A-3", "Debian:12", "other", "introduced=0"))]));
    assert_incomplete(&feed, [debian()], "2020-01-01", false);
}

#[test]
fn a_release_past_its_end_of_life_is_marked_and_does_not_pass() {
    let feed = harmless();
    let old = with(
        advisory("A-4", "Debian:10", "other", "introduced=0"),
        "modified",
        json!("2020-01-01T00:00:00Z"),
    );
    feed.put("Debian", &archive(&[old, advisory("A-3", "Debian:12", "other", "introduced=0")]));
    for (release, more) in [("10", ""), ("12", "SUPPORT_END=2020-01-01\n")] {
        let os = format!("ID=debian\nVERSION_ID={release}\n{more}");
        let base = LayerBuilder::default()
            .file("etc/os-release", os)
            .file("var/lib/dpkg/status", DPKG_STATUS);
        let table = assert_incomplete(&feed, [base], &format!("ebian {release}"), true);
        assert!(line(&table, "Not checked:").contains("past its end of life"), "{table}");
    }
}

#[test]
fn what_was_seen_and_not_read_does_not_pass() {
    let damaged = LayerBuilder::default().file("var/lib/rpm/rpmdb.sqlite", "junk");
    assert_incomplete(&harmless(), [debian(), damaged], "/var/lib/rpm/rpmdb.sqlite", true);
    let nameless = (0..20).fold(LayerBuilder::default(), |layer, number| {
        layer.file(&format!("usr/local/bundle/gems/mystery/lib/part{number}.rb"), "1")
    });
    let pacman = nameless.file("var/lib/pacman/local/zlib-1.3-1/desc", "%NAME%\nzlib\n");
    assert_incomplete(&harmless(), [debian(), pacman], "pacman", true);
}

#[test]
fn a_severity_trips_at_its_level_which_outranks_being_incomplete() {
    let unrated = advisory("TEST-2", "npm", "demo", "introduced=0");
    let feed = Folder::of("npm", &[rated("TEST-1", "demo", "introduced=0", "HIGH"), unrated]);
    let image = TestImage::new([node_modules(&["demo@1.0.0"])]);
    let gate = |level| against(&feed, &image, &["--fail-on", level]);

    assert_eq!(["critical", "high", "low"].map(|level| gate(level).code), [0, 3, 3].map(Some));
    assert!(gate("critical").stderr.contains("findings without a rating"));
    assert_eq!(gate("vulnerability").stderr, "--fail-on vulnerability: found 2\n");
    let partly = TestImage::new([debian(), node_modules(&["demo@1.0.0"])]);
    for flags in [&["--fail-on", "high"][..], &["--fail-on", "high", "--allow-incomplete"]] {
        assert_eq!(against(&feed, &partly, flags).code, Some(3));
    }
}

#[test]
fn the_page_lists_a_finding_below_the_severity_only_if_it_fails_the_gate() {
    let records = [("FAILING-1", "HIGH"), ("PASSING-1", "LOW")];
    let feed = Folder::of("npm", &records.map(|(id, it)| rated(id, "demo", "introduced=0", it)));
    let image = TestImage::new([node_modules(&["demo@1.0.0"])]);
    let page = against(&feed, &image, &["--fail-on=high", "--severity=critical", "--output=html"]);
    assert_eq!(page.code, Some(3));
    assert_eq!(records.map(|(id, _)| page.stdout.contains(id)), [true, false]);
}

#[test]
fn fixable_lists_and_fails_on_only_what_has_a_fix() {
    let feed = Folder::of(
        "npm",
        &[
            rated("UNFIXED-1", "demo", "introduced=0", "CRITICAL"),
            rated("FIXED-1", "demo", "introduced=0 fixed=1.1.0", "LOW"),
        ],
    );
    let image = TestImage::new([node_modules(&["demo@1.0.0"])]);
    let table = against(&feed, &image, &["--fixable", "--fail-on", "high"]).success();
    assert!(line(&table, "FIXED-1").contains("1.1.0") && !table.contains("UNFIXED-1"), "{table}");
    assert!(line(&table, "Note:").ends_with("not listed: 1"), "{table}");
    assert_eq!(against(&feed, &image, &["--fixable", "--fail-on", "low"]).code, Some(3));
}

fn two_findings() -> (Folder, TestImage) {
    let feed = Folder::of(
        "npm",
        &[
            rated("CVE-2020-0001", "demo", "introduced=0", "CRITICAL"),
            rated("CVE-2020-0002", "demo", "introduced=0", "LOW"),
        ],
    );
    (feed, TestImage::new([node_modules(&["demo@1.0.0"])]))
}

fn write(feed: &Folder, name: &str, text: &str) -> String {
    std::fs::write(feed.path().join(name), text).unwrap();
    feed.path().join(name).display().to_string()
}

#[test]
fn an_exploited_finding_comes_first_and_trips_a_gate_that_needs_the_catalogue() {
    let (feed, image) = two_findings();
    let gate = |id| {
        let kev =
            json!({"dateReleased": jiff::Timestamp::now(), "vulnerabilities": [{"cveID": id}]});
        let kev = write(&feed, "kev.json", &kev.to_string());
        against(&feed, &image, &["--fail-on", "exploited", "-ofindings", "--kev", &kev])
    };
    let result = gate("CVE-2020-0002");
    assert_eq!((result.code, &*result.stderr), (Some(3), ""));
    assert!(line(&result.stdout, "Verdict:").ends_with("FAILED: 1 finding known to be exploited"));
    assert!(result.stdout.lines().nth(1).unwrap().starts_with("CVE-2020-0002"), "{result:?}");
    gate("CVE-2020-0003").success();
    assert_eq!(against(&feed, &image, &["--fail-on", "exploited"]).code, Some(2));
}

#[test]
fn an_accepted_finding_passes_the_gate_and_our_openvex_accepts_no_other() {
    let (feed, image) = two_findings();
    let gate =
        |level, flags: &[&str]| against(&feed, &image, &[&["--fail-on", level], flags].concat());
    let ignored = write(&feed, ".trivyignore", "CVE-2020-0001\n");
    let table = gate("high", &["--ignore-file", &ignored]).success();
    assert!(line(&table, "CVE-2020-0001").contains("accepted"), "{table}");

    let open = against(&feed, &image, &["-oopenvex"]).success();
    let vex = write(&feed, "vex.json", &open);
    assert_eq!(gate("high", &["--vex", &vex]).code, Some(3));
    write(&feed, "vex.json", &open.replacen("\"affected\"", "\"fixed\"", 1));
    assert_eq!(["high", "low"].map(|it| gate(it, &["--vex", &vex]).code), [Some(0), Some(3)]);
}

#[test]
fn an_unreachable_feed_does_not_pass_although_incomplete_images_may() {
    let image = TestImage::new([node_modules(&["demo@1.0.0"])]);
    for feed in ["http://127.0.0.1:1", "/no/such/folder"] {
        let flags = ["--advisories", feed, "--fail-on", "high", "--allow-incomplete"];
        assert_eq!(run(&mut scan(&image, &flags)).code, Some(4), "{feed}");
    }
}

#[test]
fn a_stale_kev_fails_on_what_it_lists_and_clears_nothing() {
    let (feed, image) = two_findings();
    let gate = |kev: &str, flags: &[&str]| {
        let kev = write(&feed, "kev", kev);
        let always = ["--fail-on", "exploited", "--allow-incomplete", "-ojson", "--kev", &kev];
        against(&feed, &image, &[&always, flags].concat())
    };
    for kev in [
        r#"{"dateReleased": "2021-11-03T10:00:00.1Z", "vulnerabilities": [{"cveID": "CVE-2020-0003"}]}"#,
        "cveID,dateAdded\nCVE-2020-0003,2021-11-03\n",
    ] {
        let result = gate(kev, &[]);
        assert_eq!(result.code, Some(4));
        assert!(result.stderr.contains("the KEV of 2021-11-03 is stale"), "{}", result.stderr);
        assert!(!result.stdout.contains("\"exploited\""), "{}", result.stdout);
        assert_eq!(gate(&kev.replace("0003", "0002"), &[]).code, Some(3));
        gate(kev, &["--advisories-max-age", "99999"]).success();
    }
}
