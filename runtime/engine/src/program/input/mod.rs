//! Reads the program's files into the network.
//!
//! One thread reads record by record, which answers a lone record soonest and knows every line. Whenever text comes
//! in bulk, it leaves the file to the workers until they [stop](parallel).

mod chunk;
mod feed;
mod parallel;

use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rustix::event::{EventfdFlags, eventfd};
use snet_formats::{Error, FileFormat, InputLabel, LabelSink, ReadOptions, Reader, Value};
use snet_host::files::{Source, Sources};
use snet_host::{Misfits, RecordFault, fault};
use snet_scheduler::{Outbox, Run};

use self::feed::Feed;
use self::parallel::Parallel;
use super::console;
use super::flags::Flags;
use super::output::Output;
use crate::inlet::{self, Inlet};

pub struct Input {
    interruption: Arc<OwnedFd>,
    records: AtomicU64,
    parallel: Parallel,
    pub misfits: Misfits,
}

impl Input {
    pub fn new() -> Result<Input, String> {
        let interruption =
            eventfd(0, EventfdFlags::CLOEXEC).map_err(|error| format!("cannot start: {error}"))?;
        let (records, parallel, misfits) = Default::default();
        Ok(Input { interruption: interruption.into(), records, parallel, misfits })
    }

    pub fn records(&self) -> u64 {
        self.records.load(Relaxed)
    }

    /// The time that the workers have spent on reading.
    pub fn nanos(&self) -> u64 {
        self.parallel.nanos()
    }

    /// Ends a read that is waiting, and all later ones.
    pub fn interrupt(&self) {
        _ = rustix::io::write(&self.interruption, &1u64.to_ne_bytes());
    }

    /// A worker's share of the reading.
    pub fn read_chunk(&self, outbox: &mut Outbox) {
        self.parallel.read_chunk(self, outbox);
    }

    /// Returns at the end of the last file, or after a fault that closes the input.
    pub fn read_all(&self, run: &Run, mut sources: Sources, flags: &Flags, output: &Output) {
        let options = Arc::new(flags.files.read_options(run.plan()));
        let mut serial = SerialReader {
            run,
            input: self,
            output,
            inlet: Inlet::first(run),
            records: 0,
            name: String::new(),
            format: None,
        };
        while run.fault().is_none()
            && let Some(source) = sources.next()
        {
            match source {
                Ok(source) => serial.read_file(source, &options, flags.errors.is_some()),
                Err(message) => run.fail(|| message),
            }
            serial.waiting();
        }
        serial.waiting();
        output.suggest_format(if self.records() > 0 { FileFormat::Text } else { FileFormat::Xml });
    }
}

/// The state of the thread that reads record by record.
struct SerialReader<'a> {
    run: &'a Run,
    input: &'a Input,
    output: &'a Output,
    inlet: Inlet,
    /// The records that have been read, and not yet added to [`Input::records`].
    records: u64,
    /// The name of the file that is being read.
    name: String,
    format: Option<FileFormat>,
}

impl SerialReader<'_> {
    fn read_file(&mut self, source: Source, options: &Arc<ReadOptions>, skips_malformed: bool) {
        let (run, name, path) = (self.run, source.name.clone(), source.path.clone());
        self.name.clone_from(&name);
        let feed = Feed::new(source, self.input.interruption.clone());
        let mut reader = Reader::of_file(feed, path.as_os_str().as_bytes(), options.clone());
        let at = |line| fault::input_line(&name, line);
        let (notes, bulk) = ((run.plan(), &self.input.misfits), parallel::min_parallel_bytes(run));
        while run.fault().is_none() {
            if reader.unread() >= bulk
                && reader.source_mut().take_turn_for_workers()
                && let Some(chunker) = reader.chunker()
            {
                self.waiting();
                self.input.parallel.take_over(run, &mut reader, chunker);
                continue;
            }
            if let records @ 1.. = reader.next_run(&mut self.inlet) {
                self.count_records(records as u64);
                continue;
            }
            match reader.next(self) {
                Ok(None) => break,
                Ok(Some(head)) => match self.inlet.finish(head.mode, notes, |_| at(head.line)) {
                    Ok(()) => self.count_records(1),
                    Err(labels) => run.fail_record(&|| {
                        let items = inlet::items(&labels);
                        fault::refused_from_file(run.plan(), &at(head.line), &items, self.format)
                    }),
                },
                Err(error) => match skips_malformed.then(|| reader.skip_line(self)).flatten() {
                    Some(text) => run.fail_record(&|| {
                        RecordFault::malformed(&at(error.line), &error.cause, &text)
                    }),
                    None => run.fail(|| format!("{}: {}", at(error.line), error.cause)),
                },
            }
        }
    }

    fn count_records(&mut self, records: u64) {
        self.records += records;
        if self.format.is_none() {
            self.output.note_empty_record();
        }
        if self.inlet.is_full() {
            self.waiting();
        }
    }
}

impl LabelSink for SerialReader<'_> {
    #[inline(always)]
    fn label(&mut self, name: &str, value: Value) {
        self.inlet.label(name, value);
    }

    #[inline(always)]
    fn input(&mut self, label: &InputLabel, value: Value) {
        self.inlet.input(label, value);
    }

    fn discard(&mut self) {
        self.inlet.discard();
    }

    fn waiting(&mut self) {
        self.input.records.fetch_add(std::mem::take(&mut self.records), Relaxed);
        let mut outbox = Outbox::new(self.run);
        self.inlet.send(&mut outbox);
        outbox.finish();
        self.run.wait_for_room();
    }

    fn warn(&mut self, warning: Error) {
        let at = fault::input_line(&self.name, warning.line);
        console::say("warning", &format!("{at}: {}", warning.cause));
    }

    fn format(&mut self, format: FileFormat) {
        self.format = Some(format);
        self.output.suggest_format(format.usual_output());
    }
}
