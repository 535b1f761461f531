//! Room for the records that a keeper holds, linked into queues.

use std::sync::Arc;

use snet_data::prefetch;

use crate::record::{Layout, copy};

/// The newest record of a circular list, which links to the oldest.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Queue(u32);

impl Queue {
    pub const EMPTY: Queue = Queue(0);

    pub fn is_empty(self) -> bool {
        self == Queue::EMPTY
    }
}

/// Marks the link of a place that holds a record.
const IN_USE: u64 = 1 << 32;
/// How many pushes ahead a vacant place is fetched into the cache.
const LOOK_AHEAD: usize = 8;

pub struct Store {
    pub layout: Arc<Layout>,
    /// Each place is a link and a record. Place 0 is never used.
    words: Vec<u64>,
    stride: usize,
    vacant: Vec<u32>,
    len: usize,
    pub peak: usize,
}

impl Store {
    pub fn new(layout: &Arc<Layout>) -> Store {
        let (layout, stride) = (layout.clone(), 1 + layout.width);
        Store { layout, words: vec![0; stride], stride, vacant: Vec::new(), len: 0, peak: 0 }
    }

    #[cold]
    fn grow(&mut self) -> u32 {
        let place = self.words.len() / self.stride;
        self.words.resize(self.words.len() + self.stride, 0);
        place.try_into().expect("fewer than 2^32 records wait in a cell")
    }

    #[inline]
    fn link(&self, place: u32) -> u32 {
        self.words[place as usize * self.stride] as u32
    }

    #[inline]
    fn set_link(&mut self, place: u32, link: u64) {
        self.words[place as usize * self.stride] = link;
    }

    #[inline]
    pub fn record(&self, place: u32) -> &[u64] {
        &self.words[place as usize * self.stride..][1..self.stride]
    }

    /// Takes the record over, and returns its place.
    #[inline(always)]
    pub fn push(&mut self, queue: &mut Queue, record: &[u64]) -> u32 {
        let place = self.vacant.pop().unwrap_or_else(|| self.grow());
        if let Some(&soon) = self.vacant.get(self.vacant.len().wrapping_sub(LOOK_AHEAD)) {
            prefetch(self.words.as_ptr().wrapping_add(soon as usize * self.stride));
        }
        self.len += 1;
        self.peak = self.peak.max(self.len);
        copy(&mut self.words[place as usize * self.stride..][1..self.stride], record);
        if queue.is_empty() {
            self.set_link(place, IN_USE | u64::from(place));
        } else {
            self.set_link(place, IN_USE | u64::from(self.link(queue.0)));
            self.set_link(queue.0, IN_USE | u64::from(place));
        }
        queue.0 = place;
        place
    }

    /// Gives up the oldest record of a queue that has one. It stays in its place until the next push.
    #[inline]
    pub fn pop(&mut self, queue: &mut Queue) -> u32 {
        let place = self.unlink(queue, true);
        self.vacate(place);
        place
    }

    /// Takes the oldest record off a queue, and leaves it in its place. A queue of one is not read.
    #[inline]
    pub fn unlink(&mut self, queue: &mut Queue, may_have_several: bool) -> u32 {
        let oldest = if may_have_several { self.link(queue.0) } else { queue.0 };
        if oldest == queue.0 {
            *queue = Queue::EMPTY;
        } else {
            self.set_link(queue.0, IN_USE | u64::from(self.link(oldest)));
        }
        self.len -= 1;
        oldest
    }

    /// Gives up an unlinked record.
    #[inline]
    pub fn vacate(&mut self, place: u32) {
        self.set_link(place, 0);
        self.vacant.push(place);
    }

    /// Oldest first.
    pub fn records(&self, queue: Queue) -> impl Iterator<Item = &[u64]> {
        let oldest = (!queue.is_empty()).then(|| self.link(queue.0));
        let next = move |&place: &u32| (place != queue.0).then(|| self.link(place));
        std::iter::successors(oldest, next).map(|place| self.record(place))
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        let held = self.words.chunks_exact(self.stride).filter(|place| place[0] & IN_USE != 0);
        held.for_each(|place| self.layout.release(&place[1..]));
    }
}
