//! Decompresses a blob into a tar stream. Downloading, decompressing and parsing run in parallel.

use std::io::{self, BufRead, Read};
use std::thread;

use flate2::bufread::MultiGzDecoder;

use super::limits::Exceeded;
use super::read_ahead::ReadAhead;
use super::{Budget, Error, Reservation};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

/// Calls `parse` on the tar stream, then reads the blob to its end, where its digest is checked.
pub(super) fn with_tar_stream<T>(
    blob: impl Read + Send,
    budget: &Budget,
    parse: impl FnOnce(&mut ReadAhead) -> io::Result<T>,
) -> Result<T, Error> {
    let mut source = BlobReader { blob, budget, failure: None };
    let mut window = budget.reservation();
    let parsed = thread::scope(|scope| {
        let decoder = decoder(ReadAhead::spawn(scope, &mut source), budget, &mut window)?;
        let mut tar = ReadAhead::spawn(scope, ExpansionGuard { decoder, budget });
        let parsed = parse(&mut tar)?;
        io::copy(&mut tar, &mut io::sink())?;
        Ok(parsed)
    });
    let parsed = match parsed.map_err(io::Error::downcast::<Exceeded>) {
        Ok(parsed) => Ok(parsed),
        Err(Ok(exceeded)) => return Err(exceeded.into()),
        // An extractor may have reported an exceeded limit as a damaged file.
        Err(Err(_)) if let Err(exceeded) = budget.check() => return Err(exceeded.into()),
        Err(Err(error)) => Err(error.downcast().map_or_else(Error::Damaged, Error::NoScratchSpace)),
    };
    // A wrong digest explains a damaged archive better than the decoder can, so it goes first.
    source.finish().map_err(Error::Source)?;
    parsed
}

/// Detects the compression by the first bytes, as runtimes do, because media types are often wrong.
fn decoder(
    mut blob: ReadAhead,
    budget: &Budget,
    window: &mut Reservation,
) -> io::Result<Box<dyn Read + Send>> {
    let start = blob.fill_buf()?;
    let is_skippable_frame = matches!(start, [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..]);
    Ok(if start.starts_with(&GZIP_MAGIC) {
        Box::new(MultiGzDecoder::new(blob))
    } else if start.starts_with(&ZSTD_MAGIC) || is_skippable_frame {
        // The first frame sets the limit on the window. A later frame that needs more is refused.
        let window_log = stated_window_log(start).min(budget.zstd_window_log());
        let mut decoder = zstd::Decoder::with_buffer(blob)?;
        decoder.window_log_max(window_log)?;
        window.grow(1 << window_log)?;
        Box::new(decoder)
    } else {
        Box::new(blob)
    })
}

/// Returns the base-2 logarithm of the frame's window (RFC 8878), rounded up, and at least what
/// every level but `--ultra` uses. Returns `u32::MAX` if the frame states none.
fn stated_window_log(frame: &[u8]) -> u32 {
    const USUAL: u32 = 23;
    const SINGLE_SEGMENT: u8 = 1 << 5;
    match *frame {
        [0x28, _, _, _, flags, window, ..] if flags & SINGLE_SEGMENT == 0 => {
            USUAL.max(10 + u32::from(window).div_ceil(8))
        }
        _ => u32::MAX,
    }
}

/// A reader that counts the blob's bytes and keeps its error, which decoders would report as a
/// damaged archive.
struct BlobReader<'a, R> {
    blob: R,
    budget: &'a Budget,
    failure: Option<io::Error>,
}

impl<R: Read> BlobReader<'_, R> {
    fn finish(mut self) -> io::Result<()> {
        match self.failure {
            Some(failure) => Err(failure),
            None => io::copy(&mut self.blob, &mut io::sink()).map(drop),
        }
    }
}

impl<R: Read> Read for BlobReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.blob.read(buffer).map_err(|error| {
            self.failure = Some(error);
            io::Error::other("the blob could not be read")
        })?;
        self.budget.receive(count);
        Ok(count)
    }
}

/// A reader that fails if the stream expands out of proportion to the compressed bytes.
struct ExpansionGuard<'a> {
    decoder: Box<dyn Read + Send>,
    budget: &'a Budget,
}

impl Read for ExpansionGuard<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.decoder.read(buffer).map_err(|error| {
            // The zstd crate keeps only the wording of an error.
            let is_window = error.to_string().contains("too much memory");
            if is_window { self.budget.zstd_window_error().into() } else { error }
        })?;
        self.budget.unpack(count as u64)?;
        Ok(count)
    }
}
