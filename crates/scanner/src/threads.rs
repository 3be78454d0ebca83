//! Spreads one scan's work over threads of its own. In a pool it would wait for other images'.

use std::thread::{self, ScopedJoinHandle};

const MOST_SHARES: usize = 6;

/// Runs both at once.
pub fn join<A, B: Send>(first: impl FnOnce() -> A, second: impl FnOnce() -> B + Send) -> (A, B) {
    thread::scope(|scope| {
        let second = scope.spawn(second);
        (first(), finish(second))
    })
}

/// What `work` makes of consecutive shares of `items`, in order. Fewer than `least` items are
/// not worth a thread.
pub fn in_shares<T: Sync, U: Send, E: Send>(
    items: &[T],
    least: usize,
    work: impl Fn(&[T]) -> Result<Vec<U>, E> + Sync,
) -> Result<Vec<U>, E> {
    let mut shares = items.chunks(items.len().div_ceil(MOST_SHARES).max(least));
    thread::scope(|scope| {
        let own = shares.next().unwrap_or_default();
        let others: Vec<_> = shares.map(|share| scope.spawn(|| work(share))).collect();
        others.into_iter().try_fold(work(own)?, |mut all, thread| {
            all.extend(finish(thread)?);
            Ok(all)
        })
    })
}

/// Waits for its result, and passes its panic on.
pub fn finish<T>(thread: ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
