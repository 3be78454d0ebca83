//! How a model spreads packages over submodels. The PraxiPaaS paper calls these τ, t and λ.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub routing: Routing,
    /// Clusters share a submodel while together they have at most this many releases.
    pub labels_per_submodel: usize,
    /// A token is not used as a feature if more packages than this have it.
    pub duplicate_limit: Option<usize>,
}

/// Which packages form a cluster, and so are always in the same submodel.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Routing {
    /// A cluster is the releases of one package.
    #[default]
    Package,
    /// A cluster is the packages whose tokens have at least this cosine similarity.
    Cosine(f64),
    /// All packages form one cluster, as in DeltaSherlock.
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
