//! An operator, divided into partitions as the scheduler would divide it.

use snet_abi::{CellPlan, Home, Kind, StationPlan};
use snet_operators::Operator;
use snet_record::Record;

use crate::context::VecSink;
use crate::records::{Plain, Source};

pub fn cell_plan(patterns: u32) -> CellPlan {
    let patterns = (0..patterns).map(|tag| vec![tag]).collect();
    CellPlan { site: 0, patterns, matcher: 0, join: 0, merges: false }
}

/// Doubling `count` moves some replicas from partition `p` to `p + count`.
pub fn partition_of(replica_hash: u32, count: usize) -> usize {
    replica_hash as usize % count
}

/// The records of one synchrocell, by pattern.
pub type Held = Vec<Option<Plain>>;

pub fn held(cell: &[Option<Record>]) -> Held {
    cell.iter().map(|slot| slot.map(Plain::of)).collect()
}

pub struct Rig {
    partitions: Vec<Box<dyn Operator>>,
    splits: u32,
    pub sink: VecSink,
    /// It comes last, so that the partitions are dropped before it looks for leaks.
    source: Source,
}

impl Rig {
    pub fn new(kind: Kind, splits: u32) -> Rig {
        let patterns = match &kind {
            Kind::Cell(cell) | Kind::Zip(cell, _) | Kind::StarCell(cell, _) => cell.patterns.len(),
            _ => 0,
        };
        let station = StationPlan {
            kind,
            layout: 0,
            stars: 1,
            splits,
            split_tags: Vec::new(),
            site: None,
            home: Home::Rank(0),
            reorder_buffers: vec![Some(0)],
            run: None,
            run_tiles: None,
            ports: Vec::new(),
        };
        let (source, sink) = (Source::new(), VecSink { patterns, ..VecSink::default() });
        let operator =
            snet_operators::new(&station, &source.layout, 0).expect("it has an operator");
        Rig { partitions: vec![operator], splits, sink, source }
    }

    /// Returns what the operator forwards, each record with its stages.
    pub fn process(&mut self, stages: &[u64], records: &[Plain]) -> Vec<(Vec<u64>, Plain)> {
        let (count, splits) = (self.partitions.len(), self.splits);
        let class = |record: Record| partition_of(record.replica_hash(splits), count) as u32;
        for (partition, mut batch) in self.source.batch(records).partition(class) {
            self.sink.stages = stages.into();
            let operator = &mut self.partitions[partition as usize];
            operator.process(batch.drain(usize::MAX), stages, &mut self.sink);
        }
        let suspended = self.partitions.iter().map(|operator| operator.suspended());
        assert_eq!(suspended.sum::<usize>(), self.sink.suspended);
        std::mem::take(&mut self.sink.forwarded)
    }

    /// Doubles the partitions, which must not change what the cells hold or have held at most.
    pub fn double(&mut self) {
        let (count, before) = (self.partitions.len(), self.inspect());
        for partition in 0..count {
            let moves = |hash| partition_of(hash, 2 * count) >= count;
            let other = self.partitions[partition].split_off(&moves).expect("it can be divided");
            self.partitions.push(other);
        }
        assert_eq!(self.inspect(), before);
    }

    /// The cells that hold records, sorted, and the most records ever held.
    pub fn inspect(&self) -> (Vec<Held>, usize) {
        let mut cells = Vec::new();
        let mut visit = |cell: &[Option<Record>]| cells.push(held(cell));
        let peak = self.partitions.iter().map(|operator| operator.inspect(&mut visit)).sum();
        cells.sort();
        (cells, peak)
    }
}

/// Sorts by stages and replica, and keeps the order within each of those streams.
pub fn by_stream(mut records: Vec<(Vec<u64>, Plain)>) -> Vec<(Vec<u64>, Plain)> {
    records.sort_by_key(|(stages, record)| (stages.clone(), record.keys));
    records
}
