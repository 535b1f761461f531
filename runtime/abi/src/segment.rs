//! What the MicroGrid's runtime, generated code and the inlined `C4SNetOut` agree on.
//!
//! A *segment* is a part of the network without state, which one function takes a record through. The
//! record stays in one place in memory. A box appends its outputs to the frame's *outbox*, and if there
//! is exactly one, the function stores it in the record and goes on.

use serde::{Deserialize, Serialize};

use crate::{Frame, JoinLoop};

/// The outbox is full with this many words.
pub const OUTBOX_WORDS: usize = 32;
/// The most words that an inlined `C4SNetOut` writes: a variant and its values.
pub const INLINED_WORDS: usize = 32;

/// A [`Frame`] with what follows it on the MicroGrid. There the request has 64 bits, in the origin's place too.
#[repr(C)]
pub struct SegmentFrame {
    pub frame: Frame,
    pub join_loop: JoinLoop,
    /// Zero, except during a box call. Then it holds the station, shifted left by [`STEP_BITS`], and the
    /// size of an entry of the outbox.
    pub call: u64,
    /// Where the next entry goes: a word for the variant, and one for each value. Whoever moves this to
    /// `outbox_end` or beyond calls `snet_rt_outbox_full`.
    pub outbox_next: *mut u8,
    pub outbox_end: *mut u8,
    pub outbox: [u64; OUTBOX_WORDS + INLINED_WORDS],
}

pub const STEP_BITS: u32 = 16;

/// Stands for [`PARAMETERS`](crate::PARAMETERS) on the MicroGrid, where no box has emit functions.
pub const PARAMETERS: usize = std::mem::offset_of!(Frame, emitters);

/// Records, or outputs of one box call, that wait to be taken through a segment.
#[repr(C)]
pub struct Cursor {
    /// The first entry on which work has not begun.
    pub next: *mut u8,
    /// It may move down to `next` during a box call.
    pub end: *mut u8,
    /// For outputs: the record of their call. Each output owns references to what it inherits from that.
    pub parent: *const u8,
    /// For outputs: [`SegmentFrame::call`] as it was during their call.
    pub call: u64,
}

/// Consumes what the cursor holds.
pub type SegmentFn = unsafe extern "C" fn(*mut SegmentFrame, *mut Cursor);

/// In a segment, a record's [origin](crate::Layout::origin) has three parts. The lowest bits count the
/// stages of a star that it has passed in this thread.
pub const STAGE_BITS: u32 = 10;
/// The next have a bit for each *branch* of the segment that the record has entered.
pub const BRANCH_BITS: u32 = 12;
/// The others are the high bits of its split values' hash times [`ORIGIN_MULTIPLIER`](crate::ORIGIN_MULTIPLIER).
pub const REPLICA_SHIFT: u32 = STAGE_BITS + BRANCH_BITS;

/// What the MicroGrid's runtime knows of a station besides its [`StationPlan`](crate::StationPlan). There
/// the `run` of a station without state is a [`SegmentFn`] for that station alone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SegmentPlan {
    /// The first station of its segment. A station with state is its own.
    pub head: u32,
    /// The segment's [`SegmentFn`], for a station without state.
    pub run: Option<u32>,
    pub branch: u32,
    /// The segment's results have an origin, by which they can pass a slow call.
    pub marks_origin: bool,
    /// Stations that one thread may run share the numbers of their ports, and have the same value here.
    pub port_group: u32,
    pub circuit: Option<CircuitPlan>,
}

/// A feedback loop that one thread may run, at the station to which its feedback edge leads.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CircuitPlan {
    /// The stations that are not within a segment, with the cursors of the ports to them. This one is the last.
    pub stations: Vec<(u32, u32)>,
    /// A [`CircuitFn`].
    pub run: u32,
}

/// The `next` of the port to one of a circuit's stations: when it is empty, and when it holds one record,
/// or two for a zip in which nothing waits. Either may be null.
#[repr(C)]
pub struct Stop {
    pub empty: *const u8,
    pub usual: *const u8,
}

/// Takes the records in a circuit's ports through its stations, for at most so many rounds, and returns
/// how many of those are left.
pub type CircuitFn =
    unsafe extern "C" fn(*mut SegmentFrame, stops: *const Stop, rounds: u64) -> u64;

/// The size of an outbox entry, for a box whose widest variant has so many labels.
pub const fn entry_bytes(labels: usize) -> usize {
    8 * (1 + labels)
}
