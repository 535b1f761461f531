//! Where a thread sleeps until another hands it a value.

use std::time::Duration;

use crate::sync::{Condvar, Mutex};

struct State<T> {
    value: Option<T>,
    is_closed: bool,
}

pub struct Parker<T> {
    state: Mutex<State<T>>,
    changed: Condvar,
}

impl<T> Default for Parker<T> {
    fn default() -> Self {
        Parker {
            state: Mutex::new(State { value: None, is_closed: false }),
            changed: Condvar::new(),
        }
    }
}

impl<T> Parker<T> {
    pub fn unpark(&self, value: T) {
        self.state.lock().unwrap().value = Some(value);
        self.changed.notify_one();
    }

    /// Ends every wait, now and later.
    pub fn close(&self) {
        self.state.lock().unwrap().is_closed = true;
        self.changed.notify_all();
    }

    /// Sleeps for about this long, or until the parker is closed. Returns whether it is.
    pub fn sleep(&self, time: Duration) -> bool {
        let state = self.state.lock().unwrap();
        state.is_closed || self.changed.wait_timeout(state, time).unwrap().0.is_closed
    }

    /// Waits for a value. Returns `None` once the parker is closed.
    pub fn park(&self) -> Option<T> {
        let mut state = self.state.lock().unwrap();
        while state.value.is_none() && !state.is_closed {
            state = self.changed.wait(state).unwrap();
        }
        state.value.take()
    }
}
