//! A file on a server, of which only the end is fetched if the server supports range requests.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use reqwest::StatusCode;
use reqwest::blocking::Response;
use reqwest::header::{CONTENT_RANGE, RANGE};
use url::Url;

use super::Index;

/// This fits the zip directory of a wheel with about 1,500 files, so most wheels take one request.
const TAIL_BYTES: u64 = 128 << 10;
/// The largest wheels, with CUDA in them, are under 3 GiB.
const MAX_FILE_BYTES: u64 = 8 << 30;

pub struct RemoteFile<'a> {
    index: &'a Index,
    url: &'a Url,
    /// The local copy is sparse: it is filled from `fetched_from` to its end.
    copy: File,
    fetched_from: u64,
    is_ranged: bool,
}

impl<'a> RemoteFile<'a> {
    pub fn open(index: &'a Index, url: &'a Url) -> io::Result<Self> {
        // Some servers refuse a range that is counted from the end, or one longer than the file.
        let response = index.get(url, (RANGE, &format!("bytes=-{TAIL_BYTES}")));
        let response = response.or_else(|_| index.get(url, (RANGE, "bytes=0-")))?;
        let mut file =
            Self { index, url, copy: tempfile::tempfile()?, fetched_from: 0, is_ranged: false };
        file.is_ranged = response.status() == StatusCode::PARTIAL_CONTENT;
        file.store(response)?;
        Ok(file)
    }

    pub fn is_ranged(&self) -> bool {
        self.is_ranged
    }

    fn store(&mut self, response: Response) -> io::Result<()> {
        let start = response.headers().get(CONTENT_RANGE).and_then(|range| {
            range.to_str().ok()?.strip_prefix("bytes ")?.split('-').next()?.parse().ok()
        });
        self.fetched_from = start.unwrap_or(0);
        self.copy.seek(SeekFrom::Start(self.fetched_from))?;
        io::copy(&mut response.take(MAX_FILE_BYTES), &mut self.copy).map(drop)
    }
}

impl Read for RemoteFile<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let position = self.copy.stream_position()?;
        if position < self.fetched_from {
            let range = format!("bytes={position}-{}", self.fetched_from - 1);
            self.store(self.index.get(self.url, (RANGE, &range))?)?;
            self.copy.seek(SeekFrom::Start(position))?;
        }
        self.copy.read(buffer)
    }
}

impl Seek for RemoteFile<'_> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.copy.seek(position)
    }
}
