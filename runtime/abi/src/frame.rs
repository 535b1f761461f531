//! Memory and calls that are shared with machine code.

use std::ffi::c_void;
use std::sync::atomic::AtomicU32;

/// The `snet_net_t` of a compiled network.
#[repr(C)]
pub struct Net {
    pub version: u64,
    pub plan: *const u8,
    pub plan_len: usize,
    pub functions: *const *const c_void,
}

/// The first word of every record is its *rest*: a pointer to the labels that the program cannot
/// see, or null, with this bit set if the record is written in XML's binary mode. On x86-64,
/// the pointer leads to an atomic count of its references.
pub const BINARY_MODE: u64 = 1;

/// An *origin* is a hash of a record's split values: each in turn is added to this multiple of the
/// hash so far.
pub const ORIGIN_MULTIPLIER: u32 = 0x9e37_79b1;

/// The state of one running station. Boxes get a pointer to it as their handle.
#[repr(C)]
pub struct Frame {
    /// The running box's emit functions, one for each variant. Each takes the arguments of
    /// `C4SNetOut` as named ones.
    pub emitters: *const *const c_void,
    pub variants: u32,
    /// Zero while control is in a box's own code, and the frame can be taken from its owner.
    pub busy: AtomicU32,
    /// If this is not zero when a box yields control, [`Service::Attend`] must be called before
    /// anything else in the frame is touched.
    pub request: AtomicU32,
    /// A hash of the current record's split values.
    pub origin: u32,
    /// The input record being worked on.
    pub current: *mut u8,
    /// The end of the input. It may move down to just behind `current` during a box call.
    pub end: *mut u8,
    pub ports: *mut Port,
}

/// Where a region's records go. There is always room for one record at `next`; whoever moves
/// `next` to `end` or beyond calls [`Service::PortFull`].
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Port {
    pub next: *mut u8,
    pub end: *mut u8,
}

/// Gives the address of a box's function. It ignores its argument.
pub type AddressFn = unsafe extern "C" fn(*mut Frame) -> *const c_void;

/// Consumes the records from `current` up to `end`.
pub type RunFn = unsafe extern "C" fn(*mut Frame);

/// One replica of a zip of two patterns. Its oldest waiting record follows it in memory. In a
/// [star](crate::StarCellPlan::pair), one more word follows that, which each join sets to 1.
#[repr(C, align(8))]
pub struct JoinCell {
    /// [`JoinCell::EMPTY`], or the slot that the waiting records fill.
    pub state: u32,
    /// Not zero if later records wait too, in the runtime's memory.
    pub queue: u32,
}

impl JoinCell {
    pub const EMPTY: u32 = 0;
    pub const LEFT: u32 = 1;
    pub const RIGHT: u32 = 2;
}

/// The variables of a [`JoinLoopFn`] that the runtime reads and writes while it runs. They follow the
/// [`Frame`] in memory.
#[repr(C)]
pub struct JoinLoop {
    /// The first input record that has not been taken.
    pub next: *const u8,
    /// The end of the input. Setting it to null ends the loop after the current record.
    pub end: *const u8,
    /// The cell of each input record. Outside all splits there is only one.
    pub cells: *const *mut JoinCell,
    /// The number of records that wait in all cells.
    pub held: u64,
    /// The highest value that `held` has had.
    pub peak: u64,
    /// The box calls so far.
    pub calls: u64,
    /// The `next` of the [feedback port](crate::StateLoopPlan::feedback) when it holds exactly one
    /// record. That record then returns to its cell at once. Null if it must not.
    pub one_fed_back: *const u8,
    /// Set by the loop of a [star](crate::StarCellPlan::pair) if it cannot take the record at `next`.
    pub met_misfit: u64,
}

/// The offset from a [`Frame`] of the pointer to a word for each of the plan's parameters: the bits of a tag,
/// sign-extended, or the pointer of a field. References to such a field are not counted.
pub const PARAMETERS: usize = size_of::<Frame>() + size_of::<JoinLoop>();

/// Offers each input record of a zip to its cell, and takes each join through the region.
pub type JoinLoopFn = unsafe extern "C" fn(*mut Frame);

