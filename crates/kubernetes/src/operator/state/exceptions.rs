//! The VulnerabilityExceptions and VEX documents in force.
//!
//! Each namespace has a limit, so that none can take the operator's memory or time. Over it, the
//! largest exceptions are set aside. That depends on no order of arrival, so all replicas agree.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use itertools::Itertools;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::ObjectReference;
use kube::runtime::events::Event;
use kube::{Resource, ResourceExt};
use layerprint_scanner::advisory::triage::{self, Statement};
use parking_lot::Mutex;

use crate::api::VulnerabilityException;
use crate::operator::events::warning;

/// This limits the sum of the [sizes](VulnerabilityException::size) of a namespace's exceptions.
const MAX_NAMESPACE_BYTES: usize = 256 << 10;
/// Only administrators write in the operator's namespace, and they do so for the whole cluster.
const MAX_OPERATOR_NAMESPACE_BYTES: usize = 16 * MAX_NAMESPACE_BYTES;
/// More Events than this are dropped, while a namespace's earlier ones wait to be published.
const MAX_QUEUED_EVENTS: usize = 25;

pub struct Exceptions {
    /// This is the operator's own namespace.
    home: String,
    by_namespace: Mutex<HashMap<String, Namespace>>,
    /// These come from the administrator's VEX documents, and apply everywhere.
    of_documents: Mutex<Vec<Statement>>,
}

/// An exception's size and name. Exceptions are admitted in this order until the limit is reached.
type SortKey = (usize, String);

/// The exceptions of one namespace.
#[derive(Default)]
struct Namespace {
    limit: usize,
    /// This holds the valid exceptions that have not expired, keyed by name.
    records: HashMap<String, Record>,
    in_force: BTreeMap<SortKey, Statement>,
    /// This is the sum of the sizes of the exceptions in force.
    bytes: usize,
    /// These exceptions sort after all that are in force. Their statements are not kept.
    set_aside: BTreeSet<SortKey>,
    events: Vec<(ObjectReference, Event)>,
}

/// What is kept of every valid exception, whether or not it is in force.
struct Record {
    size: usize,
    expiry: Timestamp,
    uid: Option<String>,
    revision: Option<String>,
}

impl Exceptions {
    pub fn new(home: &str) -> Self {
        Self {
            home: home.to_owned(),
            by_namespace: Mutex::default(),
            of_documents: Mutex::default(),
        }
    }

    /// Reads the VEX documents, and returns whether they have changed. If any cannot be read, the
    /// earlier statements stay in force.
    pub fn read_documents(&self, paths: &[PathBuf]) -> Result<bool, triage::Error> {
        let new: Vec<_> =
            paths.iter().map(|it| triage::read_openvex(it)).flatten_ok().try_collect()?;
        let mut held = self.of_documents.lock();
        Ok(std::mem::replace(&mut *held, new) != *held)
    }

    /// Returns the statements that apply in `namespace`. Those of the operator's namespace apply
    /// everywhere, and come last so that they win.
    pub fn statements(&self, namespace: &str) -> Vec<Statement> {
        let all = self.by_namespace.lock();
        let spaces = [namespace, &self.home].into_iter().dedup().filter_map(|name| all.get(name));
        let by_name =
            spaces.flat_map(|it| it.in_force.iter().sorted_by_key(|&((_, name), _)| name));
        let resources = by_name.map(|(_, statement)| statement);
        self.of_documents.lock().iter().chain(resources).cloned().collect()
    }

    /// Adds or replaces an exception. Returns whether that changes what is in force.
    pub fn apply(&self, exception: &VulnerabilityException) -> bool {
        let (name, statement) = (exception.namespace().unwrap_or_default(), exception.statement());
        let limit =
            if name == self.home { MAX_OPERATOR_NAMESPACE_BYTES } else { MAX_NAMESPACE_BYTES };
        let mut all = self.by_namespace.lock();
        let namespace =
            all.entry(name).or_insert_with(|| Namespace { limit, ..Namespace::default() });
        let old = namespace.remove(&exception.name_any());
        match statement {
            Ok((statement, expiry)) if expiry > Timestamp::now() => {
                let is_same = old.as_ref() == Some(&statement);
                let is_in_force = namespace.insert(exception, statement, expiry);
                if is_in_force { !is_same } else { old.is_some() }
            }
            Ok(_) => old.is_some(),
            Err(error) => {
                let event = warning("InvalidException", &format!("it accepts nothing: {error}"));
                namespace.announce(exception.object_ref(&()), event);
                old.is_some()
            }
        }
    }

