//! What node agents and the operator say to each other.
//!
//! Each replica of the operator publishes an [`Endpoint`] in its Lease. An agent polls every replica
//! for its node's [`Assignment`], and sends whatever that replica lacks. So either side may restart
//! at any time, and a poll is also the agent's sign of life.
//!
//! ```text
//! GET /v1/assignments/INSTANCE    -> Assignment
//! GET /v1/model                   -> the administrator's model file, or nothing
//! PUT /v1/containers/ID           <- Observation
//! PUT /v1/containers/ID/image     <- NodeImage
//! ```

pub mod packed;

use std::collections::BTreeSet;
use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use itertools::Itertools;
use layerprint_popularity::Features;
use layerprint_scanner::inventory::{Package, Sbom, Use};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// An agent's token must be issued for this audience, so that the API server does not accept it.
pub const AUDIENCE: &str = "layerprint-operator";
/// Every replica's certificate is for this name.
pub const SERVER_NAME: &str = "operator.layerprint.internal";
/// As a Lease's label, this holds the operator's name. As its annotation, it holds an [`Endpoint`].
pub const ENDPOINT_KEY: &str = "layerprint.dev/agents";
pub const POLL_INTERVAL: Duration = Duration::from_secs(5);
/// A body may expand to this many times its [`Packed::MAX_BYTES`].
const MAX_EXPANSION: u64 = 16;

/// Where one replica listens for agents.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Endpoint {
    pub address: SocketAddr,
    /// This is the only certificate that an agent accepts there, as DER in Base64.
    pub certificate: String,
}

/// What a replica wants to know of one node.
#[derive(Debug, Serialize, Deserialize)]
pub struct Assignment {
    /// An agent that knows another number of replicas reads the Leases again.
    pub replicas: usize,
    /// This is the id of the model that scans must use.
    pub model: String,
    pub containers: Vec<Assigned>,
}

/// A running container in a watched namespace.
#[derive(Debug, Serialize, Deserialize)]
pub struct Assigned {
    /// This is the runtime's id, in hexadecimal.
    pub id: String,
    /// This is the [`checksum`] of the packed observation that the replica has.
    pub held: Option<u32>,
    /// This is true if no registry serves the container's image.
    pub wants_image: bool,
}

/// What an agent has found out about one container.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Observation {
    /// This set and the next hold [`package_keys`] of the image's packages.
    pub loaded: BTreeSet<u32>,
    pub not_seen: BTreeSet<u32>,
    /// These are the packages that the image does not have, each with its use.
    pub additions: Vec<Package>,
    /// This says why there may be more additions.
    pub doubt: Option<String>,
}

/// An image as read from a node.
#[derive(Debug, Serialize, Deserialize)]
pub struct NodeImage {
    pub sbom: Sbom,
    pub features: Features,
    pub model: String,
}

/// A body that travels as JSON, compressed with zstd.
pub trait Packed: Serialize + DeserializeOwned {
    const MAX_BYTES: usize;

    fn pack(&self) -> io::Result<Vec<u8>> {
        packed::pack(self)
    }

    fn unpack(packed: &[u8]) -> io::Result<Self> {
        packed::unpack_within(packed, MAX_EXPANSION * Self::MAX_BYTES as u64)
    }
}

impl Packed for Observation {
    const MAX_BYTES: usize = 256 << 10;
}

impl Packed for NodeImage {
    const MAX_BYTES: usize = 2 << 20;
}

impl Observation {
    /// Returns the use of the image's package that has this key.
    pub fn use_of(&self, key: u32) -> Use {
        if self.loaded.contains(&key) {
            Use::Loaded
        } else if self.not_seen.contains(&key) {
            Use::NotSeen
        } else {
            Use::Unknown
        }
    }
}

/// Returns a short key for each of an image's packages. A registry's layers show deleted metadata
/// that a node does not, so the key leaves out the version, and the location if the name suffices.
pub fn package_keys(packages: &[Package]) -> Vec<u32> {
    let name = |it: &Package| format!("{} {}", it.ecosystem, it.ecosystem.normalize(&it.name));
    let copies = packages.iter().counts_by(name);
    let key = |package| match name(package) {
        name if copies[&name] == 1 => checksum(name.as_bytes()),
        name => checksum(format!("{name} {}", package.location).as_bytes()),
    };
    packages.iter().map(key).collect()
}

pub fn checksum(bytes: &[u8]) -> u32 {
    crc32fast::hash(bytes)
}
