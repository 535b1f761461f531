//! Takes a job's input through a chain of inlined boxes, a strip at a time.
//!
//! Each box's loop passes over the whole strip before the next begins. Loading a strip moves the
//! references of its records out of the job's input, whose rows then serve only to count them.
//!
//! When a job is preempted in a loop, the strip is *unwound*. Its records become batches again, which
//! return to the lane of the chain's first station and name the station at which they resume. Only the
//! running call's record stays, or all records of a tight loop.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use snet_abi::strip::TIGHT_RECORDS;
use snet_ffi::{InlinedCode, Position};
use snet_record::{Batch, RawBatch, Record};

use super::{JobContext, Narrowing};
use crate::Totals;
use crate::ordering::{Ledger, Waiting};
use crate::station::Station;

/// A box outside a chain is called directly for fewer records than this.
const MIN_RECORDS: usize = 16;
/// A box may take its tight loop while its calls measure less than this.
const TIGHT_NANOS: u64 = 100;
/// One strip in this many is timed, to check that they are still that quick.
const MEASURED_SHARE: u64 = 16;

#[derive(Default)]
pub struct StripJob<'r> {
    /// The words of the input that the strip was loaded from. It is empty between strips.
    rows: Range<usize>,
    /// The strip's valid records.
    records: Range<usize>,
    /// The station whose loop is running.
    looping: Option<&'r Station>,
    loaded: u64,
}

impl StripJob<'_> {
    pub fn is_loaded(&self) -> bool {
        !self.rows.is_empty()
    }

    pub fn is_looping(&self) -> bool {
        self.looping.is_some()
    }

    pub fn rows(&self) -> Range<usize> {
        self.rows.clone()
    }
}

impl<'r> JobContext<'r> {
    #[inline]
    pub(super) fn wants_strips(&self) -> bool {
        let station = self.station;
        station.chain.is_linked
            || self.input.range.len() >= MIN_RECORDS * station.layout.width()
                && self.run.network.code(station.index).inlined.is_some()
    }

