//! Releases the results of a deterministic combinator in the order of their sequence numbers.
//!
//! Each number starts out as one record. Whoever turns a record into more or fewer must send a
//! [`CountDelta`] that arrives before any of them. A number is complete when its count reaches zero.

use std::collections::VecDeque;
use std::sync::Arc;

use snet_record::{Layout, Queue, Records, Stages, Store};

use crate::{SeqNo, Sink};

/// A change in how many records with one sequence number are inside the combinator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CountDelta {
    pub seq_no: SeqNo,
    pub change: i64,
}

/// A sequence number that is not complete, or follows one that is not.
struct Pending {
    /// How many of its records are still inside the combinator.
    expected: i64,
    /// Its results so far, their memory, and their stages.
    held: Queue,
    bytes: usize,
    stages: Stages,
}

#[derive(Default)]
struct Bucket {
    /// The lowest number that is not complete. Its results go straight through.
    head: u64,
    /// An entry for each number from `head` to the highest for which a record or a delta has
    /// arrived.
    pending: VecDeque<Pending>,
}

pub struct ReorderBuffer {
    /// How many other deterministic combinators enclose this one.
    depth: usize,
    buckets: Vec<Bucket>,
    store: Store,
    bytes: usize,
}

impl ReorderBuffer {
    pub fn new(layout: &Arc<Layout>, depth: usize) -> ReorderBuffer {
        ReorderBuffer { depth, buckets: Vec::new(), store: Store::new(layout), bytes: 0 }
    }

    /// The bytes of the results that are held until earlier numbers are complete.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The number that each bucket waits for. Buckets beyond these wait for 0.
    pub fn heads(&self) -> Vec<u64> {
        self.buckets.iter().map(|bucket| bucket.head).collect()
    }

    pub fn adjust(&mut self, deltas: &[CountDelta], sink: &mut dyn Sink) {
        for &CountDelta { seq_no, change } in deltas {
            self.pending(seq_no).expected += change;
            self.advance(seq_no.bucket(), sink);
        }
    }

    /// Takes results that are all at these stages, and whose fields take `field_bytes` each.
    pub fn process(
        &mut self,
        input: Records,
        stages: &[u64],
        field_bytes: usize,
        sink: &mut dyn Sink,
    ) {
        let bytes = 8 * self.store.layout().width() + field_bytes;
        for record in input {
            let seq_no = SeqNo(record.view().seq_no(self.depth));
            let bucket = self.bucket(seq_no);
            if seq_no.ahead_of(bucket.head) == 0 {
                sink.set_stages(stages);
                sink.forward(record);
                match bucket.pending.front_mut() {
                    None => bucket.head += 1,
                    Some(head) => {
                        head.expected -= 1;
                        self.advance(seq_no.bucket(), sink);
                    }
                }
                continue;
            }
            let pending = self.pending(seq_no);
            (pending.expected, pending.bytes) = (pending.expected - 1, pending.bytes + bytes);
            if pending.held.is_empty() {
                pending.stages.extend_from_slice(stages);
            }
            let mut held = std::mem::take(&mut pending.held);
            self.store.push(&mut held, record);
            self.pending(seq_no).held = held;
            self.bytes += bytes;
        }
    }

    #[inline]
    fn bucket(&mut self, seq_no: SeqNo) -> &mut Bucket {
        if self.buckets.len() <= seq_no.bucket() {
            self.buckets.resize_with(seq_no.bucket() + 1, Bucket::default);
        }
        &mut self.buckets[seq_no.bucket()]
    }

    #[inline]
    fn pending(&mut self, seq_no: SeqNo) -> &mut Pending {
        let ahead = seq_no.ahead_of(self.bucket(seq_no).head);
        let ahead = usize::try_from(ahead).expect("nothing is heard of a complete number");
        let pending = &mut self.buckets[seq_no.bucket()].pending;
        while pending.len() <= ahead {
            let (held, stages) = Default::default();
            pending.push_back(Pending { expected: 1, held, bytes: 0, stages });
            self.bytes += size_of::<Pending>();
        }
        &mut pending[ahead]
    }

    /// Moves a bucket's head past the numbers that are complete.
    fn advance(&mut self, bucket: usize, sink: &mut dyn Sink) {
        let Bucket { head, pending } = &mut self.buckets[bucket];
        while pending.pop_front_if(|first| first.expected == 0).is_some() {
            *head += 1;
            self.bytes -= size_of::<Pending>();
            if let Some(next) = pending.front_mut().filter(|next| !next.held.is_empty()) {
                self.bytes -= std::mem::take(&mut next.bytes);
                sink.set_stages(&next.stages);
                while let Some(record) = self.store.pop(&mut next.held) {
                    sink.forward(record);
                }
            }
        }
    }
}
