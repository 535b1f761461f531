//! The results that have not been pulled.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::Duration;

use snet_record::Batch;
use snet_scheduler::Run;

struct Entry {
    batch: Batch,
    /// If its records still count as in flight: their output, and how many they were.
    held: Option<(u32, usize)>,
}

#[derive(Default)]
struct State {
    entries: VecDeque<Entry>,
    /// The threads that wait for one.
    waiting: usize,
    has_ended: bool,
    is_limited: bool,
}

#[derive(Default)]
pub struct Results {
    state: Mutex<State>,
    changed: Condvar,
}

pub enum Pulled<T> {
    Some(T),
    NotYet,
    Drained,
}

impl Results {
    /// From now on, results that wait hold the network back.
    pub fn limit(&self) {
        self.state.lock().unwrap().is_limited = true;
    }

    pub fn add(&self, run: &Run, station: u32, batch: Batch) {
        let (mut state, count) = (self.state.lock().unwrap(), batch.len());
        let held = state.is_limited.then_some((station, count));
        if held.is_some() {
            run.load(station).add(batch.load);
        }
        let left = match state.entries.back_mut().filter(|_| held.is_none()) {
            Some(last) => last.batch.absorb(batch),
            None => Some(batch),
        };
        state.entries.extend(left.map(|batch| Entry { batch, held }));
        let is_awaited = state.waiting > 0;
        drop(state);
        if is_awaited {
            self.changed.notify_all();
        }
        if held.is_none() {
            run.count_records(-(count as i64));
        }
    }

    pub fn end(&self) {
        self.state.lock().unwrap().has_ended = true;
        self.changed.notify_all();
    }

    pub fn has_ended(&self) -> bool {
        self.state.lock().unwrap().has_ended
    }

    #[inline]
    fn wait(&self, timeout: Duration) -> MutexGuard<'_, State> {
        let mut state = self.state.lock().unwrap();
        let is_idle = |state: &mut State| state.entries.is_empty() && !state.has_ended;
        if is_idle(&mut state) && !timeout.is_zero() {
            state.waiting += 1;
            state = self.changed.wait_timeout_while(state, timeout, is_idle).unwrap().0;
            state.waiting -= 1;
        }
        state
    }

    /// Lets `take` remove any number of records from the start of the oldest batch.
    #[inline]
    pub fn pull<T>(
        &self,
        run: &Run,
        timeout: Duration,
        take: impl FnOnce(&mut Batch) -> T,
    ) -> Pulled<T> {
        let mut state = self.wait(timeout);
        let Some(first) = state.entries.front_mut() else {
            return if state.has_ended { Pulled::Drained } else { Pulled::NotYet };
        };
        let taken = take(&mut first.batch);
        let emptied = state.entries.pop_front_if(|entry| entry.batch.is_empty());
        // Making room may deliver further results.
        drop(state);
        if let Some(Entry { batch, held: Some((station, count)) }) = emptied {
            run.output_written(station, count, batch.load);
        }
        Pulled::Some(taken)
    }
}
