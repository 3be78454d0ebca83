//! A blob as a blocking stream, which gives up on a slow connection.

use std::io::{self, Read};
use std::time::{Duration, Instant};

use bytes::{Buf, Bytes};
use reqwest::{Response, StatusCode};

use super::session::Session;
use crate::http::Download;
use crate::image::Error;

/// This much must arrive within each timeout, so that a slow sender cannot hold a worker for ever.
pub(super) const MIN_BYTES_PER_TIMEOUT: usize = 256 << 10;

pub(super) struct Blob {
    session: Session,
    digest: String,
    size: u64,
    body: Option<Response>,
    /// These bytes have arrived and have not been read yet.
    chunk: Bytes,
    /// `chunk` ends at this offset in the blob.
    position: u64,
    /// `waited` and `received` start again from zero whenever `MIN_BYTES_PER_TIMEOUT` have arrived.
    waited: Duration,
    received: usize,
}

impl Blob {
    /// Nothing is requested before the first read.
    pub fn new(session: Session, digest: &str, size: u64) -> Self {
        let (body, chunk, position, waited, received) = Default::default();
        Self { session, digest: digest.to_owned(), size, body, chunk, position, waited, received }
    }

    fn connect(&mut self, offset: u64) -> Result<u64, Error> {
        let body = self.session.blob_part(&self.digest, offset..self.size)?;
        let position = if body.status() == StatusCode::PARTIAL_CONTENT { offset } else { 0 };
        (self.body, self.position) = (Some(body), position);
        Ok(position)
    }

    fn accept(&mut self, chunk: Bytes) {
        self.received += chunk.len();
        if self.received >= MIN_BYTES_PER_TIMEOUT {
            (self.received, self.waited) = (0, Duration::ZERO);
        }
        self.position += chunk.len() as u64;
        self.chunk = chunk;
    }
}

impl Download for Blob {
    const PROGRESS_BYTES: u64 = MIN_BYTES_PER_TIMEOUT as u64;

    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<Option<usize>> {
        while self.chunk.is_empty() && self.position < self.size {
            let Some(body) = &mut self.body else {
                self.connect(0)?;
                continue;
            };
            let start = Instant::now();
            let next =
                self.session.wait(self.session.timeout().saturating_sub(self.waited), body.chunk());
            self.waited += start.elapsed();
            match next? {
                Ok(Some(chunk)) => self.accept(chunk),
                Err(_) => return Ok(None),
                // The caller's `digest::verified` reports a blob that ends early.
                Ok(None) => self.size = self.position,
            }
        }
        (&mut self.chunk).reader().read(buffer).map(Some)
    }

    fn reconnect(&mut self, pause: Duration, offset: u64) -> io::Result<u64> {
        self.body = None;
        self.session.sleep(pause)?;
        Ok(self.connect(offset)?)
    }

    fn give_up(&self, cause: &str) -> io::Error {
        self.session.unavailable(cause).into()
    }
}
