//! The tables of findings and upgrades, for one image or a cluster.

use std::io::{self, Write};

use itertools::Itertools;
use layerprint_kubernetes::query::{Backlog, Item, Upgrade};

use crate::output::{self, first_few, shortened};

/// Writes the ranked findings and then the upgrades. Writes nothing if there are no findings.
pub fn write(out: &mut dyn Write, backlog: &Backlog<'_>) -> io::Result<()> {
    let header = [
        "VULNERABILITY",
        "SEVERITY",
        "EXPLOITED",
        "EPSS",
        "PACKAGE",
        "VERSION",
        "FIXED IN",
        "FROM",
        "WORKLOADS",
        "LABELS",
        "NOTES",
        "LINK",
        "TITLE",
    ];
    output::sparse_table(out, header, backlog.findings.iter().map(finding))?;
    if !backlog.upgrades.is_empty() {
        writeln!(out)?;
    }
    let header = ["UPGRADE", "VERSION", "TO", "REMOVES", "WORST", "WORKLOADS"];
    output::sparse_table(out, header, backlog.upgrades.iter().map(upgrade))
}

fn finding(item: &Item<'_>) -> [String; 13] {
    let doubt = if item.possible { "possibly " } else { "" };
    let fixes = item.fixed_versions();
    let workloads = match (item.workloads().next(), item.workload_count) {
        (None, _) => String::new(),
        (Some(only), 0 | 1) => only,
        (Some(first), count) => format!("{first} and {} more", count - 1),
    };
    [
        item.id.to_owned(),
        item.severity.to_string(),
        item.exploited.map_or("", |is| if is { "yes" } else { "no" }).to_owned(),
        item.epss.map(|epss| format!("{:.1}%", 100.0 * epss)).unwrap_or_default(),
        item.package.to_owned(),
        format!("{doubt}{}", first_few(item.versions())),
        if fixes.is_empty() { item.fix_state.in_words().to_owned() } else { first_few(fixes) },
        item.provenances().iter().join(", "),
        workloads,
        item.labels.iter().map(|(key, values)| format!("{key}={}", first_few(values))).join("; "),
        notes(item),
        item.link.clone(),
        item.title.to_owned(),
    ]
    .map(shortened)
}

fn notes(item: &Item<'_>) -> String {
    let carriers = item.carriers();
    let also = if item.affected.iter().any(|it| it.inside.is_none()) { "also " } else { "" };
    let inside = (!carriers.is_empty()).then(|| format!("{also}inside {}", first_few(carriers)));
    item.exception.map(output::accepted).into_iter().chain(inside).join("; ")
}

fn upgrade(upgrade: &Upgrade<'_>) -> [String; 6] {
    let inside = upgrade.inside.map(|name| format!(" inside {name}")).unwrap_or_default();
    let exploited = if upgrade.exploited > Some(0) { ", exploited" } else { "" };
    [
        format!("{}{inside}", first_few(&upgrade.packages)),
        first_few(&upgrade.from),
        upgrade.to.to_owned(),
        output::count(upgrade.removes, "finding"),
        format!("{}{exploited}", upgrade.worst),
        Some(upgrade.workload_count).filter(|&count| count > 0).iter().join(""),
    ]
    .map(shortened)
}
