//! The far side of the chip's port: record streams and messages to the user.

use std::io::{self, Write};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use microgrid_sim::Stream;
use snet_abi::Plan;
use snet_formats::{Format, Record};

use crate::entrance::Entrance;
use crate::input::{self, Event};
use crate::wire::{self, Batch, Kind};
use crate::{Streams, messages};

/// Simulated time stands still while the host reads, so a run does not depend on how fast its input
/// comes. Only when none comes for this long does the chip go on without it.
const PATIENCE: Duration = Duration::from_secs(1);
const BATCH_RECORDS: usize = 32;
const BATCH_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Input {
    Flowing,
    Paused,
    /// Paused, and the chip has nothing to do.
    Awaited,
    Closed,
}

pub struct Host<'a> {
    plan: &'a Plan,
    entrance: Entrance<'a>,
    events: Receiver<Event>,
    input: Input,
    input_name: String,
    output: Box<dyn Write + 'a>,
    output_name: String,
    boxes_print_to: Stream,
    format: Option<Format>,
    started: bool,
    /// Records that came before the format was known.
    early: Vec<Record>,
    pub faulted: bool,
    pub paused: bool,
}

impl<'a> Host<'a> {
    pub fn new(plan: &'a Plan, streams: Streams<'a>) -> Self {
        Host {
            plan,
            entrance: Entrance::new(plan),
            events: input::read(streams.input, streams.from),
            input: Input::Flowing,
            input_name: streams.input_name,
            output: streams.output,
            output_name: streams.output_name,
            boxes_print_to: streams.boxes_print_to,
            format: streams.to,
            started: false,
            early: Vec::new(),
            faulted: false,
            paused: false,
        }
    }

    fn fault(&mut self, message: &str) {
        _ = writeln!(io::stderr(), "error: {message}");
        (self.faulted, self.input) = (true, Input::Closed);
    }

    fn next_event(&mut self) -> Option<Event> {
        let event = match self.input {
            Input::Closed => return None,
            Input::Flowing => self.events.recv_timeout(PATIENCE),
            Input::Paused => self.events.recv_timeout(Duration::ZERO),
            Input::Awaited => self.events.recv().map_err(RecvTimeoutError::from),
        };
        self.input = match event {
            Ok(_) => Input::Flowing,
            Err(RecvTimeoutError::Timeout) => Input::Paused,
            Err(RecvTimeoutError::Disconnected) => Input::Closed,
        };
        self.paused |= self.input == Input::Paused;
        event.ok()
    }

    fn write(&mut self, records: Vec<Record>, ending: bool) -> io::Result<()> {
        self.early.extend(records);
        let Some(format) = self.format else { return Ok(()) };
        let mut bytes = if self.started { Vec::new() } else { format.header().to_vec() };
        self.started = true;
        self.early.drain(..).for_each(|record| record.write(format, &mut bytes));
        if ending {
            bytes.extend(format.terminator());
        }
        let written = self.output.write_all(&bytes).and_then(|()| self.output.flush());
        written.map_err(|e| io::Error::other(format!("cannot write {}: {e}", self.output_name)))
    }

    /// Ends the output, with a terminate record if all went well.
    pub fn finish(&mut self, exited: bool) -> io::Result<()> {
        self.format.get_or_insert(Format::Xml);
        self.write(Vec::new(), exited && !self.faulted)
    }
}

impl microgrid_sim::Host for Host<'_> {
    fn receive(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut batch = Batch::default();
        while batch.count < BATCH_RECORDS && batch.bytes() < BATCH_BYTES {
            match self.next_event() {
                None => break,
                Some(Event::Format(format)) => {
                    self.format.get_or_insert(format);
                    self.write(Vec::new(), false)?;
                }
                Some(Event::Record(record, _)) if self.entrance.admit(&record, &mut batch) => {}
                Some(Event::Record(record, line)) => {
                    let cause = messages::refused(self.plan, &record);
                    self.fault(&format!("{}:{line}: {cause}", self.input_name));
                }
                Some(Event::Malformed(error)) => {
                    self.fault(&format!("{}:{}: {}", self.input_name, error.line, error.cause));
                }
            }
        }
        Ok(match (batch.count, self.input) {
            (0, Input::Closed) => None,
            (0, _) => Some(wire::pause()),
            _ => Some(batch.finish()),
        })
    }

    fn send(&mut self, message: &[u8]) -> io::Result<()> {
        let damaged = || io::Error::other("a record is damaged; a box may have overwritten it");
        let message = wire::decode(self.plan, message).ok_or_else(damaged)?;
        match message.kind {
            Kind::Records => self.write(message.records, false)?,
            Kind::Idle if self.input == Input::Paused => self.input = Input::Awaited,
            Kind::Idle | Kind::Pause => {}
            Kind::Left => {
                let warning = messages::left(self.plan, &message).ok_or_else(damaged)?;
                _ = writeln!(io::stderr(), "warning: {warning}");
            }
            Kind::Fault | Kind::Variant | Kind::Stuck => {
                self.fault(&messages::fault(self.plan, &message).ok_or_else(damaged)?);
            }
        }
        Ok(())
    }

    fn print(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        let stream = if stream == Stream::Output { self.boxes_print_to } else { stream };
        microgrid_sim::Console.print(stream, bytes)
    }
}
