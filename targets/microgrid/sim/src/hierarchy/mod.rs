//! How long memory takes: L1s, buses, L2s, rings and DDR.
//!
//! An access updates all tags and books every resource on its way when it issues, and so learns at
//! once when it will complete. Copies are updated and never invalidated by a store.

mod cache;
mod ddr;
mod directory;
mod rings;

use crate::calendar::Calendar;
use crate::memory::REGION_BITS;
use crate::{Config, Cycle, MemoryStats};
use cache::{Cache, DIRTY, Entry, SHARED, read_by};
pub use ddr::ChannelUse;
use std::collections::VecDeque;

/// In physical memory, each region is offset by this many further lines, so that the stacks do not
/// all begin in the same cache set and DDR bank.
const STAGGER: u64 = 0x9e_3779;

/// A core's side of the hierarchy.
#[repr(C, align(64))]
struct Port {
    l2: usize,
    stores: u64,
    /// The number of the next store that one of the `slow_stores` may delay.
    next_held_up: u64,
    stats: MemoryStats,
    /// A line gets a shortcut once its data has arrived.
    data: Cache<32>,
    instructions: Cache<0>,
    /// For each store that is slow enough to delay a later one: the later one's number, and when
    /// the slow one is acknowledged.
    slow_stores: VecDeque<(u64, Cycle)>,
}

#[derive(Clone)]
#[repr(C, align(64))]
struct L2 {
    /// A line gets a shortcut if it is dirty, has arrived and is not shared.
    cache: Cache<256>,
    bus: Calendar,
}

pub struct Hierarchy {
    config: Config,
    line_bits: u32,
    /// How long a store may wait for the bus, and neither stall nor be one of the slow stores.
    quick_wait: Option<u64>,
    ports: Vec<Port>,
    l2s: Vec<L2>,
    directory: directory::Directory,
    rings: rings::Rings,
    channels: Vec<ddr::Channel>,
}

/// The set of an instruction cache that has this address.
pub fn instruction_set(config: &Config, pc: u64) -> usize {
    let cache = Cache::<0>::new(config.l1i_bytes >> config.line.ilog2(), config.l1i_ways);
    cache.set_of(pc >> config.line.ilog2()) as usize
}

pub struct Store {
    /// Until when the pipeline stalls for lack of buffer space.
    pub accepted: Cycle,
    /// When every copy of the line has the data.
    pub acknowledged: Cycle,
}

impl Hierarchy {
    pub fn new(config: &Config) -> Self {
        let port = |core| Port {
            instructions: Cache::new(config.l1i_bytes / config.line, config.l1i_ways),
            data: Cache::new(config.l1d_bytes / config.line, config.l1d_ways),
            l2: (core / config.l2_cores) as usize,
            stores: 0,
            next_held_up: 0,
            slow_stores: VecDeque::new(),
            stats: MemoryStats::default(),
        };
        let l2s = config.cores.div_ceil(config.l2_cores) as usize;
        let l2 = L2 {
            cache: Cache::new(config.l2_bytes / config.line, config.l2_ways),
            bus: Calendar::default(),
        };
        Hierarchy {
            config: config.clone(),
            quick_wait: config
                .open_stores
                .checked_sub(2 * config.l2_bus + config.l2_access)
                .map(|wait| wait.min(config.store_buffer)),
            line_bits: config.line.ilog2(),
            ports: (0..config.cores).map(port).collect(),
            l2s: vec![l2; l2s],
            directory: directory::Directory::default(),
            rings: rings::Rings::new(config, l2s),
            channels: vec![ddr::Channel::new(config); config.ring_roots as usize],
        }
    }

    /// The messages on each of the [links](Self::ring_link_names) since the last call.
    pub fn take_ring_messages(&mut self) -> Vec<u64> {
        self.rings.take_messages()
    }

    pub fn ring_link_names(&self) -> Vec<String> {
        self.rings.link_names()
    }

    /// The use of each DDR channel since the last call.
    pub fn take_channel_use(&mut self) -> Vec<ChannelUse> {
        self.channels.iter_mut().map(|channel| std::mem::take(&mut channel.used)).collect()
    }

    /// A core's traffic since the last call. It lacks the fetches, which the core counts itself.
    pub fn take_stats(&mut self, core: usize) -> MemoryStats {
        let stats = std::mem::take(&mut self.ports[core].stats);
        MemoryStats { l2_requests: stats.stores + stats.l1d_misses + stats.l1i_misses, ..stats }
    }