/// For a zip of two patterns in which nothing waits, and an even number of records. For as long as the
/// next two complete a cell, it joins them and takes the result through the region. Returns the
/// first record that it has not consumed.
pub type NeighboursFn = unsafe extern "C" fn(*mut Frame) -> *const u8;

/// How many records a function with vectors takes at a time.
pub const TILE_RECORDS: usize = 32;
/// Which of the given slots, as bits, a record satisfies. After a fault the record is gone.
pub type MatchFn = unsafe extern "C" fn(*mut Frame, record: *const u8, free: u64) -> u64;
/// Consumes one record for each pattern and writes the joined one.
pub type JoinFn = unsafe extern "C" fn(*mut Frame, joined: *mut u8, parts: *const *const u8);
/// 1 if a record that leaves a starred cell reaches the next stage's cell unchanged, by free
/// choices alone, or by deterministic ones too if the cell has a [marker](crate::StarCellPlan::marker).
pub type PassFn = unsafe extern "C" fn(*mut Frame, record: *const u8) -> u64;

/// A function of the runtime that generated code calls. Every argument is a 64-bit word, and a
/// `record` is in [`Plan::common`](crate::Plan::common) layout unless another is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Service {
    /// `(frame, port index)`
    PortFull,
    /// `(frame)`
    Attend,
    /// `(frame, record, code)` with a code from [`Fault::encode`]. Consumes the record.
    Fault,
    /// `(field)`, which may be null.
    RetainField,
    ReleaseField,
    /// `(rest word)`, which holds a pointer. Code for x86-64 adds a reference by itself.
    RetainRest,
    ReleaseRest,
    /// `(frame, record)`: all its fields and its rest.
    RetainRecord,
    ReleaseRecord,
    /// `(to, from, bytes)`. A box may be named `memcpy`, so generated code cannot call that.
    Copy,
    /// `(frame, cell, record)`: queues a record, in the zip's layout, behind those in a [`JoinCell`].
    Enqueue,
    /// `(frame, cell)`: overwrites the record behind a [`JoinCell`] with the oldest of its queue.
    Dequeue,
    /// `(frame, call)`, in a [segment](crate::segment): deals with the outputs of the call that has just
    /// returned, and consumes the current record.
    Outputs,
    /// `(frame, call, entry)`, in a segment: the entry has a variant that its box lacks. Consumes the current record.
    WrongVariant,
    /// `(text, length)`: gives a new field of these characters.
    NewString,
    /// `(field, text, length)`: gives 1 if the field, which may be null, has just these characters, and else 0.
    IsString,
    /// `(field, type)`, with a [`FieldType::code`](crate::FieldType::code): gives 0 if the field is null or
    /// the type admits it, and else the code of the field's own type.
    Misfit,
    /// `(field, words)`: writes the four key words of a field, which may be null. They hold its element type and
    /// its bytes if those fit, and else a keyed hash of 120 bits.
    KeyWords,
    /// `(field)`: gives an unshared copy, or null for null.
    CopyField,
    /// `(field)`: takes a state's reference, and gives an unshared field with the same value. The state holds
    /// that until `ReclaimField`, and the caller has a reference that counts as the only one.
    LendField,
    ReclaimField,
    /// `(frame)`: gives 0 once a fault has cost a record and ends the run.
    MayRelease,
    /// `(frame, index)`: gives the function for one call of the [`DynamicBox`](crate::DynamicBox) with this index.
    BeginCall,
    /// `(frame)`: that function has returned.
    EndCall,
}

impl Service {
    pub const ALL: [Service; 24] = [
        Service::PortFull,
        Service::Attend,
        Service::Fault,
        Service::RetainField,
        Service::ReleaseField,
        Service::RetainRest,
        Service::ReleaseRest,
        Service::RetainRecord,
        Service::ReleaseRecord,
        Service::Copy,
        Service::Enqueue,
        Service::Dequeue,
        Service::Outputs,
        Service::WrongVariant,
        Service::NewString,
        Service::IsString,
        Service::Misfit,
        Service::KeyWords,
        Service::CopyField,
        Service::LendField,
        Service::ReclaimField,
        Service::MayRelease,
        Service::BeginCall,
        Service::EndCall,
    ];

