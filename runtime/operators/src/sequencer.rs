//! Numbers the records that enter a deterministic combinator.
//!
//! Stages and replicas are spread over *buckets*, each with a sequence of its own, so that one rarely
//! waits for another and no memory is spent on any.

use snet_record::Records;

use crate::slots::Scratch;
use crate::{Context, Operator};

const BUCKETS: usize = 1021;
const BUCKET_BITS: u32 = 10;
const RANK_BITS: u32 = 14;
const NUMBER_SHIFT: u32 = BUCKET_BITS + RANK_BITS;

/// The most MPI ranks that a sequence number can tell apart.
pub const MAX_RANKS: u32 = 1 << RANK_BITS;

/// A number in one bucket of one MPI rank. Numbers wrap around, so only their differences count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SeqNo(pub u64);

impl SeqNo {
    /// States that are released when nothing moves have a bucket of their own, which no sequencer uses.
    pub fn of_released(number: u64, rank: u32) -> SeqNo {
        SeqNo(number << NUMBER_SHIFT | u64::from(rank % MAX_RANKS) << BUCKET_BITS | BUCKETS as u64)
    }

    #[inline]
    pub fn bucket(self) -> usize {
        self.0 as usize % (1 << BUCKET_BITS)
    }

    /// The rank that gave the number out, and has its reorder buffer.
    pub fn rank(self) -> u32 {
        (self.0 >> BUCKET_BITS) as u32 % MAX_RANKS
    }

    /// How far this comes after the `head`-th number of its bucket.
    #[inline]
    pub fn ahead_of(self, head: u64) -> i64 {
        self.0.wrapping_sub(head << NUMBER_SHIFT) as i64 >> NUMBER_SHIFT
    }
}

pub struct Sequencer {
    /// How many other deterministic combinators enclose this one.
    depth: usize,
    splits: u32,
    rank: u64,
    /// The next number of each bucket.
    counters: Vec<u64>,
}

impl Sequencer {
    pub fn new(depth: usize, splits: u32, rank: u32) -> Sequencer {
        Sequencer { depth, splits, rank: rank.into(), counters: Vec::new() }
    }
}

impl Operator for Sequencer {
    fn process(&mut self, input: Records, stages: &[u64], context: &mut dyn Context) {
        let base = stages.iter().fold(0, |hash, &stage| (hash + stage) * 389 % BUCKETS as u64);
        let scratch = &mut Scratch::new();
        for record in input {
            let bucket =
                (base as usize + record.view().replica_hash(self.splits) as usize) % BUCKETS;
            if self.counters.len() <= bucket {
                self.counters.resize(bucket + 1, 0);
            }
            let seq_no =
                self.counters[bucket] << NUMBER_SHIFT | self.rank << BUCKET_BITS | bucket as u64;
            self.counters[bucket] += 1;
            let layout = record.layout();
            scratch.resize(layout.width(), 0);
            let mut numbered = record.move_to(layout, scratch);
            numbered.set_seq_no(self.depth, seq_no);
            context.forward(numbered.finish());
        }
    }
}