    #[inline]
    fn line(&self, address: u64) -> u64 {
        (address >> self.line_bits) + (address >> REGION_BITS) * STAGGER
    }

    /// Returns when the line with this instruction is in the core's cache, which for a hit is in
    /// the past.
    #[inline(never)]
    pub fn fetch(&mut self, core: usize, pc: u64, at: Cycle) -> Cycle {
        let line = self.line(pc);
        let port = &mut self.ports[core];
        if let Some(entry) = port.instructions.touch(line) {
            return entry.filled();
        }
        port.stats.l1i_misses += 1;
        let filled = self.read_l2(core, line, 0, at);
        self.ports[core].instructions.insert(Entry::new(line, filled, 0));
        filled
    }

    /// Lets the host fetch the tags that an access to the L2 will need.
    #[inline(always)]
    pub fn prefetch_l2(&self, core: usize, address: u64) {
        if let Some(l2) = self.ports.get(core).and_then(|port| self.l2s.get(port.l2)) {
            l2.cache.prefetch_set(self.line(address));
        }
    }

    /// Counts a load. Unless it is sure to hit, returns its line for [`load`](Self::load).
    #[inline(always)]
    pub fn begin_load(&mut self, core: usize, address: u64, size: u64) -> Option<u64> {
        let line = self.line(address);
        let port = &mut self.ports[core];
        port.stats.loads += 1;
        port.stats.bytes_loaded += size;
        (!port.data.has_shortcut(line)).then_some(line)
    }

    /// Returns when a line of data is in the core's cache, which for a hit is in the past.
    #[inline(always)]
    pub fn load(&mut self, core: usize, line: u64, at: Cycle) -> Cycle {
        let port = &mut self.ports[core];
        if let Some(filled) = port.data.touch(line).map(|entry| entry.filled()) {
            if filled <= at {
                port.data.add_shortcut(line);
            }
            return filled;
        }
        port.stats.l1d_misses += 1;
        let filled = self.read_l2(core, line, read_by(core), at);
        self.ports[core].data.insert(Entry::new(line, filled, 0));
        filled
    }

    /// The fast path of a store, to a line that only this L2 holds and without a stall. Returns
    /// when it is acknowledged. If the fast path does not apply, returns `None` and has no effect.
    #[inline(always)]
    pub fn quick_store(
        &mut self,
        core: usize,
        address: u64,
        size: u64,
        at: Cycle,
    ) -> Option<Cycle> {
        let (config, line) = (&self.config, self.line(address));
        let port = self.ports.get_mut(core)?;
        let l2 = self.l2s.get_mut(port.l2)?;
        if !l2.cache.has_shortcut(line) || port.stores == port.next_held_up {
            return None;
        }
        let granted = l2.bus.book_within(at, self.quick_wait?)?;
        port.stats.stores += 1;
        port.stats.bytes_stored += size;
        port.stores += 1;
        Some(granted + 2 * config.l2_bus + config.l2_access)
    }

    /// Writes through the L1, which does not allocate, to the L2, which does. No later access is
    /// for a time before `now`.
    #[inline(always)]
    pub fn store(
        &mut self,
        core: usize,
        address: u64,
        size: u64,
        issued: Cycle,
        now: Cycle,
    ) -> Store {
        let line = self.line(address);
        let port = &mut self.ports[core];
        port.stats.stores += 1;
        port.stats.bytes_stored += size;
        let (number, l2) = (port.stores, port.l2);
        port.stores += 1;
        let oldest = port.slow_stores.pop_front_if(|(held_up, _)| *held_up == number);
        let at = oldest.map_or(issued, |(_, acknowledged)| acknowledged.max(issued));
        let granted = self.l2s[l2].bus.book(at);
        let looked_up = granted + self.config.l2_bus + self.config.l2_access;
        let acknowledged = self.write_l2(core, l2, line, looked_up, now) + self.config.l2_bus;

        // A core issues at most one store a cycle, so a quicker one has left the buffer in time.
        let (config, port) = (&self.config, &mut self.ports[core]);
        if acknowledged > issued + config.open_stores {
            port.slow_stores.push_back((number + config.open_stores, acknowledged));
        }
        port.next_held_up = port.slow_stores.front().map_or(u64::MAX, |(held_up, _)| *held_up);
        Store { accepted: at.max(granted.saturating_sub(config.store_buffer)), acknowledged }
    }

