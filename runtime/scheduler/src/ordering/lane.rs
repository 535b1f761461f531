//! One ordered queue of a station: records that wait, and the jobs that took those before them.
//!
//! Jobs of one lane run side by side. What a job produces is held until all before it are done.

use std::collections::VecDeque;
use std::mem::{replace, take};

use smallvec::SmallVec;
use snet_executor::Pace;
use snet_record::{Batch, Record};

use crate::{Delivery, RoutedBatch};

/// The replica hashes of a few records.
pub type Replicas = SmallVec<[u32; 4]>;

/// The ticket of an entry that only holds results.
const NO_TICKET: u64 = u64::MAX;

#[derive(PartialEq, Eq)]
enum Progress {
    Running,
    /// Only one call or one tight loop is left, for records of these replicas.
    LastCall(Replicas),
    Finished,
}

/// Results that wait for earlier jobs.
struct Held {
    routed: RoutedBatch,
    /// Whether [`Started::sift`] has found that every record must wait for a slow call of its own
    /// replica.
    is_sifted: bool,
}

/// A job that has started, with the results that it cannot deliver yet.
struct Started {
    ticket: u64,
    progress: Progress,
    /// Finished neighbours are merged. This is how many jobs the entry stands for.
    jobs: usize,
    /// In the order of delivery.
    held: Vec<Held>,
    bytes: usize,
}

impl Started {
    fn new(ticket: u64) -> Started {
        Started { ticket, progress: Progress::Running, jobs: 1, held: Vec::new(), bytes: 0 }
    }

    fn hold(&mut self, results: impl Iterator<Item = Held>) {
        for mut new in results {
            self.bytes += new.routed.batch.bytes();
            let at = self.held.partition_point(|held| held.routed.order <= new.routed.order);
            let place = |it: &RoutedBatch| (it.order, it.shards, it.lane.clone());
            let last = self.held[..at].last_mut();
            if let Some(last) = last.filter(|last| place(&last.routed) == place(&new.routed)) {
                let Some(batch) = last.routed.batch.absorb(new.routed.batch) else {
                    last.is_sifted &= new.is_sifted;
                    continue;
                };
                new.routed.batch = batch;
            }
            self.held.insert(at, new);
        }
    }

    /// Lets out the records whose replica is not among the slow ones.
    fn sift(&mut self, slow: &[u32], out: &mut Vec<Delivery>) {
        for held in self.held.iter_mut().filter(|held| !held.is_sifted) {
            let is_free = |record: Record| record.origin().is_none_or(|it| !slow.contains(&it));
            let free = held.routed.batch.extract(is_free);
            held.is_sifted = true;
            if !free.is_empty() {
                self.bytes -= free.bytes();
                out.push(Delivery::Records(held.routed.with(free)));
            }
        }
        self.held.retain(|held| !held.routed.batch.is_empty());
    }
}

/// Records in a lane that no job has taken.
pub struct Waiting {
    pub batch: Batch,
    /// For records that were preempted within a chain: the station that they have come to.
    pub resumes_at: Option<u32>,
}

impl From<Batch> for Waiting {
    fn from(batch: Batch) -> Waiting {
        Waiting { batch, resumes_at: None }
    }
}

/// When a batch came to a cell, relative to those that return from the cell's body. At other
/// stations it is always the default.
#[derive(Clone, Copy, Default)]
pub struct Arrival {
    /// How many batches had returned before.
    pub returns: u64,
    /// Whether this batch is one of those.
    pub is_return: bool,
}

enum Entry {
    /// With the [`Arrival::returns`] of its first record.
    Waiting(Waiting, u64),
    Started(Started),
}

#[derive(Default)]
pub struct Lane {
    entries: VecDeque<Entry>,
    /// The number of jobs that have not finished.
    running: usize,
    /// The number of batches that wait.
    waiting: usize,
    /// The load of those batches.
    load: usize,
    /// The stages of a star can differ widely in cost, so each lane sizes its own jobs.
    pub pace: Pace,
}

/// Records that wait.
impl Lane {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The number of waiting batches and of jobs, including finished jobs whose results are held.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn running(&self) -> usize {
        self.running
    }

    /// How many batches wait.
    pub fn waiting(&self) -> usize {
        self.waiting
    }

    pub fn load(&self) -> usize {
        self.load
    }

