//! Several outputs from one scan, SARIF, CSV and the findings alone.

use layerprint_scanner::advisory::Finding;
use layerprint_scanner::export::Format;
use serde_json::{Value, json};

use super::gate::{against, rated};
use crate::support::documents::{
    assessment, awkward, debian, items, line, node_modules, render, scan,
};
use crate::support::feeds::Folder;
use crate::support::{TestImage, run};

#[test]
fn one_scan_writes_each_format_where_it_is_told_even_if_the_gate_trips() {
    let feed = Folder::of("npm", &[rated("TEST-1", "demo", "introduced=0 fixed=2.0.0", "HIGH")]);
    let image = TestImage::new([node_modules(&["demo@1.0.0", "bystander@1.0.0"])]);
    let formats = ["json", "cyclonedx-json", "sarif", "openvex", "csv", "html"];
    let file = |format| feed.path().join(format!("a={format}"));
    let flags = formats.map(|format| format!("-o{format}={}", file(format).display()));
    let flags =
        [&flags.each_ref().map(String::as_str)[..], &["-o", "findings", "--fail-on", "high"]];

    let result = against(&feed, &image, &flags.concat());

    assert_eq!(result.code, Some(3));
    assert!(result.stdout.starts_with("VULNERABILITY") && !result.stdout.contains("bystander"));
    for format in formats {
        assert!(std::fs::read_to_string(file(format)).unwrap().contains("TEST-1"), "{format}");
    }
}

#[test]
fn outputs_that_would_lose_a_result_or_be_empty_are_refused() {
    let image = TestImage::new([debian()]);
    for (flags, cause) in [
        (&["-ojson", "-otable"][..], "standard output"),
        (&["-ojson=same", "-osarif=./same"], "cannot both go to"),
        (&["-ojson="], "no file"),
        (&["-oyaml=file"], "possible values"),
        (&["-ocsv"], "--advisories"),
    ] {
        let result = run(&mut scan(&image, flags));
        assert!(result.code == Some(2) && result.stderr.contains(cause), "{result:?}");
    }
    run(&mut scan(&image, &["-ojson=/no/such/file"])).fails_with("folder does not exist");
    let full = run(&mut scan(&image, &["-ojson=/dev/full", "-otable"]));
    full.fails_with("could not write /dev/full");
    assert!(full.stdout.contains("zlib1g"));
}

#[test]
fn a_long_list_of_findings_ends_with_the_upgrade_and_the_most_urgent() {
    let severity = |number| if number == 7 { "CRITICAL" } else { "LOW" };
    let record = |it| {
        rated(&format!("TEST-{it}"), "demo", &format!("introduced=0 fixed=1.{it}.0"), severity(it))
    };
    let feed = Folder::of("npm", &(1..=12).map(record).collect::<Vec<_>>());
    let table = against(&feed, &TestImage::new([node_modules(&["demo@1.0.0"])]), &[]).success();
    let upgrade = table.split("\n\n").nth(2).unwrap().lines().nth(1).unwrap();
    assert_eq!(
        upgrade.split_whitespace().collect::<Vec<_>>().join(" "),
        "demo 1.0.0 1.12.0 12 findings Critical"
    );
    assert!(line(&table, "Most urgent:").ends_with("TEST-7 in demo (Critical)"), "{table}");
}

#[test]
fn text_in_csv_is_never_a_formula() {
    let title = json!("=HYPERLINK(\"https://example.org\";1)");
    let record = crate::support::feeds::with(
        rated("TEST-1", "@a/b", "introduced=0", "LOW"),
        "summary",
        title,
    );
    let image = TestImage::new([node_modules(&["@a/b@1.0.0"])]);
    let text = against(&Folder::of("npm", &[record]), &image, &["-ocsv"]).success();
    let row = csv::Reader::from_reader(text.as_bytes()).records().next().unwrap().unwrap();
    assert!(row.iter().all(|cell| !cell.starts_with(['=', '@', '+', '-'])), "{row:?}");
    assert!(
        row.iter().any(|cell| cell == "'@a/b") && text.contains("\"'=HYPERLINK(\"\"https"),
        "{text}"
    );
}

fn sarif_run(document: &str) -> Value {
    document.parse::<Value>().unwrap()["runs"][0].take()
}

#[test]
fn sarif_has_what_code_scanning_needs_of_each_result_and_rule() {
    let mut sbom = awkward();
    sbom.packages[2].location = "/c: d/app.jar!/lib/é.jar".to_owned().into();
    let run = sarif_run(&render(&sbom, Some(&assessment()), Format::Sarif));
    let (results, rules) = (items(&run["results"]), &run["tool"]["driver"]["rules"]);

    let open = assessment().findings.into_iter().filter(|it| it.exception.is_none());
    assert_eq!(results.len(), open.count() + 2);
    for result in results {
        let rule = &rules[usize::try_from(result["ruleIndex"].as_u64().unwrap()).unwrap()];
        assert_eq!(rule["id"], result["ruleId"]);
        assert!(
            ["shortDescription", "fullDescription", "help"]
                .iter()
                .all(|it| rule[it]["text"].is_string())
        );
        assert!(result["partialFingerprints"]["primaryLocationLineHash"].is_string());
    }
    let location = &results[0]["locations"][0]["physicalLocation"]["artifactLocation"];
    assert_eq!(location["uri"], "c%3A%20d/app.jar%21/lib/%C3%A9.jar");
    assert_eq!(rules[0]["properties"]["security-severity"], "8.9");
    assert_eq!(rules[0]["shortDescription"]["text"], r"See \[this\](https://example.org) {{0}}");
}

#[test]
fn sarif_says_what_was_not_checked_or_did_not_fit() {
    let unchecked = sarif_run(&run(&mut scan(&TestImage::new([debian()]), &["-osarif"])).success());
    assert_eq!(unchecked["results"][0]["ruleId"], "layerprint/not-checked");

    let mut many = assessment();
    let numbered = |number| Finding { id: format!("TEST-{number}"), ..many.findings[1].clone() };
    many.findings = (0..25_000).map(numbered).collect();
    let run = sarif_run(&render(&awkward(), Some(&many), Format::Sarif));
    assert_eq!(items(&run["results"]).len(), 25_000);
    assert_eq!(run["results"][24_999]["message"]["text"], "3 less urgent results are left out");
}
