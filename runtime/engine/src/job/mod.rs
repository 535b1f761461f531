//! Jobs: a batch of records on its way through one station's code.

mod checked;
mod desk;
mod ledger;
mod ports;
mod services;
mod work;

use std::sync::Arc;

use smallvec::SmallVec;

pub use self::desk::{Desk, Pulse};
pub use self::work::Work;
use crate::batch::Batch;
use crate::keepers::Kept;
use crate::parcel::{LaneKey, Parcel};
use crate::pool::SeatGate;
use crate::snapshot::Totals;
use crate::sync::credit::Credit;

/// A record's turn in each enclosing deterministic combinator.
pub type Turns = SmallVec<[u64; 2]>;

pub struct Job {
    pub ticket: u64,
    pub lane: LaneKey,
    pub input: Batch,
    pub keeper: Option<Kept>,
    /// Its lane had nothing else when it started.
    pub is_alone: bool,
}

/// A call that hands on results before it ends.
pub struct Borrower {
    pub credit: Credit,
    pub gate: SeatGate,
}

/// What a job tells its station.
pub struct Report {
    pub ticket: u64,
    pub lane: LaneKey,
    pub parcels: Vec<Parcel>,
    pub outcome: Outcome,
}

pub enum Outcome {
    Progress {
        /// Who owes for the parcels, and the turns of the current record.
        loan: Option<(Arc<Borrower>, Turns)>,
        /// The current record's origin, and the records behind it, which the job gives back.
        narrowed: Option<(u32, Batch)>,
        /// The job has taken far longer than its station expected.
        slow: bool,
    },
    Done {
        /// How many records of the job's input it kept.
        consumed: usize,
        totals: Totals,
        keeper: Option<Kept>,
    },
}
