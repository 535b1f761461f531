//! The batches that wait to be printed and written, in their order.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::print::Results;

/// How long a batch waits for a worker before the writing thread prints it. All workers may be in
/// slow calls.
pub const OFFER_TIMEOUT: Duration = Duration::from_millis(1);

/// The most batches that one task prints.
pub const TASK_BATCHES: usize = 4;

enum Entry {
    /// It is printed, or too small to be worth a task.
    Ready(Results),
    /// It has waited for a worker since this time.
    Offered(Results, Instant),
    /// A worker has it.
    Taken,
}

#[derive(Default)]
pub struct Queue {
    entries: VecDeque<Entry>,
    /// The number of the first entry. Entries are numbered in the order of their arrival.
    first: usize,
    /// The number of each offered entry, with the worker that made its batch.
    offers: VecDeque<(usize, Option<u16>)>,
}

impl Queue {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn push_ready(&mut self, results: Results) {
        self.entries.push_back(Entry::Ready(results));
    }

    /// Queues a batch for a worker to print. Returns whether a new task is needed, since one task
    /// prints a few batches of the same producer.
    pub fn offer(&mut self, results: Results) -> bool {
        let producer = results.batch.producer;
        let waiting = self.offers.iter().filter(|it| it.1 == producer).count();
        self.offers.push_back((self.first + self.entries.len(), producer));
        self.entries.push_back(Entry::Offered(results, Instant::now()));
        waiting % TASK_BATCHES == 0
    }

    /// Whose batches a worker should print: its own, which are in its cache, or else those that have waited longest.
    pub fn producer_for(&self, worker: Option<u16>) -> Option<u16> {
        let producers = || self.offers.iter().map(|&(_, producer)| producer);
        producers().find(|&it| it == worker).or_else(|| producers().next()).flatten()
    }

    /// The oldest offer of a worker, and the number under which to [return](Queue::put_back) it.
    pub fn take_offer(&mut self, producer: Option<u16>) -> Option<(usize, Results)> {
        let (number, _) =
            self.offers.remove(self.offers.iter().position(|it| it.1 == producer)?)?;
        match std::mem::replace(&mut self.entries[number - self.first], Entry::Taken) {
            Entry::Offered(results, _) => Some((number, results)),
            _ => unreachable!("an offer is withdrawn with its entry"),
        }
    }

    pub fn put_back(&mut self, number: usize, results: Results) {
        self.entries[number - self.first] = Entry::Ready(results);
    }

    /// Whether the first batch can be written now. With a `timeout`, an offer that is older counts too.
    pub fn has_ready(&self, timeout: Option<Duration>) -> bool {
        match self.entries.front() {
            Some(Entry::Ready(_)) => true,
            Some(Entry::Offered(_, at)) => timeout.is_some_and(|it| at.elapsed() >= it),
            Some(Entry::Taken) | None => false,
        }
    }

    pub fn pop_ready(&mut self, timeout: Option<Duration>) -> Option<Results> {
        if !self.has_ready(timeout) {
            return None;
        }
        let entry = self.entries.pop_front()?;
        self.offers.pop_front_if(|(number, _)| *number == self.first);
        self.first += 1;
        match entry {
            Entry::Ready(results) | Entry::Offered(results, _) => Some(results),
            Entry::Taken => unreachable!("it is not ready"),
        }
    }
}
