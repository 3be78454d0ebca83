//! Gauges of the findings that have a fix, by team and by age.

use std::collections::BTreeMap;
use std::time::Duration;

use itertools::Itertools;
use jiff::Timestamp;
use layerprint_scanner::advisory::Severity;
use prometheus_client::registry::Registry;

use super::gauges::Gauges;
use super::inventory::NAMESPACE;
use crate::api::FixableSince;
use crate::operator::index::Index;
use crate::operator::pod::plain;

/// Tenants choose their labels, so a namespace's further teams share one name.
const MAX_TEAMS: usize = 10;
const OTHER_TEAMS: &str = "(other)";
const MAX_TEAM_CHARS: usize = 63;
/// Each band of age begins at this many days.
const AGES: [(u64, &str); 4] =
    [(90, "over 90d"), (30, "30d to 90d"), (7, "7d to 30d"), (0, "under 7d")];

pub fn add_all(into: &mut Registry, index: &Index, overdue_after: &[(Severity, Duration)]) {
    let help = "Open findings that have a fix, by the time since they were first seen";
    let by_age = Gauges::new(
        into,
        "team_fixable_vulnerabilities",
        help,
        [NAMESPACE, "team", "severity", "age"],
    );
    let mut gauges = |name, help| Gauges::new(into, name, help, [NAMESPACE, "team", "severity"]);
    let overdue = gauges("team_overdue_vulnerabilities", "Those that are older than allowed");
    let oldest = gauges("team_oldest_fixable_vulnerability_age_seconds", "The age of the oldest");

    let now = Timestamp::now();
    for ((namespace, team), findings) in by_team(index) {
        let (team, mut ages) = (plain(team, MAX_TEAM_CHARS), BTreeMap::<_, Duration>::new());
        for &FixableSince { severity, first_seen, count } in findings {
            let age = Duration::try_from(now.duration_since(first_seen)).unwrap_or_default();
            let band = AGES.iter().find(|(days, _)| age >= Duration::from_hours(24 * days));
            by_age.add([namespace, &team, severity.label(), band.map_or("", |it| it.1)], count);
            if let Some(&(_, allowed)) = overdue_after.iter().rfind(|it| it.0 == severity) {
                overdue.add(
                    [namespace, &team, severity.label()],
                    if age > allowed { count } else { 0 },
                );
            }
            ages.entry(severity).and_modify(|it| *it = age.max(*it)).or_insert(age);
        }
        for (severity, age) in ages {
            oldest.add([namespace, &team, severity.label()], age.as_secs());
        }
    }
}

/// An image counts once for each team that runs it. Teams are chosen among every replica's images,
/// so that all replicas name the same ones.
fn by_team(index: &Index) -> BTreeMap<(&str, &str), Vec<&FixableSince>> {
    let in_use = index.all().filter(|(_, entry)| entry.is_in_use());
    let images = in_use.map(|(key, entry)| (key, entry, index.teams(key, entry))).collect_vec();
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for namespace in images.chunk_by(|left, right| left.0.namespace == right.0.namespace) {
        let named =
            namespace.iter().flat_map(|it| &it.2).sorted().dedup().take(MAX_TEAMS).collect_vec();
        for (key, entry, teams) in namespace.iter().filter(|it| index.members().is_mine(it.0)) {
            let Some(totals) = entry.sbom.as_ref().and_then(|it| it.totals.as_ref()) else {
                continue;
            };
            for team in
                teams.iter().map(|it| if named.contains(&it) { it } else { OTHER_TEAMS }).dedup()
            {
                all.entry((&*key.namespace, team)).or_default().extend(&totals.fixable_since);
            }
        }
    }
    all
}
