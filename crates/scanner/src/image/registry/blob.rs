//! A blob as a blocking stream, which resumes a dropped connection and gives up on a slow one.

use std::io::{self, Read};
use std::time::{Duration, Instant};

use bytes::{Buf, Bytes};
use futures::StreamExt;
use oci_client::client::{BlobResponse, SizedStream};
use oci_client::errors::DigestError;

use super::session::{Session, backoff};
use crate::image::Error;

/// This much must arrive within each timeout, so that a trickle cannot hold a worker for ever.
pub(super) const PACE_BYTES: usize = 256 << 10;

pub(super) struct Blob {
    session: Session,
    digest: String,
    size: u64,
    body: Option<SizedStream>,
    chunk: Bytes,
    /// Where in the blob the body is. It is behind `delivered` if the server ignored a range.
    position: u64,
    delivered: u64,
    /// Time spent waiting and bytes received since the pace was last met.
    waited: Duration,
    received: usize,
    /// The waits left, renewed when the blob gets past `renew_at`.
    retries: Vec<Duration>,
    renew_at: u64,
}

impl Blob {
    /// Nothing is requested before the first read.
    pub fn new(session: Session, digest: &str, size: u64) -> Self {
        Self {
            session,
            digest: digest.to_owned(),
            size,
            body: None,
            chunk: Bytes::new(),
            position: 0,
            delivered: 0,
            waited: Duration::ZERO,
            received: 0,
            retries: Vec::new(),
            renew_at: 0,
        }
    }

    /// The next bytes that have not been delivered, or `None` where the server ends the blob.
    fn next_chunk(&mut self) -> Result<Option<Bytes>, Error> {
        loop {
            let Some(body) = &mut self.body else {
                self.connect()?;
                continue;
            };
            let start = Instant::now();
            let next =
                self.session.wait(self.session.timeout().saturating_sub(self.waited), body.next());
            self.waited += start.elapsed();
            match next? {
                Some(Ok(chunk)) => match self.accept(chunk) {
                    fresh if fresh.is_empty() => {}
                    fresh => return Ok(Some(fresh)),
                },
                Some(Err(error)) if !is_digest_error(&error) => self.prepare_to_resume()?,
                // Our own check, further up, words a wrong size or digest.
                _ => return Ok(None),
            }
        }
    }

    fn connect(&mut self) -> Result<(), Error> {
        let (body, position) =
            match self.session.blob_part(&self.digest, self.delivered..self.size)? {
                BlobResponse::Full(body) => (body, 0),
                BlobResponse::Partial(body) => (body, self.delivered),
            };
        (self.body, self.position) = (Some(body), position);
        Ok(())
    }

    fn accept(&mut self, mut chunk: Bytes) -> Bytes {
        self.received += chunk.len();
        if self.received >= PACE_BYTES {
            (self.received, self.waited) = (0, Duration::ZERO);
        }
        let repeated = usize::try_from(self.delivered - self.position.min(self.delivered));
        self.position += chunk.len() as u64;
        chunk.advance(repeated.map_or(chunk.len(), |repeated| repeated.min(chunk.len())));
        self.delivered += chunk.len() as u64;
        chunk
    }

    fn prepare_to_resume(&mut self) -> Result<(), Error> {
        self.body = None;
        if self.delivered >= self.renew_at {
            self.retries = backoff().collect();
            self.renew_at = self.delivered + PACE_BYTES as u64;
        }
        if self.retries.is_empty() {
            let cause = format!("it keeps dropping the connection, after {} bytes", self.delivered);
            return Err(self.session.unavailable(&cause));
        }
        self.session.sleep(self.retries.remove(0))
    }
}

fn is_digest_error(error: &io::Error) -> bool {
    error.get_ref().and_then(|inner| inner.downcast_ref::<DigestError>()).is_some()
}

impl Read for Blob {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chunk.is_empty() && self.delivered < self.size {
            match self.next_chunk()? {
                Some(chunk) => self.chunk = chunk,
                None => self.size = self.delivered,
            }
        }
        (&mut self.chunk).reader().read(buffer)
    }
}
