//! The memory that concurrent scans share.
//!
//! Each scan has a small allowance of its own, so an ordinary image never waits. For more it
//! borrows from the pool, where earlier borrowers have priority. A scan that needs what later ones
//! hold waits for them, and they give way. A scan that needs what earlier ones hold gives back all
//! that it has, and starts again once they leave room. So two scans never deadlock.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use tokio_util::sync::CancellationToken;

use super::limits::Exceeded;

/// A scan's own allowance is the pool's size divided by this.
const ALLOWANCE_DIVISOR: usize = 16;
/// Loans grow in this many steps at most, so that the lock is not taken for each file.
const MAX_LOAN_STEPS: usize = 256;
/// A waiting scan checks this often whether it was cancelled.
const CANCEL_POLL_INTERVAL: Duration = Duration::from_millis(100);
/// A scan waits this long for a later one to end, and then the later one must give way. A slow
/// registry would otherwise hold up both.
const GIVE_WAY_AFTER: Duration = Duration::from_secs(5);

#[derive(Debug, Clone)]
pub struct MemoryPool(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    bytes: usize,
    borrowed: Mutex<Borrowers>,
    returned: Condvar,
}

/// The scans that borrow from the pool. Each is keyed by its place in the queue.
#[derive(Debug, Default)]
struct Borrowers {
    bytes: BTreeMap<u64, usize>,
    next_place: u64,
    /// Holds when each borrower began to wait for more. While it waits, no later one gets any.
    waiting: BTreeMap<u64, Instant>,
}

/// One scan's part of the pool.
#[derive(Debug)]
pub(super) struct Loan {
    pool: MemoryPool,
    place: Option<u64>,
    /// This is the most that the scan has asked of the pool, which a restart will need again.
    wanted: usize,
}

impl MemoryPool {
    /// One scan may take all of `bytes`. Each further concurrent scan may add a sixteenth to the
    /// total.
    pub fn new(bytes: usize) -> Self {
        Self(Arc::new(Shared { bytes, borrowed: Mutex::default(), returned: Condvar::new() }))
    }

    pub fn bytes(&self) -> usize {
        self.0.bytes
    }

    pub(super) fn loan(&self) -> Loan {
        Loan { pool: self.clone(), place: None, wanted: 0 }
    }
}

impl Loan {
    /// Makes room for `needed` bytes in all, and returns how many there is room for.
    pub fn extend(&mut self, needed: usize, cancel: &CancellationToken) -> Result<usize, Exceeded> {
        let pool = &self.pool.0;
        let allowance = pool.bytes / ALLOWANCE_DIVISOR;
        if needed <= allowance {
            return Ok(allowance);
        }
        if needed > pool.bytes {
            return Err(Exceeded::Memory(pool.bytes));
        }
        let wanted = (needed + pool.bytes / MAX_LOAN_STEPS).min(pool.bytes) - allowance;
        self.wanted = self.wanted.max(wanted);
        let mut borrowers = pool.borrowed.lock();
        borrowers.next_place += 1;
        let place = *self.place.get_or_insert(borrowers.next_place);
        let result = loop {
            let own = *borrowers.bytes.entry(place).or_default();
            let others = borrowers.bytes.values().sum::<usize>() - own;
            let has_turn = borrowers.has_turn(place, pool.lendable() - wanted);
            if wanted <= own || (has_turn && others + wanted <= pool.lendable()) {
                borrowers.bytes.insert(place, wanted.max(own));
                break Ok(allowance + wanted.max(own));
            }
            if cancel.is_cancelled() {
                break Err(Exceeded::Cancelled);
            }
            if !has_turn {
                break Err(Exceeded::Crowded);
            }
            borrowers.waiting.entry(place).or_insert_with(Instant::now);
            pool.returned.wait_for(&mut borrowers, CANCEL_POLL_INTERVAL);
        };
        borrowers.waiting.remove(&place);
        result
    }

    /// Returns whether this is the last borrower to hold anything, and an earlier one has waited
    /// too long.
    pub fn must_give_way(&self) -> bool {
        let Some(place) = self.place else { return false };
        let borrowers = self.pool.0.borrowed.lock();
        borrowers.waiting.range(..place).any(|(_, since)| since.elapsed() >= GIVE_WAY_AFTER)
            && borrowers.bytes.iter().rfind(|(_, held)| **held > 0).is_some_and(|it| *it.0 == place)
    }

    /// Gives back all memory but keeps the place in the queue, and waits until the earlier
    /// borrowers leave room.
    pub fn renew(&mut self, cancel: &CancellationToken) -> Self {
        let pool = &self.pool.0;
        if let Some(place) = self.place {
            let mut borrowers = pool.borrowed.lock();
            borrowers.bytes.insert(place, 0);
            pool.returned.notify_all();
            let spare = pool.lendable() - self.wanted;
            while !borrowers.has_turn(place, spare) && !cancel.is_cancelled() {
                pool.returned.wait_for(&mut borrowers, CANCEL_POLL_INTERVAL);
            }
        }
        Self { pool: self.pool.clone(), place: self.place.take(), wanted: self.wanted }
    }
}

impl Shared {
    fn lendable(&self) -> usize {
        self.bytes - self.bytes / ALLOWANCE_DIVISOR
    }
}

impl Borrowers {
    /// Returns whether the borrowers before `place` hold at most `spare` bytes, and none of them
    /// waits.
    fn has_turn(&self, place: u64, spare: usize) -> bool {
        self.waiting.range(..place).next().is_none()
            && self.bytes.range(..place).map(|(_, held)| held).sum::<usize>() <= spare
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        if let Some(place) = self.place {
            self.pool.0.borrowed.lock().bytes.remove(&place);
            self.pool.0.returned.notify_all();
        }
    }
}
