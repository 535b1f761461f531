//! Follows the marks that walkers set around their jobs, for the profile and the trace.

use std::ops::AddAssign;

use microgrid_sim::{Mark, Probe, Spent};
use snet_host::timeline::{Event, Timeline};

/// `enum mark`. Any other mark begins a job at that station, and counts its records.
const ENDED: i64 = -1;
const HELD_BACK: i64 = -2;

/// What the jobs of a station took, without the jobs that ran inside them.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub records: u64,
    /// Calls of `C4SNetOut`.
    pub emitted: u64,
    pub working: u64,
    pub asleep: u64,
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Totals) {
        self.records += other.records;
        self.emitted += other.emitted;
        self.working += other.working;
        self.asleep += other.asleep;
    }
}

#[derive(Clone, Default)]
struct Walker {
    /// The stations of its jobs. A producer that is held back does others inside its own.
    stations: Vec<usize>,
    accounted: Spent,
}

struct Slice {
    slot: usize,
    station: u32,
    records: usize,
    start_nanos: u64,
}

/// A core's walkers take turns by the instruction, so their jobs overlap, but the slices of a row
/// must nest. So the end of a job also cuts those that began after it.
struct Trace {
    timeline: Timeline,
    /// For each core, the slices under way.
    open: Vec<Vec<Slice>>,
    mhz: u64,
}

impl Trace {
    fn nanos(&self, cycle: u64) -> u64 {
        cycle * 1000 / self.mhz
    }

    fn cut(&mut self, core: usize, from: usize, cycle: u64) {
        let now = self.nanos(cycle);
        for slice in &mut self.open[core][from..] {
            let Slice { station, records, start_nanos, .. } = *slice;
            let nanos = now.saturating_sub(start_nanos);
            self.timeline.push(Event { row: core, station, start_nanos, nanos, records });
            slice.start_nanos = now;
        }
    }

    fn begin(&mut self, mark: &Mark) {
        let (station, records) = (mark.what as u32, mark.count as usize);
        let slice =
            Slice { slot: mark.slot, station, records, start_nanos: self.nanos(mark.cycle) };
        self.open[mark.core].push(slice);
    }

    fn end(&mut self, mark: &Mark) {
        if let Some(at) = self.open[mark.core].iter().rposition(|slice| slice.slot == mark.slot) {
            self.cut(mark.core, at, mark.cycle);
            self.open[mark.core].remove(at);
        }
    }
}

pub struct Jobs {
    /// By station.
    pub totals: Vec<Totals>,
    /// By thread slot.
    walkers: Vec<Walker>,
    trace: Option<Trace>,
}

impl Jobs {
    pub fn new(stations: usize) -> Jobs {
        Jobs { totals: vec![Totals::default(); stations], walkers: Vec::new(), trace: None }
    }

    pub fn start_trace(&mut self, cores: usize, mhz: u64) {
        let open = (0..cores).map(|_| Vec::new()).collect();
        self.trace = Some(Trace { timeline: Timeline::default(), open, mhz });
    }

    /// Gives a slot's cycles since its last mark to its innermost job.
    fn account(&mut self, slot: usize, spent: Spent) {
        let walker = &mut self.walkers[slot];
        if let Some(&station) = walker.stations.last() {
            self.totals[station].working += spent.working - walker.accounted.working;
            self.totals[station].asleep += spent.asleep.saturating_sub(walker.accounted.asleep);
        }
        walker.accounted = spent;
    }

    pub fn note(&mut self, mark: &Mark) {
        if self.walkers.len() <= mark.slot {
            self.walkers.resize(mark.slot + 1, Walker::default());
        }
        self.account(mark.slot, mark.spent);
        let walker = &mut self.walkers[mark.slot];
        if mark.what == HELD_BACK {
            walker.accounted.asleep = mark.spent.asleep.saturating_add(mark.count);
        } else if mark.what == ENDED {
            if let Some(station) = walker.stations.pop() {
                self.totals[station].emitted += u64::from(mark.count as u32);
            }
            self.trace.iter_mut().for_each(|trace| trace.end(mark));
        } else if let Some(totals) = self.totals.get_mut(mark.what as usize) {
            totals.records += u64::from(mark.count as u32);
            walker.stations.push(mark.what as usize);
            self.trace.iter_mut().for_each(|trace| trace.begin(mark));
        }
    }

    /// Accounts for the jobs that were under way when the chip stopped.
    pub fn stop(&mut self, chip: &Probe) {
        (0..self.walkers.len()).for_each(|slot| self.account(slot, chip.spent(slot)));
        if let Some(trace) = &mut self.trace {
            (0..trace.open.len()).for_each(|core| trace.cut(core, 0, chip.cycle));
        }
    }

    pub fn into_timeline(self) -> Option<Timeline> {
        self.trace.map(|trace| trace.timeline)
    }
}
