//! Runs the compiled loop of a zip of two patterns, a chunk of records at a time.
//!
//! The *fused* loop of a state loop also calls a box, so it can be preempted. The table is then taken
//! away in the middle of a call from here. So no reference to it, or to the job's input, is held
//! across generated code.

use std::mem::{swap, take};
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::{ptr, slice};

use snet_abi::{JoinLoopFn, Kind};
use snet_ffi::PairFunctions;
use snet_operators::{PairTable, continue_star};
use snet_record::{Batch, RawBatch};

use super::JobContext;
use crate::ordering::Ledger;
use crate::station::{State, Station};

/// The cells of this many records are found at once, so that their cache misses overlap. It is
/// odd, so that a chunk which begins in the middle of a pair of neighbours ends after a whole pair.
const KEYED_CHUNK: usize = 47;
/// Outside all splits there is nothing to find, and a chunk only bounds what waits in the cell.
const UNKEYED_CHUNK: usize = 1023;

#[derive(Default)]
pub struct PairJob {
    /// The zip whose table the running join loop uses.
    zip: u32,
    /// The input that a state loop's job has yet to take. It is valid records of its zip.
    input: RawBatch,
    is_fused: bool,
}

impl PairJob {
    #[inline]
    pub fn has_input(&self) -> bool {
        !self.input.range.is_empty()
    }
}

impl<'r> JobContext<'r> {
    #[inline]
    pub(super) fn pair_table(&mut self) -> &mut PairTable {
        match self.pipeline.state(self.pair.zip) {
            State::Pair(table) => table,
            _ => unreachable!("only a compiled zip has a join loop"),
        }
    }

    #[inline]
    fn pair_functions(&self, zip: &Station) -> PairFunctions {
        self.run.network.code(zip.index).pair.expect("a pair table has functions")
    }

    /// Selects the cells for the running station's stages. A star that runs as a zip has only stage 0.
    #[inline]
    fn select_table(&mut self, zip: &Station) {
        self.pair.zip = zip.index;
        if zip.is_star_cell() {
            self.outputs.enter(zip, &[0]);
        } else if zip.plan.stars > 0 {
            let stages = self.outputs.stages().clone();
            self.pair_table().select(&stages);
        }
    }

    /// Whether a star has met a record that it cannot take as a zip.
    #[inline]
    fn must_generalise(&mut self, zip: &Station) -> bool {
        // SAFETY: no generated code is running.
        let met_misfit = take(&mut unsafe { self.shared.join_loop() }.met_misfit) != 0;
        met_misfit || zip.is_star_cell() && self.stress.forces_event()
    }

    /// Replaces a star's pair table by the general operator, for good. The records that wait are its
    /// first input, and come to rest again, since only one side of a replica has any.
    #[cold]
    fn generalise(&mut self, star: &'r Station) {
        star.is_general.store(true, Relaxed);
        self.pipeline.end_soon();
        let table = self.pair_table();
        let mut waiting = table.waiting_records();
        let mut operator = continue_star(&star.plan, &star.layout, table);
        self.station = star;
        operator.process(waiting.drain(usize::MAX), &[0], self);
        *self.pipeline.state(star.index) = State::Operator(operator);
    }

