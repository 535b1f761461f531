//! A job's calls into generated code, and the calls back from it.
//!
//! They are sound because `JobContext::input` and `JobContext::staged` always hold valid records in
//! the layout of `JobContext::station`, which own their references until they are run. A context is
//! reached only by the holder of its preemption lock.

use std::mem::take;
use std::ops::Range;
use std::sync::Arc;

use snet_abi::{JoinCell, TILE_RECORDS};
use snet_data::allocation_budget;
use snet_ffi::{Callbacks, CellFunctions, WorkerShared};
use snet_host::RecordFault;
use snet_operators::Context;
use snet_record::{Batch, Draft, Owned, RawBatch, Record, Records};

use super::{JobContext, Narrowing};
use crate::ordering::Waiting;

/// A job attends to its results whenever its boxes have allocated this much.
const ALLOCATION_BUDGET: isize = 256 << 10;

impl<'r> JobContext<'r> {
    /// The worker's frame, without a borrow of `self`, so that a call on it can also take `self`.
    #[inline]
    pub(super) fn frame(&self) -> &'r WorkerShared {
        // SAFETY: the context keeps it alive, and no caller keeps the reference beyond one method.
        unsafe { &*Arc::as_ptr(&self.shared) }
    }

    /// Takes over the records of a batch as the running station's input.
    pub(super) fn set_input(&mut self, input: Batch) {
        assert!(Arc::ptr_eq(input.layout(), &self.station.layout));
        let old = std::mem::replace(&mut self.input, input.into_raw());
        self.outputs.ports.recycle(old.buffer);
    }

    /// Consumes the input with the running station's box and region.
    #[inline]
    pub(super) fn run_input(&mut self) {
        let (station, words) = (self.station, self.input.words().as_ptr_range());
        match station.is_box() {
            false => self.run_region(words),
            true if self.wants_strips() => self.run_strips(),
            true => self.call_box(words),
        }
    }

    /// Consumes a part of the input with one call of the running station's box for each record.
    #[inline]
    pub(super) fn call_box(&mut self, words: Range<*const u64>) {
        let station = self.station;
        let (frame, code) = (self.frame(), self.run.network.code(station.index));
        let run = code.run.expect("a box has code");
        // SAFETY: see the module's comment.
        unsafe { frame.with_box(station.index, code, || frame.run(self, run, words)) };
    }

    /// Consumes the staged records with the running station's region.
    #[inline]
    pub(super) fn run_staged(&mut self) {
        if !self.staged.is_empty() {
            self.run_region(self.staged.as_ptr_range());
            self.staged.clear();
        }
    }

    #[inline]
    pub(super) fn run_region(&mut self, mut words: Range<*const u64>) {
        let code = self.run.network.code(self.station.index);
        if let Some(tiles) = code.run_tiles {
            let count = (words.end.addr() - words.start.addr()) / 8;
            let tiled = count - count % (TILE_RECORDS * self.station.layout.width());
            if tiled > 0 {
                let rest = words.start.wrapping_add(tiled);
                // SAFETY: see the module's comment.
                unsafe { self.frame().run(self, tiles, words.start..rest) };
                words.start = rest;
            }
        }
        // SAFETY: see the module's comment.
        unsafe { self.frame().run(self, code.run.expect("an output has no jobs"), words) };
    }

    /// Hands the input to Rust code, which consumes it.
    #[inline]
    pub(super) fn consume_input(&mut self, consume: impl FnOnce(&mut Self, Records)) {
        let (input, station) = (take(&mut self.input), self.station);
        // SAFETY: see the module's comment. The records are not run afterwards.
        consume(self, unsafe { Records::from_words(&station.layout, input.words()) });
        self.input = input;
    }

    /// Readies the frame for box calls.
    pub(super) fn prepare_calls(&mut self) {
        self.shared.drop_requests();
        self.renew_allocation_budget();
        self.beat(true);
    }

    fn renew_allocation_budget(&self) {
        // SAFETY: the thread ends when its context is dropped.
        unsafe { self.shared.set_allocation_budget(ALLOCATION_BUDGET) };
    }

    /// Adds what boxes have allocated to the outputs' estimate, and returns the amount. Only the
    /// worker's own thread can tell it.
    pub(super) fn count_allocations(&mut self) -> Option<usize> {
        let bytes =
            self.shared.is_on_own_thread().then(|| ALLOCATION_BUDGET.abs_diff(allocation_budget()));
        self.outputs.allocated = self.outputs.allocated.zip(bytes).map(|(sum, bytes)| sum + bytes);
        self.renew_allocation_budget();
        bytes
    }

    /// Returns the number of calls of `C4SNetOut`, and resets it.
    #[inline]
    pub(super) fn take_emitted(&mut self) -> u64 {
        // SAFETY: see the module's comment.
        unsafe { self.shared.take_emitted() }
    }

    /// During a box call: the words of the input's buffer that stand for the records being worked on.
    pub(super) fn running_rows(&self) -> Range<usize> {
        if self.strip.is_loaded() {
            return self.strip.rows();
        }
        // SAFETY: see the module's comment.
        let (record, _) = unsafe { self.shared.current() };
        let start = (record.addr() - self.input.buffer.as_ptr().addr()) / 8;
        start..start + self.station.layout.width()
    }

    /// During a box call: makes it the last, and takes all other unfinished records off the input.
    pub(super) fn narrow(&mut self, is_slow: bool) -> Narrowing {
        let (station, mut narrowing) =
            (self.station, Narrowing { is_slow, ..Narrowing::default() });
        if self.strip.is_loaded() {
            self.input.range.start += self.unwind_strip(&mut narrowing) * station.layout.width();
        } else {
            // SAFETY: see the module's comment.
            narrowing.replicas.push(unsafe { self.shared.current() }.1);
        }
        let end = self.running_rows().end;
        let buffer = self.input.buffer[end..self.input.range.end].to_vec();
        self.input.range.end = end;
        // SAFETY: generated code stops after this call, so the copies are the only owners.
        let mut batch = unsafe {
            self.shared.stop_after_call();
            Batch::from_raw(&station.layout, RawBatch { range: 0..buffer.len(), buffer })
        };
        self.weigh_exactly(&mut batch);
        narrowing.behind.push(Waiting { batch, resumes_at: station.resumption() });
        narrowing
    }

    pub(super) fn weigh_exactly(&self, batch: &mut Batch) {
        let field_bytes = batch.iter().map(Record::field_bytes).sum();
        self.run.weigh(batch, field_bytes);
    }

    #[inline]
    fn cell(&self) -> CellFunctions {
        self.run.network.code(self.station.index).cell.expect("only a cell's operator asks")
    }

    #[inline]
    fn check_layout(&self, record: Record) {
        assert!(std::ptr::eq(record.layout(), &*self.station.layout), "an operator has one layout");
    }

    /// Stages a record for the running station's region.
    #[inline]
    pub(super) fn stage(&mut self, record: Owned) {
        self.check_layout(record.view());
        self.staged.extend_from_slice(record.into_words());
    }
}

