//! The queue of future events.

use crate::Cycle;
use std::collections::BTreeMap;

const SPOKES: u64 = 256;

/// Events by cycle, and within a cycle in the order of their posting. Near ones are in a timing
/// wheel, and the few far ones in a tree until their turn comes near.
pub struct Wheel<E> {
    now: Cycle,
    spokes: Vec<Vec<E>>,
    near: usize,
    far: BTreeMap<Cycle, Vec<E>>,
}

impl<E> Wheel<E> {
    pub fn new() -> Self {
        let spokes = (0..SPOKES).map(|_| Vec::new()).collect();
        Wheel { now: 0, spokes, near: 0, far: BTreeMap::new() }
    }

    #[inline]
    pub fn post(&mut self, at: Cycle, event: E) {
        debug_assert!(at >= self.now);
        if at - self.now < SPOKES {
            self.spokes[(at % SPOKES) as usize].push(event);
            self.near += 1;
        } else {
            self.far.entry(at).or_default().push(event);
        }
    }

    /// Moves to the next cycle with events, and exchanges them for the empty `batch`.
    pub fn advance(&mut self, batch: &mut Vec<E>, skip_idle: bool) -> Option<Cycle> {
        while self.spokes[(self.now % SPOKES) as usize].is_empty() {
            self.now += 1;
            if self.near == 0 {
                let next = *self.far.first_key_value()?.0;
                if skip_idle {
                    self.now = next;
                }
            }
            while let Some(entry) = self.far.first_entry()
                && *entry.key() < self.now + SPOKES
            {
                let (at, events) = entry.remove_entry();
                self.near += events.len();
                self.spokes[(at % SPOKES) as usize].extend(events);
            }
        }
        std::mem::swap(batch, &mut self.spokes[(self.now % SPOKES) as usize]);
        self.near -= batch.len();
        Some(self.now)
    }
}
