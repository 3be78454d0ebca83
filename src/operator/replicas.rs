//! Shares the images among replicas, each of which keeps a Lease for as long as it lives.
//!
//! There is no leader. Every replica sees the same Leases and computes the same owner for a digest.
//! While they briefly disagree, an image may be scanned twice, but writes carry a resource version
//! and so stay consistent.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::api::{DeleteParams, ListParams, ObjectMeta, Patch, PatchParams};
use kube::{Api, ResourceExt};
use sha2::{Digest, Sha256};

use super::key::Key;
use super::store::unless_gone;
use super::{Context, NAME};
use crate::api::{checksum, label};

/// Several renewals can fail before a Lease runs out.
const RENEWALS_PER_DURATION: u32 = 5;
/// Only a Lease that is older than any plausible skew is judged by another machine's clock.
const CLOCK_SKEW: Duration = Duration::from_mins(1);

/// The living replicas. Empty until the Leases have been read, and nothing is owned until then.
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

    /// Rendezvous hashing: a replica that comes or goes moves only its own share. The namespace
    /// plays no part, so that one replica scans a digest for all.
    pub fn is_mine(&self, key: &Key) -> bool {
        let weight = |member: &&String| {
            Sha256::new().chain_update(member).chain_update(&*key.digest).finalize()
        };
        self.count() == 1 || self.all.iter().max_by_key(weight) == Some(&self.me)
    }
}

pub struct Membership {
    context: Arc<Context>,
    leases: Api<Lease>,
    /// Operators that watch different namespaces are different groups, whatever their name.
    group: String,
    lease_name: String,
}

/// For each Lease, its last renewal and when that was first seen here.
type Sightings = HashMap<String, (Option<MicroTime>, Instant)>;

impl Membership {
    pub fn new(context: &Arc<Context>) -> Self {
        let config = &context.config;
        let group = checksum(format!("{} {}", config.lease_name, config.scope).as_bytes());
        let member = checksum(format!("{group} {}", config.identity).as_bytes());
        Self {
            context: Arc::clone(context),
            leases: Api::default_namespaced(context.client.clone()),
            lease_name: format!("{}-{member:.10}", config.lease_name),
            group,
        }
    }

    pub async fn keep(self: Arc<Self>) {
        let mut sightings = Sightings::new();
        loop {
            match self.renew(&mut sightings).await {
                Ok(members) if members == *self.context.index().members() => {}
                Ok(members) => {
                    tracing::info!(replicas = members.count(), "sharing the images");
                    self.context.change(|index| index.set_members(members));
                }
                Err(error) => {
                    self.context.note_error("renewal of the Lease", &error.into());
                    // The others could not renew theirs either, if the API server was away.
                    for (_, since) in sightings.values_mut() {
                        *since = Instant::now();
                    }
                }
            }
            tokio::time::sleep(self.context.config.lease_duration / RENEWALS_PER_DURATION).await;
        }
    }

    /// Lets the others take over without waiting for the Lease to run out.
    pub async fn leave(&self) -> kube::Result<()> {
        unless_gone(self.leases.delete(&self.lease_name, &DeleteParams::default()).await)
    }

    async fn renew(&self, sightings: &mut Sightings) -> kube::Result<Members> {
        let config = &self.context.config;
        let apply = PatchParams::apply(NAME).force();
        self.leases.patch(&self.lease_name, &apply, &Patch::Apply(self.lease())).await?;
        let selector = ListParams::default().labels(&format!("{}={}", label::GROUP, self.group));

        let (earlier, mut living) = (sightings.clone(), Vec::new());
        let leases = self.leases.list(&selector).await?;
        sightings.clear();
        for lease in leases {
            let (name, spec) = (lease.name_any(), lease.spec.unwrap_or_default());
            let since = match earlier.get(&name) {
                Some((renewed, since)) if *renewed == spec.renew_time => *since,
                _ => Instant::now(),
            };
            let long_ago = Timestamp::now() - config.lease_duration - CLOCK_SKEW;
            let is_abandoned = !earlier.contains_key(&name)
                && spec.renew_time.as_ref().is_none_or(|renewed| renewed.0 < long_ago);
            if is_abandoned || since.elapsed() > config.lease_duration {
                unless_gone(self.leases.delete(&name, &DeleteParams::default()).await)?;
            } else {
                living.extend(spec.holder_identity);
            }
            sightings.insert(name, (spec.renew_time, since));
        }
        Ok(Members::new(&config.identity, living))
    }

    fn lease(&self) -> Lease {
        let config = &self.context.config;
        let labels = [(label::GROUP.to_owned(), self.group.clone())];
        Lease {
            metadata: ObjectMeta {
                name: Some(self.lease_name.clone()),
                labels: Some(labels.into()),
                ..ObjectMeta::default()
            },
            spec: Some(LeaseSpec {
                holder_identity: Some(config.identity.clone()),
                lease_duration_seconds: i32::try_from(config.lease_duration.as_secs()).ok(),
                renew_time: Some(MicroTime(Timestamp::now())),
                ..LeaseSpec::default()
            }),
        }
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