    pub fn enqueue(&mut self, batch: Batch, Arrival { returns, is_return }: Arrival) {
        let load = batch.load;
        // A merged batch counts as having come with its first record. For new input that must be exact.
        let left = match self.entries.back_mut() {
            Some(Entry::Waiting(last, since))
                if last.resumes_at.is_none() && (is_return || *since == returns) =>
            {
                last.batch.absorb(batch)
            }
            _ => Some(batch),
        };
        match left {
            Some(batch) => self.insert_arrived(self.entries.len(), batch.into(), returns),
            None => self.load += load,
        }
    }

    /// The [`Arrival::returns`] of the first waiting batch, in a lane of a cell.
    pub fn first_arrival(&self) -> Option<u64> {
        match self.entries.front()? {
            Entry::Waiting(_, returns) => Some(*returns),
            Entry::Started(_) => None,
        }
    }

    /// Puts back records that [`Lane::take`] gave out, ahead of all others.
    pub fn give_back(&mut self, batch: Batch) {
        self.insert(0, batch.into());
    }

    /// Inserts records that a job has given back, which count as older than all others.
    fn insert(&mut self, position: usize, records: Waiting) {
        self.insert_arrived(position, records, 0);
    }

    fn insert_arrived(&mut self, position: usize, records: Waiting, returns: u64) {
        if !records.batch.is_empty() {
            (self.waiting, self.load) = (self.waiting + 1, self.load + records.batch.load);
            self.entries.insert(position, Entry::Waiting(records, returns));
        }
    }

    /// The [`Waiting::resumes_at`] of the batch at a position that [`Lane::next`] gave.
    pub fn resumes_at(&self, position: usize) -> Option<u32> {
        match &self.entries[position] {
            Entry::Waiting(records, _) => records.resumes_at,
            Entry::Started(_) => unreachable!("records wait at this position"),
        }
    }

    /// The first waiting batch and its position. `None` if the jobs before it hold at least `bytes`
    /// of results and number at least `jobs`. The second condition lets records with large fields
    /// still run in parallel.
    pub fn next(&self, mut bytes: usize, mut jobs: usize) -> Option<(usize, &Batch)> {
        for (position, entry) in self.entries.iter().enumerate() {
            match entry {
                Entry::Started(started) => {
                    bytes = bytes.saturating_sub(started.bytes);
                    jobs = jobs.saturating_sub(started.jobs);
                }
                Entry::Waiting(Waiting { batch, .. }, _) => {
                    return (bytes > 0 || jobs > 0).then_some((position, batch));
                }
            }
        }
        None
    }

    /// Takes about `quota` records from the position that [`Lane::next`] gave, for a job that
    /// delivers its own results.
    pub fn take(&mut self, position: usize, quota: usize) -> Batch {
        let batch = match &mut self.entries[position] {
            Entry::Waiting(Waiting { batch, .. }, _)
                if batch.len() > quota.saturating_add(quota / 2) =>
            {
                batch.split_front(quota)
            }
            _ => {
                self.waiting -= 1;
                let Some(Entry::Waiting(all, _)) = self.entries.remove(position) else {
                    unreachable!("records wait at this position")
                };
                all.batch
            }
        };
        self.load -= batch.load;
        batch
    }

    /// All waiting records of a lane that has no jobs, in order.
    pub fn into_batches(self) -> impl Iterator<Item = Batch> {
        self.entries.into_iter().map(|entry| match entry {
            Entry::Waiting(records, _) => records.batch,
            Entry::Started(_) => unreachable!("the lane has no jobs"),
        })
    }
}

/// Jobs whose results the lane keeps in order.
impl Lane {
    /// Like [`Lane::take`], for a job that reports under this ticket.
    pub fn start(&mut self, position: usize, quota: usize, ticket: u64) -> Batch {
        let batch = self.take(position, quota);
        self.entries.insert(position, Entry::Started(Started::new(ticket)));
        self.running += 1;
        batch
    }

    /// Adds a job that is already running, ahead of all records that wait.
    pub fn adopt(&mut self, ticket: u64) {
        let position = self.entries.iter().take_while(|it| matches!(it, Entry::Started(_))).count();
        self.entries.insert(position, Entry::Started(Started::new(ticket)));
        self.running += 1;
    }

