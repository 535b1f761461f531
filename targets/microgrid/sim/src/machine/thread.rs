//! A hardware thread: its registers, and which of them are empty.

use super::family::FamilyId;
use crate::isa::float::Status;
use crate::stats::Cause;
use crate::{Cycle, NEVER, Spent};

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

/// When an empty register gets its value.
#[derive(Clone, Copy, Default)]
pub struct Arrival {
    pub at: Cycle,
    /// Until then the producing load is still in the pipeline, which stalls for it.
    pub in_pipeline: Cycle,
    pub cause: Cause,
}

/// A call of a watched function that has not returned.
#[derive(Clone, Copy)]
pub struct WatchedCall {
    pub function: u32,
    pub sp: u64,
    /// The function that it returns to.
    pub caller: u32,
}

/// The fields that every switch touches come first, to share a line of the host's cache.
#[repr(C, align(64))]
pub struct Thread {
    pub pc: u64,
    pub core: usize,
    /// The registers that may be empty. They already hold their values if the time is known.
    pub pending: u64,
    /// When all its stores so far are acknowledged.
    pub stores_done: Cycle,
    pub watched: Vec<WatchedCall>,
    pub float: Status,
    pub state: State,
    /// It has jumped to [`END_OF_THREAD`] and only waits for replies.
    pub returned: bool,
    pub spent: Spent,
    pub registers: [u64; 64],
    pub arrivals: [Arrival; 64],
    pub slot: usize,
    pub stack_top: u64,
    pub family: FamilyId,
    pub part: usize,
    /// How many threads of its family come before it.
    pub ordinal: u64,
}

impl Thread {
    pub fn new(core: usize, slot: usize, stack_top: u64) -> Self {
        Thread {
            pc: 0,
            pending: 0,
            stores_done: 0,
            float: Status::default(),
            state: State::Free,
            returned: false,
            spent: Spent::default(),
            watched: Vec::new(),
            registers: [0; 64],
            arrivals: [Arrival::default(); 64],
            core,
            slot,
            stack_top,
            family: FamilyId::default(),
            part: 0,
            ordinal: 0,
        }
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
    #[inline]
    pub fn defer(&mut self, register: u8, at: Cycle, in_pipeline: Cycle, cause: Cause) {
        self.pending = (self.pending | 1 << (register % 64)) & !1;
        self.arrivals[usize::from(register) % 64] = Arrival { at, in_pipeline, cause };
    }

    /// Of the given registers, the one that is filled last, unless all are full at `now`.
    #[inline]
    pub fn last_to_arrive(&mut self, registers: u64, now: Cycle) -> Option<(u8, Arrival)> {
        let mut last: Option<(u8, Arrival)> = None;
        let mut rest = registers & self.pending;
        while rest != 0 {
            let register = rest.trailing_zeros() as u8;
            rest &= rest - 1;
            let arrival = self.arrivals[usize::from(register) % 64];
            if arrival.at <= now {
                self.pending &= !(1 << register);
            } else if last.is_none_or(|(_, latest)| arrival.at > latest.at) {
                last = Some((register, arrival));
            }
        }
        last
    }
}

impl Arrival {
    pub fn is_known(&self) -> bool {
        self.at != NEVER
    }
}
