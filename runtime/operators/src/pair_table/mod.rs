//! The memory of a zip of two patterns, whose joins are made by a generated
//! [`JoinLoopFn`](snet_abi::JoinLoopFn).
//!
//! Each replica that has been used lately has a [`JoinCell`], with room for its oldest waiting record.
//! Later ones wait in a [`Store`]. A cell whose state is `LEFT` or `RIGHT` is followed by a valid
//! record, which the table owns. The unsafe code here relies on that.

mod cells;

use std::mem::{replace, take};
use std::slice;
use std::sync::Arc;

use foldhash::HashMap;
use snet_abi::JoinCell;
use snet_record::{Batch, Layout, Owned, Queue, Record, Stages, Store, u32_at};

use self::cells::{Cells, Format, record_of};
use crate::replica::Replica;
use crate::{CellVisitor, Moves};

/// The cells of all replicas at one stage.
struct Stage {
    cells: Cells,
    /// The number of records that wait in them.
    held: u64,
}

pub struct PairTable {
    store: Store,
    /// The byte offsets of the split values.
    keys: Vec<u32>,
    /// The stage that was last selected, and the others that hold records.
    current: (Stages, Stage),
    others: HashMap<Stages, Stage>,
    /// The result of [`PairTable::locate`].
    located: Vec<*mut JoinCell>,
    held: u64,
    peak: u64,
}

// SAFETY: the pointers lead into the table's own memory.
unsafe impl Send for PairTable {}

/// The queue of the records that wait behind a cell's oldest.
fn queue_of(cell: &mut JoinCell) -> &mut Queue {
    // SAFETY: `Queue` is a transparent `u32`, and a store checks each queue that it is given.
    unsafe { &mut *(&raw mut cell.queue).cast() }
}

/// A record's split values, which lie at these byte offsets, as one word.
#[inline(always)]
fn key(offsets: &[u32], words: &[u64]) -> u64 {
    offsets.iter().fold(0, |key, &at| key << 32 | u64::from(u32_at(words, at)))
}

impl PairTable {
    /// # Panics
    ///
    /// Inside more than two splits.
    pub fn new(layout: &Arc<Layout>, splits: u32) -> PairTable {
        PairTable::empty(layout, splits, false)
    }

    /// For a star that runs as a zip. It remembers which replicas have joined, and has no stages to
    /// select.
    pub fn for_star(layout: &Arc<Layout>, splits: u32) -> PairTable {
        PairTable::empty(layout, splits, true)
    }

    fn empty(layout: &Arc<Layout>, splits: u32, notes_joins: bool) -> PairTable {
        let format = Format { width: layout.width(), has_wide_keys: splits > 1, notes_joins };
        assert!(splits <= 2, "a key has 64 bits");
        let offsets = &layout.key_offsets()[..splits as usize];
        PairTable {
            store: Store::new(layout),
            keys: offsets.to_vec(),
            current: (Stages::new(), Stage { cells: Cells::new(format), held: 0 }),
            others: HashMap::default(),
            located: Vec::new(),
            held: 0,
            peak: 0,
        }
    }

    fn empty_stage(&self) -> Stage {
        Stage { cells: Cells::new(self.current.1.cells.format), held: 0 }
    }

    /// Makes the other methods work on the cells at these stages.
    #[inline]
    pub fn select(&mut self, stages: &[u64]) {
        if !self.current.0.iter().eq(stages) {
            self.switch_to(stages);
        }
    }

    fn switch_to(&mut self, stages: &[u64]) {
        let before = replace(&mut self.current.0, stages.into());
        let stored = self.others.remove(stages);
        // Cells that hold nothing serve any stage.
        if stored.is_some() || !self.is_empty() {
            let next = stored.unwrap_or_else(|| self.empty_stage());
            let old = replace(&mut self.current.1, next);
            self.others.extend((old.held > 0).then_some((before, old)));
        }
    }

