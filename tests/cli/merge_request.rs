//! `check` as the gate of a merge request: baselines, exceptions and licences.

use serde_json::{Value, json};

use crate::support::documents::{items, line};
use crate::support::feeds::{Folder, advisory, with};
use crate::support::{LayerBuilder, Run, TestImage, layerprint, run};

pub fn high(id: &str, name: &str, events: &str) -> Value {
    with(advisory(id, "PyPI", name, events), "database_specific", json!({"severity": "HIGH"}))
}

/// Each package reads like `NAME VERSION LICENCE`, in which the licence may have spaces.
pub fn python(packages: &[&str]) -> LayerBuilder {
    packages.iter().fold(LayerBuilder::default(), |layer, package| {
        let [name, version, license] = package.splitn(3, ' ').collect::<Vec<_>>()[..] else {
            panic!("{package}")
        };
        let metadata = format!("Name: {name}\nVersion: {version}\nLicense: {license}\n");
        layer.file(&format!("app/site-packages/{name}-{version}.dist-info/METADATA"), metadata)
    })
}

/// A repository, whose folder also holds its feed.
pub struct Repository(pub Folder);

impl Repository {
    pub fn new() -> Self {
        let records = [
            high("CVE-2099-1", "old", "introduced=0 fixed=9"),
            high("CVE-2099-2", "new", "introduced=0 fixed=2"),
        ];
        Self(Folder::of("PyPI", &records))
    }

    pub fn check(&self, image: &TestImage, flags: &[&str]) -> Run {
        let mut command = layerprint();
        command.current_dir(self.0.path()).args(["check", &image.reference(), "--no-cache"]);
        run(command.env("LAYERPRINT_ADVISORIES", self.0.path()).args(flags))
    }

    /// Each spec is YAML without its reason, as in `vulnerability: CVE-1, expires: 2030-01-01`.
    fn except(&self, specs: &[&str]) {
        let documents = specs.iter().zip(1..).map(|(spec, number)| {
            format!(
                "apiVersion: layerprint.dev/v1alpha1\nkind: VulnerabilityException\n\
                 metadata: {{name: e{number}}}\nspec: {{reason: agreed, {spec}}}\n"
            )
        });
        self.0.write("exceptions.yaml", documents.collect::<Vec<_>>().join("---\n"));
    }
}

#[track_caller]
fn assert_ends(result: &Run, code: i32, verdict: &str) {
    assert_eq!(result.code, Some(code), "{result:?}");
    assert!(line(&result.stdout, "Verdict:").ends_with(verdict), "{result:?}");
}

/// No feed covers LuaRocks, so this package is a gap.
fn rock(name: &str) -> LayerBuilder {
    LayerBuilder::default().file(
        &format!("usr/lib/luarocks/rocks-5.4/{name}/1.0-1/{name}-1.0-1.rockspec"),
        "license = 'MIT'",
    )
}

#[test]
fn a_merge_request_fails_only_on_what_it_brings_and_nobody_has_accepted() {
    let (repository, main) = (Repository::new(), TestImage::new([python(&["old 1 MIT"])]));
    assert_ends(&repository.check(&main, &[]), 3, "FAILED: 1 finding rated high or above");
    let settings = format!(
        "baseline: {}\nexceptions: [exceptions.yaml]\ndeny-license: ['AGPL*']\n",
        main.reference()
    );
    repository.0.write("layerprint.yaml", settings);
    repository.except(&[]);
    let passed =
        "PASSED: no new finding rated high or above; no new package under a denied licence";

    // The same image passes, and so does an upgrade that keeps the old finding.
    assert_ends(&repository.check(&main, &[]), 0, passed);
    assert_ends(&repository.check(&TestImage::new([python(&["old 2 MIT"])]), &[]), 0, passed);

    let with_high = TestImage::new([python(&["old 1 MIT", "new 1 MIT"])]);
    let failed = repository.check(&with_high, &[]);
    assert_ends(&failed, 3, "FAILED: 1 new finding rated high or above");
    assert!(failed.stdout.contains("upgrade new to 2") && !failed.stdout.contains("CVE-2099-1"));

    let accepted_high = "vulnerability: CVE-2099-2, packages: [new], expires: 2999-01-01";
    repository.except(&[accepted_high]);
    assert_ends(&repository.check(&with_high, &[]), 0, passed);

    let with_gap = TestImage::new([python(&["old 1 MIT", "new 1 MIT"]), rock("moon")]);
    assert_ends(&repository.check(&with_gap, &[]), 4, "INCOMPLETE: not everything was checked");
    repository.except(&[accepted_high, "unchecked: true, packages: [moon], expires: 2999-01-01"]);
    let accepted = repository.check(&with_gap, &[]);
    assert_ends(&accepted, 0, passed);
    assert!(accepted.stdout.contains("moon, accepted until 2999-01-01: agreed"), "{accepted:?}");
    let another_gap = TestImage::new([python(&["old 1 MIT"]), rock("moon"), rock("star")]);
    assert_eq!(repository.check(&another_gap, &[]).code, Some(4));

    repository.except(&[accepted_high, "unchecked: true, packages: [moon], expires: 2020-01-01"]);
    let expired = repository.check(&with_gap, &[]);
    assert!(expired.code == Some(4) && expired.stderr.contains("e2 expired on 2020-01-01"));
    repository.except(&["vulnerability: CVE-2099-2, expires: 2020-01-01"]);
    assert_eq!(repository.check(&with_high, &[]).code, Some(3));

    let with_choice = TestImage::new([python(&["old 1 MIT", "pdf 1 AGPL-3.0-only OR MIT"])]);
    assert_ends(&repository.check(&with_choice, &[]), 0, passed);
    let denied = repository
        .check(&TestImage::new([python(&["old 1 MIT", "pdf 1 GNU AFFERO GPL 3.0"])]), &[]);
    assert_ends(&denied, 3, "FAILED: 1 new package under a denied licence");
    assert!(denied.stdout.contains("pdf 1 is under GNU AFFERO GPL 3.0"));
}

