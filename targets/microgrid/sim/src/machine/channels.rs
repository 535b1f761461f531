//! Globals, shareds and dependents: registers that one thread writes and others wait for.

use super::Machine;
use super::family::{Family, FamilyId};
use super::instructions::require;
use super::thread::{Target, ThreadId};
use crate::isa::{GLOBALS, Op};
use crate::stats::Cause;
use crate::{Cycle, Fault};

const TOO_MANY: &str = "a family with a shared has only global 0";
const NO_SHARED: &str = "a shared or dependent is used in a family that was created without one";

#[derive(Default)]
pub struct Channel {
    /// The value, and when it reaches the family's first core.
    value: Option<(u64, Cycle)>,
    /// Each waiting register, and how long the value takes from the first core to it.
    pub readers: Vec<(Target, Cycle)>,
}

impl Family {
    /// Checks that what has been put fits the three channel registers.
    pub fn check_channels(&self) -> Result<(), Fault> {
        match self.has_shared {
            true => require(self.globals[1..].iter().all(|g| g.value.is_none()), TOO_MANY),
            false => require(self.chain.is_empty(), NO_SHARED),
        }
    }

    pub fn last_shared(&self) -> Result<u64, Fault> {
        require(self.done.is_some(), "get from a family that has not ended")?;
        require(self.has_shared, NO_SHARED)?;
        let last = self.chain.get(&self.parts[0].remaining.start).and_then(|channel| channel.value);
        Ok(last.ok_or(Fault::Protocol("get of a shared that was never written"))?.0)
    }

    /// Returns the global of that number. Number [`GLOBALS`] stands for the dependent of the thread
    /// with this ordinal.
    #[inline(always)]
    fn channel(&mut self, number: usize, ordinal: u64) -> Result<&mut Channel, Fault> {
        if number == GLOBALS {
            require(self.has_shared || self.pc.is_none(), NO_SHARED)?;
            Ok(self.chain.entry(ordinal).or_default())
        } else {
            require(number == 0 || !self.has_shared, TOO_MANY)?;
            Ok(&mut self.globals[number])
        }
    }
}

impl Channel {
    fn write(&mut self, value: u64, at: Cycle) -> Result<Vec<(Target, Cycle)>, Fault> {
        require(self.value.replace((value, at)).is_none(), "a channel is written twice")?;
        Ok(std::mem::take(&mut self.readers))
    }
}

impl Machine<'_> {
    pub(super) fn put(
        &mut self,
        family: FamilyId,
        number: usize,
        value: u64,
        at: Cycle,
    ) -> Result<(), Fault> {
        let readers = self.families[family].channel(number, 0)?.write(value, at)?;
        self.deliver(readers, value, at);
        Ok(())
    }

    pub(super) fn share(&mut self, id: ThreadId, value: u64) -> Result<(), Fault> {
        let thread = &self.threads[id];
        let channel = self.families[thread.family].channel(GLOBALS, thread.ordinal + 1)?;
        let readers = channel.write(value, self.now)?;
        self.deliver(readers, value, self.now);
        Ok(())
    }

    fn deliver(&mut self, readers: Vec<(Target, Cycle)>, value: u64, at: Cycle) {
        for (target, delay) in readers {
            self.fill(target, value, at + delay);
        }
    }

    pub(super) fn read_channel(&mut self, id: ThreadId, op: &Op) -> Result<(), Fault> {
        let target = self.promise(id, op.rd, Cause::Family);
        let thread = &self.threads[id];
        let delay = thread.part as u64 * self.config.link;
        let channel = self.families[thread.family].channel(op.funct7(), thread.ordinal)?;
        match channel.value {
            Some((value, at)) => self.fill(target, value, at + delay),
            None => channel.readers.push((target, delay)),
        }
        Ok(())
    }
}
