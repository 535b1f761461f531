//! The counts of a stretch of time, and the region of interest.
//!
//! At each edge of the region, the chip's counters are emptied into a tally of the whole run and,
//! if the stretch was inside, into one of the region.

use super::Machine;
use super::cores::{Core, History};
use super::instructions::require;
use super::profile::Counters;
use crate::hierarchy::ChannelUse;
use crate::stats::Cause;
use crate::{Cycle, Fault, MemoryStats};
use std::collections::BTreeMap;
use std::mem::take;
use std::ops::AddAssign;

#[derive(Clone, Default)]
pub struct CoreTally {
    pub instructions: u64,
    pub stalls: [u64; Cause::COUNT],
    pub idle: u64,
    pub flops: u64,
    pub families_created: u64,
    pub threads_created: u64,
    pub family_table: History,
    pub thread_table: History,
    pub register_blocks: History,
    pub memory: MemoryStats,
    /// This and the next three fields describe the core's exclusive place.
    pub grants: u64,
    pub held_cycles: u64,
    pub queue: History,
    pub creations: BTreeMap<u64, u64>,
}

#[derive(Clone, Default)]
pub struct Tally {
    pub cycles: u64,
    pub stretches: u64,
    pub failed_allocations: u64,
    pub delegation_messages: u64,
    pub link_messages: u64,
    pub io_bytes: u64,
    pub cores: Vec<CoreTally>,
    pub functions: Vec<Counters>,
    pub ring_messages: Vec<u64>,
    pub channels: Vec<ChannelUse>,
}

#[derive(Default)]
pub struct Tallies {
    pub whole: Tally,
    pub region: Tally,
    /// How many calls of `mg_region_begin` have had no `mg_region_end` yet.
    depth: u64,
}

fn add_each<T: Copy + AddAssign>(sums: &mut [T], parts: &[T]) {
    sums.iter_mut().zip(parts).for_each(|(sum, &part)| *sum += part);
}

impl CoreTally {
    fn take(core: &mut Core, memory: MemoryStats, now: Cycle) -> Self {
        let place = &mut core.exclusive;
        if place.holder.is_some() {
            place.held_cycles += now - std::mem::replace(&mut place.held_since, now);
        }
        CoreTally {
            instructions: take(&mut core.instructions),
            stalls: take(&mut core.stalls),
            idle: take(&mut core.idle),
            flops: take(&mut core.flops),
            families_created: take(&mut core.families_created),
            threads_created: take(&mut core.threads_created),
            family_table: core.families.gauge.take_history(now),
            thread_table: core.threads.gauge.take_history(now),
            register_blocks: core.blocks.gauge.take_history(now),
            memory: MemoryStats { fetches: take(&mut core.fetches), ..memory },
            grants: take(&mut place.grants),
            held_cycles: take(&mut place.held_cycles),
            queue: place.queue_length.take_history(now),
            creations: take(&mut place.creations),
        }
    }

    fn add(&mut self, other: &CoreTally) {
        self.instructions += other.instructions;
        add_each(&mut self.stalls, &other.stalls);
        self.idle += other.idle;
        self.flops += other.flops;
        self.families_created += other.families_created;
        self.threads_created += other.threads_created;
        self.family_table.add(other.family_table);
        self.thread_table.add(other.thread_table);
        self.register_blocks.add(other.register_blocks);
        self.memory += other.memory;
        self.grants += other.grants;
        self.held_cycles += other.held_cycles;
        self.queue.add(other.queue);
        for (&pc, count) in &other.creations {
            *self.creations.entry(pc).or_default() += count;
        }
    }
}

impl Tally {
    fn add(&mut self, other: Tally) {
        if self.stretches == 0 {
            *self = other;
            return;
        }
        self.cycles += other.cycles;
        self.stretches += other.stretches;
        self.failed_allocations += other.failed_allocations;
        self.delegation_messages += other.delegation_messages;
        self.link_messages += other.link_messages;
        self.io_bytes += other.io_bytes;
        self.cores.iter_mut().zip(&other.cores).for_each(|(sum, part)| sum.add(part));
        self.functions.iter_mut().zip(other.functions).for_each(|(sum, part)| sum.merge(part));
        add_each(&mut self.ring_messages, &other.ring_messages);
        add_each(&mut self.channels, &other.channels);
    }
}

impl Machine<'_> {
    pub(super) fn begin_region(&mut self) {
        if self.tallies.depth == 0 {
            self.end_stretch(self.now);
        }
        self.tallies.depth += 1;
    }

    pub(super) fn end_region(&mut self) -> Result<(), Fault> {
        require(self.tallies.depth > 0, "mg_region_end has no mg_region_begin before it")?;
        if self.tallies.depth == 1 {
            self.end_stretch(self.now);
        }
        self.tallies.depth -= 1;
        Ok(())
    }

    /// Empties the counters into the tallies.
    pub(super) fn end_stretch(&mut self, end: Cycle) {
        (0..self.cores.len()).for_each(|core| self.settle(core, end));
        let hierarchy = &mut self.uncore.hierarchy;
        let take_core =
            |core: &mut Core| CoreTally::take(core, hierarchy.take_stats(core.index), end);
        let stretch = Tally {
            cycles: end - self.tallies.whole.cycles,
            stretches: 1,
            failed_allocations: take(&mut self.failed_allocations),
            delegation_messages: take(&mut self.network.delegation_messages),
            link_messages: take(&mut self.network.link_messages),
            io_bytes: take(&mut self.io.bytes),
            cores: self.cores.iter_mut().map(take_core).collect(),
            functions: self.profile.take_counters(),
            ring_messages: hierarchy.take_ring_messages(),
            channels: hierarchy.take_channel_use(),
        };
        if self.tallies.depth > 0 {
            self.tallies.region.add(stretch.clone());
        }
        self.tallies.whole.add(stretch);
    }
}