impl Context for JobContext<'_> {
    #[inline]
    fn matches<'a>(&mut self, record: Owned<'a>, free: u64) -> Option<(Owned<'a>, u64)> {
        self.check_layout(record.view());
        let cell = self.cell();
        // SAFETY: the record has the layout that the running station's functions expect.
        unsafe { self.frame().matches(self, cell, record, free) }
    }

    #[inline]
    fn join(&mut self, parts: &mut dyn Iterator<Item = Owned>, joined: &mut Draft) {
        self.check_layout(joined.view());
        let cell = self.cell();
        // SAFETY: as above. The parts are checked against the draft.
        unsafe { self.frame().join(self, cell, parts, joined) }
    }

    #[inline]
    fn passes(&mut self, record: Record) -> bool {
        self.check_layout(record);
        let cell = self.cell();
        // SAFETY: as above.
        unsafe { self.frame().passes(self, cell, record) }
    }
}

impl Callbacks for JobContext<'_> {
    fn port_full(&mut self, cursor: usize) {
        match self.outputs.ports.find(cursor) {
            None if self.outputs.ports.grow_stack(cursor) => {}
            None => _ = self.outputs.open(self.station, cursor, true),
            Some(nth) if self.outputs.accumulate(nth) => {}
            Some(nth) => {
                self.outputs.seal(nth);
                self.results_have_grown();
            }
        }
    }

    fn attend(&mut self, requests: u32) {
        self.serve_requests(requests);
    }

    fn preempt(&mut self) {
        self.give_up_all_but_the_call(true);
    }

    fn fail(&mut self, message: &dyn Fn() -> String) {
        self.run.halt_folds();
        self.run.fail(message);
    }

    fn fail_record(&mut self, fault: &dyn Fn() -> RecordFault) {
        self.run.lose_record(fault);
    }

    fn may_release(&self) -> bool {
        !self.run.is_halted()
    }

    unsafe fn enqueue(&mut self, cell: *mut JoinCell, record: *const u64) {
        // SAFETY: the running join loop got its cells from this table.
        unsafe { self.pair_table().enqueue(cell, record) };
    }

    unsafe fn dequeue(&mut self, cell: *mut JoinCell) {
        // SAFETY: as above.
        unsafe { self.pair_table().dequeue(cell) };
    }
}