#[test]
fn a_saved_result_is_a_baseline_and_is_matched_against_todays_advisories() {
    let (repository, image) =
        (Repository::new(), TestImage::new([python(&["old 1 MIT", "calm 1 MIT"])]));
    repository.check(&image, &["-o", "json=main.json"]);
    let later = Repository(Folder::of("PyPI", &[high("CVE-2099-3", "calm", "introduced=0")]));
    let baseline = format!("--baseline={}/main.json", repository.0.path().display());
    let result: Value = later.check(&image, &[&baseline, "-ojson"]).success().parse().unwrap();
    assert_eq!(result["vulnerabilities"]["findings"][0]["inBaseline"], true);
    later.check(&image, &["--baseline=missing.json"]).fails_with("could not read the baseline");
}

#[test]
fn an_accepted_gap_covers_a_path_and_an_end_of_life_but_never_the_feed_or_a_finding() {
    let repository = Repository::new();
    let flags = ["--exceptions=exceptions.yaml"];
    let damaged = LayerBuilder::default().file("app/node_modules/a/package.json", "{");
    let ended = LayerBuilder::default().file("etc/os-release", "ID=debian\nVERSION_ID=8\n");
    for (layer, path) in [(damaged, "/app/node_modules/**"), (ended, "/etc/os-release")] {
        let image = TestImage::new([python(&["calm 1 MIT"]), layer]);
        repository.except(&["unchecked: true, paths: [/other/**], expires: 2999-01-01"]);
        assert_eq!(repository.check(&image, &flags).code, Some(4), "{path}");
        repository.except(&[&format!("unchecked: true, paths: ['{path}'], expires: 2999-01-01")]);
        repository.check(&image, &flags).success();
        let vex = repository.check(&image, &[flags[0], "-oopenvex"]).success();
        assert!(vex.contains("under_investigation"), "an accepted gap is no all-clear");
    }
    repository.except(&["unchecked: true, paths: ['**'], expires: 2999-01-01"]);
    assert_eq!(repository.check(&TestImage::new([python(&["new 1 MIT"])]), &flags).code, Some(3));
    let npm = crate::support::documents::node_modules(&["left-pad@1.0.0"]);
    assert_eq!(repository.check(&TestImage::new([npm]), &flags).code, Some(4));
}

#[test]
fn an_exception_that_the_api_server_would_refuse_is_refused_with_its_cause() {
    let (repository, image) = (Repository::new(), TestImage::new([python(&["new 1 MIT"])]));
    for (spec, cause) in [
        (
            "vulnerability: CVE-2099-2, package: [other], expires: 2999-01-01",
            "spec.package is no field",
        ),
        ("vulnerability: CVE-2099-2", "missing field `expires`"),
        (
            "vulnerability: CVE-2099-2, status: ok, expires: 2999-01-01",
            "spec.status must be one of",
        ),
        ("unchecked: true, expires: 2999-01-01", "name the packages or paths"),
        (
            "unchecked: true, vulnerability: CVE-2099-2, expires: 2999-01-01",
            "either vulnerability or",
        ),
    ] {
        repository.except(&[spec]);
        repository.check(&image, &["--exceptions=exceptions.yaml"]).fails_with(cause);
    }
    let exception = json!({"apiVersion": "layerprint.dev/v1alpha1", "kind": "VulnerabilityException",
        "metadata": {"name": "a"}, "spec": {"vulnerability": "CVE-2099-2", "reason": "r", "expires": "2999-01-01"}});
    repository
        .0
        .write("list.json", format!("\u{feff}{}", json!({"kind": "List", "items": [exception]})));
    repository.check(&image, &["--exceptions=list.json"]).success();
}

#[test]
fn a_gitlab_report_has_every_field_that_its_schema_requires() {
    let (repository, image) =
        (Repository::new(), TestImage::new([python(&["new 1 MIT", "old 1 MIT"]), rock("moon")]));
    repository.except(&["vulnerability: CVE-2099-1, expires: 2999-01-01"]);
    let report: Value = repository
        .check(&image, &["-ogitlab", "--exceptions=exceptions.yaml"])
        .stdout
        .parse()
        .unwrap();
    let tools = ["analyzer", "scanner"].map(|tool| {
        ["id", "name", "version", "vendor/name"].map(|it| format!("/scan/{tool}/{it}"))
    });
    let of_finding = [
        "id",
        "identifiers/0/type",
        "identifiers/0/name",
        "identifiers/0/value",
        "location/image",
        "location/operating_system",
        "location/dependency/version",
        "location/dependency/package/name",
    ];
    for pointer in
        tools.into_iter().flatten().chain(of_finding.map(|it| format!("/vulnerabilities/0/{it}")))
    {
        assert!(report.pointer(&pointer).and_then(Value::as_str) > Some(""), "{pointer}");
    }
    let scan = &report["scan"];
    assert_eq!(
        [&report["version"], &scan["type"], &scan["status"]],
        ["15.0.7", "container_scanning", "success"]
    );
    for time in ["start_time", "end_time"] {
        jiff::civil::DateTime::strptime("%FT%T", scan[time].as_str().unwrap()).unwrap();
    }
    assert_eq!(scan["messages"][0]["level"], "warn");
    let [finding] = items(&report["vulnerabilities"]) else { panic!("{report}") };
    assert_eq!([&finding["severity"], &finding["identifiers"][0]["value"]], ["High", "CVE-2099-2"]);
}
