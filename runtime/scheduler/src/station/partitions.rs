//! A station's state, divided by replica so that several workers can use it at once.

use std::sync::{Arc, Mutex};

use snet_abi::{Kind, StationPlan};
use snet_operators::{CellVisitor, Moves, Operator, PairTable, ReorderBuffer, States};
use snet_record::Layout;

#[expect(clippy::large_enum_variant, reason = "each lies in the box of its partition")]
pub enum State {
    Operator(Box<dyn Operator>),
    Pair(PairTable),
    Fold(States),
    Reorder(ReorderBuffer),
    /// An observer remembers nothing, but must see its records one job at a time.
    Observer,
}

impl State {
    pub fn new(plan: &StationPlan, layout: &Arc<Layout>, rank: u32) -> Option<State> {
        Some(match &plan.kind {
            Kind::Zip(_, Some(_)) => State::Pair(PairTable::new(layout, plan.splits)),
            Kind::StarCell(_, star) if star.pair.is_some() => {
                State::Pair(PairTable::for_star(layout, plan.splits))
            }
            Kind::ReorderBuffer => {
                State::Reorder(ReorderBuffer::new(layout, plan.reorder_buffers.len()))
            }
            Kind::Observe(_) => State::Observer,
            _ => State::Operator(snet_operators::new(plan, layout, rank)?),
        })
    }

    pub fn inspect(&self, visit: &mut CellVisitor) -> usize {
        match self {
            State::Operator(operator) => operator.inspect(visit),
            State::Pair(table) => table.inspect(visit),
            State::Fold(_) | State::Reorder(_) | State::Observer => 0,
        }
    }

    fn split_off(&mut self, moves: &Moves) -> Option<State> {
        match self {
            State::Operator(operator) => operator.split_off(moves).map(State::Operator),
            State::Pair(table) => Some(State::Pair(table.split_off(moves))),
            State::Fold(states) => Some(State::Fold(states.split_off(moves))),
            State::Reorder(_) | State::Observer => None,
        }
    }

    /// The general operator for a star's cell, whatever functions it has.
    pub fn general(plan: &StationPlan, layout: &Arc<Layout>) -> State {
        State::Operator(snet_operators::new(plan, layout, 0).expect("a cell has an operator"))
    }
}

pub struct Partition {
    pub state: State,
    /// An estimate of the field bytes of each record that it lets through.
    pub field_bytes: usize,
}

/// The partition that a replica belongs to. Doubling `count` divides partition `p` into `2p` and
/// `2p + 1`.
#[inline]
pub fn partition_of(replica_hash: u32, count: u32) -> u32 {
    ((u64::from(replica_hash.wrapping_mul(0x9e37_79b1)) * u64::from(count)) >> 32) as u32
}

/// The partitions that no job is using. A job takes its partition out, so the locks are held only
/// for a moment.
pub struct Partitions(Box<[Mutex<Option<Box<Partition>>>]>);

impl Partitions {
    /// Starts with one partition, and has room for up to `most`, which must be a power of two.
    pub fn new(state: Option<State>, most: u32) -> Partitions {
        let places = if state.is_some() { most } else { 0 };
        let mut first = state.map(|state| Box::new(Partition { state, field_bytes: 0 }));
        Partitions((0..places).map(|_| Mutex::new(first.take())).collect())
    }

    /// The most partitions that there can be. It is 0 if the station has no state.
    pub fn most(&self) -> u32 {
        self.0.len() as u32
    }

    pub fn take(&self, shard: u32) -> Option<Box<Partition>> {
        self.0.get(shard as usize)?.lock().unwrap().take()
    }

    pub fn put(&self, shard: u32, partition: Box<Partition>) {
        *self.0[shard as usize].lock().unwrap() = Some(partition);
    }

    /// Visits the partitions that no job is using.
    pub fn each(&self, mut visit: impl FnMut(&mut Partition)) {
        self.0.iter().for_each(|place| place.lock().unwrap().iter_mut().for_each(|it| visit(it)));
    }

    /// Merges all partitions of a fold into one. No job may be using any.
    pub fn unite(&self) {
        let mut first = self.take(0).expect("no job has a partition");
        for other in (1..self.most()).filter_map(|shard| self.take(shard)) {
            let (State::Fold(all), State::Fold(states)) = (&mut first.state, other.state) else {
                unreachable!("only a fold's partitions are united")
            };
            all.absorb(states);
        }
        self.put(0, first);
    }

    /// Divides each of `count` partitions in two. No job may have one.
    pub fn double(&self, count: u32) {
        for shard in (0..count).rev() {
            let mut even = self.take(shard).expect("no job has a partition");
            let state = even.state.split_off(&|hash| partition_of(hash, 2 * count) % 2 == 1);
            let state = state.expect("only state that can be divided has room for it");
            self.put(2 * shard + 1, Box::new(Partition { state, field_bytes: even.field_bytes }));
            self.put(2 * shard, even);
        }
    }
}