    #[inline]
    fn inlined(&self, station: &Station) -> &'r InlinedCode {
        self.run.network.code(station.index).inlined.as_ref().expect("a chain has inlined boxes")
    }

    /// Consumes the input with the running station's box, and those that follow it in its chain.
    pub(super) fn run_strips(&mut self) {
        let (plan, width) = (&self.inlined(self.station).plan, self.station.layout.width());
        let mut next = self.input.range.start;
        while next < self.input.range.end {
            let rows = &self.input.buffer[next..self.input.range.end];
            // SAFETY: the rows are valid records of the running station, and are not run again.
            let count = unsafe { self.shared.strip().load(plan, width, rows) };
            if count == 0 {
                // The station's own function raises the fault for a record that the box refuses.
                self.call_box(self.input.buffer[next..next + width].as_ptr_range());
                next += width;
                continue;
            }
            (self.strip.rows, self.strip.records) = (next..next + count * width, 0..count);
            self.strip.loaded += 1;
            let mut member = Some(self.station);
            while let Some(station) = member {
                member = self.run_member(station);
            }
            next = std::mem::take(&mut self.strip.rows).end;
        }
    }

    /// Takes the strip through one station. Returns the next, if any records are left for it.
    #[inline]
    fn run_member(&mut self, station: &'r Station) -> Option<&'r Station> {
        let (chain, settings) = (&station.chain, &self.run.settings);
        let has_tight = self.inlined(station).tight.is_some();
        let is_tight = has_tight && chain.is_quick.load(Relaxed);
        let decides = has_tight
            && self.strip.records.len() >= TIGHT_RECORDS
            && (!is_tight || self.strip.loaded.is_multiple_of(MEASURED_SHARE));
        let reports = settings.profiles || settings.traces;
        let began = (decides || reports).then(Instant::now);

        let (calls, tight_calls) = self.run_loops(station, is_tight);
        self.count_allocations();
        let next = self.pass_on(station, self.strip.records.clone());

        if let Some(began) = began {
            let nanos = began.elapsed().as_nanos() as u64;
            if decides && is_tight != (nanos < TIGHT_NANOS * calls) {
                chain.is_quick.store(!is_tight, Relaxed);
            }
            if reports {
                self.report_calls(station, began, Totals { records: calls, emitted: 0, nanos });
                station.totals.add_loop_calls(calls - tight_calls, tight_calls);
            }
        }
        next
    }

    /// Calls a box for all records of the strip. Returns the calls, and how many were in the tight loop.
    #[inline]
    fn run_loops(&mut self, station: &'r Station, is_tight: bool) -> (u64, u64) {
        let (code, frame) = (self.inlined(station), self.frame());
        let (mut next, mut calls, mut has_gaps) = (self.strip.records.start, [0; 2], false);
        let mut tight = code.tight.filter(|_| is_tight);
        self.strip.looping = Some(station);
        while next < self.strip.records.end {
            let left = self.stress.cut(self.strip.records.end - next);
            let tight = tight.take().filter(|_| left >= TIGHT_RECORDS);
            let count = if tight.is_some() { left - left % TIGHT_RECORDS } else { left };
            let function = (station.index, tight.unwrap_or(code.usual));
            // SAFETY: the records are valid for this station, and the box has not been called for them.
            let end =
                unsafe { frame.run_loop(self, function, next..next + count, tight.is_some()) };
            calls[usize::from(tight.is_some())] += (end.next - next) as u64;
            has_gaps |= end.some_emitted_nothing;
            next = end.next.max(self.strip.records.start);
            self.force_preemption_at_times();
        }
        self.strip.looping = None;
        if has_gaps {
            // SAFETY: the box has been called for all these records.
            self.strip.records =
                unsafe { frame.strip().compact(&code.plan, self.strip.records.clone()) };
        }
        (calls[0] + calls[1], calls[1])
    }

    /// Runs the code behind a box on its outputs: the filter before the next box of the chain, or
    /// else the station's region. Returns the next station of the chain, if the records go there.
    #[inline]
    fn pass_on(&mut self, station: &Station, records: Range<usize>) -> Option<&'r Station> {
        if records.is_empty() {
            return None;
        }
        if self.run.settings.profiles {
            station.totals.add(Totals { emitted: records.len() as u64, ..Totals::default() });
        }
        let (code, next) = (self.inlined(station), station.chain.next);
        if let Some(function) = if next.is_some() { code.filter } else { Some(code.exit) } {
            // SAFETY: the box has emitted each of the records.
            unsafe { self.frame().run_on_strip(self, function, records) };
        }
        next.map(|next| self.run.station(next))
    }

    /// A job's time is charged to the head of its chain. This moves a later station's share from
    /// the head to that station.
    #[cold]
    fn report_calls(&self, station: &Station, began: Instant, totals: Totals) {
        if station.chain.head != station.index {
            station.totals.add(totals);
            let head = self.run.station(station.chain.head);
            head.totals.subtract(Totals { nanos: totals.nanos, ..Totals::default() });
            if let Some(trace) = &self.run.trace {
                trace.note(self.slot(), station.index, began, totals);
            }
        }
    }

    /// During a loop: gives up all records of the strip but the running ones, whose rows are then the
    /// strip's last. Returns how many rows before those no longer stand for a record of this job.
    pub(super) fn unwind_strip(&mut self, narrowing: &mut Narrowing) -> usize {
        let station = self.strip.looping.take().expect("a strip is preempted only in a loop");
        let (records, strip) = (self.strip.records.clone(), self.frame().strip());
        let running = match strip.position() {
            Position::Tight => records.clone(),
            Position::At(record) => record..records.end.min(record + 1),
            Position::Emitted(record) => record + 1..record + 1,
        };
        let mut released_rows = 0;
        if !records.is_empty() {
            // A job must have a record for as long as it runs, even if its call has emitted.
            let retained =
                if running.is_empty() { running.start - 1..running.end } else { running.clone() };
            let identities = self.identities(station, retained);
            let kept = || {
                // SAFETY: the rows are read only for their split values and sequence numbers.
                let view = |row| unsafe { Record::from_words(&station.layout, row) };
                identities.chunks_exact(station.layout.width()).map(view)
            };
            let replica = |record: Record| record.replica_hash(station.plan.splits);
            narrowing.replicas.extend(kept().take(running.len()).map(replica));

            // SAFETY: the box has been called for the records before the running ones.
            let done =
                unsafe { strip.compact(&self.inlined(station).plan, records.start..running.start) };
            narrowing.before =
                self.pass_on(station, done.clone()).map(|next| self.spill(next, done));
            if running.end < records.end {
                narrowing.behind.push(self.spill(station, running.end..records.end));
            }
            let rows = self.strip.rows.len() / self.station.layout.width();
            // Each row stands for one record. An output that is given up while its call runs on also
            // stays as the job's record, so there can be more records than rows. Those are copies.
            narrowing.copies = (narrowing.records() + kept().count()).saturating_sub(rows);
            // The other records that leave take their rows with them.
            released_rows = narrowing.records() - narrowing.copies;
            self.keep_rows(kept());
            self.strip.records = running;
        }
        if narrowing.is_slow {
            station.chain.is_quick.store(false, Relaxed);
        }
        self.strip.looping = Some(station);
        released_rows
    }

    /// Gives the strip's last rows the sequence numbers of these records, and forgets the others.
    fn keep_rows<'a>(&mut self, records: impl ExactSizeIterator<Item = Record<'a>>) {
        let (layout, end) = (&self.station.layout, self.strip.rows.end);
        if let Some(mut job) = self.lane_job.take() {
            self.count_input_as_consumed(&mut job, end);
            self.lane_job = Some(job);
        }
        self.strip.rows.start = end - records.len() * layout.width();
        let rows = &mut self.input.buffer[self.strip.rows.clone()];
        for (row, record) in rows.chunks_exact_mut(layout.width()).zip(records) {
            for (depth, &word) in layout.seq_no_words().iter().enumerate() {
                row[word] = record.seq_no(depth);
            }
        }
        if let Some(job) = &mut self.lane_job {
            self.outputs.ledger.produced(Ledger::all(&self.station.input_orders), layout, rows);
            job.counted = self.strip.rows.start;
        }
    }

    /// Rows that have only the split values and sequence numbers of these records of the strip.
    fn identities(&self, station: &Station, records: Range<usize>) -> Vec<u64> {
        let (layout, mut columns) = (&station.layout, self.inlined(station).plan.columns.clone());
        columns.retain(|it| {
            layout.key_offsets().contains(&it.offset)
                || layout.seq_no_words().contains(&(it.offset as usize / 8))
        });
        let mut rows = vec![0; records.len() * layout.width()];
        // SAFETY: a running loop writes only to the columns of labels.
        unsafe { self.shared.strip().store(&columns, records, &mut rows) };
        rows
    }

    /// Moves records that are at this station out of the strip.
    fn spill(&mut self, station: &Station, records: Range<usize>) -> Waiting {
        let mut buffer = vec![0; records.len() * station.layout.width()];
        // SAFETY: the running loop does not use these records.
        unsafe {
            self.shared.strip().store(&self.inlined(station).plan.columns, records, &mut buffer)
        };
        self.outputs.ledger.produced(Ledger::all(&station.input_orders), &station.layout, &buffer);
        // SAFETY: the strip gives the records up, so the copies are the only owners.
        let mut batch = unsafe {
            Batch::from_raw(&station.layout, RawBatch { range: 0..buffer.len(), buffer })
        };
        self.weigh_exactly(&mut batch);
        Waiting { batch, resumes_at: station.resumption() }
    }
}