    fn position(&self, ticket: u64) -> usize {
        let is_it = |entry: &Entry| matches!(entry, Entry::Started(it) if it.ticket == ticket);
        self.entries.iter().position(is_it).expect("a job stays in its lane until it finishes")
    }

    fn started(&mut self, position: usize) -> Option<&mut Started> {
        match self.entries.get_mut(position)? {
            Entry::Started(started) => Some(started),
            Entry::Waiting(..) => None,
        }
    }

    fn job(&mut self, ticket: u64) -> (usize, &mut Started) {
        let position = self.position(ticket);
        (position, self.started(position).expect("it was just found"))
    }

    pub fn holds_results_of(&self, ticket: u64) -> bool {
        matches!(&self.entries[self.position(ticket)], Entry::Started(it) if !it.held.is_empty())
    }

    /// Takes what a job has produced, and lets it out at once if the job is the first.
    pub fn report(
        &mut self,
        ticket: u64,
        results: impl Iterator<Item = RoutedBatch>,
        out: &mut Vec<Delivery>,
    ) {
        match self.job(ticket) {
            (0, _) => out.extend(results.map(Delivery::Records)),
            (_, job) => job.hold(results.map(|routed| Held { routed, is_sifted: false })),
        }
    }

    /// A job gives back all records but its current ones, which belong to `replicas`. Returns whether
    /// it does so for the first time.
    pub fn narrow(
        &mut self,
        ticket: u64,
        replicas: Replicas,
        before: Option<Waiting>,
        behind: Vec<Waiting>,
    ) -> bool {
        let (position, job) = self.job(ticket);
        let is_first =
            replace(&mut job.progress, Progress::LastCall(replicas)) == Progress::Running;
        // The job's results so far come before all that it gives back.
        let earlier = (before.is_some() && !job.held.is_empty()).then(|| Started {
            progress: Progress::Finished,
            held: take(&mut job.held),
            bytes: take(&mut job.bytes),
            ..Started::new(NO_TICKET)
        });
        behind.into_iter().rev().for_each(|records| self.insert(position + 1, records));
        if let Some(records) = before {
            self.insert(position, records);
        }
        if let Some(earlier) = earlier {
            self.entries.insert(position, Entry::Started(earlier));
        }
        if !is_first {
            self.sift_again_from(position);
        }
        is_first
    }

    /// Marks a job as finished. Returns whether it had been narrowed.
    pub fn finish(&mut self, ticket: u64) -> bool {
        self.running -= 1;
        let (position, job) = self.job(ticket);
        let was_narrowed = replace(&mut job.progress, Progress::Finished) != Progress::Running;
        if was_narrowed {
            self.sift_again_from(position);
        }
        if position > 0 {
            self.merge(position);
            self.merge(position - 1);
        }
        was_narrowed
    }

    fn sift_again_from(&mut self, position: usize) {
        for later in position..self.entries.len() {
            let held = self.started(later).into_iter().flat_map(|job| &mut job.held);
            held.for_each(|held| held.is_sifted = false);
        }
    }

    /// Makes one entry of this and the next, if both have finished.
    fn merge(&mut self, position: usize) {
        let mut is_finished =
            |at| self.started(at).is_some_and(|it| it.progress == Progress::Finished);
        if is_finished(position)
            && is_finished(position + 1)
            && let Some(Entry::Started(later)) = self.entries.remove(position + 1)
            && let Some(earlier) = self.started(position)
        {
            earlier.jobs += later.jobs;
            earlier.hold(later.held.into_iter());
        }
    }

    /// Lets out what no earlier job can precede any more.
    pub fn release(&mut self, out: &mut Vec<Delivery>) {
        while let Some(first) = self.started(0) {
            out.extend(first.held.drain(..).map(|held| Delivery::Records(held.routed)));
            first.bytes = 0;
            if first.progress != Progress::Finished {
                return;
            }
            self.entries.pop_front();
        }
    }

    /// Lets results pass the slow calls of other replicas.
    pub fn overtake(&mut self, out: &mut Vec<Delivery>) {
        let mut slow = SmallVec::<[u32; 8]>::new();
        for entry in &mut self.entries {
            let Entry::Started(job) = entry else { return };
            job.sift(&slow, out);
            match &job.progress {
                Progress::Running => return,
                Progress::LastCall(replicas) => slow.extend_from_slice(replicas),
                Progress::Finished => {}
            }
        }
    }
}

#[cfg(test)]
mod tests;