    /// Consumes the input with the running zip and its region.
    pub(super) fn run_pair(&mut self, recirculates: bool) {
        let (zip, mut words) = (self.station, self.input.words().as_ptr_range());
        let (functions, pair_bytes) = (self.pair_functions(zip), 16 * zip.layout.width());
        self.select_table(zip);
        while !words.is_empty() {
            // The two sides of a fork often come together, and then neither need be stored. A star
            // must note each join in its table.
            let bytes = words.end.addr() - words.start.addr();
            if bytes >= pair_bytes && !zip.is_star_cell() && self.pair_table().is_empty() {
                let odd = if bytes == pair_bytes { 0 } else { bytes % pair_bytes };
                let pairs = words.start..words.end.wrapping_byte_sub(odd);
                // SAFETY: the words are valid records of the zip, and an even number of them.
                let left =
                    unsafe { self.frame().join_neighbours(self, functions.neighbours, pairs) };
                self.pipeline.count_neighbours(zip, (left.addr() - words.start.addr()) / 8);
                words.start = left;
                if words.is_empty() {
                    return;
                }
            }
            // SAFETY: the words are valid records of the zip, which nothing else will consume.
            unsafe {
                self.prepare_chunk(zip, words.clone(), recirculates);
                self.frame().run_join_loop(self, functions.join_loop);
            }
            words.start = self.finish_chunk();
            if self.must_generalise(zip) {
                self.generalise(zip);
                self.input.range.start =
                    (words.start.addr() - self.input.buffer.as_ptr().addr()) / 8;
                return self.run_operator(&[]);
            }
        }
    }

    /// Runs the input of a job that has claimed the body of its state loop. `is_fed_back` says whether
    /// the input came over the feedback edge.
    pub(super) fn run_state_loop(&mut self, is_fed_back: bool) {
        let (zip, stages) = (self.station, self.outputs.stages().clone());
        let body = &zip.state_loop.as_ref().expect("the job has a body").body;
        let functions = self.pair_functions(zip);
        swap(&mut self.pair.input, &mut self.input);
        // With several fed-back records in the input, a new one must not return at once and
        // overtake them.
        let recirculates = !is_fed_back || self.pair.input.range.len() == zip.layout.width();
        while self.pair.has_input() && !self.pipeline.is_ending() {
            self.station = zip;
            self.outputs.enter(zip, &stages);
            self.select_table(zip);
            let began = self.start_measuring();
            // SAFETY: the words are valid records of the zip, which nothing else will consume.
            unsafe {
                self.prepare_chunk(zip, self.pair.input.words().as_ptr_range(), recirculates)
            };
            // A call from the loop must not overtake records that are on their way to the same box.
            match functions.fused_loop.filter(|_| !self.outputs.has_records_for(body[0])) {
                Some(fused) => self.run_fused_loop(fused, self.run.station(body[0])),
                // SAFETY: the chunk has been prepared.
                None => unsafe { self.frame().run_join_loop(self, functions.join_loop) },
            }
            if self.lane_job.is_some() {
                return;
            }
            self.finish_state_chunk();
            self.stop_measuring(began);
            if self.must_generalise(zip) {
                return self.generalise(zip);
            }
            if !is_fed_back || !self.pair.has_input() {
                self.follow_results();
            }
            if self.lane_job.is_some() {
                return;
            }
        }
    }

    /// Runs the join loop that also calls the body's first box. [`Self::prepare_chunk`] must have
    /// been called.
    fn run_fused_loop(&mut self, fused: JoinLoopFn, callee: &'r Station) {
        debug_assert!(matches!(callee.plan.kind, Kind::Box(_)));
        let stages = self.outputs.stages().clone();
        self.station = callee;
        self.outputs.enter(callee, &stages);
        self.pipeline.mix_stations();
        self.prepare_pipeline_for_calls();
        self.pair.is_fused = true;
        let (frame, code) = (self.frame(), self.run.network.code(callee.index));
        // SAFETY: the function belongs to the zip whose chunk is prepared, and calls this box.
        unsafe { frame.with_box(callee.index, code, || frame.run_join_loop(self, fused)) };
    }

