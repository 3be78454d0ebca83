//! What people do with the page: filter it, pass it on, print it, and read it on a phone.

use layerprint_kubernetes::query::{Gap, Origin, Place, Subject};
use layerprint_scanner::advisory::Assessment;
use layerprint_scanner::inventory::Sbom;
use serde_json::{Value, json};

use super::browser::Browser;
use super::{html, in_namespace, open_image};
use crate::support::feeds::{inventory, package};

/// An image with `count` findings in the package `name`, which are fixed in 7.7.7.
fn affected(name: &str, severity: &str, count: usize) -> (Sbom, Assessment) {
    let package = package(&format!("pkg:pypi/{name}@1.0"));
    let finding = |number| {
        json!({"id": format!("{name}-{number}"), "packageId": package.id, "package": name, "version": "1.0",
            "severity": severity, "fixedVersion": "7.7.7", "title": "A flaw with a title of ordinary length in it"})
    };
    let findings: Vec<_> = (0..count).map(finding).collect();
    let assessment = json!({"summary": {"state": "Current"}, "findings": findings});
    (inventory(None, &[package]), serde_json::from_value(assessment).unwrap())
}

/// `shop` has the team `cart`. `bank` has `payments`, and `audit`, which runs the same image.
fn cluster(gaps: &[Gap]) -> Vec<u8> {
    let mut bank = in_namespace("bank", "pay-with-a-rather-long-name-of-a-deployment", "payments");
    bank.usage.workloads.extend(in_namespace("bank", "ledger", "audit").usage.workloads);
    let places: [Place; 3] =
        [in_namespace("shop", "web", "cart"), bank, in_namespace("bank", "site", "cart")];
    let images = [
        affected("shared", "High", 2),
        affected("coin", "Critical", 70),
        affected("shared", "High", 2),
    ];
    let subjects: Vec<_> = places
        .iter()
        .zip(&images)
        .map(|(place, (sbom, it))| Subject { place, sbom, assessment: Some(it) })
        .collect();
    html(&subjects, "Cluster", gaps)
}

fn many_gaps() -> Vec<Gap> {
    let scanned = in_namespace("bank", "site", "cart").origin;
    let unscanned = Origin { namespace: "bank".into(), image: "lost".into(), ..Origin::default() };
    let causes = (0..14).map(|number| Gap::new(scanned.clone(), format!("cause {number}")));
    causes.chain([Gap::new(unscanned, "the image has not been scanned".into())]).collect()
}

/// Whether every element that matches lies within the window's width.
fn fits(page: &mut Browser, selector: &str) -> bool {
    let all = format!(
        "[...document.querySelectorAll({})].map((it) => it.getBoundingClientRect())",
        json!(selector)
    );
    let test = "(box) => box.width > 0 && box.left >= 0 && box.right <= visualViewport.width";
    page.evaluate(&format!("{all}.length > 0 && {all}.every({test})")) == true
}

fn resize(page: &mut Browser, width: u32) {
    let metrics = json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
    page.call("Emulation.setDeviceMetricsOverride", &metrics);
}

#[test]
fn a_filter_changes_the_totals_charts_upgrades_and_workloads() {
    let mut page = Browser::showing(&cluster(&[]));
    assert_eq!(page.texts("#upgrades strong"), ["coin", "shared"]);
    page.enter("[name=label]", "team=payments");
    assert_eq!(page.texts("#verdict"), ["70 open findings, of which an upgrade fixes 70."]);
    assert_eq!(page.texts(".tile strong")[1..], ["70", "0", "0", "1"]);
    assert_eq!(page.texts("#severities .legend li"), ["Critical70"]);
    assert_eq!(page.texts("#owners .bars span"), ["payments"]);
    assert_eq!(page.texts("#upgrades strong"), ["coin"]);
    assert!(page.texts("#upgrades")[0].contains("70 findings, 1 workload"));
    assert!(!page.texts("main")[0].contains("ledger") && !page.texts("main")[0].contains("audit"));
}

#[test]
fn a_namespace_and_a_label_must_hold_of_the_same_workload() {
    let mut page = Browser::showing_at(&cluster(&[]), "#namespace=shop&label=team%3Dpayments");
    assert_eq!(page.texts("#verdict"), ["No scanned workload matches this filter."]);
    assert!(page.texts("tbody tr").is_empty());
    assert_eq!(page.texts(".tile strong")[..3], ["?"; 3]);
}

