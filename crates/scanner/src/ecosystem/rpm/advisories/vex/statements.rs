//! Reduces a VEX document to one statement on each package of each release line.
//!
//! A document repeats a package for each architecture, repository and minor release, and the
//! repetitions may disagree: the release before a fix is listed as affected on the same line.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::super::red_hat::{built_for, main_line_before};
use super::super::without_any_epoch;
use super::document::{Document, ProductId, Remark, Vulnerability};
use super::order::is_module_version;
use super::products::{Component, Kind, Products};
use super::source_key;
use crate::advisory::FixState;
use crate::advisory::range::Versions;
use crate::advisory::rating::{Cvss, Rating, severity_named};
use crate::advisory::record::{Advisory, Record, title};
use crate::advisory::rules::{Affected, Entry};
use crate::ecosystem::rpm::compare_versions;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Subject {
    line: String,
    is_source: bool,
    name: String,
    stream: Option<String>,
}

#[derive(Clone)]
struct Statement {
    status: Status,
    product: ProductId,
}

#[derive(Clone, PartialEq)]
enum Status {
    NotAffected,
    Unfixed(FixState),
    Fixed(String),
}

/// What a document says of single products, beside their status.
struct Remarks<'a> {
    remediations: HashMap<ProductId, &'a Remark>,
    impacts: HashMap<ProductId, &'a Remark>,
    scores: HashMap<ProductId, usize>,
    /// These are the scores in the document's order.
    cvss: Vec<Option<Cvss>>,
    /// This rates the vulnerability on the products that have no rating of their own.
    overall: Rating,
}

pub fn record(document: Document) -> Record {
    let Document { header, product_tree, vulnerabilities: [flaw] } = document;
    let remarks = Remarks::of(&flaw, header.aggregate_severity.as_ref().map_or("", |it| &it.text));
    let mut statements = collect(&flaw, &Products::of(&product_tree), &remarks);
    prune(&mut statements);
    let entries = statements.into_iter().map(|(subject, it)| remarks.entry(subject, it)).collect();
    let id = flaw.cve.clone().unwrap_or(header.tracking.id);
    let advisory = Advisory {
        aliases: Vec::new(),
        cves: Vec::new(),
        title: title([&*flaw.title].into_iter().filter(|it| *it != id)),
        published: header.tracking.initial_release_date,
        id,
    };
    Record::new(advisory, header.tracking.current_release_date, entries, remarks.overall)
}

fn collect(
    flaw: &Vulnerability,
    products: &Products<'_>,
    remarks: &Remarks<'_>,
) -> BTreeMap<Subject, Statement> {
    let lists = &flaw.product_status;
    let known = |ids: &'_ [ProductId]| -> Vec<_> {
        ids.iter().filter_map(|&id| Some((id, products.get(id)?))).collect()
    };
    let mut all = BTreeMap::<Subject, Statement>::new();
    // These say more than silence, and less than any other statement.
    let mut implied = Vec::new();
    let mut state = |subject: Subject, new: Statement| {
        let held = all.entry(subject).or_insert_with(|| new.clone());
        if new.status.outranks(&held.status) {
            *held = new;
        }
    };
    for (product, (line, component)) in known(&lists.fixed) {
        let Some(fix) = component.version.clone() else { continue };
        let statement = Statement { status: Status::Fixed(fix.clone()), product };
        let subject = Subject::of(line, component);
        // The highest fix stands for the line. An earlier one still holds for its own minor release.
        if let Some((major, minor)) = built_for(&fix).filter(|_| !subject.line.contains(':')) {
            let line = format!("eus:{major}.{minor}");
            implied.push((Subject { line, ..subject.clone() }, statement.clone(), subject.clone()));
        }
        state(subject, statement);
    }
    for ids in [&lists.known_affected, &lists.under_investigation] {
        for (product, (line, component)) in known(ids) {
            let status = Status::Unfixed(remarks.fix_state(product));
            state(Subject::of(line, component), Statement { status, product });
        }
    }
    let mut unstated = Vec::new();
    for (product, (line, component)) in known(&lists.known_not_affected) {
        let (kind, statement) =
            (component.kind, Statement { status: Status::NotAffected, product });
        let subject = Subject::of(line, component);
        unstated.extend((kind == Kind::Unstated).then(|| (subject.clone(), statement.clone())));
        state(subject, statement);
    }
    // A name that is cleared without an architecture may be one binary of an affected source.
    for (subject, statement) in unstated {
        if all[&subject].status == Status::NotAffected {
            all.entry(Subject { is_source: false, ..subject }).or_insert(statement);
        }
    }
    for (subject, statement, main) in implied {
        if all[&main].status != statement.status {
            all.entry(subject).or_insert(statement);
        }
    }
    // Once a release is in its extended life, only that line is listed.
    for (subject, statement) in all.clone() {
        if let Some(line) = main_line_before(&subject.line) {
            all.entry(Subject { line: line.into(), ..subject }).or_insert(statement);
        }
    }
    all
}

