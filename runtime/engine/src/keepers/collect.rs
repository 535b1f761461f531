//! Releases the results of a deterministic combinator in the order of their turns.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::Keeper;
use super::stamp::{ahead_of, bucket_of};
use super::store::{Queue, Store};
use crate::batch::Batch;
use crate::job::Work;
use crate::parcel::Stages;
use crate::record::Layout;
use crate::rest;
use crate::station::Crowd;

struct Turn {
    /// Its records that are still inside the combinator.
    expected: i64,
    held: Queue,
    bytes: usize,
    stages: Stages,
}

#[derive(Default)]
struct Bucket {
    /// The number of the first turn, whose records go straight through.
    head: u64,
    turns: VecDeque<Turn>,
}

pub struct Collect {
    buckets: Vec<Bucket>,
    store: Store,
    crowd: Arc<Crowd>,
    bytes: usize,
}

impl Collect {
    pub fn new(layout: &Arc<Layout>, crowd: &Arc<Crowd>) -> Collect {
        Collect { buckets: Vec::new(), store: Store::new(layout), crowd: crowd.clone(), bytes: 0 }
    }

    /// Moves a bucket's head past the turns that are complete.
    fn advance(&mut self, bucket: usize, work: &mut Work) {
        let Bucket { head, turns } = &mut self.buckets[bucket];
        while turns.pop_front_if(|turn| turn.expected == 0).is_some() {
            *head += 1;
            self.bytes -= size_of::<Turn>();
            let Some(next) = turns.front_mut().filter(|next| !next.held.is_empty()) else {
                continue;
            };
            self.bytes -= std::mem::take(&mut next.bytes);
            work.set_stages(&next.stages);
            while !next.held.is_empty() {
                let place = self.store.pop(&mut next.held);
                work.forward(self.store.record(place));
            }
        }
    }
}

impl Keeper for Collect {
    fn take(&mut self, input: &Batch, work: &mut Work) {
        let (stages, layout) = (work.stages().clone(), &work.station.layout);
        let word = layout.turns[work.station.plan.collectors.len()];
        let bytes = 8 * layout.width + input.burden();
        for record in input.records() {
            let (index, tally) = (bucket_of(record[word]), rest::tally(record));
            if self.buckets.len() <= index {
                self.buckets.resize_with(index + 1, Bucket::default);
            }
            let bucket = &mut self.buckets[index];
            let ahead = ahead_of(bucket.head, record[word]) as usize;
            if ahead == 0 && tally.is_none() {
                work.set_stages(&stages);
                work.forward(record);
                if bucket.turns.is_empty() {
                    bucket.head += 1;
                    self.crowd.head(index).store(bucket.head, Relaxed);
                    continue;
                }
            }
            while bucket.turns.len() <= ahead {
                bucket.turns.push_back(Turn {
                    expected: 1,
                    held: Queue::EMPTY,
                    bytes: 0,
                    stages: Stages::new(),
                });
                self.bytes += size_of::<Turn>();
            }
            let turn = &mut bucket.turns[ahead];
            turn.expected += tally.unwrap_or(-1);
            if ahead == 0 {
                self.advance(index, work);
                self.crowd.head(index).store(self.buckets[index].head, Relaxed);
            } else if tally.is_none() {
                if turn.held.is_empty() {
                    turn.stages.extend_from_slice(&stages);
                }
                self.store.push(&mut turn.held, record);
                turn.bytes += bytes;
                self.bytes += bytes;
            }
        }
        self.crowd.set_held(self.bytes);
    }
}
