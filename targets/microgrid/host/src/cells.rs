//! Reads what synchrocells hold straight from the chip's memory, so that looking costs no cycles.

use std::iter::successors;

use microgrid_sim::Probe;
use snet_abi::{JoinCell, Plan, StationPlan};
use snet_chip::state::{Entry, Pair, Stored, Table};
use snet_chip::tables::Station;
use snet_host::{WaitingCells, words};

use crate::block::Cursor;
use crate::wire;

/// A bound on a station's partitions. A larger number means that a box has overwritten it.
const MAX_PARTITIONS: u64 = 1024;

/// What the cells of one station hold.
#[derive(Default)]
pub struct Holding {
    pub records: u64,
    /// The sum of its partitions' peaks.
    pub peak: u64,
    pub cells: WaitingCells,
}

pub struct Census {
    /// The station and address of each table that is yet to be read.
    unread: Vec<(usize, u64)>,
    /// What each station holds.
    pub holdings: Vec<Holding>,
}

/// Gives the words from an address on.
fn words_at<'a>(chip: &Probe<'a>, address: u64) -> impl FnMut() -> Option<u64> + use<'a> {
    let mut cursor = Cursor(chip.memory(address));
    move || cursor.word()
}

impl Census {
    /// `stations` is the address of the first station on the chip.
    pub fn new(plan: &Plan, stations: u64, chip: &Probe) -> Census {
        let mut unread = Vec::new();
        for number in
            (0..plan.stations.len()).filter(|&it| words::cell_of(&plan.stations[it]).is_some())
        {
            let address = stations.wrapping_add((number * Station::<u64>::BYTES) as u64);
            let station = Station::read(words_at(chip, address)).unwrap_or_default();
            let table = |nth: u64| station.tables.wrapping_add(nth * Table::<u64>::BYTES as u64);
            unread.extend(
                (0..station.partitions.min(MAX_PARTITIONS)).map(|nth| (number, table(nth))),
            );
        }
        Census { unread, holdings: plan.stations.iter().map(|_| Holding::default()).collect() }
    }

    /// Reads the tables that no thread is changing just now, and says whether all have been read.
    pub fn advance(&mut self, plan: &Plan, chip: &Probe) -> bool {
        self.unread.retain(|&(number, address)| {
            let table = Table::read(words_at(chip, address)).unwrap_or_default();
            if table.is_changing == 0 {
                let holding = &mut self.holdings[number];
                holding.records = holding.records.saturating_add(table.stored);
                holding.peak = holding.peak.saturating_add(table.peak);
                let reader = Reader { plan, chip, station: &plan.stations[number], table };
                for (key, value) in reader.cells() {
                    reader.add_cells(&key, value, &mut holding.cells);
                }
            }
            table.is_changing != 0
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
    table: Table<u64>,
}

impl Reader<'_> {
    fn pointer(&self, address: u64) -> Option<u64> {
        words_at(self.chip, address)().filter(|&address| address != 0)
    }

    /// The nodes of a list, each of which begins with its pointer to the next.
    fn list(&self, address_of_first: u64) -> impl Iterator<Item = u64> {
        successors(self.pointer(address_of_first), |&node| self.pointer(node))
    }

    fn has_pairs(&self) -> bool {
        self.station.kind.pair().is_some() && self.table.is_general == 0
    }

    /// The key (split values and stages) and the value's address of each entry that is a cell. The
    /// table of a star cell has other entries too.
    fn cells(&self) -> Vec<(Vec<i32>, u64)> {
        let length = u64::from(self.station.splits + self.station.stars);
        let cell = |address: u64| {
            let entry = Entry::read(words_at(self.chip, address))?;
            (entry.key_length == length || self.has_pairs()).then_some(())?;
            let key = self.chip.memory(entry.key).as_chunks().0.get(..entry.key_length as usize)?;
            let value = address.wrapping_add(Entry::<u64>::BYTES as u64);
            Some((key.iter().copied().map(i32::from_le_bytes).collect(), value))
        };
        let Table { buckets, size, used, stored, .. } = self.table;
        let size =
            if stored == 0 { 0 } else { size.min(self.chip.memory(buckets).len() as u64 / 8) };
        let entries = (0..size).flat_map(|nth| self.list(buckets + 8 * nth));
        let mut cells = Vec::from_iter(entries.take(used as usize).filter_map(cell));
        cells.sort();
        cells
    }

    /// The addresses of the records that wait in a slot of the cell with this value, oldest first.
    fn queue(&self, value: u64, slot: usize) -> Vec<u64> {
        let records = |first: u64| {
            let nodes = self.list(first).take(self.table.stored as usize);
            nodes.map(|node| node.wrapping_add(Stored::<u64>::BYTES as u64))
        };
        if !self.has_pairs() {
            return records(value.wrapping_add(8 + 8 * slot as u64)).collect();
        }
        let cell = value.wrapping_add(Pair::<u64>::BYTES as u64);
        let state = words_at(self.chip, cell)().unwrap_or(0) as u32;
        let oldest = cell.wrapping_add(size_of::<JoinCell>() as u64);
        match state == [JoinCell::LEFT, JoinCell::RIGHT][slot] {
            true => [oldest].into_iter().chain(records(value)).collect(),
            false => Vec::new(),
        }
    }

    /// The nth records of a zip's queues are one cell.
    fn add_cells(&self, key: &[i32], value: u64, cells: &mut WaitingCells) {
        let layout = &self.plan.layouts[self.station.layout as usize];
        let show = |&address: &u64| {
            let block = |address| Cursor(self.chip.memory(address)).block();
            let record = wire::record(self.plan, layout, self.chip.memory(address), block)?;
            Some(words::record(&Vec::from_iter(record.items()), []))
        };
        let slots = words::cell_of(self.station).map_or(0, |cell| cell.patterns.len());
        let queues = Vec::from_iter((0..slots).map(|slot| self.queue(value, slot)));
        let Some(replica) = key.get(..self.station.splits as usize) else { return };
        for nth in 0..queues.iter().map(Vec::len).max().unwrap_or(0) {
            let missing = Vec::from_iter((0..slots).filter(|&slot| queues[slot].len() <= nth));
            let parts = || queues.iter().filter_map(|queue| queue.get(nth));
            cells.add(&missing, replica, || parts().filter_map(show).collect());
        }
    }
}
