//! What one image has cost so far. Every stage of its scan draws on the same budget.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::limits::{self, Exceeded};
use super::pool::{Loan, MemoryPool};

/// An entry costs this much by the end of a scan: in its index, in the tree and in other tables.
const BYTES_PER_ENTRY: usize = 128;
/// This is the zstd library's default limit, and the largest window that its command line writes by
/// default.
const MAX_ZSTD_WINDOW_BYTES: usize = 128 << 20;

/// The resources that one scan has used, checked against its limits. Clones share the counters. The
/// default has no limit on memory, and is never cancelled.
#[derive(Debug, Clone, Default)]
pub struct Budget(Arc<Account>);

#[derive(Debug, Default)]
struct Account {
    received: AtomicU64,
    unpacked: AtomicU64,
    entries: AtomicUsize,
    index_bytes: AtomicUsize,
    memory: AtomicUsize,
    /// `memory` may grow to this without asking the pool for more.
    granted: AtomicUsize,
    loan: Option<Mutex<Loan>>,
    limit: Option<usize>,
    cancel: CancellationToken,
    /// The first failure is kept, so that a parser that swallows the error cannot hide it.
    exceeded: OnceLock<Exceeded>,
}

/// Memory that is given back when this is dropped.
#[derive(Debug, Default)]
pub struct Reservation {
    budget: Option<Budget>,
    bytes: usize,
}

impl Budget {
    pub fn new(pool: Option<&MemoryPool>, cancel: &CancellationToken) -> Self {
        let (loan, limit) = pool.map(|pool| (Mutex::new(pool.loan()), pool.bytes())).unzip();
        Self(Arc::new(Account { loan, limit, cancel: cancel.clone(), ..Account::default() }))
    }

    /// Runs `work`, and starts it again with a fresh budget whenever an earlier scan
    /// [crowds it out](Exceeded::Crowded) of the memory pool.
    pub fn run<T>(&self, mut work: impl FnMut(&Self) -> T) -> T {
        let mut budget = self.clone();
        loop {
            let result = work(&budget);
            let (Some(Exceeded::Crowded), Some(loan)) = (budget.0.exceeded.get(), &budget.0.loan)
            else {
                return result;
            };
            drop(result);
            let loan = Some(Mutex::new(loan.lock().renew(&self.0.cancel)));
            let (limit, cancel) = (self.0.limit, self.0.cancel.clone());
            budget = Self(Arc::new(Account { loan, limit, cancel, ..Account::default() }));
        }
    }

    /// Fails if the scan was cancelled or has exceeded a limit. Every long loop calls this.
    pub fn check(&self) -> Result<(), Exceeded> {
        match self.0.exceeded.get() {
            Some(&exceeded) => Err(exceeded),
            None if self.0.cancel.is_cancelled() => Err(Exceeded::Cancelled),
            None => Ok(()),
        }
    }

    /// Counts memory that is held until the scan ends. It may wait for other scans to free some.
    pub fn charge(&self, bytes: usize) -> Result<(), Exceeded> {
        let Some(loan) = &self.0.loan else { return self.failure() };
        let memory = self.0.memory.fetch_add(bytes, Relaxed).saturating_add(bytes);
        if memory > self.0.granted.load(Relaxed) && self.failure().is_ok() {
            let granted = loan.lock().extend(memory, &self.0.cancel);
            self.0.granted.fetch_max(granted.map_err(|why| self.fail(why))?, Relaxed);
        }
        self.failure()
    }

    /// Returns an empty reservation, for memory that is held only for a while, such as a file that
    /// is being parsed.
    pub fn reservation(&self) -> Reservation {
        Reservation { budget: Some(self.clone()), bytes: 0 }
    }

    pub(super) fn zstd_window_error(&self) -> Exceeded {
        Exceeded::Memory(self.0.limit.unwrap_or(MAX_ZSTD_WINDOW_BYTES))
    }

    /// Returns the base-2 logarithm of the largest zstd window allowed. A window may take a fifth
    /// of the memory: a few exist at once, but they are gone before the tree is built.
    pub(super) fn zstd_window_log(&self) -> u32 {
        let share = self.0.limit.map_or(usize::MAX, |limit| limit / 5);
        share.clamp(1 << 20, MAX_ZSTD_WINDOW_BYTES).ilog2()
    }

    pub(super) fn receive(&self, bytes: usize) {
        self.0.received.fetch_add(bytes as u64, Relaxed);
        // A slow download may not use the pool for minutes, so check here whether it must give way.
        let loan = self.0.loan.as_ref().and_then(Mutex::try_lock);
        if loan.is_some_and(|loan| loan.must_give_way()) {
            self.fail(Exceeded::Crowded);
        }
    }

    pub(super) fn unpack(&self, bytes: u64) -> Result<(), Exceeded> {
        let unpacked = self.0.unpacked.fetch_add(bytes, Relaxed).saturating_add(bytes);
        let received = self.0.received.load(Relaxed);
        if unpacked > limits::EXPANSION_ALLOWANCE_BYTES + received * limits::MAX_EXPANSION_RATIO {
            return Err(self.fail(Exceeded::Expansion));
        }
        if unpacked > limits::MAX_UNPACKED_BYTES {
            return Err(self.fail(Exceeded::UnpackedBytes));
        }
        self.check()
    }

    pub(super) fn keep(&self, entries: usize, bytes: usize) -> Result<(), Exceeded> {
        if self.0.entries.fetch_add(entries, Relaxed) + entries > limits::MAX_ENTRIES {
            return Err(self.fail(Exceeded::Entries));
        }
        if self.0.index_bytes.fetch_add(bytes, Relaxed) + bytes > limits::MAX_INDEX_BYTES {
            return Err(self.fail(Exceeded::Index));
        }
        self.charge(entries * BYTES_PER_ENTRY + bytes)
    }

    pub(super) fn fail(&self, exceeded: Exceeded) -> Exceeded {
        *self.0.exceeded.get_or_init(|| exceeded)
    }

    /// Unlike [`check`](Self::check), this takes no lock, and so can be called for every file.
    fn failure(&self) -> Result<(), Exceeded> {
        self.0.exceeded.get().map_or(Ok(()), |&exceeded| Err(exceeded))
    }
}

impl Reservation {
    pub fn grow(&mut self, bytes: usize) -> Result<(), Exceeded> {
        let Some(budget) = &self.budget else { return Ok(()) };
        self.bytes += bytes;
        budget.charge(bytes)?;
        budget.check().map_err(|why| budget.fail(why))
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        if let Some(budget) = self.budget.as_ref().filter(|budget| budget.0.loan.is_some()) {
            budget.0.memory.fetch_sub(self.bytes, Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::thread;
    use std::time::Duration;

    use super::{Budget, CancellationToken, Exceeded, MemoryPool};

    #[test]
    fn a_slow_download_gives_way_to_an_earlier_scan_that_waits_for_its_memory() {
        let (pool, cancel) = (MemoryPool::new(16_000), CancellationToken::new());
        let [earlier, slow] = [(); 2].map(|()| Budget::new(Some(&pool), &cancel));
        assert_eq!((earlier.charge(2000), slow.charge(12_000)), (Ok(()), Ok(())));
        let waiting = thread::spawn(move || earlier.charge(10_000));
        while slow.check().is_ok() {
            slow.receive(1);
            thread::sleep(Duration::from_millis(50));
        }
        assert_eq!(slow.check(), Err(Exceeded::Crowded));
        drop(slow);
        assert_eq!(waiting.join().unwrap(), Ok(()));
    }
}