    /// Sets the join loop up for the first chunk of these records.
    ///
    /// # Safety
    ///
    /// They must be valid records of the zip, whose table is selected.
    #[inline]
    unsafe fn prepare_chunk(
        &mut self,
        zip: &Station,
        words: Range<*const u64>,
        recirculates: bool,
    ) {
        let width = zip.layout.width();
        // SAFETY: the caller's promise.
        let words = unsafe {
            slice::from_raw_parts(words.start, words.end.offset_from_unsigned(words.start))
        };
        let most = if zip.plan.splits == 0 { UNKEYED_CHUNK } else { KEYED_CHUNK };
        let count = if words.len() == width { 1 } else { most.min(words.len() / width) };
        let recirculates = recirculates && !self.outputs.has_sealed_for(zip.index);
        let feedback = zip.state_loop.as_ref().filter(|_| recirculates);
        let one_fed_back = feedback.map_or(ptr::null(), |plan| {
            let cursor = plan.feedback as usize;
            let nth = self
                .outputs
                .ports
                .find(cursor)
                .unwrap_or_else(|| self.outputs.open(zip, cursor, false));
            self.outputs.ports.words(nth).as_ptr().wrapping_add(width)
        });
        let table = self.pair_table();
        let (cells, (held, peak)) = (table.locate(words, count), table.counts());
        // SAFETY: no generated code is running.
        let variables = unsafe { self.shared.join_loop() };
        (variables.next, variables.end) =
            (words.as_ptr().cast(), words[count * width..].as_ptr().cast());
        (variables.cells, variables.held, variables.peak) = (cells, held, peak);
        (variables.one_fed_back, variables.calls) = (one_fed_back.cast(), 0);
    }

    /// Gives the table its counts back, and returns the first record that the loop has not taken.
    #[inline]
    fn finish_chunk(&mut self) -> *const u64 {
        // SAFETY: the loop has ended, or is in a box call and will not use its variables again.
        let variables = unsafe { self.frame().join_loop() };
        self.pair_table().set_counts(variables.held, variables.peak);
        variables.next.cast()
    }

    /// Takes the records that the loop has consumed off the job's input.
    fn finish_state_chunk(&mut self) {
        let (zip, next) = (self.run.station(self.pair.zip), self.finish_chunk());
        let taken = (next.addr() - self.pair.input.words().as_ptr().addr()) / 8;
        let words = &self.pair.input.words()[..taken];
        self.outputs.ledger.consumed(Ledger::all(&zip.input_orders), &zip.layout, words);
        self.pair.input.range.start += taken;
        self.pipeline.count(zip, taken, 0);
        if take(&mut self.pair.is_fused) {
            // SAFETY: as in `finish_chunk`.
            let calls = unsafe { self.shared.join_loop() }.calls as usize;
            let emitted = self.take_emitted();
            self.pipeline.count(self.station, calls * self.station.layout.width(), emitted);
        }
    }

    /// Stops a running join loop from feeding records straight back, and makes a fused loop return
    /// after its current record.
    pub(super) fn stop_state_loop(&mut self) {
        // SAFETY: generated code, if any is running, waits for this callback.
        unsafe {
            self.shared.join_loop().one_fed_back = ptr::null();
            if self.pair.is_fused {
                self.shared.stop_join_loop();
            }
        }
    }

    /// If a box call is a fused loop's: ends the loop, and makes the call's record the job's input.
    pub(super) fn interrupt_fused_loop(&mut self) {
        if self.pair.is_fused {
            self.stop_state_loop();
            self.finish_state_chunk();
            // SAFETY: the frame points at the call's record, on the loop's stack. The copy stays in the
            // job's input until the call has ended.
            let buffer = unsafe {
                let words =
                    slice::from_raw_parts(self.shared.current().0, self.station.layout.width());
                let buffer = words.to_vec();
                self.shared.set_current(buffer.as_ptr());
                buffer
            };
            let old =
                std::mem::replace(&mut self.input, RawBatch { range: 0..buffer.len(), buffer });
            self.outputs.ports.recycle(old.buffer);
        }
    }

    /// The input that a state loop's job has not got to.
    pub(super) fn take_rest_of_state_loop(&mut self, zip: &Station) -> Option<Batch> {
        let input = take(&mut self.pair.input);
        if input.range.is_empty() {
            self.outputs.ports.recycle(input.buffer);
            return None;
        }
        // SAFETY: they are valid records of the zip, which no loop will take any more.
        let mut rest = unsafe { Batch::from_raw(&zip.layout, input) };
        self.weigh_exactly(&mut rest);
        Some(rest)
    }
}