/// Drops the statements that cannot change a result.
fn prune(statements: &mut BTreeMap<Subject, Statement>) {
    let fix_of = |subject: &Subject, statement: &Statement| match &statement.status {
        Status::Fixed(fix) => Some((subject.line.clone(), without_any_epoch(fix).to_owned())),
        _ => None,
    };
    let sources = statements.iter().filter(|(subject, _)| subject.is_source);
    let source_fixes: BTreeSet<_> =
        sources.filter_map(|(subject, it)| fix_of(subject, it)).collect();
    let affects_any = statements.values().any(|it| it.status != Status::NotAffected);
    statements.retain(|subject, statement| {
        if statement.status == Status::NotAffected {
            return affects_any && (!subject.is_source || subject.line.contains(':'));
        }
        subject.is_source || fix_of(subject, statement).is_none_or(|it| !source_fixes.contains(&it))
    });
}

impl Subject {
    fn of(line: String, Component { name, stream, kind, .. }: Component) -> Self {
        Self { line, is_source: kind != Kind::Binary, name, stream }
    }
}

impl Status {
    /// A fix outranks what is said of the releases before it, and a package's fix its module's.
    fn outranks(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Fixed(own), Self::Fixed(other)) => {
                let by_kind = is_module_version(other).cmp(&is_module_version(own));
                by_kind.then_with(|| compare_versions(own, other)) == Ordering::Greater
            }
            (Self::Unfixed(own), Self::Unfixed(other)) => own < other,
            (Self::Fixed(_), _) | (Self::Unfixed(_), Self::NotAffected) => true,
            _ => false,
        }
    }
}

impl<'a> Remarks<'a> {
    fn of(flaw: &'a Vulnerability, severity: &str) -> Self {
        let by_product = |remarks: &'a [Remark], categories: &[&str]| {
            let wanted = remarks.iter().filter(|it| categories.contains(&&*it.category));
            wanted.flat_map(|it| it.product_ids.iter().map(move |&id| (id, it))).collect()
        };
        let cvss: Vec<_> = (flaw.scores.iter())
            .map(|it| [&it.cvss_v2, &it.cvss_v3, &it.cvss_v4].into_iter().flatten())
            .map(|vectors| Cvss::highest(vectors.map(|it| &*it.text)))
            .collect();
        let numbered = flaw.scores.iter().zip(0..);
        let scores =
            numbered.flat_map(|(it, place)| it.products.iter().map(move |&id| (id, place)));
        let highest = Cvss::highest(cvss.iter().flatten().map(|it| &*it.vector));
        Self {
            remediations: by_product(
                &flaw.remediations,
                &["vendor_fix", "no_fix_planned", "none_available"],
            ),
            impacts: by_product(&flaw.threats, &["impact"]),
            scores: scores.collect(),
            overall: Rating { stated: severity_named(severity), cvss: highest },
            cvss,
        }
    }

    fn fix_state(&self, product: ProductId) -> FixState {
        match self.remediations.get(&product) {
            Some(it) if it.category == "no_fix_planned" => FixState::WontFix,
            Some(it) if it.details.eq_ignore_ascii_case("Fix deferred") => FixState::Deferred,
            _ => FixState::NotFixed,
        }
    }

    fn entry(&self, subject: Subject, Statement { status, product }: Statement) -> Entry {
        let own = Rating {
            stated: self.impacts.get(&product).and_then(|it| severity_named(&it.details)),
            cvss: self.scores.get(&product).and_then(|&place| self.cvss[place].clone()),
        };
        let variants = Vec::from_iter(subject.stream);
        let rated = Affected {
            rating: own.or(&self.overall),
            variants: variants.clone(),
            ..Affected::default()
        };
        let affected = match status {
            Status::NotAffected => Affected { variants, ..Affected::default() },
            Status::Unfixed(state) => {
                Affected { versions: Versions::all(), fix_state: Some(state), ..rated }
            }
            Status::Fixed(fix) => {
                let remediation = self.remediations.get(&product);
                let erratum = remediation.and_then(|it| it.url.rsplit_once("/errata/"));
                let updates = erratum.map(|(_, id)| id.to_owned()).into_iter().collect();
                Affected { versions: Versions::between("0", &fix), updates, ..rated }
            }
        };
        let name = if subject.is_source { source_key(&subject.name) } else { subject.name };
        Entry { line: subject.line, name, affected }
    }
}
