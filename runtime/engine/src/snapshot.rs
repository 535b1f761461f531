//! What a station has done, and what its synchrocells hold.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::AddAssign;

use snet_abi::{CellPlan, Kind};

use crate::fault::show;
use crate::keepers::Kept;
use crate::network::Network;
use crate::record::half;
use crate::station::Station;

/// How many of a group of like cells are shown.
const EXAMPLES: usize = 3;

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

/// Cells that wait for the same patterns.
#[derive(Default)]
struct Group {
    cells: usize,
    /// What the cells with the lowest split values hold.
    examples: Vec<(Vec<i32>, String)>,
}

pub struct Snapshot {
    pub station: u32,
    pub totals: Totals,
    /// Records in synchrocells: now, and at most.
    pub held: usize,
    pub peak: usize,
    /// By the labels of the missing patterns.
    groups: BTreeMap<Vec<usize>, Group>,
}

pub fn cell_of(station: &Station) -> Option<&CellPlan> {
    match &station.plan.kind {
        Kind::Cell(cell) | Kind::Zip(cell) | Kind::Ladder(cell, _) => Some(cell),
        _ => None,
    }
}

impl Snapshot {
    pub fn new<'a>(
        station: &Station,
        totals: Totals,
        keepers: impl Iterator<Item = &'a Kept>,
    ) -> Snapshot {
        let (mut groups, mut held) = (BTreeMap::<_, Group>::new(), 0);
        let (mut missing, mut keys) = (Vec::new(), Vec::new());
        let mut visit = |slots: &[Option<&[u64]>]| {
            missing.clear();
            missing.extend((0..slots.len()).filter(|&slot| slots[slot].is_none()));
            held += slots.len() - missing.len();
            let group = groups.entry(missing.clone()).or_default();
            group.cells += 1;
            let (records, offsets) = (slots.iter().flatten(), &station.layout.keys);
            keys.clear();
            for record in records.clone().take(1) {
                keys.extend(
                    offsets[..station.plan.splits as usize]
                        .iter()
                        .map(|&at| half(record, at) as i32),
                );
            }
            let at = group.examples.partition_point(|(other, _)| *other <= keys);
            if at < EXAMPLES {
                let shown: Vec<_> = records.map(|record| show(&station.layout, record)).collect();
                group.examples.insert(at, (keys.clone(), shown.join(" and ")));
                group.examples.truncate(EXAMPLES);
            }
        };
        let peak = keepers.map(|kept| kept.keeper.inspect(&mut visit)).sum();
        Snapshot { station: station.index, totals, held, peak, groups }
    }

    /// A message for each group of like cells that hold records.
    pub fn waiting_cells(&self, network: &Network, station: &Station) -> Vec<String> {
        let Some(cell) = cell_of(station) else { return Vec::new() };
        let describe = |(missing, group): (&Vec<usize>, &Group)| {
            let patterns: Vec<_> =
                missing.iter().map(|&slot| network.pattern(&cell.patterns[slot])).collect();
            let subject = match group.cells {
                1 => "a synchrocell still waits".to_owned(),
                cells => format!("{cells} synchrocells still wait"),
            };
            let mut text =
                format!("{}: {subject} for {}", network.site(cell.site), patterns.join(" and "));
            for (keys, records) in &group.examples {
                let tag = |(&label, key): (&u32, &i32)| {
                    format!("{}={key}>", network.label(label).trim_end_matches('>'))
                };
                let tags: Vec<_> = station.plan.split_tags.iter().zip(keys).map(tag).collect();
                let holder = match (tags.is_empty(), group.cells) {
                    (false, _) => format!("replica {}", tags.join(" ")),
                    (true, 1) => "it".to_owned(),
                    (true, _) => "one".to_owned(),
                };
                _ = write!(text, "\n  {holder} holds {records}");
            }
            if group.cells > group.examples.len() {
                _ = write!(text, "\n  and {} more", group.cells - group.examples.len());
            }
            text
        };
        self.groups.iter().map(describe).collect()
    }
}
