//! Layer indexes on disk, bounded in size.
//!
//! The cache is only ever an optimisation: a damaged file is a miss, and a full disk costs a
//! second pull but never a scan.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use flate2::CrcWriter;
use parking_lot::{Condvar, Mutex};
use postcard::ser_flavors::Size;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use super::Budget;

/// Change this whenever the encoding changes. Files of other versions are evicted in time.
const FORMAT_VERSION: &str = "7";
const EXTENSION: &str = "index";
const UNFINISHED_SUFFIX: &str = ".unfinished.index";

#[derive(Debug)]
pub struct LayerCache {
    folder: PathBuf,
    max_bytes: u64,
    /// This is the folder's size as last counted, plus what was written since.
    used_bytes: Mutex<Option<u64>>,
    busy_keys: Mutex<HashSet<String>>,
    key_released: Condvar,
}

impl LayerCache {
    pub fn new(folder: PathBuf, max_bytes: u64) -> Self {
        Self {
            folder,
            max_bytes,
            used_bytes: Mutex::default(),
            busy_keys: Mutex::default(),
            key_released: Condvar::new(),
        }
    }

    /// Returns the bytes that the cache takes on disk.
    pub fn used_bytes(&self) -> u64 {
        self.files().iter().map(|(_, size, _)| size).sum()
    }

    /// Locks `key`, so that scans that share a layer pull it once. Returns `None` after `timeout`,
    /// or one image's slow registry would hold up another's scan.
    pub fn hold<'a>(&'a self, key: &'a str, timeout: Duration) -> Option<impl Drop + 'a> {
        let mut busy = self.busy_keys.lock();
        self.key_released.wait_while_for(&mut busy, |busy| busy.contains(key), timeout);
        busy.insert(key.to_owned()).then(|| KeyGuard { cache: self, key })
    }

    /// Charges `budget` while the file and its decoded value are both in memory. If the budget
    /// refuses, this returns `None` and the budget keeps the error.
    pub fn load<T: DeserializeOwned>(&self, key: &str, budget: &Budget) -> Option<T> {
        let path = self.path(key);
        let size = usize::try_from(fs::metadata(&path).ok()?.len()).ok()?;
        let mut memory = budget.reservation();
        memory.grow(size.saturating_mul(2)).ok()?;
        let bytes = fs::read(&path).ok()?;
        let (body, checksum) = bytes.split_last_chunk()?;
        if *checksum != checksum_of(key, crc32fast::hash(body)) {
            tracing::warn!(path = %path.display(), "ignoring a damaged cache file");
            return None;
        }
        // Eviction goes by modification time, which a read-only cache cannot update.
        File::open(&path).and_then(|file| file.set_modified(SystemTime::now())).ok();
        postcard::from_bytes(body).ok()
    }

    pub fn store(&self, key: &str, index: &impl Serialize) {
        if let Err(error) = self.write(key, index) {
            tracing::warn!(folder = %self.folder.display(), %error, "could not cache a layer");
        }
    }

    fn write(&self, key: &str, index: &impl Serialize) -> io::Result<()> {
        let body = postcard::serialize_with_flavor(index, Size::default());
        let size = (body.map_err(io::Error::other)? + size_of::<u32>()) as u64;
        if size > self.max_bytes {
            return Ok(());
        }
        fs::create_dir_all(&self.folder)?;
        self.make_room(size);
        let mut file =
            tempfile::Builder::new().suffix(UNFINISHED_SUFFIX).tempfile_in(&self.folder)?;
        // The index is streamed, because a copy in memory would double what the budget has counted.
        let mut body = BufWriter::new(CrcWriter::new(&mut file));
        postcard::to_io(index, &mut body).map_err(io::Error::other)?;
        let checksum = checksum_of(key, body.into_inner().map_err(io::Error::from)?.crc().sum());
        file.write_all(&checksum)?;
        file.persist(self.path(key))?;
        Ok(())
    }

    /// If `needed` bytes do not fit, removes the least recently used files until a tenth of the
    /// cache is free, so that eviction stays rare.
    fn make_room(&self, needed: u64) {
        let mut counted = self.used_bytes.lock();
        let mut used = counted.unwrap_or_else(|| self.used_bytes()) + needed;
        if used > self.max_bytes {
            let mut files = self.files();
            files.sort();
            used = needed + files.iter().map(|(_, size, _)| size).sum::<u64>();
            for (_, size, path) in files {
                if used > self.max_bytes / 10 * 9 && fs::remove_file(path).is_ok() {
                    used -= size;
                }
            }
        }
        *counted = Some(used);
    }

    fn files(&self) -> Vec<(SystemTime, u64, PathBuf)> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let ours = entries.filter(|entry| entry.path().extension().is_some_and(|e| e == EXTENSION));
        ours.filter_map(|entry| {
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), entry.path()))
        })
        .collect()
    }

    fn path(&self, key: &str) -> PathBuf {
        let name = hex::encode(Sha256::digest(format!("{FORMAT_VERSION} {key}")));
        self.folder.join(name).with_extension(EXTENSION)
    }
}

/// The checksum covers the key too, so that a file stored under another key's name is a miss.
fn checksum_of(key: &str, of_body: u32) -> [u8; 4] {
    (crc32fast::hash(key.as_bytes()) ^ of_body).to_le_bytes()
}

struct KeyGuard<'a> {
    cache: &'a LayerCache,
    key: &'a str,
}

impl Drop for KeyGuard<'_> {
    fn drop(&mut self) {
        let mut busy = self.cache.busy_keys.lock();
        busy.remove(self.key);
        self.cache.key_released.notify_all();
    }
}