#[test]
fn the_address_holds_every_choice_and_back_restores_both_menu_and_table() {
    let mut page = Browser::showing(&cluster(&[]));
    page.enter("[name=namespace]", "bank");
    page.enter("[name='findings.severity']", "High");
    page.enter("#findings input", "shared-1");
    let mut passed_on =
        Browser::showing_at(&cluster(&[]), page.evaluate("location.hash").as_str().unwrap());
    assert_eq!(passed_on.texts("#findings tbody a"), ["shared-1"]);
    assert_eq!(passed_on.texts("#findings td:last-child"), ["bank/Deployment/siteteam=cart"]);

    page.evaluate(
        "new Promise((done) => { addEventListener('popstate', () => done()); history.back(); })",
    );
    let menus =
        "['namespace', 'findings.severity'].map((it) => document.getElementsByName(it)[0].value)";
    assert_eq!(page.evaluate(menus), json!(["bank", ""]));
    assert_eq!(page.texts("#findings .status"), ["1–50 of 72"]);
}

#[test]
fn a_saved_copy_shows_the_page_once() {
    let mut page = Browser::showing(&cluster(&[]));
    let saved = page.evaluate("'<!doctype html>' + document.documentElement.outerHTML");
    let mut copy = Browser::showing(saved.as_str().unwrap().as_bytes());
    assert_eq!(copy.texts("#page"), page.texts("#page"));
    copy.enter("[name=namespace]", "shop");
    assert_eq!(copy.texts("#findings .status"), ["1–2 of 2"]);
}

#[test]
fn an_images_page_lists_every_copy_of_a_package_with_its_location() {
    let (mut sbom, mut assessment) = affected("twice", "High", 1);
    sbom.packages.push(sbom.packages[0].clone());
    assessment.findings.push(assessment.findings[0].clone());
    for (position, location) in ["/opt/a", "/opt/b"].into_iter().enumerate() {
        sbom.packages[position].location = location.to_owned().into();
        (sbom.packages[position].id, assessment.findings[position].package_id) =
            (location.into(), location.into());
    }
    let mut page = open_image(&sbom, &assessment);
    assert_eq!(page.texts("#packages td:last-child"), ["/opt/a", "/opt/b"]);
    assert!(page.texts("#findings tbody")[0].contains("/opt/a and 1 more"));
}

#[test]
fn an_image_that_was_not_scanned_is_the_first_thing_said() {
    let mut page = Browser::showing(&cluster(&many_gaps()));
    assert!(page.texts("#verdict")[0].starts_with("1 of 4 images was not scanned. At least"));
    assert!(page.texts("#gaps li")[0].starts_with("the image has not been scanned"));
    let scrolls =
        "[...gaps.querySelectorAll('ul')].some((it) => it.scrollHeight > it.clientHeight)";
    assert_eq!(page.evaluate(scrolls), false);
}

#[test]
fn paper_has_every_row_cause_and_workload_and_names_the_filter() {
    let mut page =
        Browser::showing_at(&cluster(&many_gaps()), "#namespace=bank&findings.severity=Critical");
    // The page's own listener has run by then, since it was added first.
    page.evaluate(
        "addEventListener('beforeprint', () => { window.printed = page.cloneNode(true); })",
    );
    assert!(page.call("Page.printToPDF", &json!({}))["data"].is_string());
    let count = |selector| format!("printed.querySelectorAll('{selector}').length");
    let counts = ["#findings tbody tr", "#gaps li", "details"].map(|it| page.evaluate(&count(it)));
    assert_eq!(counts, [70, 15, 0].map(Value::from));
    assert_eq!(page.texts("#findings tbody tr").len(), 50);

    // A sheet of A4 is about this wide between its margins.
    resize(&mut page, 700);
    page.call("Emulation.setEmulatedMedia", &json!({"media": "print"}));
    page.evaluate("dispatchEvent(new Event('beforeprint'))");
    assert!(fits(&mut page, "#findings td"));
    let shown = page.evaluate("document.body.innerText");
    for expected in ["namespace bank", "Only rows with: Critical", "bank/Deployment/ledger"] {
        assert!(shown.as_str().unwrap().contains(expected), "{expected}");
    }
}

#[test]
fn a_phone_shows_the_package_and_its_fix_without_scrolling_sideways() {
    let mut page = Browser::showing(&cluster(&[]));
    resize(&mut page, 360);
    assert!(fits(
        &mut page,
        "td[data-heading=Package], td[data-heading='Fixed in'], .card:not([hidden]), .tile"
    ));
}

#[test]
fn search_finds_whatever_a_row_shows_and_next_leads_to_the_top() {
    let mut page = Browser::showing(&cluster(&[]));
    for (text, status) in
        [("high", "1–2 of 2"), ("team=audit", "1–50 of 70"), ("7.7.7", "1–50 of 72")]
    {
        page.enter("#findings input", text);
        assert_eq!(page.texts("#findings .status"), [status], "{text}");
    }
    page.evaluate("document.querySelector('#findings .pager').scrollIntoView()");
    page.click("#findings .pager button:last-child");
    assert_eq!(page.texts("#findings .status"), ["51–72 of 72"]);
    assert_eq!(page.evaluate("Math.round(findings.getBoundingClientRect().top)"), 0);
}
