//! Events, which are the steps of the chip whose outcome depends on its state when they happen.

use super::family::FamilyId;
use super::thread::ThreadId;
use super::{Halt, Machine};
use crate::Cycle;
use crate::prefetch::prefetch;

/// An event holds only an index, so that it fits in a register of the host.
#[derive(Clone, Copy)]
pub enum Event {
    /// This core may have something to issue.
    Step(u32),
    /// This thread has returned, and all that it started has completed.
    Retire(u32),
    /// This entry of the [`Messages`] arrives.
    Message(u32),
}

/// A message to one part of a family.
#[derive(Clone, Copy)]
pub enum Message {
    /// A balanced allocation looks at the core. The part is its offset in the place.
    Balance,
    Allocate,
    Create,
    Break,
    Release,
}

/// The messages on their way, each with its family and part.
#[derive(Default)]
pub struct Messages {
    entries: Vec<(Message, FamilyId, usize)>,
    free: Vec<u32>,
}

impl Machine<'_> {
    pub(super) fn send(&mut self, arrival: Cycle, message: Message, family: FamilyId, part: usize) {
        let (Messages { entries, free }, entry) = (&mut self.messages, (message, family, part));
        let index = free.pop().unwrap_or_else(|| {
            entries.push(entry);
            entries.len() as u32 - 1
        });
        entries[index as usize] = entry;
        self.events.post(arrival, Event::Message(index));
    }

    /// Prefetches what an event will need, while the host handles the one before.
    #[inline(always)]
    pub(super) fn prefetch_for(&self, event: Event) {
        if let Event::Step(core) = event {
            prefetch(&self.cores[core as usize], 4);
        }
    }

    #[inline(always)]
    pub(super) fn handle(&mut self, event: Event) -> Result<(), Box<Halt>> {
        match event {
            Event::Step(core) => return self.step(core as usize),
            Event::Retire(thread) => self.retire(thread as ThreadId),
            Event::Message(index) => self.receive(index),
        }
        Ok(())
    }

    #[inline(never)]
    fn receive(&mut self, index: u32) {
        let (message, family, part) = self.messages.entries[index as usize];
        self.messages.free.push(index);
        match message {
            Message::Balance => self.balance(family, part),
            Message::Allocate => self.allocate(family, part),
            Message::Create => self.create(family, part),
            Message::Break => self.stop_creating(family, part),
            Message::Release => self.release(family, part),
        }
    }
}
