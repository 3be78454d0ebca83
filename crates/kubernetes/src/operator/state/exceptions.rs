//! The VulnerabilityExceptions in force.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use layerprint_scanner::advisory::triage::Statement;
use parking_lot::Mutex;

/// Each with its expiry, by namespace and name.
#[derive(Default)]
pub struct Exceptions(Mutex<BTreeMap<(String, String), (Statement, Timestamp)>>);

impl Exceptions {
    /// Those of `home` hold everywhere. They come last, and so decide where both apply.
    pub fn statements(&self, namespace: &str, home: &str) -> Vec<Statement> {
        let all = self.0.lock();
        let within = |wanted: &str| {
            let own = all.iter().filter(|((namespace, _), _)| namespace == wanted);
            own.map(|(_, (statement, _))| statement.clone()).collect::<Vec<_>>()
        };
        [within(namespace), within(home)].concat()
    }

    /// Returns whether that is a change.
    pub fn set(&self, namespace: &str, name: &str, new: Option<(Statement, Timestamp)>) -> bool {
        let (mut all, id) = (self.0.lock(), (namespace.to_owned(), name.to_owned()));
        let is_change = all.remove(&id) != new;
        all.extend(new.map(|new| (id, new)));
        is_change
    }

    /// `is_gone` takes a namespace, a name and an expiry. Returns the namespaces that lost one.
    pub fn remove(&self, is_gone: impl Fn(&str, &str, Timestamp) -> bool) -> BTreeSet<String> {
        let mut all = self.0.lock();
        let gone =
            all.extract_if(.., |(namespace, name), &mut (_, end)| is_gone(namespace, name, end));
        gone.map(|((namespace, _), _)| namespace).collect()
    }
}
