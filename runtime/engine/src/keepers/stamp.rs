//! Numbers the records that enter a deterministic combinator.
//!
//! Stages and replicas are spread over *buckets*, each with a sequence of its own, so that one rarely
//! waits for another and no memory is spent on any. A *turn* is a number in a bucket.

use std::sync::atomic::Ordering::Relaxed;

use super::Keeper;
use crate::batch::Batch;
use crate::job::Work;
use crate::station::Crowd;

pub const BUCKETS: usize = 1021;
const BUCKET_BITS: u32 = 10;

/// A turn's bucket and number.
#[inline]
pub fn unpack(turn: u64) -> (usize, u64) {
    (turn as usize % (1 << BUCKET_BITS), turn >> BUCKET_BITS)
}

/// Whether a collector would let a record of this turn straight through.
pub fn is_due(crowd: &Crowd, turn: u64) -> bool {
    let (bucket, number) = unpack(turn);
    number <= crowd.head(bucket).load(Relaxed)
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
        for record in input.records() {
            let bucket =
                (base as usize + layout.replica_hash(record, plan.splits) as usize) % BUCKETS;
            if self.counters.len() <= bucket {
                self.counters.resize(bucket + 1, 0);
            }
            work.forward(record)[word] = self.counters[bucket] << BUCKET_BITS | bucket as u64;
            self.counters[bucket] += 1;
        }
    }
}
