//! A job with a keeper, which stages the records that it lets through to its region.

use std::mem::take;
use std::ops::Range;

use snet_abi::Kind;

use super::Work;
use crate::batch::BUFFER_WORDS;
use crate::keepers::Kept;
use crate::parcel::Stages;
use crate::record::copy;

/// How much a job feeds back to itself before it reports.
const CIRCLING_RECORDS: usize = 4096;

impl Work<'_> {
    pub(super) fn keep(&mut self, kept: &mut Kept) {
        self.beat(false);
        let input = take(&mut self.input);
        kept.burden = kept.burden.max(self.burden);
        self.burden = kept.burden;
        kept.keeper.take(&input, self);
        self.run_staged();
        self.input = input;
        if self.books_what_it_forwards() {
            self.booked = self.input.len();
        }
    }

    /// A stamp's input has no turn yet, and a collector's may stay behind.
    fn books_what_it_forwards(&self) -> bool {
        matches!(self.station.plan.kind, Kind::Stamp | Kind::Collect)
    }

    pub fn stages(&self) -> &Stages {
        &self.stages
    }

    /// Lets a record through a keeper to its region, and returns the copy that will go there.
    #[inline]
    pub fn forward(&mut self, record: &[u64]) -> &mut [u64] {
        let room = self.stage();
        let staged = &mut self.staged[room];
        copy(staged, record);
        staged
    }

    /// Room for one more staged record.
    #[inline]
    pub(in crate::job) fn stage(&mut self) -> Range<usize> {
        if self.staged_words >= BUFFER_WORDS / 2 {
            self.run_staged();
        }
        let start = self.staged_words;
        self.staged_words += self.station.layout.width;
        start..self.staged_words
    }

    pub(in crate::job) fn run_staged(&mut self) {
        let staged = &self.staged[..take(&mut self.staged_words)];
        if staged.is_empty() {
            return;
        }
        if self.books_what_it_forwards() {
            self.ledger.consumed(&self.station.layout, staged);
        }
        self.run_code(staged.as_ptr_range());
    }

    /// Takes what the job feeds back to its own lane through the station again, without a report for
    /// each round. The lane held nothing else, so no earlier record on the edge is passed.
    pub(super) fn circle(&mut self, port: usize, mut keeper: Option<&mut Kept>) {
        let (mut round, mut records) = (take(&mut self.round), 0);
        while records < CIRCLING_RECORDS && self.outbox.is_empty() && self.ports.is_open(port) {
            round = self.ports.drain(port, round.into_buffer());
            if round.is_empty() {
                break;
            }
            records += round.len() + 1;
            match &mut keeper {
                Some(kept) => {
                    kept.keeper.take(&round, self);
                    self.run_staged();
                }
                None => self.run_code(round.words().as_ptr_range()),
            }
        }
        self.round = round;
    }

    /// Sets the stages of the records that are forwarded from now on.
    pub fn set_stages(&mut self, stages: &[u64]) {
        let Some(changed) = self.stages.iter().zip(stages).position(|(old, new)| old != new) else {
            return;
        };
        self.run_staged();
        if self.ledger.is_in_use() {
            self.close_all();
        }
        let mut nth = 0;
        while let Some(port) = self.ports.open_port(nth) {
            if self.station.plan.ports[port].keep as usize > changed {
                self.close(port);
            } else {
                nth += 1;
            }
        }
        self.stages.copy_from_slice(stages);
    }
}
