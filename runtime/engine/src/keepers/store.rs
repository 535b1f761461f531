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

/// How many pushes ahead a vacant place is fetched into the cache.
const LOOK_AHEAD: usize = 8;

pub struct Store {
    pub layout: Arc<Layout>,
    width: usize,
    /// A record for each place. Place 0 is never used.
    words: Vec<u64>,
    /// Apart from the records, so that they stay in the cache.
    links: Vec<u32>,
    vacant: Vec<u32>,
    len: usize,
    pub peak: usize,
}

impl Store {
    pub fn new(layout: &Arc<Layout>) -> Store {
        let (layout, width) = (layout.clone(), layout.width);
        let (words, links, vacant) = (vec![0; width], vec![0], Vec::new());
        Store { layout, width, words, links, vacant, len: 0, peak: 0 }
    }

    #[cold]
    fn grow(&mut self) -> u32 {
        self.words.resize(self.words.len() + self.width, 0);
        self.links.push(0);
        (self.links.len() - 1).try_into().expect("fewer than 2^32 records wait in a cell")
    }

    #[inline]
    pub fn record(&self, place: u32) -> &[u64] {
        &self.words[place as usize * self.width..][..self.width]
    }

    /// Fetches both ends of a place into the cache.
    #[inline]
    pub fn approach(&self, place: u32) {
        let start = self.words.as_ptr().wrapping_add(place as usize * self.width);
        prefetch(start);
        prefetch(start.wrapping_add(self.width - 1));
    }

    #[inline]
    pub fn approach_link(&self, queue: Queue) {
        prefetch(self.links.as_ptr().wrapping_add(queue.0 as usize));
    }

    /// Takes the record over, and returns its place.
    #[inline(always)]
    pub fn push(&mut self, queue: &mut Queue, record: &[u64]) -> u32 {
        let place = self.vacant.pop().unwrap_or_else(|| self.grow());
        if let Some(&soon) = self.vacant.get(self.vacant.len().wrapping_sub(LOOK_AHEAD)) {
            self.approach(soon);
        }
        self.len += 1;
        self.peak = self.peak.max(self.len);
        copy(&mut self.words[place as usize * self.width..][..self.width], record);
        self.links[place as usize] = match *queue {
            Queue::EMPTY => place,
            Queue(newest) => std::mem::replace(&mut self.links[newest as usize], place),
        };
        queue.0 = place;
        place
    }

    /// Gives up the oldest record of a queue that has one. It stays in its place until the next push.
    #[inline]
    pub fn pop(&mut self, queue: &mut Queue) -> u32 {
        let place = self.unlink(queue);
        self.vacate(place);
        place
    }

    /// Takes the oldest record off a queue, and leaves it in its place.
    #[inline]
    pub fn unlink(&mut self, queue: &mut Queue) -> u32 {
        let oldest = self.links[queue.0 as usize];
        if oldest == queue.0 {
            *queue = Queue::EMPTY;
        } else {
            self.links[queue.0 as usize] = self.links[oldest as usize];
        }
        self.len -= 1;
        oldest
    }

    /// Gives up an unlinked record.
    #[inline]
    pub fn vacate(&mut self, place: u32) {
        self.vacant.push(place);
    }

    /// Oldest first.
    pub fn records(&self, queue: Queue) -> impl Iterator<Item = &[u64]> {
        let oldest = (!queue.is_empty()).then(|| self.links[queue.0 as usize]);
        let next = move |&place: &u32| (place != queue.0).then(|| self.links[place as usize]);
        std::iter::successors(oldest, next).map(|place| self.record(place))
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.vacant.iter().for_each(|&place| self.links[place as usize] = 0);
        let places = self.words.chunks_exact(self.width).zip(&self.links);
        places.filter(|(_, link)| **link != 0).for_each(|(record, _)| self.layout.release(record));
    }
}
