//! A record of which worker ran which job when.

use std::sync::Mutex;
use std::time::Instant;

/// About 40 MB of JSON, which Perfetto opens with ease.
pub const MAX_EVENTS: usize = 250_000;

pub struct Event {
    pub seat: usize,
    pub station: u32,
    pub start_nanos: u64,
    pub nanos: u64,
    pub records: usize,
}

#[derive(Default)]
pub struct Events {
    pub kept: Vec<Event>,
    pub dropped: u64,
}

pub struct Trace {
    began: Instant,
    events: Mutex<Events>,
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
        let mut events = self.events.lock().unwrap();
        if events.kept.len() < MAX_EVENTS {
            events.kept.push(Event { seat, station, start_nanos, nanos, records });
        } else {
            events.dropped += 1;
        }
    }

    pub fn take(&self) -> Events {
        std::mem::take(&mut self.events.lock().unwrap())
    }
}
