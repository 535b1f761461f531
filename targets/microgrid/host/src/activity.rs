//! Follows what each thread is doing, from the runtime's marks and from the calls of boxes.
//!
//! A run's time counts for the station at which it begins, and from each call on for that box.

use microgrid_sim::{Mark, Probe, Spent};
use snet_abi::segment::STEP_BITS;
use snet_abi::{Kind, Plan};
use snet_chip::{OUTBOX_OFFSET, talk};
use snet_host::timeline::Timeline;

use crate::block::Cursor;
use crate::trace::Trace;

/// The work of a station, without the time for which it was held back.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    /// The calls of a box, or else the records that the station took.
    pub records: u64,
    pub emitted: u64,
    /// The cycles that its threads used on their cores, and those for which they slept.
    pub working: u64,
    pub asleep: u64,
    /// The time for which at least one thread was at the station, and the sum of all threads' times
    /// there.
    pub occupied: u64,
    pub thread_cycles: u64,
}

#[derive(Clone, Copy, Default)]
struct Presence {
    threads: u64,
    since: u64,
}

#[derive(Clone, Copy)]
struct Run {
    /// The station for which the run's records are counted when it ends, if any.
    counts_for: Option<usize>,
    station: usize,
    is_held_back: bool,
}

#[derive(Clone, Default)]
struct Thread {
    /// A producer that is held back does other runs inside its own.
    runs: Vec<Run>,
    accounted: Spent,
}

impl Thread {
    fn station(&self) -> Option<usize> {
        self.runs.last().filter(|run| !run.is_held_back).map(|run| run.station)
    }
}

pub struct Activity {
    /// The totals of each station.
    pub totals: Vec<Totals>,
    is_box: Vec<bool>,
    presence: Vec<Presence>,
    /// The state of the thread in each slot.
    threads: Vec<Thread>,
    trace: Option<Trace>,
    timeline: Option<Timeline>,
}

impl Activity {
    pub fn new(plan: &Plan, trace: Option<Trace>) -> Activity {
        let is_box = Vec::from_iter(plan.stations.iter().map(|it| matches!(it.kind, Kind::Box(_))));
        let (totals, presence) =
            (vec![Totals::default(); is_box.len()], vec![Presence::default(); is_box.len()]);
        Activity { totals, is_box, presence, threads: Vec::new(), trace, timeline: None }
    }

    /// Cores can be a few cycles apart, so time may seem to go back.
    fn count_presence(&mut self, station: usize, cycle: u64, change: i64) {
        let (presence, totals) = (&mut self.presence[station], &mut self.totals[station]);
        let elapsed = cycle.saturating_sub(presence.since);
        totals.occupied += elapsed * presence.threads.min(1);
        totals.thread_cycles += elapsed * presence.threads;
        *presence = Presence {
            threads: presence.threads.saturating_add_signed(change),
            since: presence.since + elapsed,
        };
    }

    /// Charges a thread's cycles since its last event to the station that it now leaves.
    fn leave(&mut self, slot: usize, cycle: u64, spent: Spent) {
        let before = std::mem::replace(&mut self.threads[slot].accounted, spent);
        if let Some(station) = self.threads[slot].station() {
            self.totals[station].working += spent.working - before.working;
            self.totals[station].asleep += spent.asleep - before.asleep;
            self.count_presence(station, cycle, -1);
        }
    }

    /// Changes a thread's stack of runs. `records` is the count that the trace shows for its next
    /// slice.
    fn change(&mut self, at: &Mark, records: usize, change: impl FnOnce(&mut Vec<Run>)) {
        if self.threads.len() <= at.slot {
            self.threads.resize(at.slot + 1, Thread::default());
        }
        self.leave(at.slot, at.cycle, at.spent);
        change(&mut self.threads[at.slot].runs);
        let station = self.threads[at.slot].station();
        station.into_iter().for_each(|station| self.count_presence(station, at.cycle, 1));
        if let Some(trace) = &mut self.trace {
            trace.end((at.core, at.slot), at.cycle);
            // A run that begins with a call needs no slice before that.
            let shown = station.filter(|&station| records > 0 || !self.is_box[station]);
            shown.into_iter().for_each(|it| trace.begin((at.core, at.slot), at.cycle, it, records));
        }
    }

    /// Accounts for a mark. A box may set marks of its own, so every number is checked.
    pub fn note(&mut self, mark: &Mark) {
        let station = |number: u64| Some(number as usize).filter(|&it| it < self.totals.len());
        match talk::Mark::from_number(mark.what as u64) {
            Some(talk::Mark::Run) => {
                let Some(station) = station(mark.count >> 1) else { return };
                let counts_for = (!self.is_box[station]).then_some(station);
                let run = Run { counts_for, station, is_held_back: false };
                self.change(mark, (mark.count & 1) as usize, |runs| runs.push(run));
            }
            Some(talk::Mark::End) => {
                let mut counts_for = None;
                self.change(mark, 0, |runs| counts_for = runs.pop().and_then(|run| run.counts_for));
                counts_for
                    .into_iter()
                    .for_each(|it| self.totals[it].records += u64::from(mark.count as u32));
            }
            Some(talk::Mark::HeldBack) => self.change(mark, 1, |runs| {
                runs.last_mut().into_iter().for_each(|run| run.is_held_back = mark.count != 0);
            }),
            Some(talk::Mark::Return) => {
                let Some(station) = station(mark.count) else { return };
                self.totals[station].emitted = self.totals[station].emitted.saturating_sub(1);
            }
            Some(talk::Mark::Outputs) => {
                let Some(station) = station(mark.count >> 32) else { return };
                self.totals[station].emitted += u64::from(mark.count as u32);
            }
            None => {}
        }
    }

    /// A watched function has been called, with `call.what` as its first argument.
    pub fn note_call(&mut self, call: &Mark, chip: &Probe) {
        let word =
            Cursor(chip.memory((call.what as u64).wrapping_add(OUTBOX_OFFSET as u64))).word();
        let station = word.map(|word| (word >> STEP_BITS) as usize);
        let Some(station) = station.filter(|&it| self.is_box.get(it) == Some(&true)) else {
            return;
        };
        self.totals[station].records += 1;
        self.totals[station].emitted += 1;
        self.change(call, 1, |runs| {
            runs.last_mut().into_iter().for_each(|run| run.station = station)
        });
    }

    /// Accounts for the runs that were under way when the chip stopped.
    pub fn stop(&mut self, chip: &Probe) {
        (0..self.threads.len()).for_each(|slot| self.leave(slot, chip.cycle, chip.spent(slot)));
        self.timeline = self.trace.take().map(|trace| trace.finish(chip.cycle));
    }

    pub fn into_timeline(self) -> Option<Timeline> {
        self.timeline
    }
}
