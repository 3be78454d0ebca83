//! Content digests, and a reader that verifies a stream against one.

use std::io::{self, Read};

use sha2::{Digest, Sha256, Sha512};

use super::{Error, Stream};

pub(super) fn sha256(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}

/// A well-formed digest is also safe to put in a path or a URL.
pub(super) fn is_valid(digest: &str) -> bool {
    let is_hex = |text: &str| text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
    match digest.split_once(':') {
        Some(("sha256", hex)) => hex.len() == 64 && is_hex(hex),
        Some(("sha512", hex)) => hex.len() == 128 && is_hex(hex),
        _ => false,
    }
}

/// Wraps `source` in a reader that fails at the end unless the size and digest match, and fails as
/// soon as it gets more than `size` bytes.
pub(super) fn verified(source: impl Read + Send + 'static, digest: &str, size: u64) -> Stream {
    if digest.starts_with("sha512:") {
        Box::new(Verified { source, hasher: Sha512::new(), digest: digest.into(), size, seen: 0 })
    } else {
        Box::new(Verified { source, hasher: Sha256::new(), digest: digest.into(), size, seen: 0 })
    }
}

struct Verified<R, H> {
    source: R,
    hasher: H,
    digest: String,
    size: u64,
    /// This many bytes have been read so far.
    seen: u64,
}

impl<R, H: Digest + Clone> Verified<R, H> {
    fn check_end(&self) -> Result<(), Error> {
        if self.seen < self.size {
            return Err(Error::Truncated { expected: self.size, actual: self.seen });
        }
        let algorithm = self.digest.split(':').next().unwrap_or_default();
        let actual = format!("{algorithm}:{}", hex::encode(self.hasher.clone().finalize()));
        if actual != self.digest {
            return Err(Error::DigestMismatch { expected: self.digest.clone(), actual });
        }
        Ok(())
    }
}

impl<R: Read, H: Digest + Clone> Read for Verified<R, H> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.seen += count as u64;
        if self.seen > self.size {
            return Err(Error::Overlong(self.size).into());
        }
        self.hasher.update(&buffer[..count]);
        if count == 0 && !buffer.is_empty() {
            self.check_end()?;
        }
        Ok(count)
    }
}
