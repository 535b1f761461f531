//! Numbers the records that enter a deterministic combinator.
//!
//! Stages and replicas are spread over *buckets*, each with a sequence of its own, so that one rarely
//! waits for another and no memory is spent on any. A *turn* is a number in a bucket of a rank.
//! Numbers wrap around, so only their differences count.

use super::Keeper;
use crate::batch::Batch;
use crate::job::Work;

pub const BUCKETS: usize = 1021;
const BUCKET_BITS: u32 = 10;
const RANK_BITS: u32 = 14;
pub const MAX_RANKS: u32 = 1 << RANK_BITS;
const NUMBER_SHIFT: u32 = BUCKET_BITS + RANK_BITS;

#[inline]
pub fn bucket_of(turn: u64) -> usize {
    turn as usize % (1 << BUCKET_BITS)
}

pub fn rank_of(turn: u64) -> u32 {
    (turn >> BUCKET_BITS) as u32 % MAX_RANKS
}

/// How many turns lie between a number and this turn.
#[inline]
pub fn ahead_of(head: u64, turn: u64) -> i64 {
    turn.wrapping_sub(head << NUMBER_SHIFT) as i64 >> NUMBER_SHIFT
}

#[derive(Default)]
pub struct Stamp {
    counters: Vec<u64>,
}

impl Keeper for Stamp {
    fn take(&mut self, input: &Batch, work: &mut Work) {
        let (plan, layout) = (&work.station.plan, &work.station.layout);
        let word = layout.turns[plan.collectors.len() - 1];
        let base =
            work.stages().iter().fold(0, |hash, &stage| (hash + stage) * 389 % BUCKETS as u64);
        let rank = u64::from(work.run.rank());
        for record in input.records() {
            let bucket =
                (base as usize + layout.replica_hash(record, plan.splits) as usize) % BUCKETS;
            if self.counters.len() <= bucket {
                self.counters.resize(bucket + 1, 0);
            }
            work.forward(record)[word] =
                self.counters[bucket] << NUMBER_SHIFT | rank << BUCKET_BITS | bucket as u64;
            self.counters[bucket] += 1;
        }
    }
}
