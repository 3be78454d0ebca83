//! Finds out whether a source is a built feed, and lays out the slots accordingly.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::{Feed, Slot};
use crate::advisory::built::{BuiltFeed, MANIFEST_FILE, Manifest};
use crate::advisory::catalogue::store;
use crate::advisory::publisher::{Error, Location};
use crate::advisory::remote::Remote;
use crate::advisory::snapshots::ArchiveId;
use crate::advisory::{Source, source};
use crate::image::credentials::Credentials;
use crate::image::{Pull, Registries};
use crate::text::with_causes;

/// Downloads that start within this time share one reading of the manifest. After it, the files
/// that the manifest names may have been replaced, and a registry's token may have expired.
pub const MANIFEST_LIFETIME: Duration = Duration::from_secs(30);

/// How to reach a built feed in a registry.
#[derive(Clone)]
pub struct RegistryAccess {
    pub registries: Registries,
    pub credentials: Arc<dyn Credentials + Send>,
}

/// This is `None` if the source holds its publishers' archives.
type Probed = Result<Option<Arc<BuiltFeed>>, String>;

#[derive(Default)]
pub struct Origin {
    registry: Mutex<Option<RegistryAccess>>,
    /// The client is made on first use, and shared, because loading certificates takes time.
    server: Mutex<Option<Remote>>,
    probed: Mutex<Option<(Instant, Probed)>>,
}

impl Feed {
    /// Whether the feed needs [`use_registry`](Self::use_registry) before it can be read.
    pub fn is_in_registry(&self) -> bool {
        matches!(self.source(), Source::Registry(_))
    }

    /// Whether it is unknown what the source holds, because it cannot be read.
    pub fn is_unreadable(&self) -> bool {
        self.built(MANIFEST_LIFETIME).is_err()
    }

    /// Sets or renews the client and the credentials for a feed in a registry.
    pub fn use_registry(&self, access: RegistryAccess) {
        *self.origin.registry.lock() = Some(access);
    }

    /// Fetches a file that a built feed carries beside its advisories. Returns the path of the last
    /// good copy and whether that is the newest, or `None` if the feed has no such file.
    pub(in crate::advisory) fn attachment(
        &self,
        name: &str,
    ) -> Option<(PathBuf, Result<(), String>)> {
        let path = self.folder.join(format!("{name}.gz"));
        let fetched = match self.built(MANIFEST_LIFETIME) {
            Ok(built) => built?.attachment(name, &path)?.map_err(|error| with_causes(&error)),
            Err(cause) => Err(path.exists().then_some(cause)?),
        };
        Some((path, fetched))
    }

    /// Returns the built feed, as it was at most `max_age` ago.
    pub(in crate::advisory) fn built(&self, max_age: Duration) -> Probed {
        let mut probed = self.origin.probed.lock();
        if let Some((_, result)) = probed.as_ref().filter(|(time, _)| time.elapsed() < max_age) {
            return result.clone();
        }
        let result = self.probe().map(|it| it.map(Arc::new)).map_err(|error| with_causes(&error));
        if let Ok(Some(built)) = &result {
            self.lay_out(Some(&built.manifest));
            // A full disk only costs a later run its last good parts.
            store(&self.folder.join(MANIFEST_FILE), built.manifest.to_json().as_bytes()).ok();
        }
        probed.insert((Instant::now(), result)).1.clone()
    }

    pub(super) fn cached_manifest(&self) -> Option<Manifest> {
        Manifest::parse(&fs::read_to_string(self.folder.join(MANIFEST_FILE)).ok()?).ok()
    }

    /// Makes a slot for each archive that the source may have, and keeps those that exist.
    pub(super) fn lay_out(&self, manifest: Option<&Manifest>) {
        let mut slots = self.slots.write();
        let earlier = std::mem::take(&mut *slots);
        for database in (self.settings.rules.databases)() {
            let releases = match manifest {
                Some(manifest) => manifest.releases_of(database.name()),
                None => database.publisher().releases(),
            };
            for release in releases.into_iter().chain([String::new()]) {
                let id =
                    ArchiveId { database: database.name(), release, is_built: manifest.is_some() };
                slots.entry(id).or_insert_with_key(|id| {
                    let new = || Arc::new(Slot::open(id.clone(), database, self));
                    earlier.get(id).cloned().unwrap_or_else(new)
                });
            }
        }
    }

    /// Returns the root of a feed in a folder or on a server.
    pub(super) fn location(&self) -> Result<Location, Error> {
        match (self.source(), &mut *self.origin.server.lock()) {
            (Source::Folder(folder), _) => Ok(Location::Folder(folder.clone())),
            (Source::Server(_), Some(remote)) => Ok(Location::Server(remote.clone())),
            (Source::Server(url), none) => {
                Ok(Location::Server(none.insert(Remote::new(&self.settings.http, url)?).clone()))
            }
            (Source::Registry(_), _) => Err(source::Error::Address.into()),
        }
    }

    fn probe(&self) -> Result<Option<BuiltFeed>, Error> {
        if let Source::Registry(reference) = self.source() {
            let access = self.origin.registry.lock().clone().ok_or(source::Error::Address)?;
            let pull = Pull::new(reference, &access.credentials);
            return BuiltFeed::pull(&access.registries, pull).map(Some);
        }
        if self.source().is_public() {
            return Ok(None);
        }
        // A feed that has been built stays so, or a half-replaced copy would seem to be empty.
        let was_built = self.slots.read().keys().any(|id| id.is_built);
        let location = self.location()?;
        match location.text(MANIFEST_FILE) {
            // Some servers answer with a page of their own for any file that they lack.
            Ok(page) if page.trim_start().starts_with('<') && !was_built => Ok(None),
            Ok(manifest) => BuiltFeed::at(location, &manifest).map(Some),
            Err(error) if error.may_be_absence() && !was_built => Ok(None),
            Err(error) if error.is_absence() => {
                Err(source::Error::Damaged(format!("{MANIFEST_FILE} is gone")).into())
            }
            Err(error) => Err(error),
        }
    }
}
