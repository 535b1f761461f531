//! A hardware thread: its registers, and which of them are empty.

use super::family::FamilyId;
use super::pipeline::Line;
use crate::isa::A0;
use crate::isa::float::Status;
use crate::memory::REGION_BITS;
use crate::prefetch::prefetch;
use crate::stats::Cause;
use crate::{Cycle, Spent};

/// Names a thread table entry anywhere on the chip. Its stack and TLS outlive each thread.
pub type ThreadId = usize;

/// A thread starts with this return address, and ends by jumping to it.
pub const END_OF_THREAD: u64 = 0xffff_ffff_ffff_f000;

/// A register that waits for a reply.
#[derive(Clone, Copy)]
pub struct Target {
    pub thread: ThreadId,
    pub register: u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Free,
    /// Running, or in its core's queue with a known time.
    Scheduled,
    /// Waits for a register whose value has no arrival time yet.
    Suspended(u8),
    Retiring,
}

/// When an empty register gets its value, and what it waits for, in one word.
#[derive(Clone, Copy, Default)]
pub struct Arrival(u64);

impl Arrival {
    const CAUSE_BITS: u32 = 4;
    /// The time of a value whose sender has yet to say when it comes.
    pub const UNKNOWN: Cycle = u64::MAX >> Self::CAUSE_BITS;

    #[inline(always)]
    pub fn new(at: Cycle, cause: Cause) -> Self {
        Arrival(at << Self::CAUSE_BITS | cause as u64)
    }

    #[inline(always)]
    pub fn at(self) -> Cycle {
        self.0 >> Self::CAUSE_BITS
    }

    /// [`Cause::LoadUse`] for a load that hits, and [`Cause::Load`] for one that misses.
    #[inline(always)]
    pub fn cause(self) -> Cause {
        Cause::from_number(self.0 % (1 << Self::CAUSE_BITS))
    }

    pub fn is_known(self) -> bool {
        self.at() != Self::UNKNOWN
    }
}

/// A call of a watched function that has not returned.
#[derive(Clone, Copy)]
pub struct WatchedCall {
    /// The function's index among the watched ones.
    pub index: u32,
    pub sp: u64,
    /// The function that it returns to.
    pub caller: u32,
}

impl WatchedCall {
    /// A sentinel at the bottom of each thread's stack of calls. It never returns.
    pub const NONE: Self = WatchedCall { index: u32::MAX, sp: u64::MAX, caller: 0 };
}

/// The fields that every switch touches come first, to share a line of the host's cache.
#[repr(C, align(64))]
pub struct Thread<'a> {
    /// The rest of its cache line, from its next instruction on, or from its last if it has
    /// returned.
    pub line: Line<'a>,
    /// The registers that may be empty. They already hold their values if the time is known.
    pub pending: u64,
    /// When all its stores so far are acknowledged.
    pub stores_done: Cycle,
    /// The innermost watched call. The others are in `outer_watched`.
    pub watched: WatchedCall,
    /// See [`Spent::working`].
    pub working: u64,
    /// The region of memory that has its stack.
    pub region: u32,
    pub float: Status,
    pub state: State,
    pub registers: [u64; 64],
    pub arrivals: [Arrival; 64],
    /// For each register that a missed load is to fill, when the load leaves the pipeline.
    pub missed: [Cycle; 64],
    pub outer_watched: Vec<WatchedCall>,
    /// It has jumped to [`END_OF_THREAD`] and only waits for replies.
    pub returned: bool,
    pub core: usize,
    /// When it was last suspended or returned, and what it then waited for.
    pub stopped_at: Cycle,
    pub stopped_for: Cause,
    pub asleep: u64,
    pub slot: usize,
    pub stack_top: u64,
    pub family: FamilyId,
    pub part: usize,
    /// How many threads of its family come before it.
    pub ordinal: u64,
}

impl Thread<'_> {
    pub fn new(core: usize, slot: usize, stack_top: u64) -> Self {
        Thread {
            line: &[],
            pending: 0,
            stores_done: 0,
            float: Status::default(),
            state: State::Free,
            returned: false,
            working: 0,
            asleep: 0,
            stopped_at: 0,
            stopped_for: Cause::Switch,
            watched: WatchedCall::NONE,
            outer_watched: Vec::new(),
            missed: [0; 64],
            registers: [0; 64],
            arrivals: [Arrival::default(); 64],
            core,
            slot,
            stack_top,
            region: ((stack_top - 1) >> REGION_BITS) as u32,
            family: FamilyId::default(),
            part: 0,
            ordinal: 0,
        }
    }

    /// Prefetches the first fields, the most used registers, and the arrivals of the argument
    /// registers.
    #[inline(always)]
    pub fn prefetch(&self) {
        prefetch(self, 4);
        prefetch(&self.arrivals[A0], 1);
    }

    pub fn pc(&self) -> u64 {
        self.line[0].pc.into()
    }

    #[inline(always)]
    pub fn stop(&mut self, state: State, at: Cycle, cause: Cause) {
        (self.state, self.stopped_at, self.stopped_for) = (state, at, cause);
    }

    pub fn spent(&self) -> Spent {
        Spent { working: self.working, asleep: self.asleep }
    }

    #[inline]
    pub fn get(&self, register: u8) -> u64 {
        self.registers[usize::from(register) % 64]
    }

    #[inline]
    pub fn set(&mut self, register: u8, value: u64) {
        self.registers[usize::from(register) % 64] = value;
        self.registers[0] = 0;
    }

    /// Marks a register as empty until `at`.
    #[inline(always)]
    pub fn defer(&mut self, register: u8, at: Cycle, cause: Cause) {
        self.pending = (self.pending | 1 << (register % 64)) & !1;
        self.arrivals[usize::from(register) % 64] = Arrival::new(at, cause);
    }

    /// Marks the registers that are full at `now` as no longer pending.
    pub fn forget_arrivals(&mut self, now: Cycle) {
        let full = (0..64).filter(|&register| self.arrivals[register].at() <= now);
        self.pending = full.fold(self.pending, |pending, register| pending & !(1 << register));
    }

    /// Of the given pending registers, the one that is filled last. A tie goes to the lowest.
    #[inline(always)]
    pub fn last_to_arrive(&self, mut registers: u64) -> (u8, Arrival) {
        let lowest = |registers: u64| {
            let register = registers.trailing_zeros() % 64;
            (register as u8, self.arrivals[register as usize])
        };
        let mut last = lowest(registers);
        loop {
            registers &= registers - 1;
            if registers == 0 {
                return last;
            }
            let next = lowest(registers);
            last = std::hint::select_unpredictable(next.1.at() > last.1.at(), next, last);
        }
    }
}
