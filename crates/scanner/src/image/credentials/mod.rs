//! Sources of credentials: pull secrets, the kubelet's plugins, and the user's own files.

mod keyring;
mod logins;
mod pattern;
mod providers;

use std::fmt;
use std::sync::Arc;

pub use keyring::Keyring;
pub use logins::Logins;
pub use providers::Providers;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Credential {
    pub username: String,
    pub password: String,
}

impl fmt::Debug for Credential {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Credential(..)")
    }
}

pub trait Credentials: Sync {
    /// Returns the credentials to try, in order, for a repository such as
    /// `docker.io/library/nginx`. It may block.
    fn lookup(&self, repository: &str) -> Vec<Credential>;
}

/// A pair returns the first source's credentials, then the second's.
impl<A: Credentials, B: Credentials> Credentials for (A, B) {
    fn lookup(&self, repository: &str) -> Vec<Credential> {
        [self.0.lookup(repository), self.1.lookup(repository)].concat()
    }
}

impl<T: Credentials> Credentials for Option<T> {
    fn lookup(&self, repository: &str) -> Vec<Credential> {
        self.as_ref().map(|source| source.lookup(repository)).unwrap_or_default()
    }
}

impl<T: Credentials + ?Sized> Credentials for &T {
    fn lookup(&self, repository: &str) -> Vec<Credential> {
        T::lookup(self, repository)
    }
}

impl<T: Credentials + Send + ?Sized> Credentials for Arc<T> {
    fn lookup(&self, repository: &str) -> Vec<Credential> {
        T::lookup(self, repository)
    }
}
