//! Resumes the download of a layer or a feed from where its connection broke.

use std::io::{self, Read};
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};

/// One file on a server, which can be asked for again from any offset.
pub trait Download {
    /// A connection that delivers this many bytes earns a fresh set of retries.
    const PROGRESS_BYTES: u64;

    /// Reads from the current connection. Returns `None` if it has broken.
    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<Option<usize>>;

    /// Waits for `pause`, and asks for the file from `offset`. Returns the offset at which the
    /// answer starts, which is lower if the server ignores ranges.
    fn reconnect(&mut self, pause: Duration, offset: u64) -> io::Result<u64>;

    /// Builds the error for a connection that keeps breaking.
    fn give_up(&self, cause: &str) -> io::Error;
}

/// Reads a [`Download`] over as many connections as it takes.
pub struct Resuming<D> {
    download: D,
    /// The current connection is at this offset in the file, which may be behind `delivered`.
    position: u64,
    delivered: u64,
    /// Each remaining retry has one pause. The list is renewed when `delivered` reaches `renew_at`.
    pauses: std::vec::IntoIter<Duration>,
    renew_at: u64,
}

/// Lists the pauses between attempts. Together they outlast a rate limit of one request a second.
pub fn backoff() -> impl Iterator<Item = Duration> + Send {
    let builder = ExponentialBuilder::new().with_min_delay(Duration::from_millis(100));
    builder.with_max_times(4).with_jitter().build()
}

impl<D: Download> Resuming<D> {
    pub fn new(download: D) -> Self {
        Self { download, position: 0, delivered: 0, pauses: Vec::new().into_iter(), renew_at: 0 }
    }

    fn resume(&mut self) -> io::Result<()> {
        if self.delivered >= self.renew_at {
            self.pauses = backoff().collect::<Vec<_>>().into_iter();
            self.renew_at = self.delivered + D::PROGRESS_BYTES;
        }
        let Some(pause) = self.pauses.next() else {
            let cause = format!("it keeps dropping the connection, after {} bytes", self.delivered);
            return Err(self.download.give_up(&cause));
        };
        self.position = self.download.reconnect(pause, self.delivered)?;
        Ok(())
    }
}

impl<D: Download> Read for Resuming<D> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            // Bytes that were delivered before are read into the buffer too, and dropped.
            let repeated = usize::try_from(self.delivered - self.position).unwrap_or(usize::MAX);
            let wanted = if repeated == 0 { buffer.len() } else { repeated.min(buffer.len()) };
            let Some(count) = self.download.receive(&mut buffer[..wanted])? else {
                self.resume()?;
                continue;
            };
            self.position += count as u64;
            if repeated == 0 || count == 0 {
                self.delivered += count as u64;
                return Ok(count);
            }
        }
    }
}
