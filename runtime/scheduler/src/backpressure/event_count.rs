//! Lets threads outside the pool wait for a condition that workers make true.

use std::sync::{Condvar, Mutex};

/// Counts events, for threads that wait for the next.
#[derive(Default)]
pub struct EventCount {
    count: Mutex<u64>,
    changed: Condvar,
}

impl EventCount {
    /// Blocks until the condition holds, and tests it after each event. `ask` is called before each
    /// wait, to request an event.
    pub fn wait_until(&self, condition: impl Fn() -> bool, ask: impl Fn()) {
        loop {
            let seen = *self.count.lock().unwrap();
            if condition() {
                return;
            }
            ask();
            drop(self.changed.wait_while(self.count.lock().unwrap(), |count| *count == seen));
        }
    }

    pub fn notify(&self) {
        *self.count.lock().unwrap() += 1;
        self.changed.notify_all();
    }
}
