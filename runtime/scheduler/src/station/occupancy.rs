//! Who may run a station's code: its dispatcher's jobs, or pipelines that have claimed it.
//!
//! One word counts the station's *unfinished* work and its *holders*. Senders count work before they
//! post it, and it stays counted until its results have been delivered. A claim succeeds only while
//! there is none, and the dispatcher starts no job while there are holders. So a pipeline never runs
//! ahead of a record that came earlier, and no job starts ahead of a pipeline's records.
//!
//! Every change is a read-modify-write of that word. So of a sender and the last holder, one comes
//! second: either the dispatcher that gets the sender's message sees no holder, or the holder sees the
//! work and pokes the dispatcher.

use crate::sync::AtomicU64;
use crate::sync::Ordering::{AcqRel, Acquire, Relaxed};

const SHARED: u64 = 1 << 40;
const EXCLUSIVE: u64 = 1 << 63;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    /// The only pipeline at the station.
    Exclusive,
    /// One of several that work on different replicas, or one that only delays new jobs.
    Shared,
}

impl Claim {
    fn bits(self) -> u64 {
        if self == Claim::Shared { SHARED } else { EXCLUSIVE }
    }
}

#[derive(Default)]
pub struct Occupancy(AtomicU64);

impl Occupancy {
    #[inline]
    pub fn add(&self, work: usize) {
        self.0.fetch_add(work as u64, AcqRel);
    }

    /// Takes off finished work. Its results must have been delivered before.
    #[inline]
    pub fn finish(&self, work: usize) {
        // ORDERING: whoever sees this also sees those results counted at their own stations.
        self.0.fetch_sub(work as u64, AcqRel);
    }

    #[inline]
    pub fn unfinished(&self) -> u64 {
        self.0.load(Acquire) % SHARED
    }

    #[inline]
    pub fn is_held(&self) -> bool {
        self.0.load(Acquire) >= SHARED
    }

    /// Claims the station if it has no unfinished work, and no holder that conflicts.
    #[inline]
    pub fn try_claim(&self, claim: Claim) -> bool {
        let conflicts = if claim == Claim::Shared { EXCLUSIVE | (SHARED - 1) } else { u64::MAX };
        let add = |word: u64| (word & conflicts == 0).then(|| word + claim.bits());
        self.0.fetch_update(Acquire, Relaxed, add).is_ok()
    }

    /// For the dispatcher: trades this work for an exclusive claim, if the station has no other.
    #[inline]
    pub fn try_claim_with(&self, work: usize) -> bool {
        self.0.compare_exchange(work as u64, EXCLUSIVE, Acquire, Relaxed).is_ok()
    }

    /// Takes a shared claim whatever the station is doing, so that it starts no further job.
    #[inline]
    pub fn delay_jobs(&self) {
        self.0.fetch_add(SHARED, AcqRel);
    }

    /// Gives up a claim. Returns true if it was the last and work is waiting, and the caller must
    /// then poke the dispatcher.
    #[inline]
    #[must_use]
    pub fn release(&self, claim: Claim) -> bool {
        let left = self.0.fetch_sub(claim.bits(), AcqRel) - claim.bits();
        (1..SHARED).contains(&left)
    }
}
