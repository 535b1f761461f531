//! Where a thread sleeps until it is handed something.

use std::sync::{Condvar, Mutex};
use std::time::Duration;

pub struct Gate<T> {
    /// What was handed over, and whether the gate is closed for good.
    state: Mutex<(Option<T>, bool)>,
    changed: Condvar,
}

impl<T> Default for Gate<T> {
    fn default() -> Self {
        Gate { state: Mutex::new((None, false)), changed: Condvar::new() }
    }
}

impl<T> Gate<T> {
    pub fn hand(&self, value: T) {
        self.state.lock().unwrap().0 = Some(value);
        self.changed.notify_one();
    }

    pub fn close(&self) {
        self.state.lock().unwrap().1 = true;
        self.changed.notify_all();
    }

    /// Sleeps for this long, or until the gate is closed. Returns whether it is.
    pub fn wait_for(&self, time: Duration) -> bool {
        let (state, open) = (self.state.lock().unwrap(), |state: &mut (_, bool)| !state.1);
        self.changed.wait_timeout_while(state, time, open).unwrap().0.1
    }

    /// `None` once the gate is closed.
    pub fn wait(&self) -> Option<T> {
        let empty = |(value, closed): &mut (Option<T>, bool)| value.is_none() && !*closed;
        self.changed.wait_while(self.state.lock().unwrap(), empty).unwrap().0.take()
    }
}
