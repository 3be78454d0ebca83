//! Spreads a scan's work over its own threads. In a shared pool it would wait for other scans.

use std::thread::{self, ScopedJoinHandle};

const MAX_THREADS: usize = 6;

/// Runs both closures in parallel.
pub fn join<A, B: Send>(first: impl FnOnce() -> A, second: impl FnOnce() -> B + Send) -> (A, B) {
    thread::scope(|scope| {
        let second = scope.spawn(second);
        (first(), finish(second))
    })
}

/// Runs `work` in parallel on consecutive shares of `items`, and returns the results in order.
/// Fewer than `min_items` items are not worth a thread.
pub fn map_chunks<T: Sync, U: Send, E: Send>(
    items: &[T],
    min_items: usize,
    work: impl Fn(&[T]) -> Result<Vec<U>, E> + Sync,
) -> Result<Vec<U>, E> {
    let mut shares = items.chunks(items.len().div_ceil(MAX_THREADS).max(min_items));
    thread::scope(|scope| {
        let own = shares.next().unwrap_or_default();
        let others: Vec<_> = shares.map(|share| scope.spawn(|| work(share))).collect();
        others.into_iter().try_fold(work(own)?, |mut all, thread| {
            all.extend(finish(thread)?);
            Ok(all)
        })
    })
}

/// Waits for the thread's result, and propagates its panic.
pub fn finish<T>(thread: ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
