//! A job that calls a box, and what happens while a call runs.

use std::sync::Arc;
use std::time::Instant;

use snet_abi::BoxPlan;
use snet_data::{OVER_BUDGET, allocation_budget};

use super::Work;
use crate::job::desk::current_thread;
use crate::job::{Borrower, Outcome, Report};
use crate::station::Message;
use crate::sync::credit::{self, Credit};
use crate::sync::seizure::NUDGED;

/// A box's results are handed on when it has allocated this much.
const ALLOCATION_BUDGET: isize = 256 << 10;

impl Work<'_> {
    /// Returns how much the box has allocated since the last flush.
    pub(super) fn call(&mut self, call: &BoxPlan) -> usize {
        if self.station.follows_cell || self.input.maker != Some(self.seat() as u16) {
            self.station.layout.approach_fields(self.input.words());
        }
        self.prepare_box(call, ALLOCATION_BUDGET);
        self.beat(true);
        self.run_code(self.input.words().as_ptr_range());
        self.desk.beat(false);
        ALLOCATION_BUDGET.abs_diff(allocation_budget())
    }

    /// During a box call: does what the monitor or the allocator asked for.
    pub(in crate::job) fn attend(&mut self, requests: u32) {
        self.beat(true);
        if requests & (NUDGED | OVER_BUDGET) != 0 {
            self.hand_on(requests & NUDGED != 0);
        } else {
            self.wait_for_credit();
        }
    }

    pub(super) fn hand_on(&mut self, slow: bool) {
        let on_own_thread = self.thread == current_thread();
        self.flush(slow, on_own_thread.then(|| ALLOCATION_BUDGET.abs_diff(allocation_budget())));
        self.renew_budget(ALLOCATION_BUDGET);
        self.wait_for_credit();
    }

    /// What the monitor does with a desk that it has seized.
    pub fn hand_on_for_owner(&mut self) {
        self.flush(true, None);
    }

    /// During a box call: reports the results so far. A call that is slow, or may have to wait, also
    /// gives back the records behind it.
    fn flush(&mut self, slow: bool, allocated: Option<usize>) {
        let (current, origin) = self.current();
        self.book(current);
        let parcels = self.pack(allocated);
        let may_wait = self.borrower.as_ref().is_some_and(|borrower| borrower.credit.owed() > 0);
        let narrowed = ((slow || may_wait) && !self.narrowed).then(|| {
            self.narrowed = true;
            self.end_after_current();
            (origin, self.input.split_back(current + 1))
        });
        let loan = (!parcels.is_empty()).then(|| {
            let new =
                || Arc::new(Borrower { credit: Credit::default(), gate: self.desk.gate.clone() });
            let borrower = self.borrower.get_or_insert_with(new);
            borrower.credit.borrow();
            let turns =
                self.station.layout.turns.iter().map(|&word| self.input.record(current)[word]);
            (borrower.clone(), turns.collect())
        });
        if loan.is_some() || narrowed.is_some() {
            let slow = slow && narrowed.is_some();
            let outcome = Outcome::Progress { loan, narrowed, slow };
            let report = Report { ticket: self.ticket, lane: self.lane.clone(), parcels, outcome };
            self.courier.post(self.station.index, Message::Report(report));
            self.courier.finish();
        }
    }

    /// Gives the seat to another thread for as long as the call owes too much.
    fn wait_for_credit(&mut self) {
        let Some(borrower) = self.borrower.clone() else { return };
        let pool = &self.run.pool;
        while borrower.credit.owed() >= credit::LIMIT {
            let Ok(spare) = pool.spare(self.run) else { return };
            if !borrower.credit.park() {
                return pool.return_spare(spare);
            }
            self.stop_clock();
            self.desk.beat(false);
            pool.pass_seat(self.seat(), &spare);
            self.courier.seat = self.desk.gate.wait();
            self.clock = Instant::now();
            self.beat(true);
        }
    }
}
