//! Reads the program's records into the network.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rustix::event::{EventfdFlags, PollFd, PollFlags, eventfd, poll};
use snet_formats::{Format, Reader, Sink, Value};
use snet_host::{Misfits, RecordFault, fault};
use snet_scheduler::{Outbox, Run};

use super::flags::Flags;
use super::output::Output;
use super::streams::Source;
use crate::inlet::{self, Inlet};

pub struct Input {
    interruption: OwnedFd,
    records: AtomicU64,
    pub misfits: Misfits,
}

impl Input {
    pub fn new() -> Result<Input, String> {
        let interruption =
            eventfd(0, EventfdFlags::CLOEXEC).map_err(|error| format!("cannot start: {error}"))?;
        Ok(Input { interruption, records: AtomicU64::new(0), misfits: Misfits::default() })
    }

    pub fn records(&self) -> u64 {
        self.records.load(Relaxed)
    }

    /// Ends a read that is waiting, and all later ones.
    pub fn interrupt(&self) {
        _ = rustix::io::write(&self.interruption, &1u64.to_ne_bytes());
    }

    /// Returns at the end of the input, or after a fault that closes it.
    pub fn read_all(&self, run: &Run, source: Source, flags: &Flags, output: &Output) {
        let mut reader = Reader::new(Interruptible { file: source.file, input: self }, flags.from);
        let mut feeder = Feeder {
            run,
            input: self,
            output,
            inlet: Inlet::new(run),
            records: 0,
            knows_format: false,
        };
        let at = |line| fault::input_line(&source.name, line);
        let notes = (run.plan(), &self.misfits);
        while run.fault().is_none() {
            match reader.next(&mut feeder) {
                Ok(None) => break,
                Ok(Some(head)) => match feeder.inlet.finish(head.mode, notes, |_| at(head.line)) {
                    Ok(()) => feeder.count_record(),
                    Err(labels) => run.fail_record(&|| {
                        fault::refused(run.plan(), &at(head.line), &inlet::items(&labels))
                    }),
                },
                Err(error) => {
                    match flags.errors.as_ref().and_then(|_| reader.skip_line(&mut feeder)) {
                        Some(text) => run.fail_record(&|| {
                            RecordFault::malformed(&at(error.line), &error.cause, &text)
                        }),
                        None => run.fail(|| format!("{}: {}", at(error.line), error.cause)),
                    }
                }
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
