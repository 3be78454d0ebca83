//! Shows a regular file's bytes to every extractor that wants them, as they pass once.

use std::io::{self, BufRead, Read, Write};
use std::thread;

use super::index::Content;
use super::limits::{self, Exceeded};
use super::{
    Budget, Extraction, Extractor, Extractors, FileHead, Interest, LayerIndex, Members,
    NoScratchSpace, Watcher,
};
use crate::threads;

const HEAD_BYTES: usize = 64 << 10;

/// The settings of one pass over a layer or an archive, which are the same for every file in it.
#[derive(Clone, Copy)]
pub(super) struct Pass<'a> {
    pub extractors: Extractors<'a>,
    pub budget: &'a Budget,
    /// The files lie inside this many nested archives.
    pub depth: usize,
}

/// An extractor, and the path under which it is shown a file.
pub(super) type View<'a> = (&'a dyn Extractor, &'a str);

/// The result of reading one file: its fingerprint and what the extractors kept.
#[derive(Default)]
pub(super) struct ExaminedFile {
    pub content: Content,
    /// Each item is the position of a view, the id of its extractor, and the bytes that it kept.
    pub extracts: Vec<(usize, &'static str, Vec<u8>)>,
    pub members: Option<LayerIndex>,
}

type ExtractionResult = Result<Extraction, NoScratchSpace>;

impl Pass<'_> {
    /// Reads a file of `size` bytes to its end.
    pub fn examine(
        self,
        stream: &mut dyn BufRead,
        path: &str,
        size: u64,
        executable: bool,
    ) -> io::Result<ExaminedFile> {
        let views = self.extractors.iter().map(|&extractor| (extractor, path));
        self.examine_as(views, stream, FileHead { path, size, executable, head: &[] })
    }

    pub fn examine_as<'v>(
        self,
        views: impl Iterator<Item = View<'v>>,
        stream: &mut dyn BufRead,
        file: FileHead<'_>,
    ) -> io::Result<ExaminedFile> {
        let mut stream = stream.take(file.size);
        let buffered = stream.fill_buf()?;
        // Most files lie whole in the buffer, and need no copy.
        if let length = buffered.len()
            && length as u64 == file.size
        {
            let file = FileHead { head: &buffered[..length.min(HEAD_BYTES)], ..file };
            let examined = self.show(views, &mut { buffered }, file, Some(buffered));
            stream.consume(length);
            return examined;
        }
        let mut head = Vec::with_capacity(HEAD_BYTES);
        (&mut stream).take(HEAD_BYTES as u64).read_to_end(&mut head)?;
        self.show(views, &mut head.chain(stream), FileHead { head: &head, ..file }, None)
    }

    fn show<'v>(
        self,
        views: impl Iterator<Item = View<'v>>,
        stream: &mut dyn BufRead,
        file: FileHead<'_>,
        whole: Option<&[u8]>,
    ) -> io::Result<ExaminedFile> {
        let (mut examined, mut readers, mut watchers) = <(ExaminedFile, Vec<_>, Vec<_>)>::default();
        for (number, (extractor, path)) in views.enumerate() {
            match extractor.interest(&FileHead { path, ..file }) {
                Interest::None => {}
                Interest::Keep(bytes) => examined.extracts.push((number, extractor.id(), bytes)),
                Interest::Read => readers.push((number, (extractor, path))),
                Interest::Watch(watcher) => watchers.push((number, extractor.id(), watcher)),
            }
        }
        let mut tee = Tee { stream, watchers, pipes: Vec::new(), sum: RunningChecksum::default() };
        let read = |(extractor, path): View<'_>, content: &mut dyn Read| -> ExtractionResult {
            extractor.extract(&FileHead { path, ..file }, content, Members::new(self))
        };

        let readings: Vec<ExtractionResult> = match (&readers[..], whole) {
            ([], _) => Vec::new(),
            ([(_, view)], None) => vec![read(*view, &mut tee)],
            (_, Some(bytes)) => {
                self.budget.unpack(file.size * (readers.len() as u64 - 1))?;
                readers.iter().map(|&(_, view)| read(view, &mut { bytes })).collect()
            }
            _ if readers.len() > limits::MAX_READERS_PER_FILE => {
                return Err(Exceeded::Readers.into());
            }
            _ => thread::scope(|scope| {
                let spawn = |&(_, view)| {
                    let (mut content, pipe) = io::pipe()?;
                    tee.pipes.push(pipe);
                    Ok(scope.spawn(move || read(view, &mut content)))
                };
                let started = readers.iter().map(spawn).collect::<io::Result<Vec<_>>>();
                tee.drain();
                io::Result::Ok(started?.into_iter().map(threads::finish).collect())
            })?,
        };
        tee.drain();
        examined.content = tee.sum.finish(&file)?;
        for (&(number, (extractor, _)), reading) in readers.iter().zip(readings) {
            let Extraction { extract, members } = reading.map_err(io::Error::other)?;
            examined.extracts.extend(extract.map(|bytes| (number, extractor.id(), bytes)));
            examined.members = examined.members.or(members);
        }
        for (number, id, watcher) in tee.watchers {
            examined.extracts.extend(watcher.finish().map(|bytes| (number, id, bytes)));
        }
        Ok(examined)
    }
}

/// A reader that copies its bytes to the watchers, and to the extractors on other threads.
struct Tee<'a> {
    stream: &'a mut dyn BufRead,
    watchers: Vec<(usize, &'static str, Box<dyn Watcher>)>,
    pipes: Vec<io::PipeWriter>,
    sum: RunningChecksum,
}

/// The checksum and size of the bytes read so far.
#[derive(Default)]
struct RunningChecksum {
    crc: crc32fast::Hasher,
    size: u64,
    /// The stream's error is kept here, because an extractor might swallow it.
    failure: Option<io::Error>,
}

impl Tee<'_> {
    /// Passes on at most `limit` bytes, and shows them to `take` too. Returns their number, which
    /// is zero at the end.
    fn advance(&mut self, limit: usize, take: impl FnOnce(&[u8])) -> usize {
        if self.sum.failure.is_some() {
            return 0;
        }
        let chunk = self.stream.fill_buf().unwrap_or_else(|error| {
            self.sum.failure = Some(error);
            &[]
        });
        let chunk = &chunk[..chunk.len().min(limit)];
        let count = chunk.len();
        if count > 0 {
            take(chunk);
            self.sum.crc.update(chunk);
            self.sum.size += count as u64;
            self.watchers.iter_mut().for_each(|(.., watcher)| watcher.see(chunk));
            // A reader that has seen enough closes its pipe.
            self.pipes.retain_mut(|pipe| pipe.write_all(chunk).is_ok());
            self.stream.consume(count);
        }
        count
    }

    fn drain(&mut self) {
        while self.advance(usize::MAX, |_| {}) > 0 {}
        self.pipes.clear();
    }
}

impl Read for Tee<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(self.advance(buffer.len(), |chunk| buffer[..chunk.len()].copy_from_slice(chunk)))
    }
}

impl RunningChecksum {
    fn finish(self, file: &FileHead<'_>) -> io::Result<Content> {
        if let Some(failure) = self.failure {
            return Err(failure);
        }
        if self.size < file.size {
            let message = format!("it ends inside /{}", file.path.escape_debug());
            return Err(io::Error::new(io::ErrorKind::UnexpectedEof, message));
        }
        Ok(Content { size: self.size, crc32: self.crc.finalize(), executable: file.executable })
    }
}
