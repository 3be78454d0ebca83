//! The tables of findings and upgrades: their width, their rows and their advice.

use std::fmt::Write;

use itertools::Itertools;
use serde_json::json;

use super::merge_request::{Repository, high, python};
use crate::support::documents::line;
use crate::support::feeds::{Folder, advisory, with};
use crate::support::{LayerBuilder, TestImage, layerprint, run};

fn words(text: &str, start: &str) -> String {
    line(text, start).split_whitespace().join(" ")
}

#[test]
fn tables_fit_any_width_and_a_log_has_120_columns() {
    let long = format!("{} 1.0.0.post20990101 MIT", "界name".repeat(30));
    let record = with(
        high("CVE-2099-1", "new", "introduced=0 fixed=2"),
        "summary",
        json!("a long title ".repeat(7)),
    );
    let (feed, image) =
        (Folder::of("PyPI", &[record]), TestImage::new([python(&["new 1 MIT", &long])]));
    for width in [Some(60), Some(80), Some(100), None] {
        let mut command = layerprint();
        command
            .args(["check", &image.reference(), "--no-cache", "-otable", "--advisories"])
            .arg(feed.path());
        match width {
            Some(width) => command.env("COLUMNS", width.to_string()),
            None => command.env_remove("COLUMNS"),
        };
        let table = run(&mut command).stdout;
        let widest = table.lines().map(console::measure_text_width).max().unwrap();
        assert!(widest <= width.unwrap_or(120) && !table.contains('\x1b'), "{table}");
        assert!(words(&table, "CVE-2099-1").starts_with("CVE-2099-1 High new 1 2"), "{table}");
    }
}

#[test]
fn a_flaw_in_a_source_package_is_one_row_and_each_gap_is_said_once() {
    let mut status = String::new();
    for name in ["perl", "perl-base", "libperl5"] {
        writeln!(
            status,
            "Package: {name}\nStatus: install ok installed\nSource: perl\nVersion: 5-1\n"
        )
        .unwrap();
    }
    let debian = LayerBuilder::default()
        .file("etc/os-release", "ID=debian\nVERSION_ID=12\n")
        .file("var/lib/dpkg/status", status);
    let image = TestImage::new([debian.file("app/node_modules/a/package.json", "{")]);
    let repository = Repository(Folder::of(
        "Debian",
        &[advisory("CVE-2099-1", "Debian:12", "perl", "introduced=0 fixed=5-2")],
    ));
    let result = repository.check(&image, &[]);
    assert_eq!(result.stdout.matches("CVE-2099-1").count(), 1);
    assert_eq!(words(&result.stdout, "CVE-2099-1"), "CVE-2099-1 Unrated perl (3) 5-1 5-2");
    assert_eq!((result.stdout + &result.stderr).matches("node_modules/a").count(), 1);
    assert_eq!(repository.check(&image, &["-ocsv"]).stdout.lines().skip(1).count(), 3);
}

#[test]
fn the_advice_names_the_same_release_line_first() {
    let fixes = ["3.12.2", "3.12.13", "3.13.1", "4.0.0"].into_iter().zip(1..);
    let records = fixes.map(|(fix, number)| {
        high(&format!("CVE-2099-{number}"), "snake", &format!("introduced=0 fixed={fix}"))
    });
    let repository = Repository(Folder::of("PyPI", &records.collect_vec()));
    for (version, expected) in [
        ("3.12.1", "3.12.13 2 findings High 4.0.0 removes 4"),
        ("3.11.0", "3.13.1 3 findings High 4.0.0 removes 4"),
        ("3.14.0", "4.0.0 1 finding High"),
    ] {
        let table = repository
            .check(&TestImage::new([python(&[&format!("snake {version} MIT")])]), &[])
            .stdout;
        assert_eq!(words(&table, "snake"), format!("snake {version} {expected}"));
    }
}

#[test]
fn severity_narrows_the_list_but_hides_nothing_that_fails_the_gate() {
    let low = with(
        advisory("CVE-2099-9", "PyPI", "new", "introduced=0"),
        "database_specific",
        json!({"severity": "LOW"}),
    );
    let repository =
        Repository(Folder::of("PyPI", &[high("CVE-2099-1", "new", "introduced=0"), low]));
    let image = TestImage::new([python(&["new 1 MIT"])]);
    for severity in ["HIGH,CRITICAL", "critical"] {
        let result = repository.check(&image, &["--severity", severity]);
        assert!(result.code == Some(3) && result.stdout.contains("CVE-2099-1"), "{result:?}");
        assert!(
            !result.stdout.contains("CVE-2099-9") && result.stdout.contains("1 low"),
            "{result:?}"
        );
    }
}
