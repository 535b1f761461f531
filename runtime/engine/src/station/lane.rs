//! One ordered queue of a station: records that wait, and the jobs that took those before them.
//!
//! Jobs of one lane run side by side. What a job produces is held until all before it are done.

use std::collections::VecDeque;

use smallvec::SmallVec;

use crate::batch::Batch;
use crate::parcel::Parcel;
use crate::record::half;

/// How much may be held behind a slow job before the lane starts no more.
const HELD_BYTES: usize = 4 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Running,
    /// Only one call is left, for a record with this origin.
    Narrowed(u32),
    Finished,
}

struct Started {
    ticket: u64,
    state: State,
    /// Finished neighbours are merged. This is how many jobs the entry stands for.
    jobs: usize,
    /// In the order of delivery.
    held: Vec<Parcel>,
    bytes: usize,
}

impl Started {
    fn hold(&mut self, parcels: Vec<Parcel>) {
        self.bytes += parcels.iter().map(|parcel| parcel.batch.bytes()).sum::<usize>();
        if self.held.is_empty() {
            self.held = parcels;
            return;
        }
        for mut parcel in parcels {
            let at = self.held.partition_point(|held| held.order <= parcel.order);
            let last = self.held[..at].last_mut();
            if let Some(last) = last.filter(|last| last.goes_with(&parcel)) {
                let Some(batch) = last.batch.absorb(parcel.batch) else {
                    last.sifted &= parcel.sifted;
                    continue;
                };
                parcel.batch = batch;
            }
            self.held.insert(at, parcel);
        }
    }

    /// Lets out the records whose origin is not among the slow ones.
    fn sift(&mut self, slow: &[u32], origin: &impl Fn(u32) -> Option<u32>, out: &mut Vec<Parcel>) {
        for parcel in self.held.iter_mut().filter(|parcel| !parcel.sifted) {
            let offset = origin(parcel.target).filter(|_| parcel.order != Parcel::TALLIES);
            let is_free =
                |record: &[u64]| offset.is_none_or(|at| !slow.contains(&half(record, at)));
            let free = parcel.batch.extract(is_free);
            parcel.sifted = true;
            if !free.is_empty() {
                self.bytes -= free.bytes();
                out.push(Parcel::new(parcel.target, parcel.order, parcel.lane.clone(), free));
            }
        }
        self.held.retain(|parcel| !parcel.batch.is_empty());
    }
}

enum Entry {
    Waiting(Batch),
    Started(Started),
}

#[derive(Default)]
pub struct Lane {
    entries: VecDeque<Entry>,
    /// Jobs that have not finished.
    pub running: usize,
    waiting: usize,
}

impl Lane {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Jobs and waiting batches.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn has_waiting(&self) -> bool {
        self.waiting > 0
    }

    pub fn enqueue(&mut self, batch: Batch) {
        let left = match self.entries.back_mut() {
            Some(Entry::Waiting(last)) => last.absorb(batch),
            _ => Some(batch),
        };
        if let Some(batch) = left {
            self.entries.push_back(Entry::Waiting(batch));
            self.waiting += 1;
        }
    }

    /// The records to start next and their position, unless too much is held before them. Records
    /// with large fields are still allowed `window` jobs.
    pub fn next(&self, window: usize) -> Option<(usize, &Batch)> {
        let (mut jobs, mut bytes) = (0, 0);
        for (position, entry) in self.entries.iter().enumerate() {
            match entry {
                Entry::Started(started) => {
                    (jobs, bytes) = (jobs + started.jobs, bytes + started.bytes)
                }
                Entry::Waiting(batch) => {
                    return (bytes < HELD_BYTES || jobs < window).then_some((position, batch));
                }
            }
        }
        None
    }

    /// Takes about `quota` records from the position that [`Lane::next`] gave.
    pub fn start(&mut self, position: usize, quota: usize, ticket: u64) -> Batch {
        let started =
            Started { ticket, state: State::Running, jobs: 1, held: Vec::new(), bytes: 0 };
        let Entry::Waiting(batch) = &mut self.entries[position] else {
            unreachable!("records wait")
        };
        self.running += 1;
        if batch.len() > quota.saturating_add(quota / 2) {
            let front = batch.split_front(quota);
            self.entries.insert(position, Entry::Started(started));
            return front;
        }
        let all = std::mem::take(batch);
        self.entries[position] = Entry::Started(started);
        self.waiting -= 1;
        all
    }

    fn find(&mut self, ticket: u64) -> (usize, &mut Started) {
        let found = self.entries.iter_mut().enumerate().find_map(|(position, entry)| match entry {
            Entry::Started(started) if started.ticket == ticket => Some((position, started)),
            _ => None,
        });
        found.expect("a job stays in its lane until it finishes")
    }