    pub fn arity(self) -> usize {
        match self {
            Service::Fault | Service::Copy | Service::Enqueue | Service::WrongVariant => 3,
            Service::IsString => 3,
            Service::NewString | Service::Misfit | Service::KeyWords | Service::BeginCall => 2,
            Service::PortFull
            | Service::RetainRecord
            | Service::ReleaseRecord
            | Service::Dequeue
            | Service::Outputs => 2,
            _ => 1,
        }
    }

    /// Whether the function returns a word.
    pub fn has_result(self) -> bool {
        use Service::{BeginCall, CopyField, IsString, LendField, MayRelease, Misfit, NewString};
        matches!(
            self,
            NewString | IsString | Misfit | CopyField | LendField | MayRelease | BeginCall
        )
    }

    pub fn symbol(self) -> &'static str {
        match self {
            Service::PortFull => "snet_rt_port_full",
            Service::Attend => "snet_rt_attend",
            Service::Fault => "snet_rt_fault",
            Service::RetainField => "C4SNetShallowCopy",
            Service::ReleaseField => "C4SNetFree",
            Service::RetainRest => "snet_rt_retain_rest",
            Service::ReleaseRest => "snet_rt_release_rest",
            Service::RetainRecord => "snet_rt_retain_record",
            Service::ReleaseRecord => "snet_rt_release_record",
            Service::Copy => "snet_rt_copy",
            Service::Enqueue => "snet_rt_enqueue",
            Service::Dequeue => "snet_rt_dequeue",
            Service::Outputs => "snet_rt_outputs",
            Service::WrongVariant => "snet_rt_wrong_variant",
            Service::NewString => "snet_rt_new_string",
            Service::IsString => "snet_rt_is_string",
            Service::Misfit => "snet_rt_misfit",
            Service::KeyWords => "snet_rt_key_words",
            Service::CopyField => "snet_rt_copy_field",
            Service::LendField => "snet_rt_lend_field",
            Service::ReclaimField => "snet_rt_reclaim_field",
            Service::MayRelease => "snet_rt_may_release",
            Service::BeginCall => "snet_rt_begin_call",
            Service::EndCall => "snet_rt_end_call",
        }
    }
}

/// Why generated code gave up on a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    DivisionByZero,
    NoBranch,
    /// The running station's box does not accept the record.
    BoxRefuses,
    /// A filter uses the label with this index.
    FilterLacks(u32),
    SplitLacks(u32),
    /// The record fits no pattern of a starred synchrocell, and would pass its stages for ever.
    Endless,
    /// The box that makes a fold's state has emitted none, or emits a second.
    NoState,
    SecondState,
    /// The declared field with this index is given a value whose type has this code.
    WrongType {
        label: u32,
        found: u32,
    },
}

impl Fault {
    /// Where the code of a field's type lies in a fault's code.
    pub const FOUND_SHIFT: u32 = 27;

    /// The site in the high half, then five bits of type, 23 of label and four of kind. It is never zero.
    pub fn encode(self, site: u32) -> u64 {
        let low = match self {
            Fault::DivisionByZero => 5,
            Fault::NoBranch => 1,
            Fault::Endless => 6,
            Fault::NoState => 8,
            Fault::SecondState => 9,
            Fault::BoxRefuses => 2,
            Fault::FilterLacks(label) => label << 4 | 3,
            Fault::SplitLacks(label) => label << 4 | 4,
            Fault::WrongType { label, found } => found << Fault::FOUND_SHIFT | label << 4 | 7,
        };
        u64::from(site) << 32 | u64::from(low)
    }

    /// The fault and its site.
    pub fn decode(code: u64) -> (Fault, u32) {
        let (label, found) =
            ((code as u32 % (1 << Fault::FOUND_SHIFT)) >> 4, code as u32 >> Fault::FOUND_SHIFT);
        let fault = match code & 15 {
            1 => Fault::NoBranch,
            2 => Fault::BoxRefuses,
            3 => Fault::FilterLacks(label),
            4 => Fault::SplitLacks(label),
            6 => Fault::Endless,
            8 => Fault::NoState,
            9 => Fault::SecondState,
            7 => Fault::WrongType { label, found },
            _ => Fault::DivisionByZero,
        };
        (fault, (code >> 32) as u32)
    }
}
