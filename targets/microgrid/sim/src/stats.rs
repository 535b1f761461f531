//! What a run measured. The field names are the keys of the JSON form.

use serde::Serialize;
use std::collections::BTreeMap;
use std::ops::AddAssign;

/// The statistics of a run. Prints as a summary for people.
///
/// On each core, `instructions + stalls.total() + idle` is `cycles`. In a region of interest it
/// can differ by the few cycles that the core was ahead of the chip at the region's edges.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Stats {
    pub cycles: u64,
    /// Present if all other figures cover only the region of interest.
    pub region: Option<RegionStats>,
    /// Simulated time.
    pub seconds: f64,
    pub instructions: u64,
    /// Instructions per cycle of the whole chip.
    pub ipc: f64,
    /// The share of all cores' cycles in which an instruction issued.
    pub utilisation: f64,
    pub stalls: Stalls,
    /// Core cycles without any thread.
    pub idle: u64,
    pub flops: u64,
    pub families_created: u64,
    pub threads_created: u64,
    pub failed_allocations: u64,
    pub delegation_messages: u64,
    pub link_messages: u64,
    pub io_bytes: u64,
    pub memory: MemoryStats,
    pub l2_buses: Usage,
    pub ring_links: Usage,
    /// A channel is busy while it changes rows or transfers data.
    pub ddr_channels: Usage,
    /// The part of that which transfers data.
    pub ddr_data: Usage,
    /// The functions of [`Options::watch`](crate::Options::watch) with their callees, most
    /// expensive first.
    pub watched: Vec<FunctionStats>,
    /// Every function that ran, without its callees, most expensive first.
    pub functions: Vec<FunctionStats>,
    /// The exclusive places that were used, busiest first.
    pub exclusive_places: Vec<ExclusiveStats>,
    pub cores: Vec<CoreStats>,
    pub config: BTreeMap<String, u64>,
}

impl Stats {
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("statistics have only string keys")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct RegionStats {
    /// How many separate stretches of time make up the region.
    pub stretches: u64,
    /// From reset to the end.
    pub run_cycles: u64,
}

/// How busy the units of one kind were. A request counts when it issues.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Usage {
    /// The mean over the units.
    pub busy: f64,
    pub busiest: Unit,
    pub units: Vec<Unit>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Unit {
    pub name: String,
    /// The time that was booked on it, as a share of the cycles. It can exceed 1 if the unit was
    /// booked far ahead.
    pub busy: f64,
}

impl Usage {
    pub(crate) fn of(shares: impl Iterator<Item = (String, f64)>) -> Self {
        let units = Vec::from_iter(shares.map(|(name, busy)| Unit { name, busy }));
        let busiest = units.iter().rev().max_by(|a, b| a.busy.total_cmp(&b.busy));
        let busy = units.iter().map(|unit| unit.busy).sum::<f64>() / units.len() as f64;
        Usage { busy, busiest: busiest.cloned().unwrap_or_default(), units }
    }
}

/// Why a thread cannot issue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Cause {
    #[default]
    Switch,
    Fetch,
    LoadUse,
    Load,
    Store,
    Fpu,
    Family,
    Exclusive,
    Sleep,
    Io,
}

impl Cause {
    pub const COUNT: usize = Cause::Io as usize + 1;

    /// The inverse of `as u64`.
    #[inline(always)]
    pub fn from_number(number: u64) -> Cause {
        use Cause::*;
        #[rustfmt::skip]
        static ALL: [Cause; 16] =
            [Switch, Fetch, LoadUse, Load, Store, Fpu, Family, Exclusive, Sleep, Io, Io, Io, Io, Io, Io, Io];
        ALL[number as usize % 16]
    }

    /// Whether the thread waits for others, or for time to pass, and not for its own work.
    pub fn is_waiting(self) -> bool {
        matches!(self, Cause::Family | Cause::Exclusive | Cause::Sleep | Cause::Io)
    }
}

