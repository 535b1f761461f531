//! A record of which worker ran which job when.

use std::sync::Mutex;
use std::time::Instant;

use snet_host::timeline::{Event, Timeline};

pub struct Trace {
    began: Instant,
    events: Mutex<Timeline>,
}

impl Default for Trace {
    fn default() -> Trace {
        Trace { began: Instant::now(), events: Mutex::default() }
    }
}

impl Trace {
    #[cold]
    pub fn note(&self, seat: usize, station: u32, start: Instant, nanos: u64, records: usize) {
        let start_nanos = (start - self.began).as_nanos() as u64;
        self.events.lock().unwrap().push(Event { row: seat, station, start_nanos, nanos, records });
    }

    pub fn take(&self) -> Timeline {
        std::mem::take(&mut self.events.lock().unwrap())
    }
}
