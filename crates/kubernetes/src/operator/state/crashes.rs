//! Remembers which images were being scanned when the operator died.
//!
//! Each scan raises a count in a file beside the cache, and lowers it again when it ends. The
//! folder outlives the container, so an image that kills the operator cannot do so for ever. If the
//! file cannot be written, only this protection is lost.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};

use crate::api::checksum;

/// Images with this many crashes are scanned one at a time, so that only the cause gets more.
const MIN_SUSPECT_CRASHES: u32 = 2;
pub const MAX_CRASHES: u32 = 3;
/// An image that has reached `MAX_CRASHES` is not scanned for this long.
pub const CRASH_PAUSE: Duration = Duration::from_hours(24);

pub struct Crashes {
    folder: PathBuf,
    suspects: Semaphore,
}

/// Whether an image may be scanned, given the crashes during its earlier scans.
pub enum Admission<'a> {
    Scan(Attempt<'a>),
    /// Another image that is suspected of crashes is being scanned.
    Later,
    Refused,
}

/// A scan under way, which counts as a crash unless this value is dropped.
pub struct Attempt<'a> {
    file: PathBuf,
    earlier_crashes: u32,
    _turn: Option<SemaphorePermit<'a>>,
}

impl Crashes {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, suspects: Semaphore::new(1) }
    }

    /// Decides whether the image may be scanned. At most one scan of `id` may be under way.
    pub fn admit(&self, id: &str) -> Admission<'_> {
        let file = self.folder.join(checksum(id.as_bytes()));
        let text = fs::read_to_string(&file).unwrap_or_default();
        let earlier_crashes = text.parse::<u32>().unwrap_or(0);
        let age = file.metadata().and_then(|file| file.modified()).map(|time| time.elapsed());
        if earlier_crashes >= MAX_CRASHES && !matches!(age, Ok(Ok(age)) if age >= CRASH_PAUSE) {
            return Admission::Refused;
        }
        let Ok(turn) = (earlier_crashes >= MIN_SUSPECT_CRASHES)
            .then(|| self.suspects.try_acquire())
            .transpose()
        else {
            return Admission::Later;
        };
        fs::create_dir_all(&self.folder).ok();
        fs::write(&file, earlier_crashes.saturating_add(1).to_string()).ok();
        Admission::Scan(Attempt { file, earlier_crashes, _turn: turn })
    }
}

impl Attempt<'_> {
    /// Clears the count. Only a complete scan may do so, because a registry could fail every other
    /// pull on purpose.
    pub fn succeed(mut self) {
        self.earlier_crashes = 0;
    }
}

impl Drop for Attempt<'_> {
    fn drop(&mut self) {
        match self.earlier_crashes {
            0 => fs::remove_file(&self.file).ok(),
            count => fs::write(&self.file, count.to_string()).ok(),
        };
    }
}
