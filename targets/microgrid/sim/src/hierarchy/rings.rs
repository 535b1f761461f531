//! The one-way rings that join the L2s to each other and to the root directories.
//!
//! A lower ring has some L2s and then its directory. The top ring has those directories and then
//! the roots. A message can only come back to its sender by going all the way round.

use crate::calendar::{PAGES, Page};
use crate::{Config, Cycle};

#[derive(Clone, Default)]
struct Link {
    pages: [Page; PAGES],
    messages: u64,
}

struct Ring {
    /// The link that leaves each node. Allocated by the first message.
    links: Vec<Link>,
    nodes: usize,
    hop: Cycle,
    /// For a lower ring, the number of the L2 after its last.
    beyond: u16,
}

impl Ring {
    /// Returns when a message arrives. One to its own sender goes all the way round.
    #[inline(always)]
    fn travel(&mut self, from: usize, to: usize, mut at: Cycle) -> Cycle {
        if from < to {
            return self.cross(from, to, at);
        }
        at = self.cross(from, self.nodes, at);
        self.cross(0, to, at)
    }

    /// Books the links from `first` to before `end`.
    #[inline(always)]
    fn cross(&mut self, first: usize, end: usize, at: Cycle) -> Cycle {
        if self.links.is_empty() {
            self.allocate();
        }
        // The page number changes only in a rare branch, so the host can load the next link's page
        // early.
        let (mut page, mut cycle) = (at / 64, at % 64);
        for link in &mut self.links[first..end] {
            link.messages += 1;
            cycle = self.hop
                + loop {
                    if cycle >= 64 {
                        std::hint::cold_path();
                        (page, cycle) = (page + cycle / 64, cycle % 64);
                    }
                    match link.pages[page as usize % PAGES].book(page, cycle) {
                        Some(booked) => break booked,
                        None => cycle = 64,
                    }
                };
        }
        64 * page + cycle
    }

    #[cold]
    fn allocate(&mut self) {
        self.links = vec![Link::default(); self.nodes];
    }

    fn directory(&self) -> usize {
        self.nodes - 1
    }
}

/// The index of the first of the ascending `caches` that is at least `least`.
#[inline(always)]
fn first_from(caches: &[u16], least: u16) -> usize {
    caches.partition_point(|&cache| cache < least)
}

/// The lower ring of an L2, and its node on that ring.
#[derive(Clone, Copy)]
struct Position {
    ring: u16,
    node: u16,
}

pub struct Rings {
    lower: Vec<Ring>,
    top: Ring,
    positions: Vec<Position>,
}

impl Rings {
    pub fn new(config: &Config, caches: usize) -> Self {
        let ring = |nodes, beyond| Ring {
            links: Vec::new(),
            nodes,
            beyond: beyond as u16,
            hop: config.ring_hop,
        };
        let each = config.ring_caches as usize;
        let firsts = (0..caches).step_by(each);
        let lower: Vec<_> =
            firsts.map(|first| ring(each.min(caches - first) + 1, first + each)).collect();
        let position =
            |cache| Position { ring: (cache / each) as u16, node: (cache % each) as u16 };
        let positions = (0..caches).map(position).collect();
        Rings { top: ring(lower.len() + config.ring_roots as usize, 0), lower, positions }
    }

    /// The number of messages that have crossed each link since the last call, in the order of the
    /// links' names.
    pub fn take_messages(&mut self) -> Vec<u64> {
        let mut messages = Vec::new();
        for ring in self.lower.iter_mut().chain([&mut self.top]) {
            let end = messages.len() + ring.nodes;
            messages.extend(ring.links.iter_mut().map(|link| std::mem::take(&mut link.messages)));
            messages.resize(end, 0);
        }
        messages
    }

    /// A link is named by the node that it leaves.
    pub fn link_names(&self) -> Vec<String> {
        let (mut names, mut caches) = (Vec::new(), 0..);
        for (number, ring) in self.lower.iter().enumerate() {
            let own = caches.by_ref().take(ring.directory());
            names.extend(own.map(|cache| format!("ring {number} after L2 {cache}")));
            names.push(format!("ring {number} after its directory"));
        }
        let rings = self.lower.len();
        names.extend((0..rings).map(|ring| format!("top ring after ring {ring}")));
        names.extend((0..self.top.nodes - rings).map(|root| format!("top ring after root {root}")));
        names
    }

    fn ring_of(&self, cache: usize) -> usize {
        self.positions[cache].ring.into()
    }

    /// Of the `others`, which are in ascending order, the first one on the ring that is the fewest
    /// hops away on the top ring.
    pub fn nearest(&self, cache: usize, others: &[u16]) -> u16 {
        let first_on_ring = cache as u16 - self.positions[cache].node;
        *others.get(first_from(others, first_on_ring)).unwrap_or(&others[0])
    }

    fn ascend(&mut self, cache: usize, at: Cycle) -> Cycle {
        let Position { ring, node } = self.positions[cache];
        let ring = &mut self.lower[usize::from(ring)];
        ring.cross(node.into(), ring.directory(), at)
    }

    fn descend(&mut self, cache: usize, at: Cycle) -> Cycle {
        let Position { ring, node } = self.positions[cache];
        let ring = &mut self.lower[usize::from(ring)];
        ring.travel(ring.directory(), node.into(), at)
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
        let mut from = self.lower[home].beyond;
        loop {
            let ahead = others.get(first_from(others, from)).unwrap_or(&others[0]);
            let next = self.ring_of((*ahead).into());
            // Each ring is further round from home than the last, until the tour is complete.
            if next == home || (next < home, next) <= (node < home, node) {
                break;
            }
            at = self.top.travel(node, next, at);
            let ring = &mut self.lower[next];
            at = ring.travel(ring.directory(), ring.directory(), at);
            (node, from) = (next, ring.beyond);
        }
        at = self.top.travel(node, home, at);
        self.descend(cache, at)
    }
}
