//! Reading parts of one stream on several threads.
//!
//! No format shows for certain where a record begins, short of reading all that comes before. So a cut is a
//! guess, and reading checks it: if a chunk starts at a boundary and is read to its end, the next one starts at a
//! boundary too. A chunk is read only as far as all goes well. What is left of it, and every later chunk, must
//! go back to the [`Reader`](crate::Reader), which alone reports errors and so knows their lines.

use crate::decoder::{AnyDecoder, Decoder, with_decoder};
use crate::input::{Buffer, Input};
use crate::reader::LabelSink;
use crate::{ColumnSink, Head, InputLabel};

/// Cuts and reads the text that follows the place where its reader stood.
pub struct Chunker(pub(crate) AnyDecoder);

/// Memory for a chunk's text.
pub type Chunk = Vec<u8>;

/// How much of a stream has been read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    pub bytes: usize,
    pub records: u64,
    pub(crate) lines: u64,
    /// The bytes after the last line end, if there is one.
    pub(crate) column: Option<u64>,
}

impl Progress {
    /// Adds the part of the stream that comes next.
    pub fn extend(&mut self, next: Progress) {
        self.bytes += next.bytes;
        self.records += next.records;
        self.lines += next.lines;
        self.column = next.column.or(self.column.map(|column| column + next.bytes as u64));
    }
}

/// Takes the records of a chunk.
pub trait ChunkSink {
    /// What puts the records together, singly or in runs.
    fn builder(&mut self) -> &mut (impl LabelSink + ColumnSink);

    /// Called after the labels of each record. Returns false if it has dropped the record, which
    /// the reader must then read again.
    fn finish(&mut self, head: Head) -> bool;

    /// Whether it wants another record or run.
    fn has_room(&self) -> bool;
}

impl Chunker {
    /// The length of a chunk at the start of `text`. `None` if no record seems to end there.
    pub fn cut(&self, text: &[u8]) -> Option<usize> {
        with_decoder!(&self.0, decoder => decoder.cut(text))
    }

    /// The label `<nr>`, if records get it. In a chunk it counts from 1, so the caller must add the records before.
    pub fn ordinal(&self) -> Option<&InputLabel> {
        with_decoder!(&self.0, decoder => decoder.ordinal())
    }

    pub fn read(&self, chunk: &mut Chunk, sink: &mut impl ChunkSink) -> Progress {
        let mut buffer = Buffer::of_chunk(std::mem::take(chunk));
        let mut decoder = self.0.fork().expect("a chunker's decoder has been forked before");
        let mut progress = with_decoder!(&mut decoder, decoder => read(decoder, &mut buffer, sink));
        *chunk = buffer.into_chunk();
        let last_line = memchr::memrchr(b'\n', &chunk[..progress.bytes]);
        progress.column = last_line.map(|end| (progress.bytes - end - 1) as u64);
        progress
    }
}

fn read(decoder: &mut impl Decoder, buffer: &mut Buffer, sink: &mut impl ChunkSink) -> Progress {
    let mut records = 0;
    let so_far = |buffer: &Buffer, records| Progress {
        bytes: buffer.consumed(),
        records,
        lines: buffer.line() - 1,
        column: None,
    };
    loop {
        let before = so_far(buffer, records);
        if !sink.has_room() {
            return before;
        }
        if let run @ 1.. = decoder.read_run(buffer, records + 1, sink.builder()) {
            records += run as u64;
            continue;
        }
        match decoder.frame(&mut Input { buffer, read: &mut |_| Ok(0) }) {
            Ok(true) => {}
            // Only text without records, such as blank lines, was left.
            Err(_) if buffer.is_stuck && buffer.window().is_empty() => {
                return so_far(buffer, records);
            }
            _ => return before,
        }
        match decoder.deliver(buffer, records + 1, sink.builder()).map(|head| sink.finish(head)) {
            Ok(true) => records += 1,
            Ok(false) => return before,
            Err(_) => {
                sink.builder().discard();
                return before;
            }
        }
    }
}
