//! What the user can see and ask of a run while it goes on.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use microgrid_sim::Probe;
use snet_abi::Plan;
use snet_host::console;
use snet_host::files::Share;

use crate::cells::Census;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(500);

/// Flags that a signal handler or another thread may set.
#[derive(Default)]
pub struct Requests {
    /// List what the synchrocells hold. This changes nothing on the chip.
    pub report: AtomicBool,
    /// End the run, with an error of the kind [`io::ErrorKind::Interrupted`].
    pub stop: AtomicBool,
}

pub struct Watch<'a> {
    plan: &'a Plan,
    stations: u64,
    requests: &'a Requests,
    began: Instant,
    /// When the progress line is next due, and how much of the input has been read, if it is
    /// wanted.
    progress: Option<(Duration, Share)>,
    /// The answer to a request, while it is being put together.
    census: Option<Census>,
    pub records_in: u64,
    pub records_out: u64,
}

impl<'a> Watch<'a> {
    pub fn new(
        plan: &'a Plan,
        stations: u64,
        requests: &'a Requests,
        progress: Option<Share>,
    ) -> Self {
        let (began, progress) = (Instant::now(), progress.map(|share| (PROGRESS_INTERVAL, share)));
        Watch {
            plan,
            stations,
            requests,
            began,
            progress,
            census: None,
            records_in: 0,
            records_out: 0,
        }
    }

    pub fn is_stopping(&self) -> bool {
        self.requests.stop.load(Relaxed)
    }

    /// Whether the host must let the chip run, so as to be polled.
    pub fn has_request(&self) -> bool {
        self.is_stopping() || self.census.is_some() || self.requests.report.load(Relaxed)
    }

    pub fn poll(&mut self, chip: &Probe) -> io::Result<()> {
        if self.is_stopping() {
            let message = format!("interrupted at cycle {}", chip.cycle);
            return Err(io::Error::new(io::ErrorKind::Interrupted, message));
        }
        let (plan, read, written, cycle) =
            (self.plan, self.records_in, self.records_out, chip.cycle);
        if self.census.is_none() && self.requests.report.swap(false, Relaxed) {
            self.census = Some(Census::new(plan, self.stations, chip));
        }
        if let Some(census) = self.census.take_if(|census| census.advance(plan, chip)) {
            census.messages(plan).for_each(|text| console::tell(&format!("note: {text}\n")));
            let held: u64 = census.holdings.iter().map(|holding| holding.records).sum();
            console::tell(&format!(
                "note: {read} records in, {written} out, {held} in synchrocells, at cycle {cycle}\n"
            ));
        }
        if let Some((due, share)) = &mut self.progress
            && let elapsed = self.began.elapsed()
            && elapsed >= *due
        {
            *due = elapsed + PROGRESS_INTERVAL;
            let rate = cycle as f64 / elapsed.as_secs_f64();
            console::show_progress(&format!(
                "{}{read} records in, {written} out, {cycle} cycles, {rate:.0} cycles/s",
                share.prefix()
            ));
        }
        Ok(())
    }

    pub fn last_census(&self, chip: &Probe) -> Census {
        let mut census = Census::new(self.plan, self.stations, chip);
        census.advance(self.plan, chip);
        census
    }
}
