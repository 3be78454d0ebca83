//! Sums up how well the archives behind one package's lookups cover it.

use super::index::Error;
use super::matcher::Matcher;
use super::rules::{Completeness, Lookup, Role};
use super::snapshot::{Freshness, Snapshot};
use super::snapshots::Snapshots;
use super::support::Support;

pub struct Coverage<'a> {
    /// This is the best freshness among the lookups. An outage of any archive takes precedence,
    /// because the others may lack its vulnerabilities.
    pub freshness: Freshness,
    /// The freshness is that of this database.
    pub database: &'static str,
    /// These archives have an index and are searched.
    pub consulted: Vec<&'a Snapshot>,
    /// The feed does without these archives, which would show more.
    pub lacking: Vec<&'a Snapshot>,
}

impl<'a> Coverage<'a> {
    /// `support` is that of the image's distribution.
    pub fn of(
        lookups: &[Lookup],
        snapshots: &'a Snapshots,
        matcher: &Matcher<'_>,
        support: Support,
    ) -> Result<Self, Error> {
        let (mut best, mut outage) = ((Freshness::Unlisted, ""), None);
        let (mut consulted, mut lacking) = (Vec::new(), Vec::new());
        for lookup in lookups.iter().filter(|it| it.role != Role::Clears && it.borrower.is_none()) {
            let (database, snapshot) = (lookup.database, snapshots.of(lookup));
            let freshness = snapshot.freshness(&lookup.line, support);
            if snapshot.outage().is_some() {
                outage = Some((freshness, database.name()));
                continue;
            }
            if snapshot.index.is_some() {
                consulted.push(snapshot);
            } else if !database.is_in_osv() || lookup.role == Role::Borrows {
                lacking.push(snapshot);
            }
            let is_silent = || {
                let may_be = freshness == Freshness::Current
                    && database.completeness() == Completeness::Named;
                Ok::<_, Error>(may_be && !matcher.is_named(lookup)?)
            };
            if lookup.role.covers() && freshness < best.0 && !is_silent()? {
                best = (freshness, database.name());
            }
        }
        let (freshness, database) = outage.unwrap_or(best);
        Ok(Self { freshness, database, consulted, lacking })
    }
}
