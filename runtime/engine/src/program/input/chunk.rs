//! Turns one chunk of text into a batch, which waits for the chunks before it.

use snet_abi::Number;
use snet_formats::{Chunk, ChunkSink, Chunker, ColumnSink, Head, InputLabel, LabelSink, Progress};
use snet_host::{Misfits, Verdict};
use snet_record::Batch;
use snet_scheduler::Run;

use crate::inlet::Inlet;

/// A chunk is not read further once its records take this much memory.
const MAX_PARSED_BYTES: usize = 4 << 20;

/// A chunk of text and the records parsed from it. Its memory is reused for later chunks.
pub struct ChunkJob {
    pub text: Chunk,
    pub progress: Progress,
    inlet: Inlet,
    /// One batch, so that a single job can take it through the entry on the worker that has made it.
    pub batch: Option<Batch>,
    /// Whether a record that fits no input may enter without being remembered.
    takes_misfits: bool,
}

impl ChunkJob {
    pub fn new(run: &Run) -> ChunkJob {
        let (text, progress) = Default::default();
        ChunkJob { text, progress, inlet: Inlet::new(run), batch: None, takes_misfits: false }
    }

    /// Parses the text into the batch. It stops before any record that a message may have to
    /// mention, because only the reading thread knows line numbers.
    pub fn read(&mut self, chunker: &Chunker, misfits: &Misfits) {
        self.takes_misfits = !misfits.has_room();
        let mut text = std::mem::take(&mut self.text);
        self.progress = chunker.read(&mut text, self);
        self.text = text;
        self.batch = self.inlet.take_batch();
    }

    /// Gives `<nr>` its values, now that the records before are counted. False if it cannot hold them.
    pub fn number_from(&mut self, label: &InputLabel, before: u64) -> bool {
        let Some((member, ty)) = self.inlet.member(label.position).zip(label.ty.tag()) else {
            return false;
        };
        let Some(batch) = &mut self.batch else { return true };
        let number = |at: usize| Number::integer((before + 1) as i64 + at as i64).convert(ty);
        (0..batch.len()).all(|at| number(at).map(|it| batch.set_tag(at, member, it)).is_some())
    }
}

impl ChunkSink for ChunkJob {
    fn builder(&mut self) -> &mut (impl LabelSink + ColumnSink) {
        &mut self.inlet
    }

    #[inline(always)]
    fn finish(&mut self, head: Head) -> bool {
        let is_taken = match self.inlet.judge() {
            Verdict::Fits => true,
            Verdict::Misfit => self.takes_misfits,
            Verdict::Refused => false,
        };
        if is_taken {
            self.inlet.accept(head.mode)
        } else {
            self.inlet.discard()
        }
        is_taken
    }

    #[inline]
    fn has_room(&self) -> bool {
        self.inlet.bytes() <= MAX_PARSED_BYTES
    }
}
