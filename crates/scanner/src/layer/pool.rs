//! The memory that concurrent scans share.
//!
//! Each scan has a small allowance of its own, so an ordinary image never waits. For more it
//! borrows from the pool. When that is empty, the earliest borrower waits, and a later one gives
//! back all that it holds and starts again once it is the earliest. So no two wait for each other.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use tokio_util::sync::CancellationToken;

use super::limits::Exceeded;

/// A scan's own allowance is this fraction of the pool.
const ALLOWANCES: usize = 16;
/// Loans grow in this many steps at most, which keeps the lock off the path of each file.
const STEPS: usize = 256;
/// How soon a waiting scan notices that it was cancelled.
const PATIENCE: Duration = Duration::from_millis(100);

#[derive(Debug, Clone)]
pub struct MemoryPool(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    bytes: usize,
    /// What each borrower holds, by its place in line.
    borrowed: Mutex<Borrowers>,
    returned: Condvar,
}

#[derive(Debug, Default)]
struct Borrowers {
    bytes: BTreeMap<u64, usize>,
    next_place: u64,
    /// While the earliest borrower waits, nobody else gets more.
    is_awaited: bool,
}

/// One scan's part of the pool.
#[derive(Debug)]
pub(super) struct Loan {
    pool: MemoryPool,
    place: Option<u64>,
}

impl MemoryPool {
    /// One scan may take all of `bytes`. Each further one at the same time adds a sixteenth.
    pub fn new(bytes: usize) -> Self {
        Self(Arc::new(Shared { bytes, borrowed: Mutex::default(), returned: Condvar::new() }))
    }

    pub fn bytes(&self) -> usize {
        self.0.bytes
    }

    pub(super) fn loan(&self) -> Loan {
        Loan { pool: self.clone(), place: None }
    }
}

impl Loan {
    /// Makes room for `needed` bytes in all, and returns how many there is room for.
    pub fn extend(&mut self, needed: usize, cancel: &CancellationToken) -> Result<usize, Exceeded> {
        let pool = &self.pool.0;
        let allowance = pool.bytes / ALLOWANCES;
        if needed <= allowance {
            return Ok(allowance);
        }
        if needed > pool.bytes {
            return Err(Exceeded::Memory(pool.bytes));
        }
        let wanted = (needed + pool.bytes / STEPS).min(pool.bytes) - allowance;
        let mut borrowers = pool.borrowed.lock();
        borrowers.next_place += 1;
        let place = *self.place.get_or_insert(borrowers.next_place);
        loop {
            let own = *borrowers.bytes.entry(place).or_default();
            let is_earliest = borrowers.is_earliest(place);
            let others = borrowers.bytes.values().sum::<usize>() - own;
            let fits = others + wanted <= pool.bytes - allowance;
            if is_earliest {
                borrowers.is_awaited = !fits && !cancel.is_cancelled();
            }
            if wanted <= own || (fits && !borrowers.is_awaited) {
                borrowers.bytes.insert(place, wanted.max(own));
                return Ok(allowance + wanted.max(own));
            }
            if cancel.is_cancelled() {
                return Err(Exceeded::Cancelled);
            }
            if !is_earliest {
                return Err(Exceeded::Crowded);
            }
            pool.returned.wait_for(&mut borrowers, PATIENCE);
        }
    }

    /// Gives everything back but its place in line, and waits to be the earliest.
    pub fn renew(&mut self, cancel: &CancellationToken) -> Self {
        let pool = &self.pool.0;
        if let Some(place) = self.place {
            let mut borrowers = pool.borrowed.lock();
            borrowers.bytes.insert(place, 0);
            pool.returned.notify_all();
            while !borrowers.is_earliest(place) && !cancel.is_cancelled() {
                pool.returned.wait_for(&mut borrowers, PATIENCE);
            }
        }
        Self { pool: self.pool.clone(), place: self.place.take() }
    }
}

impl Borrowers {
    fn is_earliest(&self, place: u64) -> bool {
        self.bytes.keys().next() == Some(&place)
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
