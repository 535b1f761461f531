//! Which job ran where and when, as a trace in Chrome's JSON format.

use std::io::{self, BufWriter, Write};

use serde_json::json;
use snet_abi::Plan;

use crate::words;

/// About 40 MB of JSON, which Perfetto opens with ease.
const MAX_EVENTS: usize = 250_000;

/// Perfetto gives a meaning of their own to the thread 0 and to the one that is numbered like its process.
const PROCESS: usize = 1;
const FIRST_ROW: usize = PROCESS + 1;

pub struct Event {
    /// The worker or core.
    pub row: usize,
    pub station: u32,
    pub start_nanos: u64,
    pub nanos: u64,
    pub records: usize,
}

#[derive(Default)]
pub struct Timeline {
    kept: Vec<Event>,
    dropped: u64,
}

impl Timeline {
    pub fn push(&mut self, event: Event) {
        if self.kept.len() < MAX_EVENTS { self.kept.push(event) } else { self.dropped += 1 }
    }

    /// What to tell the user if events were left out.
    pub fn note(&self) -> Option<String> {
        let dropped = self.dropped;
        (dropped > 0).then(|| {
            format!("the trace is capped at {MAX_EVENTS} events; the last {dropped} are left out")
        })
    }

    /// The rows are named `unit` and their number.
    pub fn write(&self, plan: &Plan, unit: &str, rows: usize, to: impl Write) -> io::Result<()> {
        let name = |what: &str, tid: usize, name: String| {
            let args = json!({"name": name});
            json!({"name": what, "ph": "M", "pid": PROCESS, "tid": tid, "args": args})
        };
        let job = |event: &Event| {
            let (what, site) = words::station(plan, &plan.stations[event.station as usize]);
            json!({
                "name": what, "ph": "X", "pid": PROCESS, "tid": FIRST_ROW + event.row,
                "ts": event.start_nanos as f64 / 1e3, "dur": event.nanos as f64 / 1e3,
                "args": {"position": site, "records": event.records},
            })
        };
        let rows =
            (0..rows).map(|row| name("thread_name", FIRST_ROW + row, format!("{unit} {row}")));
        let mut out = BufWriter::new(to);
        let limits = json!({"maxEvents": MAX_EVENTS, "droppedEvents": self.dropped});
        let process = name("process_name", PROCESS, plan.name.clone());
        write!(out, "{{\"otherData\":{limits},\"traceEvents\":[\n{process}")?;
        for event in rows.chain(self.kept.iter().map(job)) {
            write!(out, ",\n{event}")?;
        }
        out.write_all(b"\n]}\n")?;
        out.flush()
    }
}