    /// Removes an exception, and returns whether it was in force.
    pub fn remove(&self, namespace: &str, name: &str) -> bool {
        self.by_namespace.lock().get_mut(namespace).and_then(|it| it.remove(name)).is_some()
    }

    /// Removes the exceptions for which `is_gone(namespace, name, expiry)` is true. Returns the
    /// namespaces that lost one that was in force.
    pub fn remove_all(&self, is_gone: impl Fn(&str, &str, Timestamp) -> bool) -> BTreeSet<String> {
        let mut changed = BTreeSet::new();
        self.by_namespace.lock().retain(|own, namespace| {
            let gone = namespace.records.iter().filter(|(name, it)| is_gone(own, name, it.expiry));
            for name in gone.map(|(name, _)| name.clone()).collect_vec() {
                changed.extend(namespace.remove(&name).map(|_| own.clone()));
            }
            !namespace.records.is_empty() || !namespace.events.is_empty()
        });
        changed
    }

    /// Returns the namespace and name of each namespace's next set-aside exception, if it now fits.
    pub fn with_room(&self) -> Vec<(String, String)> {
        let all = self.by_namespace.lock();
        let next = all.iter().filter_map(|(own, namespace)| {
            let (size, name) = namespace.set_aside.first()?;
            (namespace.bytes + size <= namespace.limit).then(|| (own.clone(), name.clone()))
        });
        next.collect()
    }

    /// Takes up an exception that was read again, unless the watch has seen another revision.
    /// Returns whether it is now in force.
    pub fn readmit(&self, exception: &VulnerabilityException) -> bool {
        let Ok((statement, expiry)) = exception.statement() else { return false };
        let (mut all, name) = (self.by_namespace.lock(), exception.name_any());
        all.get_mut(&exception.namespace().unwrap_or_default()).is_some_and(|namespace| {
            let record = namespace.records.get(&name);
            record.is_some_and(|record| record.revision == exception.resource_version()) && {
                namespace.remove(&name);
                namespace.insert(exception, statement, expiry)
            }
        })
    }

    pub fn take_events(&self) -> Vec<(ObjectReference, Event)> {
        let mut all = self.by_namespace.lock();
        all.values_mut().flat_map(|namespace| std::mem::take(&mut namespace.events)).collect()
    }
}

impl Namespace {
    /// Adds the exception, and returns whether it is in force.
    fn insert(
        &mut self,
        exception: &VulnerabilityException,
        statement: Statement,
        expiry: Timestamp,
    ) -> bool {
        let (size, uid, revision) =
            (exception.size(), exception.uid(), exception.resource_version());
        self.records.insert(exception.name_any(), Record { size, expiry, uid, revision });
        let sort_key = (size, exception.name_any());
        let has_turn = self.set_aside.first().is_none_or(|first| sort_key < *first);
        self.in_force.insert(sort_key.clone(), statement);
        self.bytes += size;
        let mut must_shrink = !has_turn || self.bytes > self.limit;
        while must_shrink && let Some(((size, name), _)) = self.in_force.pop_last() {
            self.bytes -= size;
            let regarding = ObjectReference {
                name: Some(name.clone()),
                uid: self.records.get(&name).and_then(|record| record.uid.clone()),
                ..exception.object_ref(&())
            };
            let note = format!(
                "it accepts nothing while this namespace's exceptions are over the limit of {} KiB; \
                 delete or shorten some",
                self.limit >> 10
            );
            self.announce(regarding, warning("TooManyExceptions", &note));
            self.set_aside.insert((size, name));
            must_shrink = self.bytes > self.limit;
        }
        self.in_force.contains_key(&sort_key)
    }

    /// Removes the exception, and returns its statement if it was in force.
    fn remove(&mut self, name: &str) -> Option<Statement> {
        let sort_key = (self.records.remove(name)?.size, name.to_owned());
        self.set_aside.remove(&sort_key);
        self.in_force.remove(&sort_key).inspect(|_| self.bytes -= sort_key.0)
    }

    fn announce(&mut self, regarding: ObjectReference, event: Event) {
        if self.events.len() < MAX_QUEUED_EVENTS {
            self.events.push((regarding, event));
        }
    }
}
