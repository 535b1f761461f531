//! The slices of `--trace`, with a row for each core.

use snet_host::timeline::{Event, Timeline};

struct Slice {
    slot: usize,
    station: u32,
    records: usize,
    start_nanos: u64,
}

/// A core's threads take turns by the instruction, so their work overlaps, but the slices of a row
/// must nest. So the end of one slice also cuts those that began after it.
pub struct Trace {
    timeline: Timeline,
    /// For each core, the slices under way.
    open: Vec<Vec<Slice>>,
    mhz: u64,
}

impl Trace {
    pub fn new(cores: usize, mhz: u64) -> Trace {
        Trace { timeline: Timeline::default(), open: (0..cores).map(|_| Vec::new()).collect(), mhz }
    }

    fn nanos(&self, cycle: u64) -> u64 {
        cycle * 1000 / self.mhz
    }

    fn cut(&mut self, core: usize, from: usize, cycle: u64) {
        let now = self.nanos(cycle);
        for slice in &mut self.open[core][from..] {
            let Slice { station, records, start_nanos, .. } = *slice;
            let nanos = now.saturating_sub(start_nanos);
            self.timeline.push(Event { row: core, station, start_nanos, nanos, records });
            slice.start_nanos = now.max(start_nanos);
        }
    }

    pub fn begin(
        &mut self,
        (core, slot): (usize, usize),
        cycle: u64,
        station: usize,
        records: usize,
    ) {
        let start_nanos = self.nanos(cycle);
        self.open[core].push(Slice { slot, station: station as u32, records, start_nanos });
    }

    /// Ends a thread's slice, if it has one.
    pub fn end(&mut self, (core, slot): (usize, usize), cycle: u64) {
        if let Some(at) = self.open[core].iter().rposition(|slice| slice.slot == slot) {
            self.cut(core, at, cycle);
            self.open[core].remove(at);
        }
    }

    pub fn finish(mut self, cycle: u64) -> Timeline {
        (0..self.open.len()).for_each(|core| self.cut(core, 0, cycle));
        self.timeline
    }
}
