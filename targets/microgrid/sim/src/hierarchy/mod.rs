//! How long memory takes: L1s, buses, L2s, rings and DDR.
//!
//! An access updates all tags and books every resource on its way when it issues, and so learns at
//! once when it will complete. Copies are updated and never invalidated by a store.

mod cache;
mod ddr;
mod rings;

use crate::calendar::Calendar;
use crate::memory::REGION_BITS;
use crate::{Config, Cycle, MemoryStats};
use cache::{Cache, Entry};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::VecDeque;

/// Regions lie this many lines more than their size apart in physical memory, so that the stacks do
/// not all begin in the same cache set and DDR bank.
const STAGGER: u64 = 0x9e_3779;

/// A core's side of the hierarchy.
struct Port {
    instructions: Cache,
    data: Cache,
    l2: usize,
    /// When the latest stores are acknowledged, oldest first.
    open_stores: VecDeque<Cycle>,
    stats: MemoryStats,
}

#[derive(Clone)]
struct L2 {
    cache: Cache,
    bus: Calendar,
}

/// What the directories know of a line that is on the chip.
#[derive(Default)]
struct Copies {
    /// In ascending order.
    holders: SmallVec<[u16; 8]>,
    /// An evicted copy was dirty, so the last one must be written back.
    dirty: bool,
}

pub struct Hierarchy<'a> {
    config: &'a Config,
    line_bits: u32,
    ports: Vec<Port>,
    l2s: Vec<L2>,
    directory: FxHashMap<u64, Copies>,
    rings: rings::Rings,
    channels: Vec<ddr::Channel>,
}

pub struct Store {
    /// Until when the pipeline stalls for lack of buffer space.
    pub accepted: Cycle,
    /// When every copy of the line has the data.
    pub acknowledged: Cycle,
}

impl<'a> Hierarchy<'a> {
    pub fn new(config: &'a Config) -> Self {
        let cache = |bytes, ways| Cache::new(bytes / config.line, ways);
        let port = |core| Port {
            instructions: cache(config.l1i_bytes, config.l1i_ways),
            data: cache(config.l1d_bytes, config.l1d_ways),
            l2: (core / config.l2_cores) as usize,
            open_stores: VecDeque::new(),
            stats: MemoryStats::default(),
        };
        let l2s = config.cores.div_ceil(config.l2_cores) as usize;
        let l2 = L2 { cache: cache(config.l2_bytes, config.l2_ways), bus: Calendar::default() };
        Hierarchy {
            config,
            line_bits: config.line.ilog2(),
            ports: (0..config.cores).map(port).collect(),
            l2s: vec![l2; l2s],
            directory: FxHashMap::default(),
            rings: rings::Rings::new(config, l2s),
            channels: vec![ddr::Channel::new(config); config.ring_roots as usize],
        }
    }

    pub fn stats(&self, core: usize) -> MemoryStats {
        self.ports[core].stats
    }

    #[inline]
    fn line(&self, address: u64) -> u64 {
        (address >> self.line_bits) + (address >> REGION_BITS) * STAGGER
    }

    /// When the line with this instruction is in the core's cache; in the past on a hit.
    #[inline]
    pub fn fetch(&mut self, core: usize, pc: u64, at: Cycle) -> Cycle {
        let line = self.line(pc);
        let port = &mut self.ports[core];
        port.stats.fetches += 1;
        if let Some(entry) = port.instructions.touch(line) {
            return entry.filled;
        }
        port.stats.l1i_misses += 1;
        let filled = self.read_l2(core, line, at);
        self.ports[core].instructions.insert(Entry::new(line, filled));
        filled
    }

    /// When the line with this data is in the core's cache; in the past on a hit.
    #[inline]
    pub fn load(&mut self, core: usize, address: u64, size: u64, at: Cycle) -> Cycle {
        let line = self.line(address);
        let port = &mut self.ports[core];
        port.stats.loads += 1;
        port.stats.bytes_loaded += size;
        if let Some(entry) = port.data.touch(line) {
            return entry.filled;
        }
        port.stats.l1d_misses += 1;
        let filled = self.read_l2(core, line, at);
        self.ports[core].data.insert(Entry::new(line, filled));
        filled
    }