    pub fn holds_for(&mut self, ticket: u64) -> bool {
        !self.find(ticket).1.held.is_empty()
    }

    /// Takes what a job has produced.
    pub fn report(&mut self, ticket: u64, parcels: Vec<Parcel>) {
        self.find(ticket).1.hold(parcels);
    }

    /// A job gives back the records behind its current one.
    pub fn narrow(&mut self, ticket: u64, origin: u32, rest: Batch) {
        let (position, started) = self.find(ticket);
        started.state = State::Narrowed(origin);
        if !rest.is_empty() {
            self.entries.insert(position + 1, Entry::Waiting(rest));
            self.waiting += 1;
        }
    }

    pub fn finish(&mut self, ticket: u64) {
        self.running -= 1;
        let (position, started) = self.find(ticket);
        if std::mem::replace(&mut started.state, State::Finished) != State::Running {
            for entry in self.entries.range_mut(position..) {
                if let Entry::Started(later) = entry {
                    later.held.iter_mut().for_each(|parcel| parcel.sifted = false);
                }
            }
        }
        if position > 0 {
            self.merge(position);
            self.merge(position - 1);
        }
    }

    /// Makes one entry of this and the next, if both have finished.
    fn merge(&mut self, position: usize) {
        let finished = |position| matches!(self.entries.get(position), Some(Entry::Started(s)) if s.state == State::Finished);
        if finished(position)
            && finished(position + 1)
            && let Some(Entry::Started(later)) = self.entries.remove(position + 1)
            && let Entry::Started(earlier) = &mut self.entries[position]
        {
            earlier.jobs += later.jobs;
            earlier.hold(later.held);
        }
    }

    /// Lets out what no earlier job can precede any more.
    pub fn release(&mut self, out: &mut Vec<Parcel>) {
        while let Some(Entry::Started(first)) = self.entries.front_mut() {
            out.append(&mut first.held);
            first.bytes = 0;
            if first.state != State::Finished {
                return;
            }
            self.entries.pop_front();
        }
    }

    /// Lets records pass the slow calls of other replicas. `origin` tells where the records for a
    /// station keep theirs.
    pub fn overtake(&mut self, origin: impl Fn(u32) -> Option<u32>, out: &mut Vec<Parcel>) {
        let mut slow = SmallVec::<[u32; 8]>::new();
        for entry in &mut self.entries {
            let Entry::Started(started) = entry else { return };
            started.sift(&slow, &origin, out);
            match started.state {
                State::Running => return,
                State::Narrowed(origin) => slow.push(origin),
                State::Finished => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parcel::LaneKey;

    /// One-word records that are their own origin.
    fn batch(values: &[u64]) -> Batch {
        Batch::new(values.to_vec(), 1, values.len())
    }

    fn parcel(order: u32, values: &[u64]) -> Parcel {
        Parcel::new(order, order, LaneKey::default(), batch(values))
    }

    fn start(lane: &mut Lane, quota: usize, ticket: u64) -> Vec<u64> {
        let position = lane.next(4).unwrap().0;
        lane.start(position, quota, ticket).words().to_vec()
    }

    fn finish(lane: &mut Lane, ticket: u64, parcels: Vec<Parcel>) -> Vec<u64> {
        let mut out = Vec::new();
        lane.report(ticket, parcels);
        lane.finish(ticket);
        lane.release(&mut out);
        lane.overtake(|_| Some(0), &mut out);
        out.iter().flat_map(|parcel| parcel.batch.words().to_vec()).collect()
    }

    #[test]
    fn results_wait_for_earlier_jobs_and_exits_come_first() {
        let mut lane = Lane::default();
        lane.enqueue(batch(&[1, 2, 3]));
        assert_eq!([0, 1, 2].map(|ticket| start(&mut lane, 1, ticket)), [[1], [2], [3]]);
        assert_eq!(finish(&mut lane, 1, vec![parcel(2, &[20])]), [0; 0]);
        assert_eq!(finish(&mut lane, 2, vec![parcel(1, &[30]), parcel(2, &[31])]), [0; 0]);
        assert_eq!(finish(&mut lane, 0, vec![parcel(2, &[10])]), [10, 30, 20, 31]);
        assert!(lane.is_empty());
    }

    #[test]
    fn other_replicas_pass_a_slow_call() {
        let mut lane = Lane::default();
        lane.enqueue(batch(&[7, 8, 7, 9]));
        assert_eq!(start(&mut lane, 4, 0), [7, 8, 7, 9]);
        lane.narrow(0, 7, batch(&[8, 7, 9]));
        assert_eq!(start(&mut lane, 4, 1), [8, 7, 9]);
        assert_eq!(finish(&mut lane, 1, vec![parcel(1, &[8, 7, 9])]), [8, 9]);
        assert_eq!(finish(&mut lane, 0, vec![parcel(1, &[70])]), [70, 7]);
    }
}
