//! Reads what synchrocells hold straight from the chip's memory, so that looking costs no cycles.
//!
//! `chip/cells.c` asserts the offsets.

use std::iter::successors;

use microgrid_sim::Probe;
use snet_abi::{Plan, StationPlan};
use snet_host::{WaitingCells, words};

use crate::block::Cursor;
use crate::tables::{GATE_BYTES, Gates};
use crate::wire;

/// In `struct gate`: the table's buckets, size and use, then `stored`, `peak` and `changing`.
const STATE: u64 = 192;
/// In `struct entry`, whose value is a `struct cell`.
const KEY_LENGTH: u64 = 12;
const KEY: u64 = 16;
const PARTS: u64 = 32;
/// In `struct stored`.
const RECORD: u64 = 16;

/// What the cells of one station hold.
#[derive(Default)]
pub struct Holding {
    pub records: u64,
    /// The sum of its gates' peaks.
    pub peak: u64,
    pub cells: WaitingCells,
}

pub struct Census {
    /// The station and address of each gate that is yet to be read.
    unread: Vec<(usize, u64)>,
    /// By station.
    pub holdings: Vec<Holding>,
}

impl Census {
    /// `gates` is the address of the first gate.
    pub fn new(plan: &Plan, gates: u64) -> Census {
        let cells = Gates::assign(plan).of_station.into_iter().enumerate();
        let unread = (cells.filter(|&(n, _)| words::cell_of(&plan.stations[n]).is_some()))
            .flat_map(|(n, (first, lanes))| (first..first + lanes).map(move |gate| (n, gate)))
            .map(|(n, gate)| (n, gates.wrapping_add((gate * GATE_BYTES) as u64)));
        let holdings = plan.stations.iter().map(|_| Holding::default()).collect();
        Census { unread: unread.collect(), holdings }
    }

    /// Reads the gates that no walker is changing just now, and says whether all have been read.
    pub fn advance(&mut self, plan: &Plan, chip: &Probe) -> bool {
        self.unread.retain(|&(station, gate)| {
            let mut state = Cursor(chip.memory(gate.wrapping_add(STATE)));
            let [buckets, size, used, stored, peak, changing] =
                [(); 6].map(|()| state.word().unwrap_or(0));
            if changing == 0 {
                let holding = &mut self.holdings[station];
                holding.records = holding.records.saturating_add(stored);
                holding.peak = holding.peak.saturating_add(peak);
                let reader = Reader { plan, chip, station: &plan.stations[station], stored };
                for (key, entry) in reader.entries(buckets, size, used) {
                    reader.add_cells(&key, entry, &mut holding.cells);
                }
            }
            changing != 0
        });
        self.unread.is_empty()
    }

    pub fn messages<'a>(&'a self, plan: &'a Plan) -> impl Iterator<Item = String> {
        let cells = self.holdings.iter().map(|holding| &holding.cells);
        WaitingCells::messages(plan, plan.stations.iter().zip(cells)).into_iter()
    }
}

/// A box may have overwritten anything, so no list is followed further than its count says.
struct Reader<'a> {
    plan: &'a Plan,
    chip: &'a Probe<'a>,
    station: &'a StationPlan,
    stored: u64,
}

impl Reader<'_> {
    fn bytes(&self, base: u64, offset: u64) -> &[u8] {
        self.chip.memory(base.wrapping_add(offset))
    }

    fn pointer(&self, base: u64, offset: u64) -> Option<u64> {
        Cursor(self.bytes(base, offset)).word().filter(|&address| address != 0)
    }

    fn list(&self, first: Option<u64>) -> impl Iterator<Item = u64> {
        successors(first, |&node| self.pointer(node, 0))
    }

    /// The entries that are cells, by their split values and stages. A ladder has others too.
    fn entries(&self, buckets: u64, size: u64, used: u64) -> Vec<(Vec<i32>, u64)> {
        let length = self.station.splits + self.station.stars;
        let key = |entry: u64| {
            self.bytes(entry, KEY_LENGTH).starts_with(&length.to_le_bytes()).then_some(())?;
            let words = self.bytes(self.pointer(entry, KEY)?, 0).as_chunks().0;
            Some(words.get(..length as usize)?.iter().copied().map(i32::from_le_bytes).collect())
        };
        let size = if self.stored == 0 { 0 } else { size as usize };
        let buckets = self.bytes(buckets, 0).chunks(8).take(size);
        let entries =
            buckets.flat_map(|bucket| self.list(Cursor(bucket).word().filter(|&a| a != 0)));
        let mut cells: Vec<_> =
            entries.take(used as usize).filter_map(|entry| Some((key(entry)?, entry))).collect();
        cells.sort();
        cells
    }

    /// The nth records of a zip's queues are one cell.
    fn add_cells(&self, key: &[i32], entry: u64, cells: &mut WaitingCells) {
        let layout = &self.plan.layouts[self.station.layout as usize];
        let show = |&stored: &u64| {
            let block = |address| Cursor(self.bytes(address, 0)).block();
            let record = wire::record(self.plan, layout, self.bytes(stored, RECORD), block)?;
            Some(words::record(&Vec::from_iter(record.items()), []))
        };
        let slots = words::cell_of(self.station).map_or(0, |cell| cell.patterns.len());
        let mut queues: Vec<_> = (0..slots as u64)
            .map(|slot| self.list(self.pointer(entry, PARTS + 8 * slot)))
            .collect();
        for _ in 0..self.stored {
            let parts: Vec<_> = queues.iter_mut().map(Iterator::next).collect();
            let missing: Vec<_> = (0..slots).filter(|&slot| parts[slot].is_none()).collect();
            if missing.len() == slots {
                break;
            }
            let replica = &key[..self.station.splits as usize];
            cells.add(&missing, replica, || parts.iter().flatten().filter_map(show).collect());
        }
    }
}
