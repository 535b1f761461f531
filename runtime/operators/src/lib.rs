//! The parts of a network that remember something from one record to the next.
//!
//! An operator is sequential code. It takes records, and writes those that it lets through to a
//! [`Sink`]. One operator serves all stages and replicas of its station, or of one partition of them.
//!
//! | Operator | Serves |
//! |---|---|
//! | `PlainCell` | A synchrocell that fires once |
//! | `Zip` | A starred synchrocell, as a queue for each pattern |
//! | [`PairTable`] | The same for two patterns, where generated code does the joining |
//! | `StarCell` | The synchrocell that begins each stage of a star |
//! | [`States`] | A fold, whose steps generated code takes |
//! | `Initialiser` | The initialiser boxes of a replica or stage |
//! | `Sequencer`, [`ReorderBuffer`] | The two ends of a deterministic combinator |

#![deny(unsafe_code)]

mod cell;
#[expect(unsafe_code, reason = "generated code keeps states in its memory")]
mod fold;
mod initialiser;
#[expect(unsafe_code, reason = "it reads its entries without checks")]
mod key_index;
mod marks;
#[expect(unsafe_code, reason = "generated code keeps records in its memory")]
mod pair_table;
mod reorder_buffer;
mod replica;
mod sequencer;
mod slots;
mod spans;
mod star_cell;
#[expect(unsafe_code, reason = "it aligns and clears memory")]
mod zeroed;
mod zip;

use std::sync::Arc;

use snet_abi::{Kind, StationPlan};
use snet_record::{Draft, Layout, Owned, Record, Records};

pub use self::fold::{InKeyOrder, States};
pub use self::pair_table::PairTable;
pub use self::reorder_buffer::{CountDelta, ReorderBuffer};
use self::replica::Replica;
pub use self::sequencer::{MAX_RANKS, SeqNo};
use self::slots::Slots;

/// Where an operator's records go.
pub trait Sink {
    fn forward(&mut self, record: Owned);

    /// Sets the stages of the records that are forwarded from now on.
    fn set_stages(&mut self, stages: &[u64]);

    /// Drops a record that would pass the stages of a starred synchrocell for ever, with a fault.
    fn fail_endless(&mut self, record: Owned);

    /// Notes that an input record is being put aside, to be [resumed](Sink::resume) later. Unlike a
    /// record in a synchrocell, it is still on its way through the combinators around it.
    fn suspend(&mut self, record: Record);

    /// Notes that a suspended record counts as input again.
    fn resume(&mut self, record: Record);
}

/// A sink, together with the code that the compiler made of a synchrocell's patterns.
pub trait Context: Sink {
    /// Which of the `free` slots, as bits, the record satisfies. `None` if a guard faults.
    fn matches<'r>(&mut self, record: Owned<'r>, free: u64) -> Option<(Owned<'r>, u64)>;

    /// Joins a record for each pattern into an empty draft.
    fn join(&mut self, parts: &mut dyn Iterator<Item = Owned>, joined: &mut Draft);

    /// Whether a record that leaves a star's cell would reach the next stage's cell unchanged.
    fn passes(&mut self, record: Record) -> bool;
}

/// Sees the records in one synchrocell, by pattern.
pub type CellVisitor<'a> = dyn FnMut(&[Option<Record>]) + 'a;

/// Tells from a [replica hash](Record::replica_hash) whether the replica moves to a new partition.
pub type Moves<'a> = dyn Fn(u32) -> bool + 'a;

pub trait Operator: Send {
    /// Consumes records that are all at these stages, to which the sink is set too.
    fn process(&mut self, input: Records, stages: &[u64], context: &mut dyn Context);

    /// Moves some replicas to a new operator. `None` if this kind cannot be partitioned.
    fn split_off(&mut self, _moves: &Moves) -> Option<Box<dyn Operator>> {
        None
    }

    /// How many records are [suspended](Sink::suspend).
    fn suspended(&self) -> usize {
        0
    }

    /// Visits each synchrocell that holds records, and returns the most records ever held.
    fn inspect(&self, _visit: &mut CellVisitor) -> usize {
        0
    }
}

/// The operator for a station on this MPI rank, if its kind is served by an [`Operator`].
pub fn new(station: &StationPlan, layout: &Arc<Layout>, rank: u32) -> Option<Box<dyn Operator>> {
    match station.kind {
        Kind::Sequencer => {
            let depth = station.reorder_buffers.len() - 1;
            Some(Box::new(sequencer::Sequencer::new(depth, station.splits, rank)))
        }
        _ if station.splits <= 2 => by_replica::<u64>(station, layout),
        _ => by_replica::<Box<[u32]>>(station, layout),
    }
}

/// The operator for a star that has so far run as a zip with this table. Its first input must be the
/// table's waiting records, at stage 0.
pub fn continue_star(
    station: &StationPlan,
    layout: &Arc<Layout>,
    table: &PairTable,
) -> Box<dyn Operator> {
    let Kind::StarCell(plan, star) = &station.kind else {
        panic!("the station is not a star's cell")
    };
    let mut operator = star_cell::StarCell::new(Slots::new(plan, layout), star, station.splits);
    operator.spend_first_stage(table.joined_replicas());
    Box::new(operator)
}

fn by_replica<R: Replica>(
    station: &StationPlan,
    layout: &Arc<Layout>,
) -> Option<Box<dyn Operator>> {
    let splits = station.splits;
    Some(match &station.kind {
        Kind::Cell(plan) => Box::new(cell::PlainCell::<R>::new(Slots::new(plan, layout), splits)),
        Kind::Zip(plan, _) => Box::new(zip::Zip::<R>::new(Slots::new(plan, layout), splits)),
        Kind::StarCell(plan, star) => {
            Box::new(star_cell::StarCell::<R>::new(Slots::new(plan, layout), star, splits))
        }
        Kind::Once { triggers } => {
            let triggers = triggers.iter().filter_map(|&label| layout.position(label)).collect();
            Box::new(initialiser::Initialiser::<R>::new(triggers, splits))
        }
        _ => return None,
    })
}
