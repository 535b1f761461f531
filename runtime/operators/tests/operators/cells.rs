//! Synchrocells that fire once, and zips.

use std::collections::BTreeMap;

use fastrand::Rng;
use snet_abi::{CellPlan, Kind};

use crate::context::FAULTY;
use crate::records::{A, B, C, Plain, TRIGGER};
use crate::rig::{Held, Rig, by_stream, cell_plan};

/// A synchrocell as the language defines it. It is spent once all its slots are filled.
#[derive(Clone)]
pub struct LiteralCell(pub Held);

impl LiteralCell {
    pub fn new(patterns: usize) -> LiteralCell {
        LiteralCell(vec![None; patterns])
    }

    /// Returns what leaves the cell.
    pub fn take(&mut self, record: Plain) -> Option<Plain> {
        let fills = |&slot: &usize| self.0[slot].is_none() && record.tags[slot].is_some();
        let slots = Vec::from_iter((0..self.0.len()).filter(fills));
        if slots.is_empty() {
            return Some(record);
        }
        slots.into_iter().for_each(|slot| self.0[slot] = Some(record));
        let parts: Vec<_> = self.0.iter().copied().collect::<Option<_>>()?;
        Some(Plain { seq_no: record.seq_no, ..Plain::join(&parts) })
    }
}

/// The cells that hold records, sorted.
pub fn waiting<'c>(cells: impl Iterator<Item = &'c LiteralCell>) -> Vec<Held> {
    let waits = |slots: &Held| slots.contains(&None) && slots.iter().any(Option::is_some);
    let mut waiting = Vec::from_iter(cells.map(|cell| cell.0.clone()).filter(waits));
    waiting.sort();
    waiting
}

/// A row of cells for each stage and replica, which a record passes until it is stored or joined.
pub struct LiteralRows {
    patterns: usize,
    longest: usize,
    rows: BTreeMap<(u64, [u32; 3]), Vec<LiteralCell>>,
}

impl LiteralRows {
    pub fn new(patterns: usize, longest: usize) -> LiteralRows {
        LiteralRows { patterns, longest, rows: BTreeMap::new() }
    }

    pub fn process(&mut self, stage: u64, records: &[Plain]) -> Vec<(Vec<u64>, Plain)> {
        let take = |&record: &Plain| {
            let row = self.rows.entry((stage, record.keys)).or_default();
            if row.len() < self.longest {
                row.push(LiteralCell::new(self.patterns));
            }
            let mut results = row.iter_mut().map(|cell| cell.take(record));
            Some((vec![stage], results.find(|it| *it != Some(record)).unwrap_or(Some(record))?))
        };
        by_stream(records.iter().filter_map(take).collect())
    }

    pub fn waiting(&self) -> Vec<Held> {
        waiting(self.rows.values().flatten())
    }
}

/// Feeds random batches to an operator and to its model, and doubles the partitions on the way.
fn compare(kind: &Kind, patterns: usize, longest: usize, tags: impl Fn(&mut Rng) -> u32) {
    for (splits, seed) in (0..4).flat_map(|splits| (0..10).map(move |seed| (splits, seed))) {
        let (mut rig, mut random) = (Rig::new(kind.clone(), splits), Rng::with_seed(seed));
        let (mut model, mut count) = (LiteralRows::new(patterns, longest), 0);
        for round in 0..60 {
            let (stage, length) = (random.u64(..3), random.usize(1..12));
            let batch = Vec::from_iter((0..length).map(|_| {
                count += 1;
                let (record, tags) =
                    (Plain::in_some_replica(&mut random, splits), tags(&mut random));
                let present = (0..=TRIGGER).filter(|tag| tags >> tag & 1 != 0);
                Plain {
                    seq_no: count as u64,
                    ..present.fold(record, |it, tag| it.with(tag, count))
                }
            }));
            assert_eq!(by_stream(rig.process(&[stage], &batch)), model.process(stage, &batch));
            assert_eq!(rig.inspect().0, model.waiting());
            if round == seed || round == 3 * seed + 1 {
                rig.double();
            }
        }
        assert_eq!(rig.sink.endless, []);
    }
}

#[test]
fn a_cell_fires_once_in_each_stage_and_replica() {
    for patterns in [2, 3] {
        compare(&Kind::Cell(cell_plan(patterns)), patterns as usize, 1, |random| random.u32(..16));
    }
}

#[test]
fn a_zip_joins_the_nth_records_of_its_patterns() {
    for patterns in [2, 3] {
        let tags = |random: &mut Rng| 1 << random.u32(..patterns) | random.u32(..2) << TRIGGER;
        compare(&Kind::Zip(cell_plan(patterns), None), patterns as usize, usize::MAX, tags);
    }
}

#[test]
fn a_zip_fails_a_record_that_fits_no_pattern_and_remembers_its_peak() {
    let mut rig = Rig::new(Kind::Zip(cell_plan(2), None), 0);
    let [a, b, c] = [A, B, C].map(|tag| Plain::default().with(tag, 1));
    assert_eq!(rig.process(&[], &[a, a, a, c, b, b]).len(), 2);
    assert_eq!((rig.inspect(), &rig.sink.endless), ((vec![vec![Some(a), None]], 3), &vec![c]));
}

#[test]
fn a_record_whose_guard_faults_fills_no_slot() {
    for kind in [Kind::Cell(cell_plan(2)), Kind::Zip(cell_plan(2), None)] {
        let record = |tag, value| Plain::default().with(tag, value);
        let joined =
            Rig::new(kind, 0).process(&[], &[record(A, FAULTY), record(B, 2), record(A, 1)]);
        assert_eq!(joined, [(vec![], record(A, 1).with(B, 2))]);
    }
}

#[test]
fn the_latest_record_wins_a_merge_even_after_its_replica_has_moved() {
    let plan = CellPlan { merges: true, ..cell_plan(3) };
    for kind in [Kind::Cell(plan.clone()), Kind::Zip(plan, None)] {
        let (mut rig, record) = (Rig::new(kind, 1), Plain { keys: [1, 0, 0], ..Plain::default() });
        assert_eq!(rig.process(&[], &[record.with(C, 3).with(TRIGGER, 1)]), []);
        rig.double();
        let merged = rig.process(&[], &[record.with(A, 1).with(TRIGGER, 2), record.with(B, 2)]);
        assert_eq!(merged, [(vec![], Plain { tags: [1, 2, 3, 2].map(Some), ..record })]);
    }
}
