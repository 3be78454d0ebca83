//! Bounds the bytes that a client has received and not handed on, which is the memory it holds.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tokio::sync::Semaphore;

use crate::image::Error;

/// The largest index and manifest together, with room for tokens and handshakes.
const ALLOWANCE: usize = 10 << 20;
/// Up to this much may linger in an idle client, as cached tokens.
const REUSE_BYTES: usize = 1 << 20;

pub(super) struct Meter {
    allowance: Semaphore,
    received: AtomicUsize,
    handed_on: AtomicUsize,
    open_blobs: AtomicUsize,
}

impl Default for Meter {
    fn default() -> Self {
        Self {
            allowance: Semaphore::new(ALLOWANCE),
            received: AtomicUsize::new(0),
            handed_on: AtomicUsize::new(0),
            open_blobs: AtomicUsize::new(0),
        }
    }
}

impl Meter {
    /// While blobs stream, their readers will make room. Otherwise nobody will.
    pub async fn admit(&self, bytes: usize) -> Result<(), Error> {
        self.received.fetch_add(bytes, Relaxed);
        let bytes = u32::try_from(bytes).unwrap_or(u32::MAX);
        let permit = match self.open_blobs.load(Relaxed) {
            0 => self.allowance.try_acquire_many(bytes).ok(),
            _ => self.allowance.acquire_many(bytes).await.ok(),
        };
        permit
            .ok_or_else(|| Error::over_bytes("the registry's answer", ALLOWANCE as u64))?
            .forget();
        Ok(())
    }

    /// Makes room for as many bytes again, and a sixteenth more for their TLS and HTTP framing.
    /// Room cannot be saved up beyond the allowance.
    pub fn hand_on(&self, bytes: usize) {
        self.handed_on.fetch_add(bytes, Relaxed);
        let used = ALLOWANCE.saturating_sub(self.allowance.available_permits());
        self.allowance.add_permits(used.min(bytes + bytes / 16));
    }

    pub fn blob_opened(&self) {
        self.open_blobs.fetch_add(1, Relaxed);
    }

    pub fn blob_closed(&self) {
        self.open_blobs.fetch_sub(1, Relaxed);
    }

    pub fn is_nearly_unused(&self) -> bool {
        self.received.load(Relaxed).saturating_sub(self.handed_on.load(Relaxed)) < REUSE_BYTES
    }
}
