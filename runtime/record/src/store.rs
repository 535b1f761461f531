//! Memory for records that wait, linked into first-in first-out queues.

use std::ptr;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::handles::copy;
use crate::{Layout, Owned, Record};

/// A queue in a [`Store`], as a circular list. It holds the place of the newest record, which links
/// to the oldest, or 0 if it is empty.
#[derive(Default)]
#[repr(transparent)]
pub struct Queue(u32);

impl Queue {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0 == 0
    }
}

/// Owns the records of any number of queues.
pub struct Store {
    layout: Arc<Layout>,
    /// Room for a record at each place. Place 0 is never used.
    words: Vec<u64>,
    /// For each place, the next in its queue. A place holds a valid record exactly if this is not 0.
    links: Vec<u32>,
    vacant: Vec<u32>,
}

impl Store {
    pub fn new(layout: &Arc<Layout>) -> Store {
        let words = vec![0; layout.width];
        Store { layout: layout.clone(), words, links: vec![0], vacant: Vec::new() }
    }

    pub fn layout(&self) -> &Arc<Layout> {
        &self.layout
    }

    /// The number of records in all queues.
    #[inline]
    pub fn len(&self) -> usize {
        self.links.len() - 1 - self.vacant.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[cold]
    fn grow(&mut self) -> u32 {
        self.words.resize(self.words.len() + self.layout.width, 0);
        self.links.push(0);
        (self.links.len() - 1).try_into().expect("fewer than 2^32 records wait in one store")
    }

    #[inline]
    fn words(&self, place: u32) -> &[u64] {
        &self.words[place as usize * self.layout.width..][..self.layout.width]
    }

    /// The place after this one in its queue. Checking it makes a queue of another store harmless.
    #[inline]
    fn link(&self, place: u32) -> u32 {
        let next = self.links[place as usize];
        assert!(next != 0, "the queue has a record in this store");
        next
    }

    /// # Panics
    ///
    /// If the record has another layout.
    #[inline]
    pub fn push(&mut self, queue: &mut Queue, record: Owned) {
        assert!(ptr::eq(record.view().layout(), &*self.layout), "a store has one layout");
        let (place, width) = (self.vacant.pop().unwrap_or_else(|| self.grow()), self.layout.width);
        copy(&mut self.words[place as usize * width..][..width], record.into_words());
        self.links[place as usize] = place;
        self.append(queue, Queue(place));
    }

    /// Puts all records of `later` behind those of `queue`, in constant time.
    #[inline]
    pub fn append(&mut self, queue: &mut Queue, later: Queue) {
        if later.is_empty() {
            return;
        }
        if !queue.is_empty() {
            (self.links[queue.0 as usize], self.links[later.0 as usize]) =
                (self.link(later.0), self.link(queue.0));
        }
        *queue = later;
    }

    /// Frees the oldest place of a queue. Its words stay until the next push.
    #[inline]
    fn unlink(&mut self, queue: &mut Queue) -> u32 {
        let oldest = self.link(queue.0);
        self.links[queue.0 as usize] = self.link(oldest);
        self.links[oldest as usize] = 0;
        if oldest == queue.0 {
            *queue = Queue::default();
        }
        self.vacant.push(oldest);
        oldest
    }

    #[inline]
    pub fn pop(&mut self, queue: &mut Queue) -> Option<Owned<'_>> {
        let place = (!queue.is_empty()).then(|| self.unlink(queue))?;
        // SAFETY: the place held a valid record, which the store has just given up.
        Some(unsafe { Owned::from_words(&self.layout, self.words(place)) })
    }

    /// Takes the oldest record of each queue. None may be empty.
    #[inline]
    pub fn pop_each<'q>(
        &mut self,
        queues: impl Iterator<Item = &'q mut Queue>,
    ) -> impl Iterator<Item = Owned<'_>> {
        let places: SmallVec<[u32; 8]> = queues.map(|queue| self.unlink(queue)).collect();
        let this = &*self;
        // SAFETY: as in `pop`.
        places
            .into_iter()
            .map(|place| unsafe { Owned::from_words(&this.layout, this.words(place)) })
    }

    /// Moves a queue's records to another store.
    pub fn transfer(&mut self, mut queue: Queue, to: &mut Store) -> Queue {
        let mut moved = Queue::default();
        while let Some(record) = self.pop(&mut queue) {
            to.push(&mut moved, record);
        }
        moved
    }

    /// A queue's records, oldest first.
    pub fn iter<'s>(&'s self, queue: &Queue) -> impl Iterator<Item = Record<'s>> + use<'s> {
        let (newest, oldest) = (queue.0, (!queue.is_empty()).then(|| self.link(queue.0)));
        let next = move |&place: &u32| Some(self.link(place)).filter(|_| place != newest);
        // SAFETY: `successors` has read each place's link, so the place holds a valid record.
        let record = |place| unsafe { Record::from_words(&self.layout, self.words(place)) };
        std::iter::successors(oldest, next).map(record)
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        let places = self.words.chunks_exact(self.layout.width).zip(&self.links);
        for (words, _) in places.filter(|&(_, &link)| link != 0) {
            // SAFETY: the place holds a valid record, and the store is not used again.
            drop(unsafe { Owned::from_words(&self.layout, words) });
        }
    }
}
