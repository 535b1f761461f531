//! Writes a trace in Chrome's JSON format, with a row for each worker.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use serde_json::json;

use super::{console, profile};
use crate::run::Run;
use crate::trace::{Event, MAX_EVENTS, Trace};

pub fn write(run: &Run, file: &File) -> io::Result<()> {
    let events = run.trace.as_ref().map(Trace::take).unwrap_or_default();
    if events.dropped > 0 {
        let dropped = events.dropped;
        console::say(
            "note",
            &format!("the trace is capped at {MAX_EVENTS} events; the last {dropped} are left out"),
        );
    }
    let name = |what: &str, tid: usize, name: String| json!({"name": what, "ph": "M", "pid": 1, "tid": tid, "args": {"name": name}});
    let job = |event: &Event| {
        let (what, site) = profile::describe(run, &run.stations[event.station as usize]);
        json!({
            "name": what, "ph": "X", "pid": 1, "tid": event.seat,
            "ts": event.start_nanos as f64 / 1e3, "dur": event.nanos as f64 / 1e3,
            "args": {"position": site, "records": event.records},
        })
    };
    let rows =
        (0..run.settings.workers).map(|seat| name("thread_name", seat, format!("worker {seat}")));
    let mut out = BufWriter::new(file);
    let limits = json!({"maxEvents": MAX_EVENTS, "droppedEvents": events.dropped});
    let process = name("process_name", 0, run.network.plan.name.clone());
    write!(out, "{{\"otherData\":{limits},\"traceEvents\":[\n{process}")?;
    for event in rows.chain(events.kept.iter().map(job)) {
        write!(out, ",\n{event}")?;
    }
    out.write_all(b"\n]}\n")?;
    out.flush()
}
