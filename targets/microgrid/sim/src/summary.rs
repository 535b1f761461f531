//! The statistics as a page of text.

use crate::stats::{FunctionStats, RegionStats, Stats, Usage, ratio};
use std::fmt;

const TOP_FUNCTIONS: usize = 8;
const TOP_PLACES: usize = 4;

fn percent(part: u64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * ratio(part, whole))
}

impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let cores = self.cores.len();
        let capacity = self.cycles.saturating_mul(cores as u64);
        let plural = if cores == 1 { "" } else { "s" };
        let (cycles, ms) = (self.cycles, self.seconds * 1e3);
        writeln!(f, "cycles        {cycles} ({ms:.3} ms on {cores} core{plural})")?;
        if let Some(RegionStats { stretches, run_cycles }) = self.region {
            let (share, plural) =
                (percent(cycles, run_cycles), if stretches == 1 { "" } else { "es" });
            let part =
                format!("{stretches} stretch{plural}, {share} of the run's {run_cycles} cycles");
            writeln!(f, "region        all figures are of {part}")?;
        }
        writeln!(f, "instructions  {} (IPC {:.2})", self.instructions, self.ipc)?;
        let [busy, stalled, idle] =
            [self.instructions, self.stalls.total(), self.idle].map(|n| percent(n, capacity));
        writeln!(f, "utilisation   {busy} (stalled {stalled}, idle {idle})")?;

        let mut stalls = self.stalls.by_name();
        stalls.sort_by_key(|&(_, cycles)| std::cmp::Reverse(cycles));
        let stalls = stalls.iter().filter(|(_, cycles)| *cycles > 0);
        let stalls: Vec<_> =
            stalls.map(|(name, cycles)| format!("{name} {}", percent(*cycles, capacity))).collect();
        writeln!(f, "stalls        {}", stalls.join(", "))?;

        let m = &self.memory;
        let [l1i, l1d, l2] =
            [(m.l1i_misses, m.fetches), (m.l1d_misses, m.loads), (m.l2_misses, m.l2_requests)]
                .map(|(misses, all)| format!("{misses} ({})", percent(misses, all)));
        writeln!(f, "cache misses  L1I {l1i}, L1D {l1d}, L2 {l2}")?;
        writeln!(
            f,
            "lines         {} between L2s, {} updated by ring, {} from DDR, {} to DDR",
            m.l2_transfers, m.ring_updates, m.ddr_reads, m.ddr_writes
        )?;
        writeln!(f, "L2 buses      {}", self.l2_buses)?;
        writeln!(f, "ring links    {}", self.ring_links)?;
        let data = 100.0 * self.ddr_data.busy;
        writeln!(f, "DDR channels  {}; data moved in {data:.1}% of the time", self.ddr_channels)?;
        writeln!(
            f,
            "created       {} families, {} threads; {} allocations failed",
            self.families_created, self.threads_created, self.failed_allocations
        )?;

        let work = self.functions.iter().map(|function| function.cycles).sum();
        functions(f, "with callees", &self.watched, work)?;
        functions(f, "function", &self.functions[..self.functions.len().min(TOP_FUNCTIONS)], work)?;

        if !self.exclusive_places.is_empty() {
            writeln!(f, "\n      grants    held  mean queue  peak queue  exclusive place")?;
        }
        for place in self.exclusive_places.iter().take(TOP_PLACES) {
            let held = percent(place.held_cycles, self.cycles);
            let (mean, peak, core) = (place.queue.mean, place.queue.peak, place.core);
            write!(f, "{:>12} {held:>7} {mean:>11.2} {peak:>11}  core {core}", place.grants)?;
            match &place.function {
                Some(function) => writeln!(f, ", mostly {function}")?,
                None => writeln!(f)?,
            }
        }
        Ok(())
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (mean, most, name) = (100.0 * self.busy, 100.0 * self.busiest.busy, &self.busiest.name);
        let excess = if self.busiest.busy > 1.0 { ", overbooked" } else { "" };
        write!(f, "{mean:.1}% busy, the busiest {most:.1}% ({name}{excess})")
    }
}

fn functions(
    f: &mut fmt::Formatter,
    title: &str,
    list: &[FunctionStats],
    work: u64,
) -> fmt::Result {
    if !list.is_empty() {
        writeln!(f, "\n      cycles   share       calls    per call  {title}")?;
    }
    list.iter().try_for_each(|FunctionStats { name, calls, cycles, .. }| {
        let (share, each) = (percent(*cycles, work), ratio(*cycles, *calls));
        writeln!(f, "{cycles:>12} {share:>7} {calls:>11} {each:>11.0}  {name}")
    })
}
