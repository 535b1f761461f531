//! Finds missing fences, which one flat memory would otherwise hide.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::thread::Thread;
use crate::{Cycle, Fault};

struct Write {
    /// The bytes of the word for which it is the latest store.
    bytes: u8,
    core: usize,
    thread: usize,
    acknowledged: Cycle,
}

/// The latest stores to each word, for as long as they may be under way.
#[derive(Default)]
pub struct Checker {
    writes: FxHashMap<u64, SmallVec<[Write; 1]>>,
    sweep_at: usize,
}

/// The words that an access of up to 8 bytes touches, each with a mask of the bytes.
fn words(address: u64, size: u64) -> impl Iterator<Item = (u64, u8)> {
    let masks = (((1u16 << size) - 1) << (address % 8)).to_le_bytes();
    (address / 8..).zip(masks).filter(|&(_, bytes)| bytes != 0)
}

impl Checker {
    #[inline(never)]
    pub fn store(&mut self, by: &Thread, address: u64, size: u64, acknowledged: Cycle, now: Cycle) {
        if self.writes.len() >= self.sweep_at {
            self.writes.retain(|_, writes| writes.iter().any(|write| write.acknowledged > now));
            self.sweep_at = 2 * self.writes.len() + 1024;
        }
        for (word, bytes) in words(address, size) {
            let writes = self.writes.entry(word).or_default();
            writes.retain(|write| {
                write.bytes &= !bytes;
                write.bytes != 0
            });
            writes.push(Write { bytes, core: by.core, thread: by.slot, acknowledged });
        }
    }

    #[inline(never)]
    pub fn load(&self, by: &Thread, address: u64, size: u64, at: Cycle) -> Result<(), Fault> {
        for (word, bytes) in words(address, size) {
            let mut writes = self.writes.get(&word).into_iter().flatten();
            let is_early = |w: &&Write| w.bytes & bytes != 0 && w.acknowledged > at;
            if let Some(&Write { core, thread, .. }) =
                writes.find(|w| is_early(w) && (w.core, w.thread) != (by.core, by.slot))
            {
                return Err(Fault::MissingFence { address, core, thread });
            }
        }
        Ok(())
    }
}
