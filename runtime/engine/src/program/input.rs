//! Reads the program's records into the network.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rustix::event::{EventfdFlags, PollFd, PollFlags, eventfd, poll};
use snet_formats::{Format, Reader, Sink, Value};
use snet_scheduler::{Outbox, Run};

use super::output::Output;
use super::streams::Source;
use crate::inlet::Inlet;

pub struct Input {
    interruption: OwnedFd,
    records: AtomicU64,
}

impl Input {
    pub fn new() -> Result<Input, String> {
        let interruption =
            eventfd(0, EventfdFlags::CLOEXEC).map_err(|error| format!("cannot start: {error}"))?;
        Ok(Input { interruption, records: AtomicU64::new(0) })
    }

    pub fn records(&self) -> u64 {
        self.records.load(Relaxed)
    }

    /// Ends a read that is waiting, and all later ones.
    pub fn interrupt(&self) {
        _ = rustix::io::write(&self.interruption, &1u64.to_ne_bytes());
    }

    /// Returns at the end of the input, or after a fault.
    pub fn read_all(&self, run: &Run, source: Source, format: Option<Format>, output: &Output) {
        let mut reader = Reader::new(Interruptible { file: source.file, input: self }, format);
        let mut feeder = Feeder {
            run,
            input: self,
            output,
            inlet: Inlet::new(run),
            records: 0,
            knows_format: false,
        };
        while run.fault().is_none() {
            let outcome = match reader.next(&mut feeder) {
                Ok(None) => break,
                Ok(Some(head)) => feeder
                    .inlet
                    .finish(run, head.mode)
                    .map_err(|cause| format!("line {}: {cause}", head.line)),
                Err(error) => Err(error.to_string()),
            };
            match outcome {
                Ok(()) => feeder.count_record(),
                Err(cause) => run.fail(|| format!("{}, {cause}", source.name)),
            }
        }
        feeder.waiting();
        output.suggest_format(if feeder.records > 0 { Format::Text } else { Format::Xml });
    }
}

struct Interruptible<'a> {
    file: File,
    input: &'a Input,
}

impl Read for Interruptible<'_> {
    fn read(&mut self, space: &mut [u8]) -> io::Result<usize> {
        let mut fds = [
            PollFd::new(&self.input.interruption, PollFlags::IN),
            PollFd::new(&self.file, PollFlags::IN),
        ];
        rustix::io::retry_on_intr(|| poll(&mut fds, None))?;
        if !fds[0].revents().is_empty() {
            return Err(io::Error::other("the run has failed"));
        }
        self.file.read(space)
    }
}

struct Feeder<'a> {
    run: &'a Run,
    input: &'a Input,
    output: &'a Output,
    inlet: Inlet,
    records: u64,
    knows_format: bool,
}

impl Feeder<'_> {
    fn count_record(&mut self) {
        self.records += 1;
        if !self.knows_format {
            self.output.note_empty_record();
        }
        if self.inlet.is_full() {
            self.waiting();
        }
    }
}

impl Sink for Feeder<'_> {
    #[inline(always)]
    fn label(&mut self, name: &str, value: Value) {
        self.inlet.label(name, value);
    }

    fn waiting(&mut self) {
        let mut outbox = Outbox::new(self.run);
        self.inlet.send(&mut outbox);
        outbox.finish();
        self.input.records.store(self.records, Relaxed);
        self.run.wait_for_room();
    }

    fn format(&mut self, format: Format) {
        self.knows_format = true;
        self.output.suggest_format(format);
    }
}
