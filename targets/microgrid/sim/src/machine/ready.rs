//! A core's queue of threads that can issue from a known time on.

use super::pipeline::Line;
use super::thread::ThreadId;
use crate::Cycle;
use crate::stats::Cause;

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct Ready<'a> {
    /// When the thread can issue. Zero for one that has only paused, and keeps the pipeline.
    pub at: Cycle,
    /// A copy of the thread's `line`, from which the host learns the next handler sooner.
    pub line: Line<'a>,
    pub thread: u32,
    pub cause: Cause,
}

/// A ring buffer, sorted by time and then by order of insertion.
#[derive(Default)]
pub struct Queue<'a> {
    /// The length is a power of two.
    entries: Box<[Ready<'a>]>,
    /// How many threads have left the queue, and how many have entered it.
    head: usize,
    tail: usize,
    /// No thread in the queue is later than this.
    latest: Cycle,
}

impl<'a> Queue<'a> {
    #[inline(always)]
    fn entry(&mut self, place: usize) -> &mut Ready<'a> {
        &mut self.entries[place & self.entries.len().wrapping_sub(1)]
    }

    /// Makes room for this many threads. The other methods assume that there is room.
    pub fn reserve(&mut self, threads: usize) {
        if threads > self.entries.len() {
            let mut entries = Vec::from_iter((self.head..self.tail).map(|at| *self.entry(at)));
            let tail = entries.len();
            entries.resize(threads.next_power_of_two(), Ready::default());
            *self = Queue { entries: entries.into(), head: 0, tail, latest: self.latest };
        }
    }

    #[inline(always)]
    pub fn front(&self) -> Option<&Ready<'a>> {
        let index = self.head & self.entries.len().wrapping_sub(1);
        if self.head == self.tail { None } else { Some(&self.entries[index]) }
    }

    #[inline(always)]
    pub fn remove_front(&mut self) {
        self.head += 1;
    }

    /// Puts back the thread that was last removed, ahead of all others.
    #[inline(always)]
    pub fn pause(&mut self, thread: ThreadId, line: Line<'a>) {
        self.head -= 1;
        *self.entry(self.head) = Ready { at: 0, line, thread: thread as u32, cause: Cause::Switch };
    }

    #[inline(always)]
    pub fn push(&mut self, thread: ThreadId, line: Line<'a>, at: Cycle, cause: Cause) {
        let mut place = self.tail;
        self.tail += 1;
        if at >= self.latest {
            self.latest = at;
        } else {
            while place != self.head && self.entry(place - 1).at > at {
                *self.entry(place) = *self.entry(place - 1);
                place -= 1;
            }
        }
        *self.entry(place) = Ready { at, line, thread: thread as u32, cause };
    }
}