    /// Returns when every copy of the line has the data.
    #[inline(always)]
    fn write_l2(&mut self, core: usize, l2: usize, line: u64, at: Cycle, now: Cycle) -> Cycle {
        let entry = self.access_l2(core, l2, line, DIRTY, at);
        let done = entry.filled().max(at);
        if entry.has(SHARED) {
            if let Some(holders) = self.directory.sharers(line) {
                self.ports[core].stats.ring_updates += 1;
                return done.max(self.rings.tour(l2, holders, at));
            } else if let Some(entry) = self.l2s[l2].cache.snoop(line) {
                entry.clear(SHARED);
            }
        } else if entry.filled() <= now {
            self.l2s[l2].cache.add_shortcut(line);
        }
        done
    }

    #[inline(always)]
    fn read_l2(&mut self, core: usize, line: u64, flags: u64, at: Cycle) -> Cycle {
        let (config, l2) = (&self.config, self.ports[core].l2);
        let at = self.l2s[l2].bus.book(at) + config.l2_bus + config.l2_access;
        self.access_l2(core, l2, line, flags, at).filled().max(at) + self.config.l2_bus
    }

    /// Finds or acquires a line in the core's L2, and adds the flags to it.
    #[inline(always)]
    fn access_l2(&mut self, core: usize, l2: usize, line: u64, flags: u64, at: Cycle) -> Entry {
        match self.l2s[l2].cache.touch(line) {
            Some(entry) => {
                entry.set(flags);
                *entry
            }
            None => self.acquire(core, l2, line, flags, at),
        }
    }

    /// Copies a line from the nearest L2 that has it, or else from DDR.
    #[inline(never)]
    fn acquire(&mut self, core: usize, l2: usize, line: u64, flags: u64, at: Cycle) -> Entry {
        let port = &mut self.ports[core];
        port.stats.l2_misses += 1;
        let entry = match self.directory.add(line, l2 as u16, |all| self.rings.nearest(l2, all)) {
            None => {
                port.stats.ddr_reads += 1;
                let (root, done) = self.use_ddr(core, line, false, at);
                Entry::new(line, self.rings.send_from_root(root, l2, done), flags)
            }
            Some(source) => {
                port.stats.l2_transfers += 1;
                let original = self.l2s[usize::from(source)].cache.snoop(line);
                let original =
                    original.expect("the directory lists only caches that hold the line");
                // With several holders all are marked already, so marking the source is enough.
                original.set(SHARED);
                let available = original.filled() + self.config.ring_hop;
                Entry::new(line, self.rings.tour(l2, &[source], at).max(available), flags | SHARED)
            }
        };
        if let Some(victim) = self.l2s[l2].cache.insert(entry) {
            self.evict(core, l2, victim, at);
        }
        entry
    }

    #[inline(always)]
    fn evict(&mut self, core: usize, l2: usize, victim: Entry, at: Cycle) {
        // An L1 that kept the line would miss the updates that reach it through this L2.
        let first = l2 * self.config.l2_cores as usize;
        for neighbour in first..self.ports.len().min(first + self.config.l2_cores as usize) {
            if victim.has(read_by(neighbour)) {
                self.ports[neighbour].data.invalidate(victim.line);
            }
        }
        // A line stops being shared only in a store, which makes it dirty.
        let is_written_back = if victim.has(SHARED) {
            self.directory.remove(victim.line, l2 as u16, victim.has(DIRTY))
        } else {
            self.directory.remove_only(victim.line);
            victim.has(DIRTY)
        };
        if is_written_back {
            self.ports[core].stats.ddr_writes += 1;
            self.use_ddr(core, victim.line, true, at);
        }
    }

    /// The root that owns the line, and when its channel has transferred it.
    fn use_ddr(&mut self, core: usize, line: u64, write: bool, at: Cycle) -> (usize, Cycle) {
        let (port, roots) = (&mut self.ports[core], self.config.ring_roots);
        let root = (line % roots) as usize;
        let at = self.rings.send_to_root(port.l2, root, at);
        let transfer = self.channels[root].transfer(&self.config, line / roots, write, at);
        port.stats.ddr_row_misses += u64::from(transfer.row_miss);
        (root, transfer.done)
    }
}
