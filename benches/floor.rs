//! The least that reading an image can cost: SHA-256, inflate, tar and CRC-32, a thread a layer.
//!
//!     floor BLOB...

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::{env, thread};

use flate2::bufread::MultiGzDecoder;
use sha2::{Digest, Sha256};

const BUFFER_BYTES: usize = 256 << 10;

struct Hashed(File, Sha256);

impl Read for Hashed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1.update(&buffer[..count]);
        Ok(count)
    }
}

/// The blob's digest, its entries, their bytes, and a checksum that keeps the work from being
/// optimised away.
fn measure(path: &str) -> io::Result<String> {
    let mut blob = Hashed(File::open(path)?, Sha256::new());
    let decoder = MultiGzDecoder::new(BufReader::with_capacity(BUFFER_BYTES, &mut blob));
    let mut archive = tar::Archive::new(BufReader::with_capacity(BUFFER_BYTES, decoder));
    let mut buffer = vec![0; BUFFER_BYTES / 4];
    let (mut entries, mut bytes, mut checksums) = (0, 0, 0);
    for entry in archive.entries()? {
        let (mut entry, mut crc) = (entry?, crc32fast::Hasher::new());
        while let count @ 1.. = entry.read(&mut buffer)? {
            crc.update(&buffer[..count]);
            bytes += count;
        }
        entries += 1;
        checksums ^= crc.finalize();
    }
    io::copy(&mut archive.into_inner(), &mut io::sink())?;
    Ok(format!("{} {entries} {bytes} {checksums}", hex::encode(blob.1.finalize())))
}

fn main() -> io::Result<()> {
    let layers: Vec<_> =
        env::args().skip(1).map(|path| thread::spawn(move || measure(&path))).collect();
    for layer in layers {
        println!("{}", layer.join().expect("no thread panics")?);
    }
    Ok(())
}
