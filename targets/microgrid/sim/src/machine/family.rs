//! What the chip knows of a family of threads.

use super::channels::Channel;
use super::thread::Target;
use crate::Cycle;
use crate::isa::GLOBALS;
use std::collections::BTreeMap;
use std::ops::{Index, IndexMut, Range};

/// An aligned run of cores whose length is a power of two.
#[derive(Clone, Copy)]
pub struct Place {
    pub first: usize,
    pub size: usize,
}

impl Place {
    /// A flag in the code of a place. Without it, core 0 alone would have code 1, which means the
    /// caller's core.
    pub const EXPLICIT: u64 = 1 << 16;

    pub fn encode(self) -> u64 {
        Self::EXPLICIT | (2 * self.first + self.size) as u64
    }

    pub fn decode(code: u64, cores: usize) -> Option<Place> {
        let code = code.checked_sub(Self::EXPLICIT).filter(|&code| code != 0)? as usize;
        let size = 1 << code.trailing_zeros();
        let first = (code - size) / 2;
        (first + size <= cores).then_some(Place { first, size })
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Plain,
    Suspend,
    Exclusive,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Strategy {
    #[default]
    Normal,
    Exact,
    Single,
    Balanced,
}

/// An allocation in progress.
#[derive(Clone, Copy, Default)]
pub struct Request {
    pub mode: Mode,
    pub strategy: Strategy,
    /// How many cores it asks for.
    pub cores: usize,
    /// The fewest families that a balanced allocation has seen on a core so far.
    pub least_load: u64,
}

/// A family's share of one core.
#[derive(Default)]
pub struct Part {
    /// The ordinals of the threads that are yet to start.
    pub remaining: Range<u64>,
    pub live_threads: u64,
    /// The thread entries and register blocks that it holds beyond the context that was reserved
    /// for it.
    pub extra_threads: u64,
    pub extra_blocks: u64,
    pub stopped: bool,
    pub done: Cycle,
}

pub struct Family {
    /// The place that its threads inherit.
    pub place: Place,
    pub request: Request,
    /// Where the answer to the allocate or create in progress goes.
    pub reply: Option<Target>,
    /// Its parts are on consecutive cores from this one.
    pub first_core: usize,
    pub parts: Vec<Part>,
    pub start: i64,
    pub limit: i64,
    pub step: i64,
    pub block: u64,
    /// Set by create.
    pub pc: Option<u64>,
    pub has_shared: bool,
    pub globals: [Channel; GLOBALS],
    /// Entry `n` is the dependent of thread `n`, and the shared of the one before.
    pub chain: BTreeMap<u64, Channel>,
    pub finished_parts: usize,
    /// When the last core learns that all threads have ended.
    pub done: Option<Cycle>,
    /// Each waiting sync, and when it arrived.
    pub syncs: Vec<(Target, Cycle)>,
    /// When the detach arrived.
    pub detached: Option<Cycle>,
}

impl Family {
    pub fn new(place: Place, request: Request) -> Self {
        Family {
            place,
            request,
            reply: None,
            first_core: place.first,
            parts: Vec::new(),
            start: 0,
            limit: 1,
            step: 1,
            block: 0,
            pc: None,
            has_shared: false,
            globals: Default::default(),
            chain: BTreeMap::new(),
            finished_parts: 0,
            done: None,
            syncs: Vec::new(),
            detached: None,
        }
    }

    pub fn is_exclusive(&self) -> bool {
        self.request.mode == Mode::Exclusive
    }

    pub fn thread_count(&self) -> u64 {
        let forward = if self.step > 0 { self.start < self.limit } else { self.start > self.limit };
        if forward { self.start.abs_diff(self.limit).div_ceil(self.step.unsigned_abs()) } else { 0 }
    }

    pub fn index(&self, ordinal: u64) -> u64 {
        self.start.wrapping_add(self.step.wrapping_mul(ordinal as i64)) as u64
    }
}

/// Names a family, and is also the handle that the program holds. The serial number makes a stale
/// handle detectable.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct FamilyId {
    index: u32,
    serial: u32,
}

impl FamilyId {
    pub fn handle(self) -> u64 {
        u64::from(self.serial) << 32 | u64::from(self.index)
    }

    pub fn from_handle(handle: u64) -> Self {
        FamilyId { index: handle as u32, serial: (handle >> 32) as u32 }
    }
}

#[derive(Default)]
pub struct Families {
    entries: Vec<(u32, Option<Family>)>,
    free: Vec<u32>,
}

impl Families {
    pub fn insert(&mut self, family: Family) -> FamilyId {
        let index = self.free.pop().unwrap_or_else(|| {
            self.entries.push((0, None));
            self.entries.len() as u32 - 1
        });
        let entry = &mut self.entries[index as usize];
        // Handles are never zero, which stands for a failed allocation.
        *entry = (entry.0.checked_add(1).unwrap_or(1), Some(family));
        FamilyId { index, serial: entry.0 }
    }

    pub fn remove(&mut self, id: FamilyId) {
        self.entries[id.index as usize].1 = None;
        self.free.push(id.index);
    }

    pub fn get(&self, id: FamilyId) -> Option<&Family> {
        self.entries.get(id.index as usize).filter(|entry| entry.0 == id.serial)?.1.as_ref()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Family> {
        self.entries.iter().filter_map(|entry| entry.1.as_ref())
    }
}

impl Index<FamilyId> for Families {
    type Output = Family;

    fn index(&self, id: FamilyId) -> &Family {
        self.entries[id.index as usize].1.as_ref().expect("a family outlives its messages")
    }
}

impl IndexMut<FamilyId> for Families {
    fn index_mut(&mut self, id: FamilyId) -> &mut Family {
        self.entries[id.index as usize].1.as_mut().expect("a family outlives its messages")
    }
}
