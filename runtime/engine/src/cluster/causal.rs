//! Hands on message batches in causal order.
//!
//! A count delta must reach its reorder buffer before the records that it counts, and a star's exit
//! before what later stages cause, even by way of a third rank. MPI orders only the messages between
//! two. So each batch carries what its sender knows of how many each rank has sent to each other, and
//! waits for those that are addressed to its receiver (Raynal, Schiper and Toueg, 1991). Only the
//! counts that have changed since the last batch to that rank are sent.

use std::collections::{BTreeMap, VecDeque};

/// This many batches have gone from one rank to another.
#[derive(Clone, Copy)]
pub struct Count {
    pub from: u32,
    pub to: u32,
    pub sent: u64,
}

struct Peer<M> {
    /// The value of `clock` when counts were last sent to this peer.
    told: u64,
    /// The number of its batches that have been handed on here.
    delivered: u64,
    waiting: VecDeque<(Vec<Count>, M)>,
}

pub struct Causal<M> {
    rank: u32,
    /// For each sender and receiver: the number of batches known to be sent, and the value of
    /// `clock` when that last rose.
    known: BTreeMap<(u32, u32), (u64, u64)>,
    clock: u64,
    peers: Vec<Peer<M>>,
    waiting: usize,
}

impl<M> Causal<M> {
    pub fn new(rank: u32, size: u32) -> Self {
        let peers = (0..size).map(|_| Peer { told: 0, delivered: 0, waiting: VecDeque::new() });
        Causal { rank, known: BTreeMap::new(), clock: 0, peers: peers.collect(), waiting: 0 }
    }

    /// Notes a batch that is about to be sent.
    pub fn count(&mut self, to: u32) {
        self.clock += 1;
        let own = self.known.entry((self.rank, to)).or_default();
        *own = (own.0 + 1, self.clock);
    }

    /// The counts that the next batch to a peer must carry. It needs neither the peer's own counts
    /// nor that of this rank's batches to it, which MPI keeps in order.
    pub fn changed_counts_for(&mut self, peer: u32) -> Vec<Count> {
        let told = std::mem::replace(&mut self.peers[peer as usize].told, self.clock);
        let news = self.known.iter().filter(|&(&(from, to), &(_, changed))| {
            changed > told && from != peer && (from, to) != (self.rank, peer)
        });
        news.map(|(&(from, to), &(sent, _))| Count { from, to, sent }).collect()
    }

    pub fn arrive(&mut self, from: u32, counts: Vec<Count>, batch: M) {
        self.peers[from as usize].waiting.push_back((counts, batch));
        self.waiting += 1;
    }

    /// A batch whose causes have all been handed on, and its sender.
    pub fn next(&mut self) -> Option<(u32, M)> {
        if self.waiting == 0 {
            return None;
        }
        let is_here = |count: &Count| {
            count.to != self.rank || count.sent <= self.peers[count.from as usize].delivered
        };
        let is_ready =
            |peer: &Peer<M>| peer.waiting.front().is_some_and(|m| m.0.iter().all(is_here));
        let from = self.peers.iter().position(is_ready)?;
        let (counts, batch) = self.peers[from].waiting.pop_front()?;
        self.peers[from].delivered += 1;
        self.waiting -= 1;
        self.clock += 1;
        for count in counts.into_iter().filter(|count| count.to != self.rank) {
            let known = self.known.entry((count.from, count.to)).or_default();
            if count.sent > known.0 {
                *known = (count.sent, self.clock);
            }
        }
        Some((from as u32, batch))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stamp(sender: &mut Causal<&str>, to: u32) -> Vec<Count> {
        sender.count(to);
        sender.changed_counts_for(to)
    }

    #[test]
    fn what_one_batch_causes_waits_for_all_that_left_with_it() {
        let [mut a, mut b, mut c] = [0, 1, 2].map(|rank| Causal::new(rank, 3));
        [1, 2].into_iter().for_each(|to| a.count(to));
        b.arrive(0, a.changed_counts_for(1), "first");
        assert_eq!(b.next(), Some((0, "first")));
        c.arrive(1, stamp(&mut b, 2), "effect");
        assert_eq!(c.next(), None);
        c.arrive(0, a.changed_counts_for(2), "second");
        assert_eq!([c.next(), c.next()], [Some((0, "second")), Some((1, "effect"))]);
    }

    #[test]
    fn a_batch_waits_for_its_cause_across_any_number_of_hops() {
        let [mut a, mut b, mut c, mut d] = [0, 1, 2, 3].map(|rank| Causal::new(rank, 4));
        let direct = stamp(&mut a, 3);
        b.arrive(0, stamp(&mut a, 1), "first hop");
        assert_eq!(b.next(), Some((0, "first hop")));
        c.arrive(1, stamp(&mut b, 2), "second hop");
        assert_eq!(c.next(), Some((1, "second hop")));
        d.arrive(2, stamp(&mut c, 3), "effect");
        d.arrive(2, stamp(&mut c, 3), "later effect");
        assert_eq!(d.next(), None);
        d.arrive(0, direct, "cause");
        let order: Vec<_> = std::iter::from_fn(|| d.next()).collect();
        assert_eq!(order, [(0, "cause"), (2, "effect"), (2, "later effect")]);
    }
}
