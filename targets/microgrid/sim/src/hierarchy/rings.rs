//! The one-way rings that join the L2s to each other and to the root directories.
//!
//! A lower ring has some L2s and then its directory. The top ring has those directories and then
//! the roots. A message can only come back to its sender by going all the way round.

use crate::calendar::Calendar;
use crate::{Config, Cycle};

struct Ring {
    /// The link that leaves each node.
    links: Vec<Calendar>,
    hop: Cycle,
}

impl Ring {
    fn travel(&mut self, from: usize, to: usize, mut at: Cycle) -> Cycle {
        let mut node = from;
        loop {
            at = self.links[node].book(at) + self.hop;
            node = if node + 1 == self.links.len() { 0 } else { node + 1 };
            if node == to {
                return at;
            }
        }
    }

    fn directory(&self) -> usize {
        self.links.len() - 1
    }
}

pub struct Rings {
    lower: Vec<Ring>,
    top: Ring,
    caches_per_ring: usize,
}

impl Rings {
    pub fn new(config: &Config, caches: usize) -> Self {
        let ring = |nodes| Ring { links: vec![Calendar::default(); nodes], hop: config.ring_hop };
        let caches_per_ring = config.ring_caches as usize;
        let firsts = (0..caches).step_by(caches_per_ring);
        let lower: Vec<_> =
            firsts.map(|first| ring(caches_per_ring.min(caches - first) + 1)).collect();
        Rings { top: ring(lower.len() + config.ring_roots as usize), lower, caches_per_ring }
    }

    pub fn ring_of(&self, cache: usize) -> usize {
        cache / self.caches_per_ring
    }

    /// How many top links lie between the directories of two caches.
    pub fn distance(&self, from: usize, to: usize) -> usize {
        let nodes = self.top.links.len();
        (self.ring_of(to) + nodes - self.ring_of(from)) % nodes
    }

    fn ascend(&mut self, cache: usize, at: Cycle) -> Cycle {
        let ring = &mut self.lower[cache / self.caches_per_ring];
        ring.travel(cache % self.caches_per_ring, ring.directory(), at)
    }

    fn descend(&mut self, cache: usize, at: Cycle) -> Cycle {
        let ring = &mut self.lower[cache / self.caches_per_ring];
        ring.travel(ring.directory(), cache % self.caches_per_ring, at)
    }

    pub fn send_to_root(&mut self, cache: usize, root: usize, at: Cycle) -> Cycle {
        let at = self.ascend(cache, at);
        self.top.travel(self.ring_of(cache), self.lower.len() + root, at)
    }

    pub fn send_from_root(&mut self, root: usize, cache: usize, at: Cycle) -> Cycle {
        let at = self.top.travel(self.lower.len() + root, self.ring_of(cache), at);
        self.descend(cache, at)
    }

    /// Sends a message round its own ring, the top ring, and the rings of the `others`, which are
    /// in ascending order.
    pub fn tour(&mut self, cache: usize, others: &[u16], at: Cycle) -> Cycle {
        let home = self.ring_of(cache);
        let (mut node, mut at) = (home, self.ascend(cache, at));
        let (behind, ahead) = others.split_at(others.partition_point(|&o| usize::from(o) < cache));
        for &other in ahead.iter().chain(behind) {
            let next = self.ring_of(other.into());
            if next != node && next != home {
                at = self.top.travel(node, next, at);
                let directory = self.lower[next].directory();
                at = self.lower[next].travel(directory, directory, at);
                node = next;
            }
        }
        at = self.top.travel(node, home, at);
        self.descend(cache, at)
    }
}