    /// Writes through the L1, which does not allocate, to the L2, which does.
    pub fn store(&mut self, core: usize, address: u64, size: u64, at: Cycle) -> Store {
        let (config, line) = (self.config, self.line(address));
        let port = &mut self.ports[core];
        port.stats.stores += 1;
        port.stats.bytes_stored += size;
        let full = port.open_stores.len() as u64 == config.open_stores;
        let at = port.open_stores.pop_front_if(|_| full).map_or(at, |oldest| oldest.max(at));
        let l2 = port.l2;
        let granted = self.l2s[l2].bus.book(at);
        let (mut done, shared) = self.access_l2(core, line, true, granted);
        if shared {
            let holders = &self.directory[&line].holders;
            if holders.len() > 1 {
                self.ports[core].stats.ring_updates += 1;
                done = done.max(self.rings.tour(l2, holders, self.looked_up(granted)));
            } else if let Some(entry) = self.l2s[l2].cache.snoop(line) {
                entry.shared = false;
            }
        }
        let acknowledged = done + config.l2_bus;
        self.ports[core].open_stores.push_back(acknowledged);
        Store { accepted: at.max(granted.saturating_sub(config.store_buffer)), acknowledged }
    }

    fn looked_up(&self, granted: Cycle) -> Cycle {
        granted + self.config.l2_bus + self.config.l2_access
    }

    fn read_l2(&mut self, core: usize, line: u64, at: Cycle) -> Cycle {
        let granted = self.l2s[self.ports[core].l2].bus.book(at);
        self.access_l2(core, line, false, granted).0 + self.config.l2_bus
    }

    /// When the core's L2 has the line, and whether another may have it too.
    #[inline]
    fn access_l2(&mut self, core: usize, line: u64, write: bool, granted: Cycle) -> (Cycle, bool) {
        let at = self.looked_up(granted);
        let port = &mut self.ports[core];
        port.stats.l2_requests += 1;
        let l2 = port.l2;
        if let Some(entry) = self.l2s[l2].cache.touch(line) {
            entry.dirty |= write;
            return (entry.filled.max(at), entry.shared);
        }
        let entry = Entry { dirty: write, ..self.acquire(core, line, at) };
        if let Some(victim) = self.l2s[l2].cache.insert(entry) {
            self.evict(core, victim, at);
        }
        (entry.filled, entry.shared)
    }

    /// Copies a line from the nearest L2 that has it, or else from DDR.
    fn acquire(&mut self, core: usize, line: u64, at: Cycle) -> Entry {
        let port = &mut self.ports[core];
        port.stats.l2_misses += 1;
        let l2 = port.l2;
        let holders = &mut self.directory.entry(line).or_default().holders;
        let nearest = holders.iter().copied().min_by_key(|&h| self.rings.distance(l2, h.into()));
        holders.insert(holders.partition_point(|&h| usize::from(h) < l2), l2 as u16);
        let Some(source) = nearest else {
            port.stats.ddr_reads += 1;
            let (root, done) = self.use_ddr(core, line, false, at);
            return Entry::new(line, self.rings.send_from_root(root, l2, done));
        };
        port.stats.l2_transfers += 1;
        let original = self.l2s[usize::from(source)].cache.snoop(line);
        let original = original.expect("the directory lists only caches that hold the line");
        // With several holders all are marked already, so marking the source is enough.
        original.shared = true;
        let filled = self.rings.tour(l2, &[source], at).max(original.filled + self.config.ring_hop);
        Entry { shared: true, ..Entry::new(line, filled) }
    }

    fn evict(&mut self, core: usize, victim: Entry, at: Cycle) {
        let l2 = self.ports[core].l2;
        // An L1 that kept the line would miss the updates that reach it through this L2.
        let neighbours = self.config.l2_cores as usize;
        for port in self.ports[l2 * neighbours..].iter_mut().take(neighbours) {
            port.data.invalidate(victim.line);
        }
        let copies = self.directory.entry(victim.line).or_default();
        copies.holders.retain(|holder| usize::from(*holder) != l2);
        copies.dirty |= victim.dirty;
        if copies.holders.is_empty() && self.directory.remove(&victim.line).is_some_and(|c| c.dirty)
        {
            self.ports[core].stats.ddr_writes += 1;
            self.use_ddr(core, victim.line, true, at);
        }
    }

    /// The root that owns the line, and when its channel has transferred it.
    fn use_ddr(&mut self, core: usize, line: u64, write: bool, at: Cycle) -> (usize, Cycle) {
        let (port, roots) = (&mut self.ports[core], self.config.ring_roots);
        let root = (line % roots) as usize;
        let at = self.rings.send_to_root(port.l2, root, at);
        let transfer = self.channels[root].transfer(self.config, line / roots, write, at);
        port.stats.ddr_row_misses += u64::from(transfer.row_miss);
        (root, transfer.done)
    }
}
