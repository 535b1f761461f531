//! What a runtime and the code of a fold agree on.
//!
//! The runtime keeps a *cell* for each replica and stage, and writes its key words. A cell is a record in the
//! layout of the station at which states are released, except that its first word is a status.

use serde::{Deserialize, Serialize};

use crate::Frame;

/// The cell holds a state, and is a valid record.
pub const HELD: u64 = 0;
/// It holds none.
pub const VACANT: u64 = 2;
/// A record is in the fold's body, and has not yet updated the state.
pub const OPEN: u64 = 4;

/// Takes the records from `first` up to `end`, each with the next of the `cells`. Outside all splits, all have
/// the same. Returns the first record that it has not consumed.
pub type FoldFn = unsafe extern "C" fn(
    *mut Frame,
    first: *const u8,
    end: *const u8,
    cells: *const *mut u64,
) -> *const u8;

/// Adds what one cell has accumulated to another. Both hold a state, and keep their references.
pub type MergeFn = unsafe extern "C" fn(*mut Frame, into: *mut u64, from: *const u64);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FoldPlan {
    /// A [`FoldFn`] that consumes all its records.
    pub run: u32,
    /// The queue that takes the states which are released when nothing moves.
    pub release: u32,
    /// What those are sorted by, outermost first.
    pub keys: Vec<SortKey>,
    /// One number for each enclosing star, and then the fold's own. With an instance's stages between them,
    /// they sort as the folds stand from left to right once the stars are unrolled.
    pub place: Vec<u32>,
    pub stack: Option<StackPlan>,
    pub partial: Option<PartialPlan>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SortKey {
    /// From this key word on.
    Int(u32),
    Long(u32),
    /// A cell's field with this label.
    Field(u32),
}

/// A body with stations. `run` then gets one record at a time, and leaves work on a stack. Each entry has a word
/// for its station, and then a record. The runtime takes that through its station, and the entries that this
/// pushes from first to last, before it goes on with an older entry.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StackPlan {
    pub stations: Vec<u32>,
    /// The port by which entries are pushed.
    pub cursor: u32,
    pub entry_bytes: u32,
    /// A [`FoldFn`] for the same record once the stack is empty. It reads only its sequence numbers.
    pub finish: u32,
}

/// A fold whose records may go to any of several cells for their replica.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PartialPlan {
    /// A [`FoldFn`] that writes to no port and raises no fault. It stops at a record that needs either.
    pub accumulate: u32,
    /// A [`MergeFn`].
    pub merge: u32,
}
