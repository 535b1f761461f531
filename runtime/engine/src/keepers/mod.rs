//! Keepers: the stations that remember something from one record to the next.
//!
//! A keeper goes along with one job at a time, so it needs no synchronisation. It serves all stages
//! and replicas of its shard.

mod cell;
mod collect;
mod ladder;
mod observe;
mod once;
mod pair;
mod replica;
mod slots;
mod spans;
mod stamp;
mod store;
mod waiters;
mod zip;

use std::sync::Arc;

use snet_abi::{Kind, StationPlan};

use self::replica::Replica;
use self::slots::Slots;
pub use self::stamp::{BUCKETS, MAX_RANKS, ahead_of, bucket_of, rank_of};
use crate::batch::Batch;
use crate::job::Work;
use crate::record::Layout;
use crate::station::Crowd;

/// Sees the records in one cell, by pattern.
pub type CellVisitor<'a> = dyn FnMut(&[Option<&[u64]>]) + 'a;

pub trait Keeper: Send {
    /// Consumes the records, and lets some through with [`Work::forward`].
    fn take(&mut self, input: &Batch, work: &mut Work);

    /// The most records for one job.
    fn quota(&self) -> usize {
        usize::MAX
    }

    /// Visits each synchrocell that holds records, and returns the most records ever held.
    fn inspect(&self, _visit: &mut CellVisitor) -> usize {
        0
    }
}

pub struct Kept {
    pub keeper: Box<dyn Keeper>,
    /// The most field bytes that the records of a job have had on average.
    pub burden: usize,
}

pub fn new(plan: &StationPlan, layout: &Arc<Layout>, crowd: Option<&Arc<Crowd>>) -> Option<Kept> {
    let keeper: Box<dyn Keeper> = match &plan.kind {
        Kind::Observe(observer) => Box::new(observe::Observe::new(observer)),
        Kind::Stamp => Box::new(stamp::Stamp::default()),
        Kind::Collect => Box::new(collect::Collect::new(layout, crowd?)),
        Kind::Zip(cell) if cell.patterns.len() == 2 && !cell.merges && plan.splits <= 2 => {
            Box::new(pair::Pair::new(cell, layout))
        }
        _ if plan.splits <= 2 => by_replica::<u64>(&plan.kind, layout)?,
        _ => by_replica::<Box<[u32]>>(&plan.kind, layout)?,
    };
    Some(Kept { keeper, burden: 0 })
}

fn by_replica<R: Replica>(kind: &Kind, layout: &Arc<Layout>) -> Option<Box<dyn Keeper>> {
    Some(match kind {
        Kind::Cell(plan) => Box::new(cell::Cell::<R>::new(Slots::new(plan, layout))),
        Kind::Zip(plan) => Box::new(zip::Zip::<R>::new(Slots::new(plan, layout))),
        Kind::Ladder(plan, pass) => {
            Box::new(ladder::Ladder::<R>::new(Slots::new(plan, layout), *pass))
        }
        Kind::Once { triggers } => Box::new(once::Once::<R>::new(triggers)),
        _ => return None,
    })
}
