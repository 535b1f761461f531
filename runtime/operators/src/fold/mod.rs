//! The states of a [fold](snet_abi::fold), whose steps generated code takes.

mod release;
mod table;

use std::collections::BTreeMap;
use std::sync::Arc;

use snet_record::{Batch, Layout, Stages};

pub use self::release::InKeyOrder;
use self::table::Table;
use crate::Moves;

/// The cells of some replicas, at all stages.
pub struct States {
    input: Arc<Layout>,
    cell: Arc<Layout>,
    splits: u32,
    tables: BTreeMap<Stages, Table>,
    /// The result of [`States::locate`].
    located: Vec<*mut u64>,
}

// SAFETY: the pointers lead into the tables' own memory.
unsafe impl Send for States {}

impl States {
    /// `cell` is the layout in which states are released.
    pub fn new(input: &Arc<Layout>, cell: &Arc<Layout>, splits: u32) -> States {
        States {
            input: input.clone(),
            cell: cell.clone(),
            splits,
            tables: BTreeMap::new(),
            located: Vec::new(),
        }
    }

    /// Finds or makes the cells of the first `count` records, for a
    /// [`FoldFn`](snet_abi::fold::FoldFn). The cells stay where they are until the next call of any
    /// method. The records after those are used only to prefetch their index entries.
    #[inline]
    pub fn locate(&mut self, stages: &Stages, records: &[u64], count: usize) -> *const *mut u64 {
        let table = match self.tables.get_mut(stages) {
            Some(table) => table,
            None => {
                self.tables.entry(stages.clone()).or_insert(Table::new(&self.cell, self.splits))
            }
        };
        table.locate(&self.input, records, count, &mut self.located);
        self.located.as_ptr()
    }

    /// The number of cells at these stages, vacant ones included.
    pub fn cells(&self, stages: &Stages) -> usize {
        self.tables.get(stages).map_or(0, Table::len)
    }

    /// The number of states at all stages.
    pub fn held(&self) -> usize {
        self.tables.values().map(Table::held).sum()
    }

    /// Frees a stage's table if it is small and holds nothing, so that memory does not follow a star's depth.
    pub fn free_if_vacant(&mut self, stages: &Stages) {
        if self.tables.get(stages).is_some_and(|table| table.len() <= 64 && table.is_vacant()) {
            self.tables.remove(stages);
        }
    }

    /// The lowest stages at which there is a state.
    pub fn first_stages(&mut self) -> Option<Stages> {
        while let Some(first) = self.tables.first_entry() {
            if !first.get().is_vacant() {
                return Some(first.key().clone());
            }
            first.remove();
        }
        None
    }

    /// Takes out the states at these stages.
    pub fn take(&mut self, stages: &Stages) -> Option<Batch> {
        self.tables.remove(stages).map(Table::into_batch)
    }

    /// Moves some replicas to a new set.
    pub fn split_off(&mut self, moves: &Moves) -> States {
        let mut other = States::new(&self.input, &self.cell, self.splits);
        other.tables.extend(
            self.tables.iter_mut().map(|(stages, table)| (stages.clone(), table.split_off(moves))),
        );
        other
    }

    /// Takes over the states of another partition, which must have none of the same replicas.
    pub fn absorb(&mut self, other: States) {
        for (stages, table) in other.tables {
            self.tables
                .entry(stages)
                .or_insert_with(|| Table::new(&self.cell, self.splits))
                .absorb(table);
        }
    }
}