    /// Whether no record waits at the selected stages.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.current.1.held == 0
    }

    /// The number of records that wait at all stages, and the highest that it has been.
    #[inline]
    pub fn counts(&self) -> (u64, u64) {
        (self.held, self.peak)
    }

    /// Takes the counts back from a join loop that has run on the selected stages.
    #[inline]
    pub fn set_counts(&mut self, held: u64, peak: u64) {
        self.current.1.held = self.current.1.held + held - self.held;
        (self.held, self.peak) = (held, peak);
    }

    /// Finds or makes the cells of the first `count` records, for
    /// [`JoinLoop::cells`](snet_abi::JoinLoop::cells). The cells stay where they are until the next
    /// call of any method but `enqueue` and `dequeue`. The records after those are used only to
    /// prefetch their index entries.
    #[inline]
    pub fn locate(&mut self, records: &[u64], count: usize) -> *const *mut JoinCell {
        let (cells, located) = (&mut self.current.1.cells, &mut self.located);
        located.clear();
        match self.keys[..] {
            [] => located.push(cells.only()),
            [only] => cells.locate((records, count), |words| key(&[only], words), located),
            [outer, inner, ..] => {
                cells.locate((records, count), |it| key(&[outer, inner], it), located)
            }
        }
        located.as_ptr()
    }

    /// # Safety
    ///
    /// The cell must be a located one that is occupied, and the record a valid one in the table's
    /// layout, whose references the caller gives up.
    #[inline]
    pub unsafe fn enqueue(&mut self, cell: *mut JoinCell, record: *const u64) {
        let layout: *const Layout = Arc::as_ptr(self.store.layout());
        // SAFETY: the caller's promise. The store keeps its layout, and does not change it.
        unsafe {
            let record =
                Owned::from_words(&*layout, slice::from_raw_parts(record, (*layout).width()));
            self.store.push(queue_of(&mut *cell), record);
        }
    }

    /// # Safety
    ///
    /// The cell must be a located one with a queue, whose own record the caller has taken.
    #[inline]
    pub unsafe fn dequeue(&mut self, cell: *mut JoinCell) {
        // SAFETY: the caller's promise. There is room for a record behind every cell.
        unsafe {
            let words = self.store.pop(queue_of(&mut *cell)).expect("it has a queue").into_words();
            record_of(cell).copy_from_nonoverlapping(words.as_ptr(), words.len());
        }
    }

    /// Moves some replicas to a new table.
    pub fn split_off(&mut self, moves: &Moves) -> PairTable {
        let notes_joins = self.current.1.cells.format.notes_joins;
        let mut other = PairTable::empty(self.store.layout(), self.keys.len() as u32, notes_joins);
        let current = (&self.current.0, &mut self.current.1);
        for (stages, stage) in self.others.iter_mut().chain([current]) {
            let mut moved = Stage {
                cells: stage
                    .cells
                    .split_off(&|it| key(&self.keys, it), |key| moves(key.replica_hash())),
                held: 0,
            };
            for cell in moved.cells.occupied() {
                // SAFETY: the cell is in `moved`, which nothing else refers to.
                let queue = queue_of(unsafe { &mut *cell });
                *queue = self.store.transfer(take(queue), &mut other.store);
                moved.held += 1 + other.store.iter(queue).count() as u64;
            }
            (stage.held, other.held) = (stage.held - moved.held, other.held + moved.held);
            match stages.is_empty() {
                true => other.current.1 = moved,
                false => other.others.extend((moved.held > 0).then(|| (stages.clone(), moved))),
            }
        }
        // The peaks of all partitions are added up, so what moves must count once.
        (self.held, self.peak, other.peak) =
            (self.held - other.held, self.peak - other.held, other.held);
        other
    }

    /// The state, the oldest record and the queue of each occupied cell.
    fn waiting(&self) -> impl Iterator<Item = (u32, Record<'_>, &Queue)> {
        let stages = self.others.values().chain([&self.current.1]);
        let cells = stages.flat_map(|stage| stage.cells.occupied());
        let layout = self.store.layout();
        // SAFETY: an occupied cell is followed by a valid record. `Queue` is a transparent `u32`.
        cells.map(|cell| unsafe {
            let record =
                Record::from_words(layout, slice::from_raw_parts(record_of(cell), layout.width()));
            ((*cell).state, record, &*(&raw const (*cell).queue).cast())
        })
    }

    /// Copies of the records that wait. Those of one replica and stage are in order.
    pub fn waiting_records(&self) -> Batch {
        let mut batch = Batch::new(self.store.layout());
        for (_, oldest, queue) in self.waiting() {
            [oldest]
                .into_iter()
                .chain(self.store.iter(queue))
                .for_each(|it| batch.push(it.share()));
        }
        batch
    }

    /// The keys of a star's replicas that have joined.
    pub fn joined_replicas(&self) -> impl Iterator<Item = u64> {
        self.current.1.cells.joined().map(|words| key(&self.keys, words))
    }

    /// As [`Operator::inspect`](crate::Operator::inspect).
    pub fn inspect(&self, visit: &mut CellVisitor) -> usize {
        for (state, oldest, queue) in self.waiting() {
            for record in [oldest].into_iter().chain(self.store.iter(queue)) {
                visit(&[JoinCell::LEFT, JoinCell::RIGHT].map(|it| (state == it).then_some(record)));
            }
        }
        self.peak as usize
    }
}

impl Drop for PairTable {
    fn drop(&mut self) {
        for (_, record, _) in self.waiting() {
            // SAFETY: the table owns the record, and is not used again.
            drop(unsafe { Owned::from_words(record.layout(), record.words()) });
        }
    }
}
