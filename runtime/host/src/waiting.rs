//! What the synchrocells of a station hold, with like cells counted together.

use std::collections::BTreeMap;
use std::fmt::Write;

use snet_abi::{Plan, StationPlan};

use crate::words;

/// How many of a group of like cells are shown.
const EXAMPLES: usize = 3;

/// Cells that wait for the same patterns.
#[derive(Clone, Default)]
struct Group {
    cells: usize,
    /// What the cells with the lowest split values hold.
    examples: Vec<(Vec<i32>, String)>,
}

#[derive(Default)]
pub struct WaitingCells {
    /// By the slots that are empty.
    groups: BTreeMap<Vec<usize>, Group>,
}

impl WaitingCells {
    /// Counts a cell in the replica with these split values. `show` gives the records that it holds.
    pub fn add(&mut self, missing: &[usize], keys: &[i32], show: impl FnOnce() -> Vec<String>) {
        let group = self.groups.entry(missing.to_vec()).or_default();
        group.cells += 1;
        let at = group.examples.partition_point(|(other, _)| other[..] <= *keys);
        if at < EXAMPLES {
            group.examples.insert(at, (keys.to_vec(), show().join(" and ")));
            group.examples.truncate(EXAMPLES);
        }
    }

    /// One message for each group of like cells. Stations that stem from one cell of the source are
    /// counted together.
    pub fn messages<'a>(
        plan: &Plan,
        stations: impl Iterator<Item = (&'a StationPlan, &'a WaitingCells)>,
    ) -> Vec<String> {
        let site = |station| words::cell_of(station).map(|cell| cell.site);
        let mut merged: Vec<(&StationPlan, WaitingCells)> = Vec::new();
        for (station, cells) in stations.filter(|(_, cells)| !cells.groups.is_empty()) {
            let is_same = |other: &'a StationPlan| {
                site(other) == site(station) && other.split_tags == station.split_tags
            };
            match merged.iter_mut().find(|(other, _)| is_same(other)) {
                Some((_, all)) => all.absorb(cells),
                None => merged.push((station, WaitingCells { groups: cells.groups.clone() })),
            }
        }
        merged.iter().flat_map(|(station, cells)| cells.describe(plan, station)).collect()
    }

    fn absorb(&mut self, other: &WaitingCells) {
        for (missing, more) in &other.groups {
            let group = self.groups.entry(missing.clone()).or_default();
            group.cells += more.cells;
            group.examples.extend_from_slice(&more.examples);
            group.examples.sort_by(|(a, _), (b, _)| a.cmp(b));
            group.examples.truncate(EXAMPLES);
        }
    }

    fn describe(&self, plan: &Plan, station: &StationPlan) -> Vec<String> {
        let Some(cell) = words::cell_of(station) else { return Vec::new() };
        let describe = |(missing, group): (&Vec<usize>, &Group)| {
            let patterns: Vec<_> =
                missing.iter().map(|&slot| words::pattern(plan, &cell.patterns[slot])).collect();
            let subject = match group.cells {
                1 => "a synchrocell still waits".to_owned(),
                cells => format!("{cells} synchrocells still wait"),
            };
            let site = words::site(plan, cell.site);
            let mut text = format!("{site}: {subject} for {}", patterns.join(" and "));
            for (keys, records) in &group.examples {
                let (mut parts, mut tags) = (station.split_tags.iter().zip(keys), Vec::new());
                while let Some((&label, &low)) = parts.next() {
                    // A field's key words may be a hash. The records usually show its value.
                    if plan.labels[label as usize].ty.tag().is_none() {
                        parts.nth(plan.labels[label as usize].ty.key_words() as usize - 2);
                        continue;
                    }
                    let is_long = plan.labels[label as usize].ty.bytes() == 8;
                    let high = if is_long { parts.next().map(|(_, &high)| high) } else { None };
                    let key = high
                        .map_or(low.into(), |high| i64::from(high) << 32 | i64::from(low as u32));
                    tags.push(format!(
                        "{}={key}>",
                        words::label(plan, label).trim_end_matches('>')
                    ));
                }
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
