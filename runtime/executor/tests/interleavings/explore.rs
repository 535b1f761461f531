//! Runs a model under loom, and collects what its interleavings give.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use loom::cell::Cell;
use loom::model::Builder;

/// The distinct results of all interleavings, sorted. Comparing them with a list also shows that
/// the model reaches each case that it was written for.
pub fn outcomes<T: Ord + Send + 'static>(model: impl Fn() -> T + Send + Sync + 'static) -> Vec<T> {
    bounded_outcomes(None, model)
}

/// Like [`outcomes`], for the interleavings with at most so many involuntary thread switches.
/// `LOOM_MAX_PREEMPTIONS` overrides that number.
pub fn bounded_outcomes<T: Ord + Send + 'static>(
    switches: impl Into<Option<usize>>,
    model: impl Fn() -> T + Send + Sync + 'static,
) -> Vec<T> {
    let (mut builder, all) = (Builder::new(), Arc::new(Mutex::new(BTreeSet::new())));
    builder.preemption_bound = builder.preemption_bound.or(switches.into());
    let shared = all.clone();
    builder.check(move || {
        let outcome = model();
        shared.lock().unwrap().insert(outcome);
    });
    Vec::from_iter(std::mem::take(&mut *all.lock().unwrap()))
}

/// Starts a thread that works on shared data.
pub fn spawn_on<S: Send + Sync + 'static, T: Send + 'static>(
    shared: &Arc<S>,
    work: impl FnOnce(&S) -> T + Send + 'static,
) -> loom::thread::JoinHandle<T> {
    let shared = shared.clone();
    loom::thread::spawn(move || work(&shared))
}

/// Decimal digits in plain memory, in which loom reports any two accesses that nothing orders.
#[derive(Default)]
pub struct Plain(Cell<u32>);

// SAFETY: loom runs one thread at a time.
unsafe impl Sync for Plain {}

impl Plain {
    pub fn of(digit: u32) -> Plain {
        let plain = Plain::default();
        plain.append(digit);
        plain
    }

    pub fn append(&self, digit: u32) {
        self.0.set(10 * self.0.get() + digit);
    }

    pub fn get(&self) -> u32 {
        self.0.get()
    }
}
