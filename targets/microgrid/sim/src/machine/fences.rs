//! Finds missing fences, which one flat memory would otherwise hide.

use super::thread::Thread;
use crate::{Cycle, Fault};
use rustc_hash::FxHashMap;

struct Write {
    core: usize,
    thread: usize,
    acknowledged: Cycle,
}

/// The latest store to each byte, for as long as it may be under way.
#[derive(Default)]
pub struct Checker {
    writes: FxHashMap<u64, Write>,
    sweep_at: usize,
}

impl Checker {
    #[inline(never)]
    pub fn store(&mut self, by: &Thread, address: u64, size: u64, acknowledged: Cycle, now: Cycle) {
        if self.writes.len() >= self.sweep_at {
            self.writes.retain(|_, write| write.acknowledged > now);
            self.sweep_at = 2 * self.writes.len() + 1024;
        }
        for byte in address..address + size {
            self.writes.insert(byte, Write { core: by.core, thread: by.slot, acknowledged });
        }
    }

    #[inline(never)]
    pub fn load(&self, by: &Thread, address: u64, size: u64, at: Cycle) -> Result<(), Fault> {
        let mut writes = (address..address + size).filter_map(|byte| self.writes.get(&byte));
        match writes.find(|w| w.acknowledged > at && (w.core, w.thread) != (by.core, by.slot)) {
            Some(&Write { core, thread, .. }) => Err(Fault::MissingFence { address, core, thread }),
            None => Ok(()),
        }
    }
}
