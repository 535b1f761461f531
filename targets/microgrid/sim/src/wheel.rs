//! The queue of future events.

use crate::Cycle;
use std::collections::BTreeMap;

const SPOKES: usize = 1024;

/// Events by cycle, and within a cycle in the order of their posting. Near events are in a timing
/// wheel. The few far ones wait in a tree until they come within the wheel's reach.
pub struct Wheel<E> {
    now: Cycle,
    /// A list for each cycle within reach. Only lists with events have any capacity.
    spokes: Box<[Vec<E>; SPOKES]>,
    /// Empty lists, which are reused latest first to keep them in the host's cache.
    spare: Vec<Vec<E>>,
    /// A bit for each spoke with events.
    occupied: [u64; SPOKES / 64],
    far: BTreeMap<Cycle, Vec<E>>,
    /// When the first of the far events comes within the wheel's reach.
    far_due: Cycle,
    skip_idle: bool,
}

impl<E: Copy> Wheel<E> {
    pub fn new(skip_idle: bool) -> Self {
        Wheel {
            now: 0,
            spokes: Box::new([const { Vec::new() }; SPOKES]),
            spare: Vec::new(),
            occupied: [0; SPOKES / 64],
            far: BTreeMap::new(),
            far_due: Cycle::MAX,
            skip_idle,
        }
    }

    #[inline(always)]
    pub fn post(&mut self, at: Cycle, event: E) {
        debug_assert!(at >= self.now);
        let spoke = &mut self.spokes[at as usize % SPOKES];
        if at - self.now < SPOKES as u64 && spoke.len() < spoke.capacity() {
            spoke.push(event);
        } else {
            self.post_with_room(at, event);
        }
    }

    #[inline(never)]
    fn post_with_room(&mut self, at: Cycle, event: E) {
        if at - self.now >= SPOKES as u64 {
            return self.post_far(at, event);
        }
        let index = at as usize % SPOKES;
        let spoke = &mut self.spokes[index];
        if spoke.capacity() == 0 {
            *spoke = self.spare.pop().unwrap_or_default();
            self.occupied[index / 64] |= 1 << (index % 64);
        }
        spoke.push(event);
    }

    #[cold]
    fn post_far(&mut self, at: Cycle, event: E) {
        self.far.entry(at).or_default().push(event);
        self.far_due = self.far_due.min(at - (SPOKES as u64 - 1));
    }

    /// Moves to the next cycle with events, which may be the same one, and puts them in `batch`.
    #[inline(always)]
    pub fn advance(&mut self, batch: &mut Vec<E>) -> Option<Cycle> {
        let index = self.now as usize % SPOKES;
        match self.occupied[index / 64] >> (index % 64) {
            0 => self.now = self.next_beyond_word()?,
            later => self.now += u64::from(later.trailing_zeros()),
        }
        if self.now >= self.far_due {
            self.bring_near();
        }
        let index = self.now as usize % SPOKES;
        self.occupied[index / 64] &= !(1 << (index % 64));
        let mut used = std::mem::replace(batch, std::mem::take(&mut self.spokes[index]));
        if used.capacity() > 0 {
            used.clear();
            self.spare.push(used);
        }
        Some(self.now)
    }

    /// The events that have been posted for the next cycle so far.
    #[inline(always)]
    pub fn upcoming(&self) -> &[E] {
        &self.spokes[(self.now as usize + 1) % SPOKES]
    }

    fn next_beyond_word(&self) -> Option<Cycle> {
        let mut words = (self.now / 64 + 1..).take(SPOKES / 64);
        let near = words.find_map(|word| match self.occupied[word as usize % (SPOKES / 64)] {
            0 => None,
            bits => Some(64 * word + u64::from(bits.trailing_zeros())),
        });
        near.or_else(|| {
            let next = *self.far.first_key_value()?.0;
            Some(if self.skip_idle { next } else { self.far_due.min(self.now + SPOKES as u64) })
        })
    }

    #[cold]
    fn bring_near(&mut self) {
        while let Some(entry) = self.far.first_entry()
            && *entry.key() < self.now + SPOKES as u64
        {
            let (at, events) = entry.remove_entry();
            events.into_iter().for_each(|event| self.post(at, event));
        }
        let first = self.far.first_key_value();
        self.far_due = first.map_or(Cycle::MAX, |(at, _)| at - (SPOKES as u64 - 1));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_come_in_the_order_of_time_and_then_of_posting() {
        for skip_idle in [true, false] {
            let mut random = fastrand::Rng::with_seed(1);
            let (mut wheel, mut now) = (Wheel::new(skip_idle), 0);
            let mut batch = Vec::new();
            let mut expected = std::collections::BTreeSet::new();
            for event in 0..50_000 {
                let reach = [1, 70, SPOKES as u64 + 2, 5 * SPOKES as u64][random.usize(..4)];
                let at = now + reach - 1 - random.u64(..reach.min(70));
                wheel.post(at, event);
                expected.insert((at, event));
                while !expected.is_empty() && random.bool() {
                    now = wheel.advance(&mut batch).unwrap();
                    batch
                        .iter()
                        .for_each(|&event| assert_eq!(Some((now, event)), expected.pop_first()));
                }
            }
        }
    }
}