/// Core cycles in which there were threads but none issued, by what held up the next one to do so.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Stalls {
    /// The pipeline refilled after a taken branch, a line end or the start of a thread.
    pub switch: u64,
    /// An instruction cache miss.
    pub fetch: u64,
    /// A loaded value was used before the load had passed the memory stage.
    pub load_use: u64,
    /// A data cache miss.
    pub load: u64,
    /// A full store buffer, a fence, or the last stores of a thread.
    pub store: u64,
    pub fpu: u64,
    /// An allocate, create, sync or channel, or `mg_await_idle`.
    pub family: u64,
    /// The grant of an exclusive place.
    pub exclusive: u64,
    pub sleep: u64,
    pub io: u64,
}

impl Stalls {
    pub(crate) fn from_causes(cycles: [u64; Cause::COUNT]) -> Self {
        let [switch, fetch, load_use, load, store, fpu, family, exclusive, sleep, io] = cycles;
        Stalls { switch, fetch, load_use, load, store, fpu, family, exclusive, sleep, io }
    }

    pub fn by_name(&self) -> [(&'static str, u64); Cause::COUNT] {
        [
            ("switch", self.switch),
            ("fetch", self.fetch),
            ("load-use", self.load_use),
            ("load", self.load),
            ("store", self.store),
            ("FPU", self.fpu),
            ("family", self.family),
            ("exclusive", self.exclusive),
            ("sleep", self.sleep),
            ("I/O", self.io),
        ]
    }

    pub fn total(&self) -> u64 {
        self.by_name().iter().map(|(_, cycles)| cycles).sum()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct MemoryStats {
    pub loads: u64,
    pub stores: u64,
    pub bytes_loaded: u64,
    pub bytes_stored: u64,
    pub l1d_misses: u64,
    pub fetches: u64,
    pub l1i_misses: u64,
    pub l2_requests: u64,
    pub l2_misses: u64,
    /// L2 misses that another L2 served.
    pub l2_transfers: u64,
    /// Stores that circled the rings to update other copies.
    pub ring_updates: u64,
    pub ddr_reads: u64,
    pub ddr_writes: u64,
    pub ddr_row_misses: u64,
}

impl AddAssign for MemoryStats {
    fn add_assign(&mut self, other: Self) {
        self.loads += other.loads;
        self.stores += other.stores;
        self.bytes_loaded += other.bytes_loaded;
        self.bytes_stored += other.bytes_stored;
        self.l1d_misses += other.l1d_misses;
        self.fetches += other.fetches;
        self.l1i_misses += other.l1i_misses;
        self.l2_requests += other.l2_requests;
        self.l2_misses += other.l2_misses;
        self.l2_transfers += other.l2_transfers;
        self.ring_updates += other.ring_updates;
        self.ddr_reads += other.ddr_reads;
        self.ddr_writes += other.ddr_writes;
        self.ddr_row_misses += other.ddr_row_misses;
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct FunctionStats {
    pub name: String,
    /// How often its first instruction was jumped to, or began a thread.
    pub calls: u64,
    pub instructions: u64,
    /// Core cycles spent issuing its instructions, or stalled on their fetches, memory or FPU.
    pub cycles: u64,
    /// Core cycles that went unused while it slept or waited for a family, a place or I/O.
    pub waiting: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ExclusiveStats {
    pub core: usize,
    pub grants: u64,
    pub held_cycles: u64,
    pub queue: Occupancy,
    /// The thread function that was created there most often.
    pub function: Option<String>,
}

/// How full a table or queue was.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Occupancy {
    pub peak: u64,
    pub mean: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CoreStats {
    pub instructions: u64,
    pub ipc: f64,
    pub stalls: Stalls,
    pub idle: u64,
    pub flops: u64,
    pub families_created: u64,
    pub threads_created: u64,
    /// Table occupancy, without the entries that are kept for the exclusive place.
    pub family_table: Occupancy,
    pub thread_table: Occupancy,
    pub register_blocks: Occupancy,
    /// The traffic that this core caused.
    pub memory: MemoryStats,
}

/// A quotient that is zero when there is nothing to divide by.
pub(crate) fn ratio(part: u64, whole: u64) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}
