//! From the ports that generated code writes to, to the deliveries that a job hands on.
//!
//! The words in an open port are valid records in its target's layout, and the port owns their
//! references. The unsafe code here relies on that.

use std::mem::take;
use std::sync::Arc;

use snet_abi::PortPlan;
use snet_ffi::{PortSize, Ports, WorkerShared};
use snet_operators::CountDelta;
use snet_record::{Batch, RawBatch, Records, Stages};

use super::partial;
use crate::ordering::Ledger;
use crate::routing::stages_behind;
use crate::station::Station;
use crate::{Delivery, RoutedBatch, Run};

/// If the estimate of a record's field bytes is above this, the fields are measured one by one.
const LIGHT_BYTES: usize = 256;
/// A job with fewer records uses small buffers throughout.
const MANY_RECORDS: usize = 256;

pub struct Outputs<'r> {
    run: &'r Run,
    pub ports: Ports,
    /// The frame that points at the ports.
    pub shared: Arc<WorkerShared>,
    /// The number of the worker's thread, which selects its partial states.
    thread: usize,
    pub ledger: Ledger,
    /// The stages of the records that the running station is working on.
    stages: Stages,
    /// By cursor: the stages of a port's records at their target, if they were written before
    /// `stages` last changed.
    pinned: Vec<Option<Stages>>,
    /// The batches that have been taken out of their ports for good, in that order, with their cursors.
    sealed: Vec<(usize, RoutedBatch)>,
    /// The size of the job's input.
    input_records: usize,
    /// The field bytes of an average record of that input.
    pub input_field_bytes: usize,
    /// The field bytes that each result is thought to inherit.
    pub inherited_bytes: usize,
    /// What boxes have allocated for results that are not packed yet. `None` if that is unknown.
    pub allocated: Option<usize>,
}

