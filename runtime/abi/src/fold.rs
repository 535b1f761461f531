//! What a runtime and the code of a fold agree on.
//!
//! The runtime keeps a *cell* for each replica and stage, and writes its key words. A cell is a record in the
//! layout of the station at which states are released, except that its first word is a status.

use serde::{Deserialize, Serialize};

use crate::Frame;

/// The cell holds a state, and is a valid record.
pub const HELD: u64 = 0;
/// The cell holds no state.
pub const VACANT: u64 = 2;
/// A record is in the fold's body, and has not yet updated the state.
pub const OPEN: u64 = 4;

/// Folds the records from `first` up to `end`, each into the next of the `cells`. Outside all
/// splits there is only one cell, which serves every record. Returns the first record that it has
/// not consumed.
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
    /// The queue station at which states enter the network when they are released.
    pub release: u32,
    /// The keys by which released states are sorted, outermost first.
    pub keys: Vec<SortKey>,
    /// The fold's position: one number for each enclosing star, and then the fold's own.
    /// Interleaved with the stage numbers, these sort folds from left to right in the network with
    /// its stars unrolled.
    pub place: Vec<u32>,
    pub stack: Option<StackPlan>,
    pub partial: Option<PartialPlan>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SortKey {
    /// An `int` in the key word with this index.
    Int(u32),
    /// A `long` in the key word with this index, and the next.
    Long(u32),
    /// A cell's field with this label.
    Field(u32),
}

/// How a fold runs whose body has stations. [`FoldPlan::run`] then gets one record at a time, and
/// pushes work on a stack. Each entry is a word that names a station, followed by a record. The
/// runtime goes depth first: it takes an entry through its station, then the entries that this has
/// pushed, from first to last, and only then an older entry.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StackPlan {
    pub stations: Vec<u32>,
    /// The port by which entries are pushed.
    pub cursor: u32,
    pub entry_bytes: u32,
    /// A [`FoldFn`] for the same record once the stack is empty. It reads only its sequence numbers.
    pub finish: u32,
}

/// For a fold that may keep several partial states for one replica, which are merged on release.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PartialPlan {
    /// A [`FoldFn`] that writes to no port and raises no fault. It stops at a record that needs either.
    pub accumulate: u32,
    /// A [`MergeFn`].
    pub merge: u32,
}
