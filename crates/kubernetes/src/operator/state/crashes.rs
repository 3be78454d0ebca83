//! Remembers which images were being scanned when the operator died.
//!
//! Each scan counts itself in a file beside the cache, and takes that back when it ends. The folder
//! outlives the container, so an image that kills the operator cannot do so for ever. A disk that
//! takes no file only costs this protection.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};

use crate::api::checksum;

/// Images with this many crashes are scanned one at a time, so that only the cause gets more.
const SUSPECT: u32 = 2;
pub const CRASHES_ALLOWED: u32 = 3;
/// How long such an image is then left alone.
pub const CRASH_PAUSE: Duration = Duration::from_hours(24);

pub struct Crashes {
    folder: PathBuf,
    suspects: Semaphore,
}

pub enum Admission<'a> {
    Scan(Attempt<'a>),
    /// Another suspect is being scanned.
    Later,
    Refused,
}

/// Counts as a crash unless it is dropped.
pub struct Attempt<'a> {
    file: PathBuf,
    earlier_crashes: u32,
    _turn: Option<SemaphorePermit<'a>>,
}

impl Crashes {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, suspects: Semaphore::new(1) }
    }

    /// At most one scan of `id` may be under way.
    pub fn admit(&self, id: &str) -> Admission<'_> {
        let file = self.folder.join(checksum(id.as_bytes()));
        let text = fs::read_to_string(&file).unwrap_or_default();
        let earlier_crashes = text.parse::<u32>().unwrap_or(0);
        let age = file.metadata().and_then(|file| file.modified()).map(|time| time.elapsed());
        if earlier_crashes >= CRASHES_ALLOWED && !matches!(age, Ok(Ok(age)) if age >= CRASH_PAUSE) {
            return Admission::Refused;
        }
        let Ok(turn) =
            (earlier_crashes >= SUSPECT).then(|| self.suspects.try_acquire()).transpose()
        else {
            return Admission::Later;
        };
        fs::create_dir_all(&self.folder).ok();
        fs::write(&file, earlier_crashes.saturating_add(1).to_string()).ok();
        Admission::Scan(Attempt { file, earlier_crashes, _turn: turn })
    }
}

impl Attempt<'_> {
    /// Only a whole scan clears an image: its registry could fail every other pull on purpose.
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
