//! What inlined boxes, generated code and the runtime agree on.
//!
//! A *strip* is up to [`STRIP_RECORDS`] records, stored as one column for each slot of the common
//! layout. An inlined box is a C loop over a strip, which reads the columns of its input labels and
//! writes those of its output labels. Consecutive boxes work on the same strip.

use serde::{Deserialize, Serialize};

use crate::Frame;

pub const STRIP_RECORDS: usize = 256;
/// A tight loop takes a multiple of this many records.
pub const TIGHT_RECORDS: usize = 16;

/// The offset in a strip's memory of its *position*, a 32-bit word by which a loop shows how far it is.
/// It is `2 * i` when the calls before record `i` have returned, and `2 * i + 1` when the call for
/// record `i` has emitted. A loop reads the frame's `request` after each store to it.
pub const POSITION: usize = 0;
/// The column of the variant that each call has emitted, as 32 bits. It is 0 for none.
pub const VARIANTS: usize = 64;

/// The offset of the column for the slot at this offset of the common layout.
pub const fn column_of(offset: u32) -> u32 {
    VARIANTS as u32 + (4 + offset) * STRIP_RECORDS as u32
}

/// The size of a strip's memory, for a common layout of this size.
pub const fn strip_bytes(stride: u32) -> usize {
    column_of(stride) as usize
}

/// Calls a box for the records from `from` up to `to`, which is larger. The usual loop stops early if
/// the frame has a request. Returns the first record that is left, plus [`SOME_EMITTED_NOTHING`].
pub type LoopFn = unsafe extern "C" fn(*mut Frame, strip: *mut u8, from: u32, to: u32) -> u32;
/// A flag in the result of a [`LoopFn`]: at least one call has emitted no record.
pub const SOME_EMITTED_NOTHING: u32 = 1 << 16;

/// Generated code that processes the records from `from` up to `to`, which must be larger. The box
/// must have emitted an output for each.
pub type StripFn = unsafe extern "C" fn(*mut Frame, strip: *mut u8, from: u32, to: u32);

/// How a station can call its box from a loop that was compiled with the box.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InlinedPlan {
    /// Where each slot of the station's layout is in a strip.
    pub columns: Vec<ColumnPlan>,
    /// The columns of the box's outputs that are not among those. Their offsets in a record are 0.
    pub new_columns: Vec<ColumnPlan>,
    /// A [`LoopFn`].
    pub usual: u32,
    /// A [`LoopFn`] that stores no position and needs AVX2, or the reason why there is none.
    pub tight: Result<u32, String>,
    /// A [`StripFn`] that takes the box's outputs through the station's region.
    pub exit: u32,
    pub link: Option<LinkPlan>,
}

/// All outputs of a box go to another inlined box, which gets no others and accepts each. So they can
/// stay in their strip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LinkPlan {
    pub next: u32,
    /// The filter between the two as a [`StripFn`], and as one that needs AVX2.
    pub filter: Option<[u32; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ColumnPlan {
    /// In a record, and in a strip.
    pub offset: u32,
    pub column: u32,
    pub kind: ColumnKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ColumnKind {
    Bits32,
    Bits64,
    /// A strip keeps the mask that a record was loaded with. At this station the record's mask is that
    /// value cut to `may` and joined with `must`. The box accepts it if its `tested` bits are `wanted`.
    Mask {
        may: u64,
        must: u64,
        tested: u64,
        wanted: u64,
    },
    /// A field that the box does not take. It is present if the column `mask`, if any, has `bit`.
    InheritedField {
        mask: Option<u32>,
        bit: u64,
    },
}
