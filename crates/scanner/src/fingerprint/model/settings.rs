//! How a model spreads packages over submodels: the paper's τ, t and λ.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub routing: Routing,
    /// Clusters share a submodel while together they have at most this many releases.
    pub labels_per_submodel: usize,
    /// Tokens that more packages than this have are no features.
    pub duplicate_limit: Option<usize>,
}

/// Which packages form a cluster, and so are always in the same submodel.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Routing {
    /// The releases of one package.
    #[default]
    Package,
    /// Packages whose tokens have at least this cosine similarity.
    Cosine(f64),
    /// All of them, as in DeltaSherlock.
    Monolithic,
}

impl fmt::Display for Settings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.routing {
            Routing::Package => write!(formatter, "--routing package")?,
            Routing::Cosine(tau) => write!(formatter, "--routing cosine --tau {tau}")?,
            Routing::Monolithic => write!(formatter, "--routing monolithic")?,
        }
        if self.labels_per_submodel > 1 {
            write!(formatter, " --labels-per-submodel {}", self.labels_per_submodel)?;
        }
        self.duplicate_limit.map_or(Ok(()), |lambda| write!(formatter, " --lambda {lambda}"))
    }
}
