//! Gathering the counters into [`Stats`].

use super::Machine;
use crate::stats::{Cause, ratio};
use crate::{CoreStats, Cycle, ExclusiveStats, MemoryStats, Stalls, Stats};

impl Machine<'_> {
    pub fn into_stats(mut self) -> Stats {
        let cycles = self.cores.iter().map(|core| core.clock).fold(self.now, Cycle::max);
        for core in &mut self.cores {
            core.pass(cycles, core.ready.front().map_or(Cause::Family, |next| next.cause));
        }
        let cores: Vec<_> =
            (0..self.cores.len()).map(|core| self.core_stats(core, cycles)).collect();
        let sum = |field: fn(&CoreStats) -> u64| cores.iter().map(field).sum::<u64>();
        let instructions = sum(|core| core.instructions);
        let stalls = std::array::from_fn(|cause| self.cores.iter().map(|c| c.stalls[cause]).sum());
        let mut memory = MemoryStats::default();
        cores.iter().for_each(|core| memory += core.memory);
        let mut exclusive_places: Vec<_> =
            (0..cores.len()).filter_map(|core| self.exclusive_stats(core, cycles)).collect();
        exclusive_places.sort_by_key(|place| std::cmp::Reverse(place.held_cycles));
        Stats {
            cycles,
            seconds: ratio(cycles, self.config.mhz * 1_000_000),
            instructions,
            ipc: ratio(instructions, cycles),
            utilisation: ratio(instructions, cycles * self.config.cores),
            stalls: Stalls::from_causes(stalls),
            idle: sum(|core| core.idle),
            flops: sum(|core| core.flops),
            families_created: sum(|core| core.families_created),
            threads_created: sum(|core| core.threads_created),
            failed_allocations: self.failed_allocations,
            delegation_messages: self.network.delegation_messages,
            link_messages: self.network.link_messages,
            io_bytes: self.io.bytes,
            memory,
            watched: self.profile.watched(),
            functions: self.profile.functions(self.program),
            exclusive_places,
            cores,
            config: self.config.values().map(|(key, value)| (key.to_owned(), value)).collect(),
        }
    }

    fn core_stats(&self, index: usize, cycles: Cycle) -> CoreStats {
        let core = &self.cores[index];
        CoreStats {
            instructions: core.instructions,
            ipc: ratio(core.instructions, cycles),
            stalls: Stalls::from_causes(core.stalls),
            idle: core.idle,
            flops: core.flops,
            families_created: core.families_created,
            threads_created: core.threads_created,
            family_table: core.families.gauge.occupancy(cycles),
            thread_table: core.threads.gauge.occupancy(cycles),
            register_blocks: core.blocks.gauge.occupancy(cycles),
            memory: MemoryStats { fetches: core.fetches, ..self.uncore.hierarchy.stats(index) },
        }
    }

    fn exclusive_stats(&self, core: usize, cycles: Cycle) -> Option<ExclusiveStats> {
        let place = &self.cores[core].exclusive;
        let commonest = place.creations.iter().max_by_key(|(_, count)| **count);
        (place.grants > 0).then(|| ExclusiveStats {
            core,
            grants: place.grants,
            held_cycles: place.held_cycles + place.holder.map_or(0, |_| cycles - place.held_since),
            queue: place.queue_length.occupancy(cycles),
            function: commonest.map(|(&pc, _)| self.program.function_name(pc).to_owned()),
        })
    }
}
