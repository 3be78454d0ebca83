//! Which replica an image belongs to.

use std::collections::BTreeSet;

use sha2::{Digest, Sha256};

use super::key::Key;

/// The living replicas. The set is empty, and nothing is owned, until the Leases have been read.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Members {
    me: String,
    all: BTreeSet<String>,
}

impl Members {
    pub fn new(me: &str, others: impl IntoIterator<Item = String>) -> Self {
        Self { me: me.to_owned(), all: others.into_iter().chain([me.to_owned()]).collect() }
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    /// Uses rendezvous hashing, so a replica that comes or goes moves only its own share. The
    /// namespace plays no part, so that one replica scans a digest for all namespaces.
    pub fn is_mine(&self, key: &Key) -> bool {
        let weight = |member: &&String| {
            Sha256::new().chain_update(member).chain_update(&*key.digest).finalize()
        };
        self.count() == 1 || self.all.iter().max_by_key(weight) == Some(&self.me)
    }
}

#[cfg(test)]
mod tests {
    use super::{Key, Members};

    fn owner(digest: u32, replicas: &[&'static str]) -> &'static str {
        let key = Key { digest: digest.to_string().into(), ..Key::default() };
        let view = |me| Members::new(me, replicas.iter().map(ToString::to_string));
        let owners: Vec<_> = replicas.iter().filter(|me| view(me).is_mine(&key)).collect();
        assert_eq!(owners.len(), 1);
        owners[0]
    }

    #[test]
    fn each_digest_has_one_owner_and_only_a_dead_replicas_share_moves() {
        let before: Vec<_> = (0..900).map(|digest| owner(digest, &["a", "b", "c"])).collect();
        for replica in ["a", "b", "c"] {
            assert!((250..350).contains(&before.iter().filter(|&&owner| owner == replica).count()));
        }
        for (digest, old) in (0..).zip(before).filter(|&(_, old)| old != "c") {
            assert_eq!(owner(digest, &["a", "b"]), old);
        }
    }

    #[test]
    fn nothing_is_owned_before_the_leases_are_read() {
        assert!(!Members::default().is_mine(&Key::default()));
    }
}