impl<'r> Outputs<'r> {
    pub fn new(run: &'r Run, thread: usize) -> Outputs<'r> {
        let (shared, ports) = WorkerShared::with_ports(run.network.clone(), run.buffers.clone());
        Outputs {
            run,
            shared,
            thread,
            ports,
            ledger: Ledger::default(),
            stages: Stages::new(),
            pinned: vec![None; run.ports.len()],
            sealed: Vec::new(),
            input_records: 0,
            input_field_bytes: 0,
            inherited_bytes: 0,
            allocated: Some(0),
        }
    }

    pub fn begin(&mut self, stages: &Stages, input: &Batch) {
        self.stages.clone_from(stages);
        (self.input_records, self.input_field_bytes) = (input.len(), input.mean_field_bytes());
        (self.inherited_bytes, self.allocated) = (self.input_field_bytes, Some(0));
    }

    #[inline]
    pub fn stages(&self) -> &Stages {
        &self.stages
    }

    /// The `nth` open port, and the station that it leads to.
    #[inline]
    pub fn port(&self, nth: usize) -> (&'r PortPlan, &'r Station) {
        let port = &self.run.ports[self.ports.cursor(nth)];
        (port, self.run.station(port.target))
    }

    /// The stages that the records in the `nth` open port have at their target.
    #[inline]
    pub fn stages_of(&self, nth: usize) -> Stages {
        let (port, target) = self.port(nth);
        let pinned = self.pinned[port.cursor as usize].clone();
        pinned.unwrap_or_else(|| stages_behind(port, &self.stages, target.plan.stars))
    }

    /// Whether all records in the `nth` open port pass the test.
    pub fn all_of(&self, nth: usize, test: impl FnMut(snet_record::Record) -> bool) -> bool {
        // SAFETY: the records are valid, and `ManuallyDrop` leaves their references with the port.
        let records =
            unsafe { Records::from_words(&self.port(nth).1.layout, self.ports.words(nth)) };
        std::mem::ManuallyDrop::new(records).iter().all(test)
    }

    /// Prepares for `station` to work on records at these stages. A port holds records of one stage, so
    /// those of its ports that would get a second are sealed.
    #[inline]
    pub fn enter(&mut self, station: &Station, stages: &[u64]) {
        if !(stages.is_empty() && self.stages.is_empty()) {
            self.change_stages(station, stages);
        }
    }

    fn change_stages(&mut self, station: &Station, stages: &[u64]) {
        for nth in (0..self.ports.open_count()).rev() {
            let (port, target) = self.port(nth);
            if port.keep == 0 || self.ports.words(nth).is_empty() {
                continue;
            }
            let own = self.stages_of(nth);
            let is_used = station.port_position(port.cursor as usize).is_some();
            let conflicts = is_used && own != stages_behind(port, stages, target.plan.stars);
            self.pinned[port.cursor as usize] = Some(own);
            if conflicts {
                self.seal(nth);
            }
        }
        self.stages.clear();
        self.stages.extend(stages.iter().copied());
    }

    /// Gives a closed port of `station` a buffer, and returns its place among the open ones.
    pub fn open(&mut self, station: &Station, cursor: usize, has_record: bool) -> usize {
        let target = self.run.station(self.run.ports[cursor].target);
        let is_large = !station.is_box() && !target.is_box() && self.input_records >= MANY_RECORDS;
        let size = if is_large { PortSize::Large } else { PortSize::Small };
        // A job that makes one result of each record should not have to flush just before its end.
        let records = |capacity: usize| {
            let usual = if capacity - 1 == self.input_records { capacity } else { capacity - 1 };
            usual.min(self.run.limits.batch_records)
        };
        self.ports.open(cursor, (target.layout.width(), size), has_record, records)
    }

    /// Moves the records of the `nth` open port to `input`, for its target to consume.
    #[inline]
    pub fn take(&mut self, nth: usize, input: &mut RawBatch) {
        let pinned = &mut self.pinned[self.ports.cursor(nth)];
        if pinned.is_some() {
            *pinned = None;
        }
        self.ports.take(nth, input);
    }

    /// If the `nth` open port leads to a fold with partial states, adds what it can to the worker's own. Returns
    /// whether that leaves it empty.
    #[inline]
    pub fn accumulate(&mut self, nth: usize) -> bool {
        let (fold, words) = (self.port(nth).1, self.ports.words(nth));
        if fold.partials.is_empty() || words.is_empty() {
            return false;
        }
        // SAFETY: the port owns the records, and forgets those that are consumed. Only the holder of the frame's
        // lock reaches its outputs.
        let taken = unsafe {
            partial::accumulate(
                self.run,
                (&self.shared, self.thread),
                fold,
                &self.stages_of(nth),
                words,
            )
        };
        self.ports.remove_front(nth, taken);
        self.ports.words(nth).is_empty()
    }

    /// Closes the `nth` open port, and keeps its records for [`Outputs::pack`].
    pub fn seal(&mut self, nth: usize) {
        self.accumulate(nth);
        let (port, target) = self.port(nth);
        let stages = (!self.ports.words(nth).is_empty()).then(|| self.stages_of(nth));
        let raw = self.ports.close(nth);
        self.pinned[port.cursor as usize] = None;
        let Some(stages) = stages else { return };
        self.ledger.produced(Ledger::all(&target.input_orders), &target.layout, raw.words());
        // SAFETY: the port has given the records up.
        let batch = unsafe { Batch::from_raw(&target.layout, raw) };
        let routed = RoutedBatch::new(port.target, stages, port.overtakes, batch);
        self.sealed.push((port.cursor as usize, routed));
    }

    /// How many batches have been sealed.
    #[inline]
    pub fn sealed_count(&self) -> usize {
        self.sealed.len()
    }

    #[inline]
    pub fn has_sealed_for(&self, station: u32) -> bool {
        self.sealed.iter().any(|(_, routed)| routed.target == station)
    }

    /// Whether any result so far is for this station.
    #[inline]
    pub fn has_records_for(&self, station: u32) -> bool {
        let is_for_it =
            |nth| self.port(nth).0.target == station && !self.ports.words(nth).is_empty();
        (0..self.ports.open_count()).any(is_for_it) || self.has_sealed_for(station)
    }

    /// The deltas that a reorder buffer needs before it takes the records in the `nth` open port.
    pub fn deltas_before(&mut self, nth: usize) -> Vec<CountDelta> {
        let buffer = self.port(nth).1;
        let own =
            |it: &'r Station| Ledger::all(&it.input_orders).filter(|&(_, it)| it == buffer.index);
        let others = || (0..self.ports.open_count()).filter(|&other| other != nth);
        self.ledger.produced(
            Ledger::all(&buffer.input_orders),
            &buffer.layout,
            self.ports.words(nth),
        );
        // The buffer must go on expecting the records in other ports. So they are entered as
        // produced for these deltas, and as consumed again afterwards.
        for other in others() {
            let target = self.port(other).1;
            self.ledger.produced(own(target), &target.layout, self.ports.words(other));
        }
        let deltas = self.ledger.settle(buffer.index);
        for other in others() {
            let target = self.port(other).1;
            self.ledger.consumed(own(target), &target.layout, self.ports.words(other));
        }
        deltas
    }

    /// All results so far, weighed and divided among their targets' shards. Deltas come first. If one
    /// `source` made all records, they follow in the order of its ports.
    pub fn pack(&mut self, source: Option<&Station>, producer: usize) -> Vec<Delivery> {
        (0..self.ports.open_count()).rev().for_each(|nth| self.seal(nth));
        let mut deliveries = Vec::with_capacity(self.sealed.len());
        self.ledger.settle_all(|buffer, deltas| deliveries.push(Delivery::Deltas(buffer, deltas)));
        let mut sealed = take(&mut self.sealed);
        if let Some(source) = source {
            for (cursor, routed) in &mut sealed {
                routed.order = source.port_position(*cursor).expect("the source has this port");
            }
            sealed.sort_by_key(|(_, routed)| routed.order);
        }
        let count: usize = sealed.iter().map(|(_, routed)| routed.batch.len()).sum();
        let each = self.allocated.map(|bytes| self.inherited_bytes + bytes.div_ceil(count.max(1)));
        for (_, mut routed) in sealed.drain(..) {
            let field_bytes = match each {
                Some(bytes) if bytes <= LIGHT_BYTES => bytes * routed.batch.len(),
                _ => routed.batch.iter().map(|record| record.field_bytes()).sum(),
            };
            self.run.weigh(&mut routed.batch, field_bytes);
            routed.batch.producer = Some(producer as u16);
            self.run
                .station(routed.target)
                .scatter(routed, |it| deliveries.push(Delivery::Records(it)));
        }
        self.sealed = sealed;
        deliveries
    }
}
