//! What a station has done, and what its synchrocells hold.

use std::ops::AddAssign;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicU64};
use std::time::Instant;

use snet_host::WaitingCells;
use snet_host::timeline::{Event, Timeline};
use snet_record::Record;

use crate::station::Station;

#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub records: u64,
    /// Calls of `C4SNetOut`.
    pub emitted: u64,
    pub nanos: u64,
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Totals) {
        self.records += other.records;
        self.emitted += other.emitted;
        self.nanos += other.nanos;
    }
}

/// [`Totals`] that any worker can add to.
#[derive(Default)]
pub(crate) struct SharedTotals {
    /// The members of [`Totals`], in their order.
    sums: [AtomicI64; 3],
    /// The calls of an inlined box in its usual and in its tight loop.
    loop_calls: [AtomicU64; 2],
}

impl SharedTotals {
    pub fn add(&self, totals: Totals) {
        self.change(totals, 1);
    }

    /// Corrects the totals. It may be called before the addition that it corrects, so the sums are
    /// signed.
    pub fn subtract(&self, totals: Totals) {
        self.change(totals, -1);
    }

    fn change(&self, Totals { records, emitted, nanos }: Totals, sign: i64) {
        for (sum, amount) in self.sums.iter().zip([records, emitted, nanos]) {
            sum.fetch_add(sign * amount as i64, Relaxed);
        }
    }

    pub fn add_loop_calls(&self, usual: u64, tight: u64) {
        self.loop_calls[0].fetch_add(usual, Relaxed);
        self.loop_calls[1].fetch_add(tight, Relaxed);
    }

    fn get(&self) -> Totals {
        let [records, emitted, nanos] =
            self.sums.each_ref().map(|sum| sum.load(Relaxed).max(0) as u64);
        Totals { records, emitted, nanos }
    }
}

pub struct Snapshot {
    pub station: u32,
    pub totals: Totals,
    /// The calls of an inlined box in its usual and in its tight loop, if the run is profiled.
    pub loop_calls: [u64; 2],
    /// The number of records in synchrocells.
    pub held: usize,
    /// The highest value that `held` has had.
    pub peak: usize,
    /// The states that a fold holds, partial ones included.
    pub states: usize,
    pub waiting: WaitingCells,
}

impl Snapshot {
    /// Takes a snapshot of a station. No job may be using its state.
    pub(crate) fn of(station: &Station) -> Snapshot {
        let (mut waiting, mut held, mut peak) = (WaitingCells::default(), 0, 0);
        let (mut missing, mut keys) = (Vec::new(), Vec::new());
        let mut visit = |slots: &[Option<Record>]| {
            missing.clear();
            missing.extend((0..slots.len()).filter(|&slot| slots[slot].is_none()));
            held += slots.len() - missing.len();
            let records = slots.iter().flatten();
            keys.clear();
            let first = records.clone().take(1);
            keys.extend(first.flat_map(|it| it.keys(station.plan.splits)).map(|key| key as i32));
            waiting.add(&missing, &keys, || records.map(|record| record.show()).collect());
        };
        station.partitions.each(|partition| peak += partition.state.inspect(&mut visit));
        let mut states = 0;
        station.for_each_states(|it| states += it.held());
        let loop_calls = station.totals.loop_calls.each_ref().map(|sum| sum.load(Relaxed));
        let totals = station.totals.get();
        Snapshot { station: station.index, totals, loop_calls, held, peak, states, waiting }
    }
}

/// A record of which worker ran which station when.
pub(crate) struct Trace {
    began: Instant,
    events: Mutex<Timeline>,
}

impl Trace {
    pub fn new() -> Trace {
        Trace { began: Instant::now(), events: Mutex::default() }
    }

    #[cold]
    pub fn note(&self, slot: usize, station: u32, start: Instant, totals: Totals) {
        let start_nanos = (start - self.began).as_nanos() as u64;
        let (nanos, records) = (totals.nanos, totals.records as usize);
        self.events.lock().unwrap().push(Event { row: slot, station, start_nanos, nanos, records });
    }

    pub fn take(&self) -> Timeline {
        std::mem::take(&mut self.events.lock().unwrap())
    }
}
