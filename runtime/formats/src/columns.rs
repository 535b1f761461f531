//! Reading a run of regular records one label at a time.
//!
//! A loop over one column has one type and one place in the layout, so nothing in it is decided per record. It
//! reports no errors: the run ends before any record that is unusual, and that one is read by itself.

use crate::{Kind, Mode, Value};

/// What one record of a run has for a label.
pub enum Entry {
    Value(Value),
    Absent,
    /// The run ends before this record.
    Stop,
}

/// The values of a tag for the first records of a run.
#[derive(Clone, Copy)]
pub enum Numbers<'a> {
    Ints(&'a [i32]),
    Longs(&'a [i64]),
    Doubles(&'a [f64]),
}

impl Numbers<'_> {
    pub fn count(self) -> usize {
        match self {
            Numbers::Ints(values) => values.len(),
            Numbers::Longs(values) => values.len(),
            Numbers::Doubles(values) => values.len(),
        }
    }
}

/// Takes runs of records. A run has a [`begin`](ColumnSink::begin), then any columns, and an [`end`](ColumnSink::end).
pub trait ColumnSink {
    /// The position of an input label. See [`InputLabel::position`](crate::InputLabel::position).
    fn position(&self, name: &str, kind: Kind) -> Option<usize>;

    /// Whether the network has an input for records with these labels.
    fn fits(&self, positions: &[usize]) -> bool;

    /// The most records that the next run may have. It is at least one.
    fn room(&self) -> usize;

    fn begin(&mut self, records: usize);

    /// Gives the first `records` their values of a label, in order. Returns how many have got theirs. A value that
    /// is not of the label's type ends the run too.
    fn fill(&mut self, position: usize, records: usize, entry: impl FnMut(usize) -> Entry)
    -> usize;

    /// A quicker [`ColumnSink::fill`] for a tag that all records have. Returns false, and sets
    /// none, unless the tag's type holds every such number.
    fn fill_numbers(&mut self, position: usize, numbers: Numbers) -> bool;

    /// Like [`ColumnSink::fill`], for one label that no input names.
    fn fill_other(
        &mut self,
        name: &str,
        records: usize,
        entry: impl FnMut(usize) -> Entry,
    ) -> usize;

    /// Keeps the first `records`, and drops the others.
    fn end(&mut self, records: usize, mode: Mode);
}

/// A run is taken from no more text than this, so that it stays in the cache while its columns are parsed.
pub(crate) const MAX_RUN_BYTES: usize = 64 << 10;
const LONGEST_RUN: usize = 256;
const SHORTEST_RUN: usize = 4;

/// Chooses the length of runs, so that little work is lost where they end early.
#[derive(Clone, Copy)]
pub(crate) struct RunLength {
    next: usize,
    /// The number of records to read singly before the next run is tried.
    pause: usize,
    /// The pause that will follow the next very short run. It doubles with each such run in a row.
    last_pause: usize,
}

impl Default for RunLength {
    fn default() -> RunLength {
        RunLength { next: LONGEST_RUN, pause: 0, last_pause: 0 }
    }
}

impl RunLength {
    /// `read` gets the most records that it may take, and returns how many it has.
    #[inline]
    pub fn try_run(&mut self, room: usize, read: impl FnOnce(usize) -> usize) -> usize {
        if self.pause > 0 {
            self.pause -= 1;
            return 0;
        }
        let most = self.next.min(room);
        let records = read(most);
        if records == most {
            (self.next, self.last_pause) = ((2 * self.next).min(LONGEST_RUN), 0);
        } else if records >= SHORTEST_RUN {
            (self.next, self.last_pause) = ((2 * records).min(LONGEST_RUN), 0);
        } else {
            (self.next, self.pause) = (SHORTEST_RUN, self.last_pause);
            self.last_pause = (2 * self.last_pause + 1).min(LONGEST_RUN);
        }
        records
    }
}
