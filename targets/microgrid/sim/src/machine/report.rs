//! Turning a [`Tally`] into [`Stats`].

use super::Machine;
use super::tally::{CoreTally, Tally};
use crate::stats::ratio;
use crate::{CoreStats, Cycle, ExclusiveStats, MemoryStats, RegionStats, Stalls, Stats, Usage};

fn core_stats(core: &CoreTally, cycles: Cycle) -> CoreStats {
    CoreStats {
        instructions: core.instructions,
        ipc: ratio(core.instructions, cycles),
        stalls: Stalls::from_causes(core.stalls),
        idle: core.idle,
        flops: core.flops,
        families_created: core.families_created,
        threads_created: core.threads_created,
        family_table: core.family_table.occupancy(cycles),
        thread_table: core.thread_table.occupancy(cycles),
        register_blocks: core.register_blocks.occupancy(cycles),
        memory: core.memory,
    }
}

impl Machine<'_> {
    /// The statistics of the whole run, and of the region of interest if the program has marked
    /// one.
    pub fn into_stats(mut self) -> (Stats, Option<Stats>) {
        let run_cycles = self.cores.iter().map(|core| core.clock).fold(self.now, Cycle::max);
        self.end_stretch(run_cycles);
        let region = Some(&self.tallies.region).filter(|region| region.stretches > 0);
        let region = region.map(|tally| Stats {
            region: Some(RegionStats { stretches: tally.stretches, run_cycles }),
            ..self.stats(tally)
        });
        (self.stats(&self.tallies.whole), region)
    }

    fn stats(&self, tally: &Tally) -> Stats {
        let (config, cycles) = (self.config, tally.cycles);
        let sum = |field: &dyn Fn(&CoreTally) -> u64| tally.cores.iter().map(field).sum::<u64>();
        let instructions = sum(&|core| core.instructions);
        let mut memory = MemoryStats::default();
        tally.cores.iter().for_each(|core| memory += core.memory);
        let mut exclusive_places: Vec<_> =
            (0..tally.cores.len()).filter_map(|core| self.exclusive_stats(tally, core)).collect();
        exclusive_places.sort_by_key(|place| std::cmp::Reverse(place.held_cycles));

        let buses = tally.cores.chunks(config.l2_cores as usize).enumerate().map(|(l2, cores)| {
            let requests = cores.iter().map(|core| core.memory.l2_requests).sum();
            (format!("L2 {l2}"), ratio(requests, cycles))
        });
        let links = tally.ring_messages.iter().map(|&messages| ratio(messages, cycles));
        let ddr_share = |clocks| ratio(clocks, cycles) * ratio(config.mhz, config.ddr_mhz);
        let channels = || (0..).map(|root| format!("channel {root}")).zip(&tally.channels);

        Stats {
            cycles,
            region: None,
            seconds: ratio(cycles, config.mhz * 1_000_000),
            instructions,
            ipc: ratio(instructions, cycles),
            utilisation: ratio(instructions, cycles * config.cores),
            stalls: Stalls::from_causes(std::array::from_fn(|cause| sum(&|c| c.stalls[cause]))),
            idle: sum(&|core| core.idle),
            flops: sum(&|core| core.flops),
            families_created: sum(&|core| core.families_created),
            threads_created: sum(&|core| core.threads_created),
            failed_allocations: tally.failed_allocations,
            delegation_messages: tally.delegation_messages,
            link_messages: tally.link_messages,
            io_bytes: tally.io_bytes,
            memory,
            l2_buses: Usage::of(buses),
            ring_links: Usage::of(self.uncore.hierarchy.ring_link_names().into_iter().zip(links)),
            ddr_channels: Usage::of(channels().map(|(name, used)| (name, ddr_share(used.busy)))),
            ddr_data: Usage::of(channels().map(|(name, used)| (name, ddr_share(used.data)))),
            watched: self.profile.watched(&tally.functions),
            functions: self.profile.functions(self.program, &tally.functions),
            exclusive_places,
            cores: tally.cores.iter().map(|core| core_stats(core, cycles)).collect(),
            config: config.values().map(|(key, value)| (key.to_owned(), value)).collect(),
        }
    }

    fn exclusive_stats(&self, tally: &Tally, core: usize) -> Option<ExclusiveStats> {
        let place = &tally.cores[core];
        let most_common = place.creations.iter().max_by_key(|(_, count)| **count);
        (place.grants + place.held_cycles > 0).then(|| ExclusiveStats {
            core,
            grants: place.grants,
            held_cycles: place.held_cycles,
            queue: place.queue.occupancy(tally.cycles),
            function: most_common.map(|(&pc, _)| self.program.function_name(pc).to_owned()),
        })
    }
}
